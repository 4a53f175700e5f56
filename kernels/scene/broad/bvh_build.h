/* Builds a BVH over the placed geoms of one environment, with a team. It is a linear BVH
 * (Lauterbach and others, 2009) with no pointers. A large scene builds one at each step. The static
 * geoms' is built in the same way, by the host, whenever their poses are set.
 *
 *   1. Find the middle and the spread of the geoms.
 *   2. Give each geom a key: its place along a Morton curve, and then its slot.
 *   3. Sort the keys. The geoms in that order are the leaves.
 *   4. Bound each run of BVH_FAN_OUT nodes with one node, level upon level.
 *
 * Planes sort after the other geoms, so that only the last node of each level is unbounded. */
#ifndef ABUT_SCENE_BROAD_BVH_BUILD_H
#define ABUT_SCENE_BROAD_BVH_BUILD_H

#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "math/scalars.h"
#include "scene/common/elements.h"
#include "scene/common/sorting.h"
#include "scene/common/workspace.h"
#include "scene/common/world_box.h"
#include "simd/assertions.h"
#include "simd/lanes.h"
#include "simd/team.h"

typedef unsigned long long bvh_key;

#define MORTON_AXIS_BITS 13
#define PLANE_KEY (1ULL << 62)
#define NO_KEY (1ULL << 63)
#define NO_GEOM (-1)
/* Step 1 samples about this many geoms, in this many rounds. Each round leaves out those that are
 * more than a few spreads from the last round's middle. */
#define FRAME_SAMPLES 256
#define FRAME_ROUNDS 8
#define FRAME_OUTLIER_SPREADS 4
/* It takes in every geom at first, and leaves room to sum their distances. */
#define FRAME_FIRST_SPREAD (LARGEST / 1e9)

/* Six passes cover the 42 bits above the slot. */
#define RADIX_BITS 7
#define RADIX (1 << RADIX_BITS)

/* Where these are among a world_box's reals. */
enum { BOX_LOWER = 0, BOX_UPPER = 4, BOX_CENTER = PADDED_AABB_VALUES };

INLINE bvh_key *keys_of(const scene_job *job, long long env) {
    return job->scratch.keys + BVH_KEY_BUFFERS * place_in_scratch(job, env) * job->placed.count;
}

INLINE int slot_of(bvh_key key) { return (int)(key & ((1ULL << BVH_SLOT_BITS) - 1)); }

/* Each run of BVH_FAN_OUT nodes is a structure of arrays, so a node's bounds are that far apart. */
INLINE scalar *bounds_of_node(const bvh_arrays *bvh, int node) {
    return (scalar *)bvh->node_bounds + AABB_VALUES * (long long)(node - node % BVH_FAN_OUT) +
           node % BVH_FAN_OUT;
}

/* 0 for an ordinary geom, and otherwise the key that puts it after those. */
INLINE bvh_key late_key(box_address box) {
    scalar lower = box_value(box, BOX_LOWER);
    return lower > box_value(box, BOX_UPPER) ? NO_KEY
           : lower > -(scalar)PLANE_REACH    ? 0
                                             : PLANE_KEY;
}

/* This takes the geoms into the grid of the Morton curve. */
typedef struct {
    scalar middle[3];
    scalar spread;
} bvh_frame;

/* Step 1. Leaving out the outliers keeps a geom that has flown away from squeezing the rest into a
 * cell. */
INLINE bvh_frame find_bvh_frame(const bvh_arrays *bvh, int count) {
    bvh_frame frame = {{0, 0, 0}, (scalar)FRAME_FIRST_SPREAD};
    const int stride = count / FRAME_SAMPLES | 1;
    ROLLED for (int round = 0; round < FRAME_ROUNDS; round++) {
        scalar sum[3] = {0, 0, 0};
        scalar taken = 0;
        scalar distances = 0;
        FOR_TEAM(sample, (count + stride - 1) / stride) {
            const box_address box = box_in_rows(bvh->boxes, sample * stride);
            scalar distance = 0;
            UNROLLED for (int k = 0; k < 3; k++) {
                distance += magnitude_of(box_value(box, BOX_CENTER + k) - frame.middle[k]);
            }
            if (distance <= FRAME_OUTLIER_SPREADS * frame.spread && !late_key(box)) {
                UNROLLED for (int k = 0; k < 3; k++) { sum[k] += box_value(box, BOX_CENTER + k); }
                distances += distance;
                taken += 1;
            }
        }
        taken = team_sum(taken) + (scalar)TINY;
        UNROLLED for (int k = 0; k < 3; k++) { frame.middle[k] = team_sum(sum[k]) / taken; }
        frame.spread = team_sum(distances) / taken + (scalar)TINY;
    }
    return frame;
}

/* Puts two zeros after each of the low MORTON_AXIS_BITS. */
INLINE bvh_key spread_bits(bvh_key x) {
    x = (x | x << 16) & 0x1f0000ffULL;
    x = (x | x << 8) & 0x100f00f00fULL;
    x = (x | x << 4) & 0x10c30c30c3ULL;
    return (x | x << 2) & 0x1249249249ULL;
}

/* Step 2. x/(2 spread + |x|) takes all of space into the grid, with its finest cells at the middle.
 */
INLINE bvh_key make_key(const bvh_frame *frame, box_address box) {
    bvh_key key = 0;
    UNROLLED for (int k = 0; k < 3; k++) {
        scalar offset = box_value(box, BOX_CENTER + k) - frame->middle[k];
        scalar squeezed = offset / (2 * frame->spread + magnitude_of(offset));
        int cell = magnitude_of(squeezed) <= 1
                       ? (int)((squeezed + 1) * ((1 << (MORTON_AXIS_BITS - 1)) - 1))
                       : 0;
        key |= spread_bits((bvh_key)cell) << (BVH_SLOT_BITS + k);
    }
    return late_key(box) ? late_key(box) : key;
}

#ifdef __CUDACC__
INLINE bool key_precedes(const bvh_key *a, const bvh_key *b) { return *a < *b; }
DEFINE_TEAM_SORT(sort_keys, bvh_key, key_precedes)
#else
/* Step 3 on a CPU is a radix sort. The keys are already in order of their slots. An even count of
 * passes leaves them where they began. */
INLINE void sort_keys(bvh_key *keys, int count) {
    bvh_key *from = keys;
    bvh_key *to = keys + count;
    for (int shift = BVH_SLOT_BITS; shift < 64; shift += RADIX_BITS) {
        int starts[RADIX + 1] = {0};
        for (int k = 0; k < count; k++) {
            starts[(from[k] >> shift) % RADIX + 1]++;
        }
        for (int digit = 0; digit < RADIX; digit++) {
            starts[digit + 1] += starts[digit];
        }
        for (int k = 0; k < count; k++) {
            to[starts[(from[k] >> shift) % RADIX]++] = from[k];
        }
        bvh_key *sorted = to;
        to = from;
        from = sorted;
    }
    ASSERT(from == keys);
}
#endif

INLINE node_tag empty_tag(void) {
    node_tag tag = {NO_GEOM, 0, 0, ~0};
    return tag;
}

/* A node with nothing under it gets an AABB that is inside out. */
INLINE void set_leaf(const scene_job *job, const bvh_arrays *bvh, int leaf, bvh_key key) {
    scalar *bounds = bounds_of_node(bvh, leaf);
    node_tag tag = empty_tag();
    const box_address box = box_in_rows(bvh->boxes, slot_of(key));
    UNROLLED for (int k = 0; k < 3; k++) {
        bounds[(long long)k * BVH_FAN_OUT] =
            key < NO_KEY ? box_value(box, BOX_LOWER + k) : (scalar)LARGEST;
        bounds[(long long)(3 + k) * BVH_FAN_OUT] =
            key < NO_KEY ? box_value(box, BOX_UPPER + k) : (scalar)-LARGEST;
    }
    if (key < NO_KEY) {
        tag.last_geom = job->placed.geoms[slot_of(key)];
        const geom_record *record = &job->geom_records[tag.last_geom];
        tag.contype = record->contype;
        tag.conaffinity = record->conaffinity;
        tag.flags = NODE_ONE_WELD | NODE_ONE_LINK | (record->fixed ? NODE_ALL_FIXED : 0) |
                    (record->in_given_pair ? 0 : NODE_NO_GIVEN_PAIR);
    }
    bvh->node_tags[leaf] = tag;
}

INLINE node_tag join_tags(const scene_job *job, node_tag a, node_tag b) {
    node_tag both = {a.last_geom > b.last_geom ? a.last_geom : b.last_geom, a.contype | b.contype,
                     a.conaffinity | b.conaffinity, a.flags & b.flags};
    if (a.last_geom != NO_GEOM && b.last_geom != NO_GEOM && (both.flags & NODE_ONE_WELD)) {
        const geom_record *first = &job->geom_records[a.last_geom];
        const geom_record *second = &job->geom_records[b.last_geom];
        if (first->weld != second->weld || first->fixed != second->fixed) {
            both.flags &= ~(NODE_ONE_WELD | NODE_ONE_LINK);
        } else if (first->link != second->link) {
            both.flags &= ~NODE_ONE_LINK;
        }
    }
    return both;
}

/* Step 4, for one node above the leaves. */
INLINE void bound_node(const scene_job *job, const bvh_arrays *bvh, int level, int item) {
    const int *level_start = job->placed.level_start;
    const int first_child = level_start[level - 1] + item * BVH_FAN_OUT;
    const int children = first_child < level_start[level] ? BVH_FAN_OUT : 0;
    scalar *bounds = bounds_of_node(bvh, level_start[level] + item);
    ROLLED for (int k = 0; k < AABB_VALUES; k++) {
        const scalar outwards = k < 3 ? -1 : 1;
        scalar farthest = (scalar)-LARGEST;
        ROLLED for (int child = 0; child < children; child++) {
            scalar own = bounds_of_node(bvh, first_child)[k * BVH_FAN_OUT + child];
            farthest = greater_of(farthest, outwards * own);
        }
        bounds[(long long)k * BVH_FAN_OUT] = outwards * farthest;
    }
    node_tag tag = empty_tag();
    ROLLED for (int child = 0; child < children; child++) {
        tag = join_tags(job, tag, bvh->node_tags[first_child + child]);
    }
    bvh->node_tags[level_start[level] + item] = tag;
}

OUTLINED_ON_CPU void build_bvh(const scene_job *job, long long env) {
    const geom_set *set = &job->placed;
    const bvh_arrays bvh = placed_arrays(job, env);
    const bvh_frame frame = find_bvh_frame(&bvh, set->count);
    bvh_key *keys = keys_of(job, env);
    FOR_TEAM(slot, set->count) {
        keys[slot] = make_key(&frame, box_in_rows(bvh.boxes, slot)) | (bvh_key)slot;
    }
    team_sync();
    sort_keys(keys, set->count);
    FOR_TEAM(leaf, set->level_start[1]) {
        set_leaf(job, &bvh, leaf, leaf < set->count ? keys[leaf] : NO_KEY);
    }
    ROLLED for (int level = 1; level < set->level_count; level++) {
        team_sync();
        FOR_TEAM(item, set->level_start[level + 1] - set->level_start[level]) {
            bound_node(job, &bvh, level, item);
        }
    }
}

#endif

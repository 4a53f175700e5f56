/* Builds the BVH of a large scene, afresh at each step. It is a linear BVH (Lauterbach and others,
 * 2009) with no pointers.
 *
 *   1. Find the middle and the spread of the geoms.
 *   2. Give each geom a key: its place along a Morton curve, and then its number.
 *   3. Sort the keys. The geoms in that order are the leaves.
 *   4. Bound each run of BVH_FAN_OUT nodes with one node, level upon level.
 *
 * Planes sort after all the rest, and stay out of the BVH. */
#ifndef ABUT_SCENE_BROAD_BVH_BUILD_H
#define ABUT_SCENE_BROAD_BVH_BUILD_H

#include "abi/scene_job.h"
#include "scene/common/elements.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

typedef unsigned long long bvh_key;

#define MORTON_AXIS_BITS 13
#define PLANE_KEY (1ULL << 62)
#define NO_KEY (1ULL << 63)
/* Step 1 samples about this many geoms, in this many rounds. Each round leaves out those that are
 * more than a few spreads from the last round's middle. */
#define FRAME_SAMPLES 256
#define FRAME_ROUNDS 8
#define FRAME_OUTLIER_SPREADS 4
/* It takes in every geom at first, and leaves room to sum their distances. */
#define FRAME_FIRST_SPREAD (LARGEST / 1e9)

/* Six passes cover the 42 bits above the geom's number. */
#define RADIX_BITS 7
#define RADIX (1 << RADIX_BITS)

INLINE bvh_key *keys_of(const scene_job *job, long long env) {
    return job->keys + BVH_KEY_BUFFERS * env * job->key_count;
}
INLINE int geom_of(bvh_key key) { return (int)(key & ((1ULL << BVH_GEOM_BITS) - 1)); }
INLINE scalar *frame_of(const scene_job *job, long long env) {
    return (scalar *)job->bvh_frames + FRAME_VALUES * env;
}

/* Each run of BVH_FAN_OUT nodes is a structure of arrays, so a node's bounds are that far apart. */
INLINE scalar *node_at(const scene_job *job, long long env, int node) {
    long long run_start = env * job->level_start[job->level_count] + node - node % BVH_FAN_OUT;
    return (scalar *)job->bvh_nodes + AABB_VALUES * run_start + node % BVH_FAN_OUT;
}

INLINE scalar magnitude_of(scalar x) { return x < 0 ? -x : x; }

INLINE bool is_plane_geom(const scene_job *job, long long env, int geom) {
    return *reals_of(&job->radius, env, geom) > (scalar)LARGEST;
}

/* Step 1. Leaving out the outliers keeps a geom that has flown away from squeezing the rest into a
 * cell. */
OUTLINED void find_bvh_frame(const scene_job *job, long long env) {
    scalar middle[3] = {0, 0, 0};
    scalar spread = (scalar)FRAME_FIRST_SPREAD;
    int stride = job->geom_count / FRAME_SAMPLES | 1;
    ROLLED for (int round = 0; round < FRAME_ROUNDS; round++) {
        scalar sum[3] = {0, 0, 0};
        scalar count = (scalar)TINY;
        scalar distances = 0;
        ROLLED for (int geom = 0; geom < job->geom_count; geom += stride) {
            const scalar *center = reals_of(&job->center, env, geom);
            scalar distance = magnitude_of(center[0] - middle[0]) +
                              magnitude_of(center[1] - middle[1]) +
                              magnitude_of(center[2] - middle[2]);
            if (distance <= FRAME_OUTLIER_SPREADS * spread) {
                UNROLLED for (int k = 0; k < 3; k++) { sum[k] += center[k]; }
                distances += distance;
                count += 1;
            }
        }
        UNROLLED for (int k = 0; k < 3; k++) { middle[k] = sum[k] / count; }
        spread = distances / count;
    }
    scalar *frame = frame_of(job, env);
    UNROLLED for (int k = 0; k < 3; k++) { frame[FRAME_MIDDLE + k] = middle[k]; }
    frame[FRAME_SPREAD] = spread + (scalar)TINY;

    int planes = 0;
    ROLLED for (int geom = 0; geom < job->geom_count; geom++) {
        planes += is_plane_geom(job, env, geom);
    }
    job->environments[env].plane_count = planes;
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
INLINE void make_key(const scene_job *job, long long env, int geom) {
    bvh_key key = NO_KEY;
    bool has_bounds = geom < job->geom_count && (*reals_of(&job->radius, env, geom) > 0);
    if (has_bounds) {
        const scalar *frame = frame_of(job, env);
        const scalar *center = reals_of(&job->center, env, geom);
        key = 0;
        UNROLLED for (int k = 0; k < 3; k++) {
            scalar offset = center[k] - frame[FRAME_MIDDLE + k];
            scalar squeezed = offset / (2 * frame[FRAME_SPREAD] + magnitude_of(offset));
            int cell = magnitude_of(squeezed) <= 1
                           ? (int)((squeezed + 1) * ((1 << (MORTON_AXIS_BITS - 1)) - 1))
                           : 0;
            key |= spread_bits((bvh_key)cell) << (BVH_GEOM_BITS + k);
        }
        key = is_plane_geom(job, env, geom) ? PLANE_KEY : key;
    }
    keys_of(job, env)[geom] = key | (bvh_key)geom;
}

/* Step 3 on a GPU. Each launch compares keys that are `sort_step` apart, within runs of `sort_span`
 * that rise and fall in turn. */
INLINE void bitonic_step(const scene_job *job, long long env, int item) {
    bvh_key *keys = keys_of(job, env);
    int other = item ^ job->sort_step;
    bool rising = (item & job->sort_span) == 0;
    if (other > item && (keys[item] > keys[other]) == rising) {
        bvh_key first = keys[item];
        keys[item] = keys[other];
        keys[other] = first;
    }
}

/* Step 3 on a CPU. The keys are already in order of their geoms. An even count of passes leaves
 * them where they began. */
INLINE void radix_sort(const scene_job *job, long long env) {
    bvh_key *from = keys_of(job, env);
    bvh_key *to = from + job->key_count;
    for (int shift = BVH_GEOM_BITS; shift < 64; shift += RADIX_BITS) {
        int starts[RADIX + 1] = {0};
        for (int k = 0; k < job->geom_count; k++) {
            starts[(from[k] >> shift) % RADIX + 1]++;
        }
        for (int digit = 0; digit < RADIX; digit++) {
            starts[digit + 1] += starts[digit];
        }
        for (int k = 0; k < job->geom_count; k++) {
            to[starts[(from[k] >> shift) % RADIX]++] = from[k];
        }
        bvh_key *sorted = to;
        to = from;
        from = sorted;
    }
    ASSERT(from == keys_of(job, env));
}

/* Step 4, for one node. A node with nothing under it gets an AABB that is inside out. */
INLINE void bound_node(const scene_job *job, long long env, int level, int item) {
    scalar *node = node_at(job, env, job->level_start[level] + item);
    int first_child = level > 0 ? job->level_start[level - 1] + item * BVH_FAN_OUT : 0;
    bvh_key key = level == 0 && item < job->geom_count ? keys_of(job, env)[item] : NO_KEY;
    ROLLED for (int k = 0; k < AABB_VALUES; k++) {
        scalar outwards = k < BOUND_UPPER ? -1 : 1;
        scalar farthest = (scalar)-LARGEST;
        if (key < PLANE_KEY) {
            farthest = outwards * reals_of(&job->lower, env, geom_of(key))[k];
        } else if (level > 0 && first_child < job->level_start[level]) {
            const scalar *children = node_at(job, env, first_child) + (long long)k * BVH_FAN_OUT;
            UNROLLED for (int child = 0; child < BVH_FAN_OUT; child++) {
                farthest =
                    outwards * children[child] > farthest ? outwards * children[child] : farthest;
            }
        }
        node[(long long)k * BVH_FAN_OUT] = outwards * farthest;
    }
}

#endif

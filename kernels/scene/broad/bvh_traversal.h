/* Finds one geom's partners in a BVH: those that the filters and the mid phase leave. */
#ifndef ABUT_SCENE_BROAD_BVH_TRAVERSAL_H
#define ABUT_SCENE_BROAD_BVH_TRAVERSAL_H

#include "abi/pair_filter.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "math/vector3.h"
#include "scene/broad/bvh_build.h"
#include "scene/common/workspace.h"
#include "scene/common/world_box.h"
#include "scene/mid/candidate_list.h"
#include "scene/mid/separating_axes.h"
#include "simd/bits.h"
#include "simd/lanes.h"

#define ALL_CHILDREN ((1U << BVH_FAN_OUT) - 1)

typedef struct {
    int geom;
    box_address box;
    /* In the static BVH any geom may be a partner, and they are kept as they come. In the placed
     * geoms' own, only those with greater numbers are, and the least of them are kept in order. */
    bool among_static;
    long long env;
    int first, room; /* its place among the candidates; with no room, partners are only counted */
    int count;
} partner_search;

/* Whether the filters may leave some geom under a node. */
INLINE bool may_have_partner(const scene_job *job, const geom_record *own, node_tag tag) {
    if (own->in_given_pair && !(tag.flags & NODE_NO_GIVEN_PAIR)) {
        return true;
    }
    if (job->pairs_only || !masks_meet(own, tag.contype, tag.conaffinity) ||
        (own->fixed && (tag.flags & NODE_ALL_FIXED))) {
        return false;
    }
    const geom_record *other = &job->geom_records[tag.last_geom];
    if ((tag.flags & NODE_ONE_WELD) && !welds_may_collide(own, other)) {
        return false;
    }
    return !(tag.flags & NODE_ONE_LINK) ||
           !is_excluded(own, other, job->excluded, job->excluded_count);
}

/* Two static geoms collide only if the caller has listed them. */
INLINE bool may_collide(const scene_job *job, int a, int b) {
    const geom_record *first = &job->geom_records[a];
    const geom_record *second = &job->geom_records[b];
    if (first->in_given_pair && second->in_given_pair) {
        int listed = find_listed(job->pairs, job->pair_count, a, b);
        if (listed != NOT_LISTED && job->pairs[listed].pair_index < job->given_count) {
            return true;
        }
    }
    return !job->pairs_only && !(first->is_static && second->is_static) &&
           passes_filters(first, second, job->excluded, job->excluded_count);
}

INLINE void keep_partner(const scene_job *job, partner_search *search, int a, int b) {
    candidate *kept = candidates_of(job, search->env) + search->first;
    int place = search->count < search->room ? search->count : search->room;
    ROLLED for (; !search->among_static && place > 0 && kept[place - 1].b > b; place--) {
        if (place < search->room) {
            kept[place] = kept[place - 1];
        }
    }
    if (place < search->room) {
        kept[place] = whole_geoms(a, b, find_listed(job->pairs, job->pair_count, a, b));
    }
    search->count++;
}

/* The other geom's AABB overlaps this one's. */
OUTLINED_ON_CPU void offer_partner(const scene_job *job, const bvh_arrays *bvh,
                                   partner_search *search, int other) {
    const bool leads = search->geom < other;
    const int a = leads ? search->geom : other;
    const int b = leads ? other : search->geom;
    if (!may_collide(job, a, b)) {
        return;
    }
    const box_address theirs = box_in_rows(bvh->boxes, job->geom_records[other].slot);
    const oriented_box first = splat_oriented_box(leads ? search->box : theirs);
    const oriented_box second = splat_oriented_box(leads ? theirs : search->box);
    if (any_lane(boxes_are_near(&first, &second, all_lanes()))) {
        keep_partner(job, search, a, b);
    }
}

/* The bits of those of a run of nodes whose AABBs overlap this box's. The lanes hold nodes. */
INLINE unsigned find_overlapping_nodes(const bvh_arrays *bvh, int first_node, box_address box) {
    /* A GPU reads the box again for each run, which leaves its registers to the mid phase. */
    box.first += opaque_index(0);
    const aabb own = splat_aabb(box);
    const scalar *run = bounds_of_node(bvh, first_node);
    unsigned overlaps = 0;
    ROLLED for (int node = 0; node < BVH_FAN_OUT; node += LANES) {
        real values[AABB_VALUES];
        UNROLLED for (int k = 0; k < AABB_VALUES; k++) {
            values[k] = load_lanes(run + (long long)k * BVH_FAN_OUT + node);
        }
        const aabb theirs = {vector_at(values), REAL(0), vector_at(values + 3), REAL(0)};
        overlaps |= lane_bits(aabbs_overlap(&own, &theirs)) << node;
    }
    return overlaps;
}

/* The nodes that are still to be visited at each level above, BVH_FAN_OUT bits to a level. This
 * keeps to registers, where an array would need a GPU thread to have a stack. */
typedef struct {
    unsigned long long near;
    unsigned far;
} pending_nodes;

INLINE void push_nodes(pending_nodes *pending, unsigned nodes) {
    pending->far = pending->far << BVH_FAN_OUT | (unsigned)(pending->near >> (64 - BVH_FAN_OUT));
    pending->near = pending->near << BVH_FAN_OUT | nodes;
}

INLINE unsigned pop_nodes(pending_nodes *pending) {
    unsigned nodes = (unsigned)pending->near & ALL_CHILDREN;
    pending->near = pending->near >> BVH_FAN_OUT | (unsigned long long)pending->far
                                                       << (64 - BVH_FAN_OUT);
    pending->far >>= BVH_FAN_OUT;
    return nodes;
}

INLINE void traverse_bvh(const scene_job *job, const geom_set *set, const bvh_arrays *bvh,
                         partner_search *search) {
    const geom_record *own = &job->geom_records[search->geom];
    pending_nodes pending = {0, 0};
    int level = set->level_count - 1;
    int run = 0; /* within its level */
    unsigned nodes = find_overlapping_nodes(bvh, set->level_start[level], search->box);
    ROLLED while (nodes || level < set->level_count - 1) {
        if (!nodes) {
            nodes = pop_nodes(&pending);
            run /= BVH_FAN_OUT;
            level++;
            continue;
        }
        const int node = run * BVH_FAN_OUT + lowest_bit(nodes);
        const node_tag tag = bvh->node_tags[set->level_start[level] + node];
        nodes &= nodes - 1;
        if (!search->among_static && tag.last_geom <= search->geom) {
            continue;
        }
        if (level == 0) {
            offer_partner(job, bvh, search, tag.last_geom);
        } else if (may_have_partner(job, own, tag)) {
            push_nodes(&pending, nodes);
            run = node;
            level--;
            nodes = find_overlapping_nodes(bvh, set->level_start[level] + run * BVH_FAN_OUT,
                                           search->box);
        }
    }
}

#endif

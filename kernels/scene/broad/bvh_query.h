/* The broad and mid phases of a large scene: each placed geom queries their BVH for its partners
 * with greater numbers.
 *
 * It runs twice, so that the candidates come out in the list's order without atomics. The first run
 * counts each geom's partners, a prefix sum gives it its place, and the second run fills that. */
#ifndef ABUT_SCENE_BROAD_BVH_QUERY_H
#define ABUT_SCENE_BROAD_BVH_QUERY_H

#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "scene/broad/bvh_build.h"
#include "scene/broad/bvh_traversal.h"
#include "scene/common/workspace.h"
#include "scene/common/world_box.h"
#include "scene/mid/candidate_list.h"
#include "simd/lanes.h"
#include "simd/team.h"

/* The first candidate of each slot, and then the total. */
INLINE int *offsets_of(const scene_job *job, long long env) {
    return job->scratch.offsets + place_in_scratch(job, env) * (job->placed.count + 1);
}

/* A plane overlaps every node, and this way its many partners come in order. */
INLINE void offer_later_geoms(const scene_job *job, const bvh_arrays *bvh, int slot,
                              partner_search *search) {
    ROLLED for (int other = slot + 1; other < job->placed.count; other++) {
        if (late_key(box_in_rows(bvh->boxes, other)) != NO_KEY) {
            offer_partner(job, bvh, search, job->placed.geoms[other]);
        }
    }
}

/* The leaves are taken in their own order, since neighbours there visit the same nodes. */
OUTLINED_ON_CPU void find_partners(const scene_job *job, long long env, int leaf, bool filling) {
    const bvh_key key = keys_of(job, env)[leaf];
    const int slot = slot_of(key);
    const bvh_arrays bvh = placed_arrays(job, env);
    int *offsets = offsets_of(job, env);
    partner_search search = {
        job->placed.geoms[slot], box_in_rows(bvh.boxes, slot), false, env, 0, 0, 0};
    if (filling) {
        int end = offsets[slot + 1] < job->max_pairs ? offsets[slot + 1] : job->max_pairs;
        search.room = end - offsets[slot];
        if (search.room <= 0) {
            return;
        }
        search.first = offsets[slot];
    }
    if (key < PLANE_KEY) {
        traverse_bvh(job, &job->placed, &bvh, &search);
    } else if (key < NO_KEY) {
        offer_later_geoms(job, &bvh, slot, &search);
    }
    if (!filling) {
        offsets[slot + 1] = search.count;
    }
}

/* The prefix sum, with a team. */
INLINE void sum_partners(const scene_job *job, long long env) {
    int *offsets = offsets_of(job, env);
    int found = 0;
    ROLLED for (int first = 0; first < job->placed.count; first += team_size()) {
        const int slot = first + team_rank();
        const int own = slot < job->placed.count ? offsets[slot + 1] : 0;
        int total;
        const int before = team_scan(own, &total);
        if (slot < job->placed.count) {
            offsets[slot + 1] = add_counts(found, before + own);
        }
        found = add_counts(found, total);
    }
    if (team_rank() == 0) {
        job->environments[env].pairs_found = found;
    }
}

#endif

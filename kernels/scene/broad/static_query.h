/* Each moving geom of one environment queries the static geoms' BVH, with a team. Its candidates
 * take the room that the placed geoms' own have left, and then the whole list is sorted. */
#ifndef ABUT_SCENE_BROAD_STATIC_QUERY_H
#define ABUT_SCENE_BROAD_STATIC_QUERY_H

#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "scene/broad/bvh_traversal.h"
#include "scene/common/workspace.h"
#include "scene/common/world_box.h"
#include "scene/mid/candidate_list.h"
#include "simd/lanes.h"
#include "simd/team.h"

/* Keeps them from `place` on, as far as there is room, and returns how many there are. */
INLINE int find_static_partners(const scene_job *job, long long env, box_address boxes, int slot,
                                int place) {
    boxes.first += (long long)slot * WORLD_BOX_VALUES * boxes.stride;
    place = place < job->max_pairs ? place : job->max_pairs;
    partner_search search = {job->placed.geoms[slot], boxes, true, env, place,
                             job->max_pairs - place,  0};
    traverse_bvh(job, &job->in_static_bvh, &job->static_bvh, &search);
    return search.count;
}

/* `boxes` is the first slot's, and each of the others follows the one before. */
OUTLINED_ON_CPU void query_static_bvh(const scene_job *job, long long env, box_address boxes) {
    int found = job->environments[env].pairs_found;
    ROLLED for (int slot = team_rank(); slot - team_rank() < job->placed.count;
                slot += team_size()) {
        /* Several members must first count their partners, to know where each one's go. */
        int place = found;
        bool searches =
            slot < job->placed.count && !job->geom_records[job->placed.geoms[slot]].is_static;
        ROLLED for (int filling = MAX_TEAM_SIZE == 1; filling < 2; filling++) {
            const int count = searches ? find_static_partners(job, env, boxes, slot,
                                                              filling ? place : job->max_pairs)
                                       : 0;
            if (!filling || MAX_TEAM_SIZE == 1) {
                int total;
                place = add_counts(found, team_scan(count, &total));
                found = add_counts(found, total);
                searches = count > 0;
            }
        }
    }
    team_sync();
    if (team_rank() == 0) {
        job->environments[env].pairs_found = found;
    }
    sort_candidates(candidates_of(job, env), found < job->max_pairs ? found : job->max_pairs);
}

#endif

/* The phases that take one item at a time, on any back end. */
#ifndef ABUT_ENTRY_SCENE_PHASES_H
#define ABUT_ENTRY_SCENE_PHASES_H

#include "abi/scene_job.h"
#include "scene/broad/bvh_build.h"
#include "scene/broad/bvh_query.h"
#include "scene/common/workspace.h"
#include "scene/dense/gather.h"
#include "scene/narrow/pair_cache.h"
#include "scene/output/contacts.h"
#include "simd/lanes.h"

/* The stage of the candidates that one of the narrow phases takes. */
INLINE int stage_of(int phase) { return CANDIDATE_CULL + (phase - PHASE_CULL); }

/* An environment that is not active is still gathered, to be skipped by the solve, and still
 * padded. */
INLINE bool takes_part(const scene_job *job, int phase, long long env) {
    return is_active_environment(job, env) || phase == PHASE_GATHER ||
           (phase == PHASE_CONTACTS && job->pad);
}

INLINE void run_item(const scene_job *job, int phase, int level, long long env, int item) {
    switch (phase) {
    case PHASE_BVH_FRAME:
        find_bvh_frame(job, env);
        break;
    case PHASE_BVH_KEYS:
        make_key(job, env, item);
        break;
    case PHASE_BVH_LEVEL:
        bound_node(job, env, level, item);
        break;
    case PHASE_BVH_COUNT:
    case PHASE_BVH_FILL:
        find_partners(job, env, item, phase == PHASE_BVH_FILL);
        break;
    case PHASE_BVH_SUM:
        sum_partners(job, env);
        break;
    case PHASE_RECALL:
        recall_warm_states(job, env);
        break;
    case PHASE_CONTACTS:
        if (is_active_environment(job, env)) {
            write_contacts(job, env);
        } else {
            finish_contacts(job, env, 0, 0, 0, 0);
        }
        break;
    default:
        gather_pair(job, env, item);
    }
}

#endif

/* A scene's CUDA kernels, one for each phase. Each is compiled apart, so that only those with the
 * convex solver have its registers and its stack. */
#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "entry/cuda_phase.h"
#include "entry/cuda_queues.h"
#include "io/fields.h"
#include "scene/broad/bounds.h"
#include "scene/broad/bvh_build.h"
#include "scene/broad/bvh_query.h"
#include "scene/broad/pair_list.h"
#include "scene/broad/static_query.h"
#include "scene/common/elements.h"
#include "scene/common/placing.h"
#include "scene/common/workspace.h"
#include "scene/common/world_box.h"
#include "scene/dense/gather.h"
#include "scene/dense/joints.h"
#include "scene/derivatives/differentiate.h"
#include "scene/derivatives/environment.h"
#include "scene/derivatives/touching_pairs.h"
#include "scene/narrow/candidates.h"
#include "scene/narrow/pair_cache.h"
#include "scene/narrow/warm_value.h"
#include "scene/output/contacts.h"
#include "simd/lanes.h"
#include "simd/team.h"

/* Whether the caller's poses are laid out as MuJoCo's, rather than as Genesis's. */
INLINE bool geoms_are_adjacent(const scene_job *job) {
    return job->geoms.position.outer_stride < job->geoms.position.inner_stride;
}

SOLVER_KERNEL(bounds) {
    lane_items own;
    if (find_own_item(&job, geoms_are_adjacent(&job), &own) &&
        is_active_environment(&job, own.inner[0])) {
        find_bounds(&job, &own);
    }
}

/* This is a step's first launch. */
LIGHT_KERNEL(place) {
    empty_queues(&job);
    lane_items own;
    if (find_own_item(&job, geoms_are_adjacent(&job), &own) &&
        is_active_environment(&job, own.inner[0])) {
        place_slots(&job, &own);
    }
}

LIGHT_KERNEL(pair_list) {
    if (is_active_environment(&job, blockIdx.x)) {
        test_listed_pairs(&job, blockIdx.x);
    }
}

LIGHT_KERNEL(bvh_build) {
    if (is_active_environment(&job, blockIdx.x)) {
        build_bvh(&job, blockIdx.x);
    }
}

INLINE void query_own_leaf(const scene_job *job, bool filling) {
    lane_items own;
    if (find_own_item(job, true, &own) && is_active_environment(job, own.inner[0])) {
        find_partners(job, own.inner[0], (int)own.outer[0], filling);
    }
}

LIGHT_KERNEL(bvh_count) { query_own_leaf(&job, false); }

LIGHT_KERNEL(bvh_sum) {
    if (is_active_environment(&job, blockIdx.x)) {
        sum_partners(&job, blockIdx.x);
    }
}

LIGHT_KERNEL(bvh_fill) { query_own_leaf(&job, true); }

/* Puts each of an environment's candidates in the queue of its first stage, with a team. If it
 * were inlined after the static query, that would spill. */
OUTLINED void recall_candidates(const scene_job *job, long long env) {
    const int count = count_candidates(job, env);
    cache_cursor cursor = open_cache(job, env);
    ROLLED for (int first = 0; first < count; first += team_size()) {
        const int slot = first + team_rank();
        int queue = NO_QUEUE;
        if (slot < count) {
            const candidate c = candidates_of(job, env)[slot];
            const int family_a = header_of_geom(job, env, c.a)->family;
            const int family_b = header_of_geom(job, env, c.b)->family;
            const int stage = recall_candidate(job, env, slot, &c, family_a, family_b, &cursor);
            /* The closed forms take every path whatever their kind. */
            const int kind = stage == STAGE_CLOSED_FORM ? 0 : kind_of_pair(family_a, family_b);
            queue = stage == NO_STAGE ? NO_QUEUE : queue_of(stage, kind);
        }
        enqueue(job, queue, env * job->max_pairs + slot);
    }
}

/* The same team does the recall, which saves a launch. */
LIGHT_KERNEL(static_query) {
    if (is_active_environment(&job, blockIdx.x)) {
        query_static_bvh(&job, blockIdx.x, box_in_rows(placed_arrays(&job, blockIdx.x).boxes, 0));
        team_sync();
        recall_candidates(&job, blockIdx.x);
    }
}

LIGHT_KERNEL(recall) {
    if (is_active_environment(&job, blockIdx.x)) {
        recall_candidates(&job, blockIdx.x);
    }
}

LIGHT_KERNEL(closed_form) { FOR_QUEUED_CANDIDATES(&job, STAGE_CLOSED_FORM, solve_closed_form); }

SOLVER_KERNEL(convex) {
    ROLLED for (unsigned warp = first_warp();; warp += warp_count()) {
        const queued_work work = take_work(&job, job.stage, warp);
        if (work.kind == KIND_COUNT) {
            return;
        }
        int queue = NO_QUEUE;
        if (work.is_due) {
            const lane_items which = candidate_at_index(&job, work.index);
            const unfinished_lanes left = solve_candidates(&job, &which, job.stage);
            if (left.to_warm) {
                queue = queue_of(STAGE_WARM, work.kind);
            } else if (left.to_cold) {
                queue = queue_of(STAGE_COLD, work.kind);
            } else if (left.to_manifold) {
                queue = queue_of(STAGE_MANIFOLD, work.kind);
            }
        }
        enqueue(&job, queue, work.index);
    }
}

SOLVER_KERNEL(manifold) { FOR_QUEUED_CANDIDATES(&job, STAGE_MANIFOLD, solve_manifolds); }

LIGHT_KERNEL(contacts) { write_contacts(&job, blockIdx.x); }

LIGHT_KERNEL(read_warm) { read_warm_value(&job, blockIdx.x); }

LIGHT_KERNEL(write_warm) { write_warm_value(&job, blockIdx.x); }

/* An environment that is not active is still gathered, to be skipped by the solve. */
LIGHT_KERNEL(gather) {
    lane_items own;
    if (find_own_item(&job, false, &own)) {
        gather_pairs(&job, &own, &job.pairs[own.outer[0]]);
    }
}

SOLVER_KERNEL(joints) {
    lane_items own;
    if (find_own_item(&job, false, &own) && is_active_environment(&job, own.inner[0])) {
        const pair_record *pair = &job.pairs[own.outer[0]];
        own.outer[0] = pair->pair_index;
        write_measures(&job, &own, pair);
    }
}

LIGHT_KERNEL(find_touching) {
    empty_queues(&job);
    begin_derivative(&job, blockIdx.x);
}

LIGHT_KERNEL(queue_touching) {
    const long long env = blockIdx.x;
    const int count = count_candidates(&job, env);
    ROLLED for (int first = 0; first < count; first += team_size()) {
        const int slot = first + team_rank();
        int queue = NO_QUEUE;
        if (slot < count) {
            const candidate c = candidates_of(&job, env)[slot];
            const int family_a = header_of_geom(&job, env, c.a)->family;
            const int family_b = header_of_geom(&job, env, c.b)->family;
            queue =
                queue_of(stage_of_derivative(family_a, family_b), kind_of_pair(family_a, family_b));
        }
        enqueue(&job, queue, env * job.max_pairs + slot);
    }
}

SOLVER_KERNEL(differentiate) {
    if (job.stage == STAGE_CLOSED_FORM) {
        FOR_QUEUED_CANDIDATES(&job, STAGE_CLOSED_FORM, differentiate_closed_form);
    } else {
        FOR_QUEUED_CANDIDATES(&job, STAGE_MANIFOLD, differentiate_convex);
    }
}

LIGHT_KERNEL(sum_touching) { end_derivative(&job, blockIdx.x); }

/* Runs one of a scene's phases over a range of work on a CPU. */
#ifndef ABUT_ENTRY_CPU_SCENE_H
#define ABUT_ENTRY_CPU_SCENE_H

#include "abi/cpu_entry.h"
#include "abi/field.h"
#include "abi/scene_job.h"
#include "entry/cpu_broad_phase.h"
#include "entry/cpu_derivatives.h"
#include "entry/cpu_narrow_phase.h"
#include "entry/packing.h"
#include "entry/prefetch.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "rays/cast.h"
#include "scene/broad/bounds.h"
#include "scene/broad/bvh_build.h"
#include "scene/broad/bvh_query.h"
#include "scene/broad/static_query.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/common/world_box.h"
#include "scene/dense/gather.h"
#include "scene/dense/joints.h"
#include "scene/derivatives/environment.h"
#include "scene/narrow/warm_value.h"
#include "scene/output/contacts.h"
#include "scene/output/padding.h"
#include "simd/lanes.h"

static void bound_vector(const void *job, const lane_items *geoms, int count,
                         unsigned long long group) {
    (void)count;
    (void)group;
    find_bounds(job, geoms);
}

/* A few environments at a time go through every geom, so that a vector is likely to have one shape.
 */
OUTLINED void run_bounds(const scene_range *range) {
    const scene_job *job = range->job;
    lane_items room[BUCKETS];
    packer p = {bound_vector, job, 1, .waiting = room};
    for (int first = range->first_env; first < range->end_env; first += LANES) {
        const int end = first + LANES < range->end_env ? first + LANES : range->end_env;
        for (int geom = range->first_item; geom < range->end_item; geom++) {
            for (int env = first; env < end; env++) {
                if (is_active_environment(job, env)) {
                    pack(&p, (unsigned)header_of(&job->geoms, env, geom)->group, env, geom);
                }
            }
        }
    }
    end_packing(&p);
}

static void cast_vector(const void *job, const lane_items *geoms, int count,
                        unsigned long long group) {
    (void)count;
    (void)group;
    cast_at_own_geoms(job, geoms);
}

/* Without a scene, a vector's rays must meet one shape, so its index is their group. */
OUTLINED void run_rays(const scene_range *range) {
    const scene_job *job = range->job;
    const field *index = &job->geoms.index;
    lane_items room[BUCKETS];
    packer p = {cast_vector, job, 1, .waiting = room};
    for (int env = range->first_env; env < range->end_env; env++) {
        if (!is_active_environment(job, env)) {
            continue;
        }
        if (job->rays.is_in_scene) {
            cast_in_scene(job, env, range->first_item, range->end_item);
            continue;
        }
        for (int item = range->first_item; item < range->end_item; item++) {
            pack(&p, index->data ? (unsigned)ELEMENT(int, *index, env, item) : 0, env, item);
        }
    }
    end_packing(&p);
}

static void measure_vector(const void *argument, const lane_items *pairs, int count,
                           unsigned long long group) {
    (void)count;
    const scene_job *job = argument;
    write_measures(job, pairs, &job->pairs[group]);
}

static void gather_vector(const void *argument, const lane_items *pairs, int count,
                          unsigned long long group) {
    (void)count;
    const scene_job *job = argument;
    gather_pairs(job, pairs, &job->pairs[group]);
}

/* A vector is one listed pair in several environments, so the pair's number is its group. An
 * environment that is not active is still gathered, to be skipped by the solve. */
OUTLINED void run_listed_pairs(const scene_range *range) {
    const scene_job *job = range->job;
    const bool gathers = range->phase == PHASE_GATHER;
    lane_items room[BUCKETS];
    packer p = {gathers ? gather_vector : measure_vector, job, 1, .waiting = room};
    for (int item = range->first_item; item < range->end_item; item++) {
        for (int env = range->first_env; env < range->end_env; env++) {
            if (gathers || is_active_environment(job, env)) {
                pack(&p, (unsigned)item, env, job->pairs[item].pair_index);
            }
        }
    }
    end_packing(&p);
}

/* The hardware follows a long row by itself, once this many contacts have been fetched. */
#define MAX_PREFETCHED_CONTACTS 64

/* A candidate has about two contacts. */
INLINE void prefetch_contacts(const scene_job *job, long long env) {
    const int likely = 2 * count_candidates(job, env);
    const int count = likely < MAX_PREFETCHED_CONTACTS ? likely : MAX_PREFETCHED_CONTACTS;
    UNROLLED for (int k = 0; k < INDEX_FIELDS; k++) {
        prefetch_row(index_field(job, k), env, count, sizeof(int));
    }
    prefetch_row(&job->position, env, count, sizeof(scalar));
    prefetch_row(&job->normal, env, count, sizeof(scalar));
    prefetch_row(&job->penetration, env, count, sizeof(scalar));
}

/* The contacts of the environment this far ahead are fetched while one's are written. */
#define PREFETCH_ENVS 2

/* For the phases that need no packing. An environment that is not active is still padded, and its
 * derivatives are zero. */
INLINE void run_environment(const scene_range *range, int env) {
    const scene_job *job = range->job;
    if (range->phase == PHASE_CONTACTS) {
        if (env + PREFETCH_ENVS < range->end_env) {
            prefetch_contacts(job, env + PREFETCH_ENVS);
        }
        write_contacts(job, env);
    } else if (range->phase == PHASE_READ_WARM) {
        read_warm_value(job, env);
    } else if (range->phase == PHASE_WRITE_WARM) {
        write_warm_value(job, env);
    } else if (range->phase == PHASE_SUM_TOUCHING) {
        end_derivative(job, env);
    } else if (!is_active_environment(job, env)) {
        return;
    } else if (range->phase == PHASE_BVH_BUILD) {
        build_bvh(job, env);
    } else if (range->phase == PHASE_BVH_SUM) {
        sum_partners(job, env);
    } else if (range->phase == PHASE_STATIC_QUERY) {
        query_static_bvh(job, env, box_in_rows(placed_arrays(job, env).boxes, 0));
    } else {
        for (int leaf = range->first_item; leaf < range->end_item; leaf++) {
            find_partners(job, env, leaf, range->phase == PHASE_BVH_FILL);
        }
    }
}

static void run_scene_range(const scene_range *range) {
    switch (range->phase) {
    case PHASE_BOUNDS:
        run_bounds(range);
        break;
    case PHASE_RAYS:
        run_rays(range);
        break;
    case PHASE_PLACE:
        run_placing(range);
        break;
    case PHASE_PAIR_LIST:
        run_pair_list(range);
        break;
    case PHASE_RECALL:
        run_narrow_phase(range);
        break;
    case PHASE_GATHER:
    case PHASE_JOINTS:
        run_listed_pairs(range);
        break;
    case PHASE_FIND_TOUCHING:
        run_beginnings(range);
        break;
    case PHASE_DIFFERENTIATE:
        run_derivatives(range);
        break;
    default:
        for (int env = range->first_env; env < range->end_env; env++) {
            run_environment(range, env);
        }
    }
}

#endif

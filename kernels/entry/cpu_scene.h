/* Runs one of a scene's phases over a range of work on a CPU. */
#ifndef ABUT_ENTRY_CPU_SCENE_H
#define ABUT_ENTRY_CPU_SCENE_H

#include <stdint.h>

#include "abi/cpu_entry.h"
#include "abi/field.h"
#include "abi/scene_job.h"
#include "entry/packing.h"
#include "entry/scene_phases.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "scene/broad/bounds.h"
#include "scene/broad/bvh_build.h"
#include "scene/broad/pair_list.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/dense/joints.h"
#include "scene/narrow/candidates.h"
#include "scene/output/contacts.h"
#include "simd/bits.h"
#include "simd/lanes.h"

#define CACHE_LINE 64
/* In bytes. A field whose items are farther apart would take too many fetches. */
#define MAX_PREFETCH_STRIDE 16

static void solve_scene_vector(const void *argument, const lane_items *lanes, int count,
                               unsigned long long group) {
    (void)count;
    const scene_range *range = argument;
    if (range->phase == PHASE_BOUNDS) {
        find_bounds(range->job, lanes);
    } else if (range->phase == PHASE_JOINTS) {
        write_measures(range->job, lanes, &range->job->pairs[group]);
    } else if (group == CLOSED_FORM_GROUP) {
        solve_closed_form(range->job, lanes);
    } else {
        solve_candidates(range->job, lanes, stage_of(range->phase));
    }
}

/* The hardware does not foresee strides as long as an environment. */
INLINE void prefetch(const field *f, long long env, long long item, uintptr_t bytes) {
    uintptr_t address =
        (uintptr_t)f->data + bytes * (uintptr_t)(env * f->inner_stride + item * f->outer_stride);
    __builtin_prefetch(
        (const void *)address); /* NOLINT(performance-no-int-to-ptr): it may lie past the end */
}

/* A few environments at a time go through every geom, so that a vector is likely to have one shape.
 */
static void pack_geoms(const scene_range *range, packer *p) {
    const scene_job *job = range->job;
    bool alike = !job->active.data && job->geoms.index.inner_stride == 0;
    for (int first = range->first_env; first < range->end_env; first += LANES) {
        int count = range->end_env - first < LANES ? range->end_env - first : LANES;
        for (int geom = range->first_item; geom < range->end_item; geom++) {
            lane_items lanes = same_item(first, geom);
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                lanes.inner[lane] += lane;
                prefetch(&job->geoms.position, first + LANES + lane, geom, sizeof(scalar));
                prefetch(&job->geoms.rotation, first + LANES + lane, geom, sizeof(scalar));
            }
            if (alike && count == LANES) {
                lanes.consecutive = true;
                find_bounds(job, &lanes);
                continue;
            }
            for (int env = first; env < first + count; env++) {
                if (is_active_environment(job, env)) {
                    pack(p, (unsigned long long)header_of(&job->geoms, env, geom)->group, env,
                         geom);
                }
            }
        }
    }
}

/* A vector is one listed pair in several environments, so the pair's number is its group. */
static void pack_listed_pairs(const scene_range *range, packer *p) {
    for (int item = range->first_item; item < range->end_item; item++) {
        for (int env = range->first_env; env < range->end_env; env++) {
            if (is_active_environment(range->job, env)) {
                pack(p, (unsigned long long)item, env, range->job->pairs[item].pair_index);
            }
        }
    }
}

/* Packs the candidates that wait for this phase. */
static void pack_candidates(const scene_range *range, packer *p) {
    const scene_job *job = range->job;
    for (int env = range->first_env; env < range->end_env; env++) {
        const environment_record *e = &job->environments[env];
        int kept =
            is_active_environment(job, env) && (range->phase == PHASE_CULL || e->convex_count)
                ? e->candidate_count
                : 0;
        int end = kept < range->end_item ? kept : range->end_item;
        for (int first = range->first_item; first < end; first += BIT_SET_SIZE) {
            bit_set due = 0; /* a branch on each would often be mispredicted */
            for (int k = 0; k < BIT_SET_SIZE && first + k < end; k++) {
                due |= (bit_set)(candidate_at(job, env, first + k)->stage == stage_of(range->phase))
                       << k;
            }
            FOR_EACH_BIT (k, due) {
                pack(p, candidate_at(job, env, first + k)->group, env, first + k);
            }
        }
    }
}

INLINE void prefetch_row(const field *f, long long env, int count, int bytes) {
    long long step = f->outer_stride * bytes;
    if (f->data && step > 0 && step <= MAX_PREFETCH_STRIDE) {
        for (long long item = 0; item < count; item += CACHE_LINE / step) {
            prefetch(f, env, item, bytes);
        }
    }
}

/* What a phase will touch outside the scratch. There are about as many contacts as candidates. */
static void prefetch_environment(const scene_job *job, int phase, long long env) {
    const environment_record *e = &job->environments[env];
    if (phase == PHASE_RECALL) {
        for (long long at = 0; at < e->cached_count * job->cached_pair_bytes; at += CACHE_LINE) {
            __builtin_prefetch((const char *)cached_pair_at(job, env, 0) + at);
        }
    } else if (phase == PHASE_CONTACTS) {
        for (int k = 0; k < INDEX_FIELDS; k++) {
            prefetch_row(index_field(job, k), env, e->candidate_count, sizeof(int));
        }
        prefetch_row(&job->position, env, e->candidate_count, sizeof(scalar));
        prefetch_row(&job->normal, env, e->candidate_count, sizeof(scalar));
        prefetch_row(&job->penetration, env, e->candidate_count, sizeof(scalar));
    }
}

/* For the phases that need no packing. The pair list takes a vector of environments at a time. */
static void run_by_environment(const scene_range *range) {
    const scene_job *job = range->job;
    unsigned lanes = 0;
    for (int env = range->first_env; env < range->end_env; env++) {
        bool active = takes_part(job, range->phase, env);
        if (env + 1 < range->end_env) {
            prefetch_environment(job, range->phase, env + 1);
        }
        if (range->phase == PHASE_PAIR_LIST) {
            lanes |= (unsigned)active << env % LANES;
            if (env % LANES == LANES - 1 || env == range->end_env - 1) {
                test_listed_pairs(job, env - env % LANES, lanes);
                lanes = 0;
            }
        } else if (active && range->phase == PHASE_BVH_SORT) {
            radix_sort(job, env);
        } else {
            for (int item = range->first_item; active && item < range->end_item; item++) {
                run_item(job, range->phase, range->level, env, item);
            }
        }
    }
}

static void run_scene_range(const scene_range *range) {
    lane_items room[BUCKETS];
    packer p = {solve_scene_vector, range, 1, .waiting = room};
    if (range->phase == PHASE_BOUNDS) {
        pack_geoms(range, &p);
    } else if (range->phase == PHASE_JOINTS) {
        pack_listed_pairs(range, &p);
    } else if (range->phase >= PHASE_CULL && range->phase <= PHASE_COLD) {
        pack_candidates(range, &p);
    } else {
        run_by_environment(range);
    }
    end_packing(&p);
}

#endif

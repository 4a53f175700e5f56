/* A CPU's phases of a derivative. The middle one packs the touching pairs by their families. */
#ifndef ABUT_ENTRY_CPU_DERIVATIVES_H
#define ABUT_ENTRY_CPU_DERIVATIVES_H

#include "abi/cpu_entry.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "abi/shape_table.h"
#include "entry/cpu_narrow_phase.h"
#include "entry/packing.h"
#include "entry/prefetch.h"
#include "io/fields.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/derivatives/composite_derivatives.h"
#include "scene/derivatives/differentiate.h"
#include "scene/derivatives/environment.h"
#include "scene/derivatives/touching_pairs.h"
#include "scene/narrow/pair_cache.h"
#include "simd/lanes.h"

/* A step's arrays have left the cache by now, and an environment uses only the start of each row.
 * So those of the environment, or of the pair, that is this far ahead are fetched early. */
#define ENVS_AHEAD 4
#define PAIRS_AHEAD (2 * LANES)

OUTLINED void run_beginnings(const scene_range *range) {
    const scene_job *job = range->job;
    for (int env = range->first_env; env < range->end_env; env++) {
        if (env + ENVS_AHEAD < range->end_env) {
            prefetch_row(&job->contact_geoms[SIDE_A], env + ENVS_AHEAD, 1, sizeof(int));
            prefetch_row(&job->contact_geoms[SIDE_B], env + ENVS_AHEAD, 1, sizeof(int));
        }
        begin_derivative(job, env);
    }
}

INLINE void prefetch_item(const field *f, long long env, int item) {
    if (f->data) {
        __builtin_prefetch(reals_of(f, env, item));
    }
}

INLINE void prefetch_touching_pair(const scene_job *job, int env, int slot) {
    const int contact = outcomes_of(job, env)[slot];
    prefetch_item(&job->position, env, contact);
    prefetch_item(&job->normal, env, contact);
    prefetch_item(&job->tape, env, contact);
    prefetch_item(&job->contact_rates.position, env, contact);
    prefetch_item(&job->contact_rates.normal, env, contact);
    prefetch_item(&job->contact_rates.penetration, env, contact);
    const candidate *c = &candidates_of(job, env)[slot];
    UNROLLED for (int side = 0; side < 2; side++) {
        const int geom = side == SIDE_A ? c->a : c->b;
        prefetch_item(&source_of(job, geom)->position, env, row_of_geom(job, geom));
        prefetch_item(&source_of(job, geom)->rotation, env, row_of_geom(job, geom));
    }
}

static void differentiate_closed_forms(const void *job, const lane_items *which, int count,
                                       unsigned long long group) {
    (void)count;
    (void)group;
    differentiate_closed_form(job, which);
}

static void differentiate_other_pairs(const void *job, const lane_items *which, int count,
                                      unsigned long long group) {
    (void)count;
    (void)group;
    const candidate *c = &candidates_of(job, which->inner[0])[which->outer[0]];
    if (has_composite(header_of_geom(job, which->inner[0], c->a)->family,
                      header_of_geom(job, which->inner[0], c->b)->family)) {
        differentiate_composite(job, which);
    } else {
        differentiate_convex(job, which);
    }
}

OUTLINED void run_derivatives(const scene_range *range) {
    const scene_job *job = range->job;
    lane_items room[2][BUCKETS];
    packer closed_forms = {differentiate_closed_forms, job, 1, .waiting = room[0]};
    packer other_pairs = {differentiate_other_pairs, job, 1, .waiting = room[1]};
    for (int env = range->first_env; env < range->end_env; env++) {
        const int later = env + ENVS_AHEAD;
        const int early_pairs = later < range->end_env ? count_candidates(job, later) : 0;
        for (int slot = 0; slot < early_pairs && slot < PAIRS_AHEAD; slot++) {
            prefetch_touching_pair(job, later, slot);
        }
        const int count = count_candidates(job, env);
        const int end = count < range->end_item ? count : range->end_item;
        for (int slot = range->first_item; slot < end; slot++) {
            if (slot + PAIRS_AHEAD < end) {
                prefetch_touching_pair(job, env, slot + PAIRS_AHEAD);
            }
            const candidate *c = &candidates_of(job, env)[slot];
            const shape_header *a = header_of_geom(job, env, c->a);
            const shape_header *b = header_of_geom(job, env, c->b);
            const int stage = stage_of_derivative(a->family, b->family);
            pack(stage == STAGE_CLOSED_FORM ? &closed_forms : &other_pairs,
                 group_of_candidate(job, c, stage, a, b), env, slot);
        }
    }
    end_packing(&closed_forms);
    end_packing(&other_pairs);
}

#endif

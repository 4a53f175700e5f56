/* A CPU's narrow phase. Each stage has a packer, and hands the lanes that it leaves to a later
 * stage's. */
#ifndef ABUT_ENTRY_CPU_NARROW_PHASE_H
#define ABUT_ENTRY_CPU_NARROW_PHASE_H

#include "abi/cpu_entry.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "abi/shape_table.h"
#include "entry/packing.h"
#include "entry/prefetch.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "scene/common/workspace.h"
#include "scene/narrow/candidates.h"
#include "scene/narrow/pair_cache.h"
#include "scene/pieces/composite_contacts.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* These bits of a vector's group say which sides are static. A shape's own group is below 2³¹. */
#define STATIC_A_GROUP (1ULL << 63)
#define STATIC_B_GROUP (1ULL << 31)

/* The argument of one stage's task. */
typedef struct {
    const scene_job *job;
    int stage;
    packer *packers; /* by stage */
} narrow_stage;

/* Spare lanes repeat the first, and must not be handed on twice. */
INLINE void hand_on(packer *next, const lane_items *which, mask lanes, unsigned long long group) {
    FOR_EACH_LANE (lane, lanes) {
        if (lane == 0 || which->inner[lane] != which->inner[0] ||
            which->outer[lane] != which->outer[0]) {
            pack(next, group, which->inner[lane], which->outer[lane]);
        }
    }
}

static void solve_stage(const void *argument, const lane_items *which, int count,
                        unsigned long long group) {
    (void)count;
    const narrow_stage *own = argument;
    if (own->stage == STAGE_CLOSED_FORM) {
        solve_closed_form(own->job, which);
        return;
    }
    if (own->stage == STAGE_COMPOSITE) {
        solve_composite_candidates(own->job, which);
        return;
    }
    if (own->stage == STAGE_MANIFOLD) {
        solve_manifolds(own->job, which);
        return;
    }
    const unfinished_lanes left = solve_candidates(own->job, which, own->stage);
    hand_on(&own->packers[STAGE_WARM], which, left.to_warm, group);
    hand_on(&own->packers[STAGE_COLD], which, left.to_cold, group);
    hand_on(&own->packers[STAGE_MANIFOLD], which, left.to_manifold, group);
}

/* `a` and `b` are its geoms' shapes. All the closed forms can share a vector. */
INLINE unsigned long long group_of_candidate(const scene_job *job, const candidate *c, int stage,
                                             const shape_header *a, const shape_header *b) {
    return (stage == STAGE_CLOSED_FORM ? 0 : pair_group(a, b)) |
           (job->geom_records[c->a].is_static ? STATIC_A_GROUP : 0) |
           (job->geom_records[c->b].is_static ? STATIC_B_GROUP : 0);
}

INLINE void pack_candidates(const scene_range *range, int env, packer *packers) {
    const scene_job *job = range->job;
    const int count = count_candidates(job, env);
    const int end = count < range->end_item ? count : range->end_item;
    const candidate *candidates = candidates_of(job, env);
    cache_cursor cursor = open_cache(job, env);
    const shape_header *a = 0;
    for (int slot = range->first_item; slot < end; slot++) {
        const candidate *c = &candidates[slot];
        if (!a || c->a != c[-1].a) { /* They are in the order of their first geoms. */
            a = header_of_geom(job, env, c->a);
        }
        const shape_header *b = header_of_geom(job, env, c->b);
        const int stage = recall_candidate(job, env, slot, c, a->family, b->family, &cursor);
        if (stage == NO_STAGE) {
            continue;
        }
        pack(&packers[stage], group_of_candidate(job, c, stage, a, b), env, slot);
    }
}

OUTLINED void run_narrow_phase(const scene_range *range) {
    const scene_job *job = range->job;
    lane_items room[STAGE_COUNT][BUCKETS];
    narrow_stage stages[STAGE_COUNT];
    packer packers[STAGE_COUNT];
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        stages[stage] = (narrow_stage){job, stage, packers};
        packers[stage] = (packer){solve_stage, &stages[stage], 1, .waiting = room[stage]};
    }
    for (int env = range->first_env; env < range->end_env; env++) {
        if (range->stop && __atomic_load_n(range->stop, __ATOMIC_RELAXED)) {
            return;
        }
        if (env + 1 < range->end_env) {
            const long long cached = job->environments[env + 1].cached_count;
            prefetch_bytes(cached_pairs_of(job, env + 1), cached * (long long)sizeof(cached_pair));
            prefetch_bytes(cached_state_at(job, env + 1, 0),
                           cached * CONVEX_WARM_VALUES * (long long)sizeof(scalar));
        }
        if (is_active_environment(job, env)) {
            pack_candidates(range, env, packers);
        }
    }
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        end_packing(&packers[stage]);
    }
}

#endif

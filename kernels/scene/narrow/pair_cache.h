/* What an environment keeps of its pairs from one step to the next: their warm states, in the order
 * of their geoms. Pairs that have a closed form need none. */
#ifndef ABUT_SCENE_NARROW_PAIR_CACHE_H
#define ABUT_SCENE_NARROW_PAIR_CACHE_H

#include "abi/families.h"
#include "abi/pair_fields.h"
#include "abi/pair_filter.h"
#include "abi/scene_job.h"
#include "abi/shape_table.h"
#include "io/load_body.h"
#include "scene/common/workspace.h"
#include "simd/lanes.h"

INLINE void copy_warm_state(const scalar *__restrict__ from, scalar *__restrict__ to) {
    UNROLLED for (int k = 0; k < WARM_VALUES; k++) { to[k] = from[k]; }
}

/* Gives each of the broad phase's candidates its group, its last warm state and its first stage.
 * Both lists are in order, so one pass matches them. Pairs beyond max_pairs are dropped here. */
OUTLINED void recall_warm_states(const scene_job *job, long long env) {
    environment_record *e = &job->environments[env];
    int cached_count = is_reset(job, env) ? 0 : e->cached_count;
    int next = 0;
    e->convex_count = 0;
    e->candidate_count = e->pairs_found < job->max_pairs ? e->pairs_found : job->max_pairs;
    ROLLED for (int slot = 0; slot < e->candidate_count; slot++) {
        candidate_header *c = candidate_at(job, env, slot);
        const shape_header *a = header_of(&job->geoms, env, c->a);
        const shape_header *b = header_of(&job->geoms, env, c->b);
        c->stage = CANDIDATE_CULL;
        c->point_count = 0;
        if (has_closed_form(a->family) && has_closed_form(b->family)) {
            c->group = CLOSED_FORM_GROUP;
            continue;
        }
        c->group = pair_group(a, b);
        e->convex_count++;

        candidate_header *last = cached_pair_at(job, env, next);
        ROLLED while (next < cached_count && pair_key(last->a, last->b) < pair_key(c->a, c->b)) {
            last = cached_pair_at(job, env, ++next);
        }
        bool cached = next < cached_count && last->a == c->a && last->b == c->b;
        const scalar cold[WARM_VALUES] = {0};
        copy_warm_state(cached ? reals_after(last) : cold, reals_after(c) + CANDIDATE_WARM_STATE);

        /* Culling gains nothing if the pair was touching, or if its solve is one support point too.
         */
        bool half_space =
            has_trait(a->family, TRAIT_HALF_SPACE) || has_trait(b->family, TRAIT_HALF_SPACE);
        if (half_space || (cached && last->point_count > 0)) {
            c->stage = CANDIDATE_WARM;
        }
    }
}

/* Adds a solved candidate to the end of the cache. */
INLINE void cache_warm_state(const scene_job *job, long long env, candidate_header *c) {
    candidate_header *cached = cached_pair_at(job, env, job->environments[env].cached_count++);
    *cached = *c;
    copy_warm_state(reals_after(c) + CANDIDATE_WARM_STATE, reals_after(cached));
}

#endif

/* What an environment keeps of its candidates from one step to the next: their warm states, in the
 * same order. Those that are solved directly need none. */
#ifndef ABUT_SCENE_NARROW_PAIR_CACHE_H
#define ABUT_SCENE_NARROW_PAIR_CACHE_H

#include "abi/families.h"
#include "abi/pair_fields.h"
#include "abi/pair_filter.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "abi/shape_table.h"
#include "composite/view.h"
#include "io/load_body.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/mid/candidate_list.h"
#include "simd/lanes.h"

INLINE cached_pair *cached_pairs_of(const scene_job *job, long long env) {
    return job->cached_pairs + env * job->max_pairs;
}

INLINE scalar *cached_state_at(const scene_job *job, long long env, int place) {
    return (scalar *)job->warm_states + (env * job->max_pairs + place) * CONVEX_WARM_VALUES;
}

INLINE const shape_header *header_of_geom(const scene_job *job, long long env, int geom) {
    return header_of(source_of(job, geom), env, row_of_geom(job, geom));
}

/* A pair of these families is solved in scene/narrow/closed_form.h. */
INLINE bool has_closed_form(int family) {
    return has_trait(family, TRAIT_SEGMENT_CORE | TRAIT_HALF_SPACE);
}

/* A solve against a half-space, or of two boxes, is direct, and so needs no warm state and no cull.
 */
INLINE bool has_warm_state(int family_a, int family_b) {
    return !has_trait(family_a, TRAIT_HALF_SPACE) && !has_trait(family_b, TRAIT_HALF_SPACE) &&
           !(has_trait(family_a, TRAIT_EXACT_BOX) && has_trait(family_b, TRAIT_EXACT_BOX));
}

/* The cached pairs from `next` on are those that a later candidate may be. */
typedef struct {
    const cached_pair *pairs;
    int next, count;
} cache_cursor;

INLINE cache_cursor open_cache(const scene_job *job, long long env) {
    cache_cursor cursor = {cached_pairs_of(job, env), 0,
                           is_reset(job, env) ? 0 : job->environments[env].cached_count};
    return cursor;
}

/* Moves on to this candidate, and returns whether the cache has it. The list changes little between
 * steps, so the very next pair is tried before the rest are bisected. */
INLINE bool find_in_cache(cache_cursor *cursor, const candidate *c) {
    int probe = cursor->next;
    ROLLED for (int end = cursor->count; cursor->next < end;) {
        const cached_pair there = cursor->pairs[probe];
        if (there.a == c->a && there.b == c->b && there.part == c->part) {
            cursor->next = probe + 1;
            return true;
        }
        if (precedes(there.a, there.b, there.part, c)) {
            cursor->next = probe + 1;
        } else {
            end = probe;
        }
        probe = cursor->next + (end - cursor->next) / 2;
    }
    return false;
}

INLINE bool is_excluded_now(const scene_job *job, long long env, const candidate *c) {
    bool is_found = false;
    ROLLED for (int k = 0; k < job->excluded_now_count; k++) {
        const int *links = &ELEMENT(int, job->excluded_now, env, k);
        is_found |= pair_key(links[0], links[job->excluded_now.component_stride]) ==
                    pair_key(job->geom_records[c->a].link, job->geom_records[c->b].link);
    }
    return is_found;
}

/* In place of a stage, for a candidate that is finished at once. */
#define NO_STAGE (-1)

/* Gives a candidate its last warm state, and returns its first stage. */
INLINE int recall_candidate(const scene_job *job, long long env, int slot, const candidate *c,
                            int family_a, int family_b, cache_cursor *cursor) {
    if (is_excluded_now(job, env, c)) {
        outcomes_of(job, env)[slot] = 0;
        return NO_STAGE;
    }
    if (has_closed_form(family_a) && has_closed_form(family_b)) {
        return STAGE_CLOSED_FORM;
    }
    if (has_composite(family_a, family_b)) {
        return STAGE_COMPOSITE;
    }
    if (!has_warm_state(family_a, family_b)) {
        return STAGE_WARM;
    }
    scalar *state = candidate_reals(job, env, slot) + CANDIDATE_WARM_STATE;
    if (!find_in_cache(cursor, c)) {
        const four_scalars cold = {{0, 0, 0, 0}};
        UNROLLED for (int k = 0; k < CONVEX_WARM_VALUES; k += 4) {
            *(four_scalars *)(state + k) = cold;
        }
        return STAGE_CULL;
    }
    copy_fours(cached_state_at(job, env, cursor->next - 1), state, CONVEX_WARM_VALUES);
    /* Culling gains nothing if the pair was touching. */
    return cursor->pairs[cursor->next - 1].was_touching ? STAGE_WARM : STAGE_CULL;
}

INLINE void cache_candidate(const scene_job *job, long long env, int slot, bool is_touching,
                            int place) {
    const candidate c = candidates_of(job, env)[slot];
    const cached_pair cached = {c.a, c.b, c.part, is_touching};
    cached_pairs_of(job, env)[place] = cached;
    copy_fours(candidate_reals(job, env, slot) + CANDIDATE_WARM_STATE,
               cached_state_at(job, env, place), CONVEX_WARM_VALUES);
}

#endif

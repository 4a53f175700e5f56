/* The first search of a pair that has an implicit shape, for either query. */
#ifndef ABUT_CONVEX_IMPLICIT_PAIR_H
#define ABUT_CONVEX_IMPLICIT_PAIR_H

#include "convex/compliance.h"
#include "convex/least_depth.h"
#include "convex/minkowski.h"
#include "convex/newton_search.h"
#include "convex/pair.h"
#include "convex/search_tuning.h"
#include "convex/solution.h"
#include "convex/tolerances.h"
#include "convex/warm_refinement.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* Along an edge that is almost straight, the rounding in the last step can leave the two points a
 * little apart across the ray. */
INLINE mask is_on_ray(const convex_pair *pair, const contact_estimate *at) {
    const vector w = add_scaled(difference_of(pair, at->points), pair->convex_radius, at->normal);
    return less(length_of(across_normal(pair->direction, w)),
                REAL(MAX_LAST_MISMATCH) * length_of(w) + REAL(LENGTH_NOISE));
}

/* Runs the Newton search in the lanes that are still unproved, from the last state if they are
 * `warm`. Most end there. Refinement takes over where the other core is curved, where the contact
 * is nearly flat, or where a feature must help to prove a depth the least. */
INLINE void search_implicit_pair(const convex_pair *pair, mask warm, solve_progress *progress,
                                 feature_model *model) {
    search_result *found = &progress->searched;
    refinement *refined = &progress->refined;
    if (!has_implicit(pair) || !any_lane(refined->unproved)) {
        return;
    }
    const newton_outcome outcome =
        newton_search(pair, refined->unproved, warm, &found->at, &found->evaluations);
    found->bound = value_at(pair, &found->at);
    found->converged = meets_tolerance(pair, outcome);
    if (pair->both_grow) {
        found->converged &= is_on_ray(pair, &found->at);
    } else {
        found->converged &= is_within_rolling_depth(pair, -found->bound);
    }
    progress->precise = found->converged & outcome.precise;

    const mask left = outcome.converged & mask_not(progress->precise);
    if (any_lane(left)) {
        refined->at = choose_estimate(left, &found->at, &refined->at);
        follow_warm_state(pair, left, MAX_WARM_REFINEMENTS, refined, model, &found->evaluations);
        progress->has_model = true;
    }
}

#endif

/* The growth query, for a pair with an exact shape. smooth_growth.h has the other pairs.
 *
 *   1. Follow the warm state by refinement, and keep the result if it is certified.
 *   2. Otherwise search with the growth LP, stopping early, and refine and certify what it found.
 *   3. If that fails too, do the same with a search to full tolerance.
 *   4. If refinement still fails, as it can at a kink, the search's own result stands. */
#ifndef ABUT_QUERIES_GROWTH_H
#define ABUT_QUERIES_GROWTH_H

#include "convex/certify.h"
#include "convex/compliance.h"
#include "convex/growth_lp.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/refine.h"
#include "convex/solution.h"
#include "convex/tolerances.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* `warm_state` is read in the lanes of `warm`, which are among those `wanted`. */
OUTLINED void solve_growth(const convex_pair *pair, mask wanted, mask warm,
                           const contact_estimate *warm_state, convex_solution *result) {
    if (pair->half_space != NO_SIDE) {
        solve_half_space(pair, wanted, result);
        return;
    }
    feature_model *model = &result->model;
    solve_progress progress = begin_solve(wanted, warm_state);
    refinement *refined = &progress.refined;

    /* Step 1. It also runs if nothing else will, so that the model is always made. */
    if (any_lane(warm) || !any_lane(wanted)) {
        certify(pair, follow_warm_state(pair, warm, &progress, model), model, refined);
    }

    /* Steps 2 and 3. */
    ROLLED for (int pass = 0; pass < 2; pass++) {
        mask left = refined->unproved & mask_not(progress.searched.converged);
        if (any_lane(left)) {
            search_result found;
            growth_lp(pair, pass == 0, left, &found);
            refined->at = choose_estimate(left, &found.at, &refined->at);
            certify(
                pair,
                refine(pair, left, MAX_COLD_REFINEMENTS, &refined->at, model, &found.evaluations),
                model, refined);
            keep_search(left, &found, &progress);
        }
    }
    const search_result *searched = &progress.searched;
    result->at = model->next;
    result->value = reach_at(pair, &model->next);
    result->evaluations = searched->evaluations;
    result->unrefined = refined->unproved;
    result->converged = wanted & (mask_not(refined->unproved) | searched->converged);
    result->depth_unproved = no_lanes();

    /* Step 4. */
    if (any_lane(refined->unproved)) {
        vector target =
            combine(searched->bound, pair->direction, -pair->convex_radius, searched->at.normal);
        fall_back_on_search(pair, &progress, target, result);
    }
}

#endif

/* The growth query, for a pair with an exact shape. smooth_growth.h has the other pairs.
 *
 *   1. Follow the warm state by refinement, and keep the result if it is certified.
 *   2. Otherwise search with the growth LP, stopping early, and refine and certify what it found.
 *   3. If that fails too, do the same with a search to full tolerance.
 *   4. If refinement still fails, as it can at a kink, the search's own result stands.
 *
 * A polyhedral pair skips steps 1 and 2. Its search starts from the warm state, and most end there.
 * A pair with an implicit shape tries the Newton search after step 1, and seldom goes further. */
#ifndef ABUT_QUERIES_GROWTH_H
#define ABUT_QUERIES_GROWTH_H

#include "convex/certify.h"
#include "convex/compliance.h"
#include "convex/growth_lp.h"
#include "convex/implicit_pair.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/refine.h"
#include "convex/solution.h"
#include "convex/tolerances.h"
#include "convex/warm_refinement.h"
#include "convex/warm_state.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* Step 2 or 3. */
INLINE void search_growth(const convex_pair *pair, bool first_pass, mask wanted, mask warm,
                          solve_progress *progress, feature_model *model) {
    refinement *refined = &progress->refined;
    search_result spare;
    search_result *found = room_for_search(&progress->searched, &spare);
    const real evaluations = progress->searched.evaluations;
    growth_lp(pair, first_pass, wanted, warm, progress->searched.simplex, found);
    mask left = accept_simplex(pair, found, wanted, progress);
    if (any_lane(left)) {
        refined->at = choose_estimate(left, &found->at, &refined->at);
        certify(pair,
                refine(pair, left, MAX_COLD_REFINEMENTS, &refined->at, model, &found->evaluations),
                model, refined);
    }
    keep_search(pair, wanted, evaluations, found, &progress->searched);
}

/* `last` is read in the lanes of `warm`, which are among those `wanted`. */
OUTLINED_ON_CPU void solve_growth(const convex_pair *pair, mask wanted, mask warm,
                                  const warm_state *last, solution_detail detail,
                                  convex_solution *result) {
    if (pair->half_space != NO_SIDE) {
        solve_half_space(pair, wanted, detail, result);
        return;
    }
    feature_model *model = &result->model;
    solve_progress progress;
    begin_solve(pair, wanted, warm, last, detail, &progress);
    refinement *refined = &progress.refined;

    /* Step 1. It also runs if nothing else will, so that the model is always made. */
    if (!pair->polyhedral && (any_lane(warm) || !any_lane(wanted))) {
        follow_warm_state(pair, warm, warm_refinements(pair, true), refined, model,
                          &progress.searched.evaluations);
        progress.has_model = true;
    }
    search_implicit_pair(pair, warm, &progress, model);

    /* Steps 2 and 3. A search from a warm simplex that fails is tried again cold. */
    ROLLED for (int pass = 0; pass < 2; pass++) {
        mask left = refined->unproved & mask_not(progress.searched.converged);
        if (pair->polyhedral && pass > 0) {
            left &= warm;
        }
        if (any_lane(left)) {
            search_growth(pair, pass == 0 && !pair->polyhedral, left,
                          warm & all_if(pass == 0 && pair->polyhedral), &progress, model);
        }
    }
    const search_result *searched = &progress.searched;
    if (progress.has_model) {
        result->at = model->next;
        result->value = reach_at(pair, &model->next);
    }
    result->evaluations = searched->evaluations;
    result->unrefined = refined->unproved & mask_not(progress.precise);
    result->converged = wanted & (mask_not(refined->unproved) | searched->converged);
    result->depth_unproved = result->depth_tied = no_lanes();

    /* Step 4. */
    if (any_lane(refined->unproved)) {
        if (pair->polyhedral) {
            /* Its points are already on the ray, where one that grazes would move them far. */
            progress.searched.bound = choose(
                refined->unproved, dot(pair->direction, difference_of(pair, searched->at.points)),
                searched->bound);
        }
        vector target =
            combine(searched->bound, pair->direction, -pair->convex_radius, searched->at.normal);
        fall_back_on_search(pair, &progress, target, result);
    }
    if (pair->polyhedral) {
        finish_from_simplex(pair, &progress, result);
    }

    /* Two flat bodies that are parallel have a flat difference, and no scale makes them touch. */
    real thickness = result->value * dot(result->at.normal, pair->direction);
    result->converged &=
        greater(result->value, REAL(0)) & greater(thickness, REAL(MIN_GROWTH_THICKNESS));
}

#endif

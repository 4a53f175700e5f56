/* The signed distance query, for any pair. It solves for the cores. place_contact, in
 * convex/world_contact.h, then subtracts their convex radii.
 *
 *   1. Follow the warm state by refinement, and keep the result if it is certified.
 *   2. Otherwise search with GJK, stopping early, and with EPA if the cores overlap. Refine and
 *      certify what they found, and restart a shallow overlap whose depth is still in doubt.
 *   3. If that fails for cores that seemed apart, do the same with GJK to full tolerance.
 *   4. If refinement still fails, as it can at a kink, the search's own result stands.
 *   5. A depth that is still in doubt, but meets EPA's lower bound, is proved after all.
 *
 * A polyhedral pair follows its warm state by GJK, and its searches go to full tolerance at once.
 * Most end on their simplex, with no refinement. A pair with an implicit shape tries the Newton
 * search after step 1, and seldom goes further unless it overlaps deeply. */
#ifndef ABUT_QUERIES_DISTANCE_H
#define ABUT_QUERIES_DISTANCE_H

#include "convex/certify.h"
#include "convex/compliance.h"
#include "convex/descent.h"
#include "convex/epa.h"
#include "convex/epa_restart.h"
#include "convex/epa_ties.h"
#include "convex/gjk.h"
#include "convex/implicit_pair.h"
#include "convex/least_depth.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/simplex_contact.h"
#include "convex/solution.h"
#include "convex/tolerances.h"
#include "convex/warm_descent.h"
#include "convex/warm_refinement.h"
#include "convex/warm_state.h"
#include "math/vector3.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

/* What EPA has shown. */
typedef struct {
    mask overlapping; /* the lanes whose cores overlap */
    mask tied;        /* those in which a second normal has the same depth */
    real min_depth;   /* EPA's lower bound */
} overlap_bounds;

/* Step 1 for a polyhedral pair. */
INLINE void follow_polyhedra(const convex_pair *pair, mask warm, solve_progress *progress,
                             feature_model *model) {
    search_result *found = &progress->searched;
    follow_simplex(pair, warm, found);
    if (any_lane(found->converged & less(found->bound, REAL(0)))) {
        mask overlapping = found->converged & less(found->bound, REAL(0));
        mask least = prove_least_depth(pair, &found->at, simplex_safe_radius(pair, found),
                                       overlapping, &found->evaluations);
        found->converged &= least | mask_not(overlapping);
    }
    mask left = accept_simplex(pair, found, found->converged, progress);
    if (any_lane(left)) {
        refine_distance(pair, left, no_lanes(), no_lanes(), 1, 0, found, &progress->refined, model);
    }
}

/* All that cores which overlap need, in the columns of simd/scratch.h. */
typedef struct {
    epa_scratch epa;
    restart_scratch restarts[SCRATCH_COLUMNS];
} overlap_scratch;

/* Ends the `wanted` lanes on what a search found, or else on its refinement. The other arguments
 * are refine_distance's. */
INLINE void accept_or_refine(const convex_pair *pair, mask wanted, mask overlapping,
                             mask descending, search_result *spare, search_result *found,
                             solve_progress *progress, feature_model *model) {
    mask left = accept_simplex(pair, found, wanted, progress);
    if (any_lane(left)) {
        refine_distance(pair, left, overlapping, descending & left, MAX_DESCENTS, spare, found,
                        &progress->refined, model);
    }
}

/* What follows GJK if any lane is `overlapping`. */
OUTLINED_ON_GPU void search_overlap(const convex_pair *pair, mask wanted, mask overlapping,
                                    search_result *found, solve_progress *progress,
                                    overlap_bounds *overlap, feature_model *model) {
    BORROW_SCRATCH(overlap_scratch, scratch, pair->scratch);
    const epa_polytope *polytopes = scratch->epa.polytopes;
    restart_scratch *restarts = &scratch->restarts[own_column()];
    refinement *refined = &progress->refined;
    epa_proof proof = epa(pair, overlapping, &scratch->epa, found);
    overlap->overlapping |= overlapping;
    overlap->min_depth = choose(overlapping, proof.lower_bound, overlap->min_depth);
    accept_or_refine(pair, wanted, overlapping, overlapping & mask_not(proof.has_witnesses),
                     &restarts->descent, found, progress, model);

    /* A shallow overlap must have the least depth, so restart where EPA stopped short of proving
     * it. */
    mask doubtful =
        overlapping & mask_not(found->converged) & less(overlap->min_depth, shallow_limit(pair));
    if (any_lane(doubtful)) {
        doubtful &= refined->unproved | mask_not(is_least_depth(pair, model));
        overlap->tied |= restart_epa(pair, polytopes, doubtful, restarts, found, refined, model);
    }
    if (progress->detail != DETAIL_VALUES) {
        /* EPA may have stopped early between curved bodies, so the refined depth is the truer. */
        vector normal = found->at.normal;
        real distance = found->bound;
        if (!pair->polyhedral) {
            normal = choose_vector(refined->unproved, normal, model->next.normal);
            distance = choose(refined->unproved, distance, distance_at(pair, &model->next));
        }
        overlap->tied |= find_tied_depth(pair, polytopes, normal, -distance, overlapping, restarts,
                                         &found->evaluations);
    }
    RETURN_SCRATCH(scratch);
}

/* Step 2 or 3: GJK, then EPA where the cores overlap, and then refinement. The `first_pass` loosens
 * GJK's tolerance. */
INLINE void search_distance(const convex_pair *pair, bool first_pass, mask wanted,
                            solve_progress *progress, overlap_bounds *overlap,
                            feature_model *model) {
    real tolerance = search_tolerance(pair);
    if (first_pass) {
        tolerance += REAL(FIRST_PASS_TOLERANCE) * smaller_radius(pair);
    }
    search_result spare;
    search_result *found = room_for_search(&progress->searched, &spare);
    const real evaluations = progress->searched.evaluations;
    mask overlapping = gjk(pair, pair->offset, pair->direction, 0, tolerance, wanted, found);
    if (any_lane(overlapping)) {
        search_overlap(pair, wanted, overlapping, found, progress, overlap, model);
    } else {
        accept_or_refine(pair, wanted, no_lanes(), no_lanes(), 0, found, progress, model);
    }
    keep_search(pair, wanted, evaluations, found, &progress->searched);
}

/* `last` is read in the lanes of `warm`, which are among those `wanted`. Unless it `may_search`,
 * this stops after step 1, so that a scene can gather the lanes that are left into fuller vectors.
 */
OUTLINED_ON_CPU void solve_distance(const convex_pair *pair, mask wanted, mask warm,
                                    const warm_state *last, bool may_search, solution_detail detail,
                                    convex_solution *result) {
    if (pair->half_space != NO_SIDE) {
        solve_half_space(pair, wanted, detail, result);
        return;
    }
    feature_model *model = &result->model;
    solve_progress progress;
    begin_solve(pair, wanted, warm, last, detail, &progress);
    refinement *refined = &progress.refined;
    overlap_bounds overlap = {no_lanes(), no_lanes(), REAL(0)};

    /* Step 1. It also runs if nothing else will, so that the model is always made. */
    if (pair->polyhedral && any_lane(warm)) {
        follow_polyhedra(pair, warm, &progress, model);
    } else if (!pair->polyhedral && (any_lane(warm) || !may_search || !any_lane(wanted))) {
        follow_warm_state(pair, warm, warm_refinements(pair, may_search), refined, model,
                          &progress.searched.evaluations);
        progress.has_model = true;
    }
    if (may_search) {
        search_implicit_pair(pair, warm, &progress, model);
    }

    /* Steps 2 and 3. */
    const search_result *searched = &progress.searched;
    ROLLED for (int pass = pair->polyhedral; pass < 2 && may_search; pass++) {
        mask left = refined->unproved & mask_not(overlap.overlapping | searched->converged);
        if (any_lane(left)) {
            search_distance(pair, pass == 0, left, &progress, &overlap, model);
        }
    }
    result->evaluations = searched->evaluations;
    result->unrefined = refined->unproved & mask_not(progress.precise);
    /* EPA's upper bound always parts the cores, so an overlap never fails. At worst its depth is
     * not proved to be the least, which is STATUS_DEEP. */
    result->converged =
        wanted & (mask_not(refined->unproved) | searched->converged | overlap.overlapping);
    result->depth_tied = overlap.tied;
    result->depth_unproved = overlap.overlapping & mask_not(searched->converged);
    if (progress.has_model) {
        result->at = model->next;
        result->value = distance_at(pair, &model->next);
        result->depth_unproved &= refined->unproved | mask_not(is_least_depth(pair, model));
    }

    /* Step 4. */
    if (any_lane(refined->unproved) && may_search) {
        fall_back_on_search(pair, &progress,
                            add_scaled(pair->offset, -searched->bound, searched->at.normal),
                            result);
    }
    if (pair->polyhedral) {
        finish_from_simplex(pair, &progress, result);
    }

    /* Step 5. */
    real allowed = REAL(PROVED_DEPTH_GAP) * distance_tolerance(pair);
    result->depth_unproved &= mask_not(less(absolute(result->value + overlap.min_depth), allowed));
}

#endif

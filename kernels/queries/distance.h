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
 * Most end on their simplex, with no refinement. */
#ifndef ABUT_QUERIES_DISTANCE_H
#define ABUT_QUERIES_DISTANCE_H

#include "convex/certify.h"
#include "convex/compliance.h"
#include "convex/descent.h"
#include "convex/epa.h"
#include "convex/epa_restart.h"
#include "convex/epa_ties.h"
#include "convex/gjk.h"
#include "convex/least_depth.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/simplex.h"
#include "convex/simplex_contact.h"
#include "convex/solution.h"
#include "convex/tolerances.h"
#include "convex/warm_descent.h"
#include "convex/warm_refinement.h"
#include "convex/warm_state.h"
#include "math/vector3.h"
#include "simd/lanes.h"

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
        refine_distance(pair, left, no_lanes(), no_lanes(), 1, found, &progress->refined, model);
    }
}

/* Step 2 or 3: GJK, then EPA where the cores overlap, and then refinement. The `first_pass` loosens
 * GJK's tolerance. */
INLINE void search_distance(const convex_pair *pair, bool first_pass, mask wanted,
                            solve_progress *progress, overlap_bounds *overlap,
                            feature_model *model) {
    refinement *refined = &progress->refined;
    real tolerance = search_tolerance(pair);
    if (first_pass) {
        tolerance += REAL(FIRST_PASS_TOLERANCE) * smaller_radius(pair);
    }
    simplex s;
    search_result found;
    gjk(pair, pair->offset, pair->direction, 0, tolerance, wanted, &s, &found);

    epa_state epa_result;
    mask overlapping = s.encloses;
    mask descending = no_lanes();
    if (any_lane(overlapping)) {
        epa(pair, &s, &epa_result, &found);
        overlap->overlapping |= overlapping;
        overlap->min_depth = choose(overlapping, epa_result.lower_bound, overlap->min_depth);
        descending = overlapping & mask_not(epa_result.has_witnesses);
    }
    mask left = accept_simplex(pair, &found, wanted, progress);
    if (any_lane(left)) {
        refine_distance(pair, left, overlapping, descending & left, MAX_DESCENTS, &found, refined,
                        model);
    }

    /* A shallow overlap must have the least depth, so restart where EPA stopped short of proving
     * it. */
    mask doubtful =
        overlapping & mask_not(found.converged) & less(overlap->min_depth, shallow_limit(pair));
    if (any_lane(doubtful)) {
        doubtful &= refined->unproved | mask_not(is_least_depth(pair, model));
        overlap->tied |= restart_epa(pair, epa_result.polytopes, doubtful, &found, refined, model);
    }
    if (any_lane(overlapping) && progress->detail != DETAIL_VALUES) {
        /* EPA may have stopped early between curved bodies, so the refined depth is the truer. */
        vector normal = found.at.normal;
        real distance = found.bound;
        if (!pair->polyhedral) {
            normal = choose_vector(refined->unproved, normal, model->next.normal);
            distance = choose(refined->unproved, distance, distance_at(pair, &model->next));
        }
        overlap->tied |= find_tied_depth(pair, epa_result.polytopes, normal, -distance, overlapping,
                                         &found.evaluations);
    }
    keep_search(pair, wanted, &found, &progress->searched);
}

/* `last` is read in the lanes of `warm`, which are among those `wanted`. Unless it `may_search`,
 * this stops after step 1, so that a scene can gather the lanes that are left into fuller vectors.
 */
OUTLINED void solve_distance(const convex_pair *pair, mask wanted, mask warm,
                             const warm_state *last, bool may_search, solution_detail detail,
                             convex_solution *result) {
    if (pair->half_space != NO_SIDE) {
        solve_half_space(pair, wanted, result);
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
        follow_warm_state(pair, warm, refined, model, &progress.searched.evaluations);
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
    result->unrefined = refined->unproved;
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

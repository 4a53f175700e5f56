/* The signed distance query, for any pair. It solves for the cores, whose convex radii come off
 * later.
 *
 *   1. Follow the warm state by refinement, and keep the result if it is certified.
 *   2. Otherwise search with GJK, stopping early, and with EPA if the cores overlap. Refine and
 * certify what they found, and restart a shallow overlap whose depth is still in doubt.
 *   3. If that fails for cores that seemed apart, do the same with GJK to full tolerance.
 *   4. If refinement still fails, as it can at a kink, the search's own result stands. */
#ifndef ABUT_QUERIES_DISTANCE_H
#define ABUT_QUERIES_DISTANCE_H

#include "convex/certify.h"
#include "convex/compliance.h"
#include "convex/descent.h"
#include "convex/epa.h"
#include "convex/epa_restart.h"
#include "convex/gjk.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/simplex.h"
#include "convex/solution.h"
#include "convex/tolerances.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* What EPA has shown. */
typedef struct {
    mask overlapping; /* the cores */
    real min_depth;   /* its lower bound */
} overlap_bounds;

/* Step 2 or 3, in the lanes of `wanted`. */
INLINE void search_distance(const convex_pair *pair, bool first_pass, mask wanted,
                            solve_progress *progress, overlap_bounds *overlap, feature_model *m) {
    refinement *refined = &progress->refined;
    real tolerance = distance_tolerance(pair);
    if (first_pass) {
        tolerance += REAL(FIRST_PASS_TOLERANCE) * smaller_radius(pair);
    }
    simplex s;
    search_result found;
    gjk(pair, pair->offset, pair->direction, tolerance, wanted, &s, &found);

    epa_state expanded;
    mask overlapping = s.encloses;
    mask descending = no_lanes();
    if (any_lane(overlapping)) {
        epa(pair, &s, &expanded, &found);
        overlap->overlapping |= overlapping;
        overlap->min_depth = choose(overlapping, expanded.lower_bound, overlap->min_depth);
        descending = overlapping & negate(expanded.has_witnesses);
    }
    refine_distance(pair, wanted, overlapping, descending, MAX_DESCENTS, &found, refined, m);

    mask doubtful =
        overlapping & negate(found.converged) & less(overlap->min_depth, shallow_limit(pair));
    if (any_lane(doubtful)) {
        doubtful &= refined->unproved | negate(is_least_depth(pair, m));
        restart_epa(pair, expanded.polytopes, doubtful, &found, refined, m);
    }
    keep_search(wanted, &found, progress);
}

/* `warm_state` is read in the lanes of `warm`, which are among those `wanted`. Unless it
 * `may_search`, this stops after step 1, so that a scene can gather the lanes that are left into
 * fuller vectors. */
OUTLINED void solve_distance(const convex_pair *pair, mask wanted, mask warm,
                             const contact_estimate *warm_state, bool may_search,
                             convex_solution *result) {
    if (pair->half_space != NO_SIDE) {
        solve_half_space(pair, wanted, result);
        return;
    }
    feature_model *m = &result->model;
    solve_progress progress = begin_solve(wanted, warm_state);
    refinement *refined = &progress.refined;
    overlap_bounds overlap = {no_lanes(), REAL(0)};

    /* Step 1. It also runs if nothing else will, so that the model is always made. */
    if (any_lane(warm) || !may_search || !any_lane(wanted)) {
        mask followed = follow_warm_state(pair, warm, &progress, m);
        certify(pair, followed & is_least_depth(pair, m), m, refined);
    }

    /* Steps 2 and 3. */
    const search_result *searched = &progress.searched;
    ROLLED for (int pass = 0; pass < 2 && may_search; pass++) {
        mask left = refined->unproved & negate(overlap.overlapping | searched->converged);
        if (any_lane(left)) {
            search_distance(pair, pass == 0, left, &progress, &overlap, m);
        }
    }
    result->at = m->next;
    result->value = distance_at(pair, &m->next);
    result->evaluations = searched->evaluations;
    result->unrefined = refined->unproved;
    /* EPA's upper bound always parts the cores, so an overlap never fails. It may only be deep. */
    result->converged =
        wanted & (negate(refined->unproved) | searched->converged | overlap.overlapping);
    result->deep = overlap.overlapping & negate(searched->converged) &
                   (refined->unproved | negate(is_least_depth(pair, m)));

    /* Step 4. */
    if (any_lane(refined->unproved) && may_search) {
        fall_back_on_search(pair, &progress,
                            add_scaled(pair->offset, -searched->bound, searched->at.normal),
                            result);
    }
    real allowed = REAL(PROVED_DEPTH_GAP) * distance_tolerance(pair);
    result->deep &= negate(less(absolute(result->value + overlap.min_depth), allowed));
}

#endif

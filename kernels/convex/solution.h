/* The convex solver's result, and the steps that begin and end every query's driver. */
#ifndef ABUT_CONVEX_SOLUTION_H
#define ABUT_CONVEX_SOLUTION_H

#include "abi/field.h"
#include "convex/certify.h"
#include "convex/compliance.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/refine.h"
#include "convex/tolerances.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

typedef struct {
    contact_estimate at;
    feature_model model; /* for the derivatives */
    real value; /* the reach |r|/α if both bodies grow, or else the signed distance of the cores */
    real evaluations;
    mask converged;
    mask unrefined; /* it is a search's own result, whose witness points are only as good as its
                       value */
    mask depth_unproved; /* STATUS_DEEP: the depth is not proved to be the least */
} convex_solution;

/* A driver's state. A lane ends with a certified refinement, or else with its search's own result.
 */
typedef struct {
    refinement refined;
    search_result searched;
} solve_progress;

INLINE solve_progress begin_solve(mask wanted, const contact_estimate *warm_state) {
    solve_progress progress;
    progress.refined.at = *warm_state;
    progress.refined.unproved = wanted;
    progress.searched.at = *warm_state;
    progress.searched.bound = REAL(0);
    progress.searched.evaluations = REAL(0);
    progress.searched.converged = no_lanes();
    return progress;
}

/* Refines from the warm state, and returns the lanes that converged. They are not yet certified. */
INLINE mask follow_warm_state(const convex_pair *pair, mask warm, solve_progress *progress,
                              feature_model *model) {
    return refine(pair, warm, MAX_WARM_REFINEMENTS, &progress->refined.at, model,
                  &progress->searched.evaluations);
}

INLINE void keep_search(mask wanted, const search_result *found, solve_progress *progress) {
    search_result *kept = &progress->searched;
    kept->at = choose_estimate(wanted, &found->at, &kept->at);
    kept->bound = choose(wanted, found->bound, kept->bound);
    kept->converged = choose_mask(wanted, found->converged, kept->converged);
    kept->evaluations += found->evaluations;
}

/* A search's points and its bound each meet the tolerance, but do not quite agree. This moves the
 * two points until their difference is `target`, the one that the bound implies.
 *
 * A small move goes to the rounded bodies, whose witnesses then stay on their surfaces. Any other
 * is shared by size. Far apart, the miss is mostly the normal's rounding times the distance, so
 * little of it is taken. */
INLINE void match_points_to_bound(const convex_pair *pair, vector target, real bound,
                                  core_points *points) {
    vector miss = scale(reciprocal(maximum(square(bound), REAL(1))),
                        subtract(target, difference_of(pair, *points)));
    mask is_small_move = less(length_of(miss), REAL(MAX_ROLL) * pair->convex_radius);
    real share_a =
        choose(is_small_move, pair->size[SIDE_A].convex_radius * reciprocal(pair->convex_radius),
               pair->size[SIDE_A].outer_radius);
    points->a = add_scaled(points->a, share_a, miss);
    points->b = add_scaled(points->b, share_a - REAL(1), apply(&pair->to_b, miss));
}

/* Replaces the result with the search's own, in the lanes that have no certified refinement.
 * `target` is the point of the Minkowski difference that the search's bound and normal imply. */
OUTLINED void fall_back_on_search(const convex_pair *pair, const solve_progress *progress,
                                  vector target, convex_solution *result) {
    mask unproved = progress->refined.unproved;
    contact_estimate found = progress->searched.at;
    contact_estimate at = choose_estimate(unproved, &found, &progress->refined.at);
    linearise_features(pair, &at, &result->model);
    match_points_to_bound(pair, target, progress->searched.bound, &found.points);
    result->at = choose_estimate(unproved, &found, &result->at);
    result->value = choose(unproved, progress->searched.bound, result->value);
}

/* Against a half-space, every query has the same points: the other body's deepest, and its foot. */
OUTLINED void solve_half_space(const convex_pair *pair, mask wanted, convex_solution *result) {
    ASSERT(pair->half_space != NO_SIDE);
    contact_estimate *at = &result->at;
    at->normal = pair->half_space == SIDE_A ? coordinate_axis(2) : opposite(pair->to_b.z);
    at->points = support_points(pair, at->normal, wanted);
    vector apart = subtract(pair->offset, difference_of(pair, at->points));
    result->value = dot(at->normal, apart);
    vector foot = add_scaled(apart, -result->value, at->normal);
    if (pair->half_space == SIDE_A) {
        at->points.a = foot;
    } else {
        at->points.b = opposite(apply(&pair->to_b, foot));
    }
    linearise_features(pair, at, &result->model);
    result->evaluations = REAL(1);
    result->converged = wanted;
    result->unrefined = result->depth_unproved = no_lanes();
}

#endif

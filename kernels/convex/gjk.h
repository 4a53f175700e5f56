/* GJK: the distance between two cores that are apart (Gilbert, Johnson and Keerthi, "A fast
 * procedure for computing the distance between complex objects in three-dimensional space", 1988).
 *
 * With r the offset from a's centre to b's, it is the distance from r to the Minkowski difference,
 * which minkowski.h describes.
 *
 *   1. Start the simplex with the support point along a first normal, or from an earlier simplex.
 *   2. Take the direction n from the simplex towards r. The simplex lies within the difference,
 *      so its distance from r is an upper bound.
 *   3. Find the support point along n. Its plane has all the difference behind it, so r's height
 *      above that plane is a lower bound.
 *   4. Stop if the bounds have met. It also stops if the cores touch to within the tolerance, or
 *      after MAX_SEARCH_ITERATIONS.
 *   5. Add the point to the simplex, and keep only the part that is nearest to r. Stop if that is a
 *      tetrahedron round r: the cores overlap, and EPA takes over. Otherwise go to 2.
 *   6. Blend the witness points from the last simplex, and decide from them if it has converged.
 *
 * It departs from the paper in returning the normal of the best lower bound, and that bound as the
 * distance. So its result is always a true lower bound, and a separating plane if positive. */
#ifndef ABUT_CONVEX_GJK_H
#define ABUT_CONVEX_GJK_H

#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/simplex.h"
#include "convex/tolerances.h"
#include "convex/triangle.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* How near r must be to the simplex to count as on it. */
INLINE real on_simplex_distance(int iteration) {
    return widened(REAL(LENGTH_NOISE), iteration) *
           splat(iteration < GJK_STALLED_FROM ? 1 : GJK_STALLED_WIDENING);
}

/* Returns the lanes where the cores overlap, in which the result's simplex is a tetrahedron round
 * r.
 *
 * r             the offset of b's centre, which a descent moves from the pair's own
 * first_normal  the direction to try first
 * earlier       a triangle to start from in its place, or NULL; it may be the result's own
 * tolerance     the gap between the bounds at which to stop
 * enough        it also stops once the lower bound is above this
 * wanted        the lanes to solve; in any other the result is arbitrary
 * result        its bound is the distance where the cores are apart, and a lower bound on the
 *               signed distance where they overlap */
OUTLINED mask gjk_until(const convex_pair *pair, vector r, vector first_normal,
                        const minkowski_vertex *earlier, real tolerance, real enough, mask wanted,
                        search_result *result) {
    /* Step 1. */
    simplex s;
    s.vertices = result->simplex;
    real evaluations = REAL(0);
    real lower = REAL(-LARGEST);
    if (earlier) {
        resume_simplex(&s, earlier, r);
    } else {
        minkowski_vertex first = minkowski_support(pair, first_normal, wanted);
        begin_simplex(&s, &first);
        evaluations = one_if(wanted);
        lower = dot(first_normal, subtract(r, first.w));
    }
    vector n = first_normal;
    vector best_normal = first_normal;
    real upper = REAL(0);

    mask active = wanted & mask_not(greater(lower, enough));
    ROLLED for (int iteration = 0; iteration < MAX_SEARCH_ITERATIONS; iteration++) {
        /* Step 2. Cores that just touch stop here, since n is then too uncertain to do better. */
        n = search_direction(&s, r);
        upper = dot(n, subtract(r, s.vertices[0].w));
        real allowed = widened(tolerance, iteration);
        active &= mask_not(less(upper - lower, allowed) & less(upper, allowed));
        if (!any_lane(active)) {
            break;
        }

        /* Step 3. */
        minkowski_vertex next = minkowski_support(pair, n, active);
        evaluations += one_if(active);
        real bound_gap = dot(n, subtract(next.w, s.vertices[0].w));

        /* Step 4. The witness points come from the last simplex, so its normal is preferred. */
        mask met = less(bound_gap, allowed);
        mask better = active & (met | greater(upper - bound_gap, lower + REAL(MIN_IMPROVEMENT)));
        best_normal = choose_vector(better, n, best_normal);
        lower = choose(better, upper - bound_gap, lower);
        active &= mask_not(met | greater(lower, enough));
        if (!any_lane(active)) {
            break;
        }

        /* Step 5. */
        mask on_simplex = less(upper, on_simplex_distance(iteration));
        add_vertex(&s, &next, r, on_simplex, iteration >= GJK_LENIENT_FROM, active);
        active &= mask_not(s.encloses);
    }

    /* Step 6. If r's foot misses the simplex, the true upper bound is the hypotenuse. */
    real miss_squared =
        closest_on_triangle(s.vertices, add_scaled(r, -upper, n), &result->at.points);
    real allowed = REAL(GJK_CONVERGED_GAP) * distance_tolerance(pair) + REAL(POINT_NOISE) * upper;
    result->converged = less(square_root(square(upper) + miss_squared) - lower, allowed);
    result->at.normal = best_normal;
    result->bound = lower;
    result->evaluations = evaluations;
    return s.encloses;
}

INLINE mask gjk(const convex_pair *pair, vector r, vector first_normal,
                const minkowski_vertex *earlier, real tolerance, mask wanted,
                search_result *result) {
    return gjk_until(pair, r, first_normal, earlier, tolerance, REAL(LARGEST), wanted, result);
}

#endif

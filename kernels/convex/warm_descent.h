/* Follows the signed distance of a polyhedral pair from its last simplex.
 *
 * Cores that are apart need only GJK. Cores that overlap are first parted along the last normal, as
 * in descent.h, so that GJK finds the nearest facet of the Minkowski difference. That is a local
 * minimum of the depth if r's own foot is on it too. Otherwise the descent is repeated. */
#ifndef ABUT_CONVEX_WARM_DESCENT_H
#define ABUT_CONVEX_WARM_DESCENT_H

#include "convex/gjk.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/tolerances.h"
#include "convex/triangle.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* Takes a result for the offset r + parting back to r. It has converged if the points still face
 * each other. */
INLINE void undo_parting(const convex_pair *pair, vector parting, mask parted,
                         search_result *found) {
    found->bound -= dot(parting, found->at.normal);
    vector foot = add_scaled(pair->offset, -found->bound, found->at.normal);
    core_points points;
    real miss_squared = closest_on_triangle(found->simplex, foot, &points);
    found->at.points = choose_points(parted, points, found->at.points);
    found->converged &= mask_not(parted) | less(miss_squared, square(distance_tolerance(pair)));
}

/* `found` holds the last simplex and normal. In the `warm` lanes it is replaced, and has
 * `converged` where it is the distance, or a local minimum of the depth. */
OUTLINED void follow_simplex(const convex_pair *pair, mask warm, search_result *found) {
    const real tolerance = distance_tolerance(pair);
    vector n = triangle_normal(found->simplex);
    real agreement = dot(n, found->at.normal);
    n = choose_vector(greater(absolute(agreement), REAL(0.5)),
                      scale(with_sign_of(agreement, REAL(1)), n), found->at.normal);
    found->at.normal = n;
    found->bound = dot(n, subtract(pair->offset, found->simplex[0].w));
    real clearance = REAL(DESCENT_CLEARANCE) * tolerance;
    real doubt = REAL(WARM_CLEARANCE) * smaller_radius(pair);

    mask active = warm;
    ROLLED for (int descents = 0; descents < MAX_WARM_DESCENTS && any_lane(active); descents++) {
        mask parted = active & less(found->bound, tolerance + REAL(0.5) * doubt);
        real shift =
            zero_unless(parted, clearance + doubt - REAL(DESCENT_OVERSHOOT) * found->bound);
        vector parting = scale(shift, found->at.normal);
        search_result spare;
        search_result *next = room_for_search(found, &spare);
        const real evaluations = found->evaluations;
        mask encloses = gjk(pair, add(pair->offset, parting), found->at.normal, found->simplex,
                            search_tolerance(pair), active, next);
        if (any_lane(parted)) {
            undo_parting(pair, parting, parted, next);
        }
        next->converged &= mask_not(encloses);
        keep_search(pair, active, evaluations, next, found);
        active &= mask_not(next->converged);
        doubt = REAL(0);
    }
}

#endif

/* The convex solver's warm state: the two core points, and the normal in two numbers.
 *
 * The normal is projected onto the octahedron |x| + |y| + |z| = 1, whose lower half is folded out
 * over the corners of the square that its upper half lies in. */
#ifndef ABUT_CONVEX_WARM_STATE_H
#define ABUT_CONVEX_WARM_STATE_H

#include "convex/minkowski.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "simd/lanes.h"

enum { WARM_POINT_A = 0, WARM_POINT_B = 3, WARM_NORMAL_X = 6, WARM_NORMAL_Y = 7 };

/* This is added to the last number, which tells the state from zeros and from the Newton solver's.
 */
#define WARM_MARK 4
/* No solve leaves a coordinate of the normal above the first, or points whose squares sum to the
 * second. */
#define WARM_MAX_COORDINATE 1.001
#define WARM_MAX_POINTS_SQUARED 16

/* It is its own inverse. */
INLINE vector2 fold(real x, real y, mask lower_half) {
    vector2 folded = {with_sign_of(x, REAL(1) - absolute(y)),
                      with_sign_of(y, REAL(1) - absolute(x))};
    return choose_vector2(lower_half, folded, make_vector2(x, y));
}

INLINE void pack_warm_state(const contact_estimate *at, real *state) {
    vector sizes = magnitudes(at->normal);
    vector n = scale(reciprocal(sizes.x + sizes.y + sizes.z), at->normal);
    vector2 folded = fold(n.x, n.y, less(n.z, REAL(0)));
    set_vector(state + WARM_POINT_A, at->points.a);
    set_vector(state + WARM_POINT_B, at->points.b);
    state[WARM_NORMAL_X] = folded.x;
    state[WARM_NORMAL_Y] = folded.y + REAL(WARM_MARK);
}

/* `usable` is false for any state that no solve could have left, zeros and NaN included. */
INLINE contact_estimate unpack_warm_state(const real *state, mask *usable) {
    real x = state[WARM_NORMAL_X];
    real y = state[WARM_NORMAL_Y] - REAL(WARM_MARK);
    real z = REAL(1) - absolute(x) - absolute(y);
    vector2 unfolded = fold(x, y, less(z, REAL(0)));
    contact_estimate at = {{vector_at(state + WARM_POINT_A), vector_at(state + WARM_POINT_B)},
                           unit_vector(make_vector(unfolded.x, unfolded.y, z))};
    *usable = less(absolute(x), REAL(WARM_MAX_COORDINATE)) &
              less(absolute(y), REAL(WARM_MAX_COORDINATE)) &
              less(length_squared(at.points.a) + length_squared(at.points.b),
                   REAL(WARM_MAX_POINTS_SQUARED));
    return at;
}

#endif

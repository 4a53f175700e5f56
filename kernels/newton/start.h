/* The problem that one lane solves, and its first iterate.
 *
 * With γ a body's gauge, α = min over x of max(γa(x), γb(x - r)). Gauges are homogeneous, so it is
 * solved at whatever multiple t·u of r brings the bodies near touching, and scaled afterwards. */
#ifndef ABUT_NEWTON_START_H
#define ABUT_NEWTON_START_H

#include "math/ldl.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "newton/tuning.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

typedef struct {
    loaded_shape a, b;
    matrix to_b; /* takes a's unit frame to b's */
} newton_problem;

/* One point, held twice so that a small body beside a large one keeps its digits: p in a's unit
 * frame, q in b's. The weights sum to 1, and are both kept for the same reason. */
typedef struct {
    vector p, q;
    real weight_a, weight_b;
} iterate;

/* The warm state is the last iterate, with each point on its own surface. After that come the
 * points' slides: how far each moved in the last solve, or zeros if that was cold. */
enum {
    STATE_P = 0,
    STATE_Q = 3,
    STATE_WEIGHT_A = 6,
    STATE_WEIGHT_B = 7,
    ITERATE_VALUES = 8,
    STATE_SLIDE_P = 8,
    STATE_SLIDE_Q = 11
};

INLINE void pack_iterate(iterate at, real *state) {
    set_vector(state + STATE_P, at.p);
    set_vector(state + STATE_Q, at.q);
    state[STATE_WEIGHT_A] = at.weight_a;
    state[STATE_WEIGHT_B] = at.weight_b;
}

INLINE iterate unpack_iterate(const real *state) {
    iterate at = {vector_at(state + STATE_P), vector_at(state + STATE_Q), state[STATE_WEIGHT_A],
                  state[STATE_WEIGHT_B]};
    return at;
}

typedef struct {
    iterate at;
    real reach; /* t */
} newton_start;

/* Moves p and q, each by its weight's share, until they are one point of space: p - q = t·u, with q
 * taken into a's unit frame. Returns the larger move, squared. */
INLINE real close_mismatch(newton_start *from, const matrix *to_a, const matrix *to_b, vector u) {
    iterate *at = &from->at;
    vector mismatch = add_scaled(subtract(at->p, apply(to_a, at->q)), -from->reach, u);
    vector move_a = scale(at->weight_a, mismatch);
    vector move_b = scale(at->weight_b, apply(to_b, mismatch));
    at->p = subtract(at->p, move_a);
    at->q = add(at->q, move_b);
    return maximum(length_squared(move_a), length_squared(move_b));
}

/* The contact of the proxy ellipsoids, whose support functions are h = √(nᵀS n): a few rounds of
 * n ← (Sa/ha + Sb/hb)⁻¹ u. Here Sa = I, and u is a unit vector of a's unit frame. */
INLINE newton_start cold_start(const matrix *to_a, const matrix *to_b, vector u) {
    matrix axes_b = transpose(to_a);
    symmetric spread_b = gram(&axes_b);
    vector normal = u;
    real inverse_a = REAL(1);
    real inverse_b = REAL(1);
    UNROLLED for (int round = 0; round < START_ROUNDS; round++) {
        inverse_a = reciprocal_root(length_squared(normal));
        inverse_b = reciprocal_root(length_squared(apply(&axes_b, normal)));
        ldl_factors spread = factor(add_diagonal(scale_symmetric(inverse_b, spread_b), inverse_a));
        normal = solve(&spread, u);
    }
    vector normal_b = apply(&axes_b, normal);
    real height_a = square_root(length_squared(normal));
    real height_b = square_root(length_squared(normal_b));
    real share = reciprocal(height_a + height_b);

    newton_start from;
    from.reach = (height_a + height_b) * reciprocal(dot(normal, u));
    from.at.p = scale(from.reach * inverse_a, normal);
    from.at.q = scale(-from.reach * inverse_b, normal_b);
    from.at.weight_a = height_a * share;
    from.at.weight_b = height_b * share;
    close_mismatch(&from, to_a, to_b, u);
    return from;
}

INLINE mask within(real x, scalar low, scalar high) {
    return greater(x, splat(low)) & less(x, splat(high));
}

/* Moves the last points on by a multiple of their last slides: the one that best brings them
 * together at the new pose. It is 1 for a steady motion, and 0 for a pair that has stopped. */
INLINE iterate predict_iterate(const real *state, const matrix *to_a, vector u) {
    iterate at = unpack_iterate(state);
    const vector slide_p = vector_at(state + STATE_SLIDE_P);
    const vector slide_q = vector_at(state + STATE_SLIDE_Q);
    const vector mismatch = across_normal(u, subtract(at.p, apply(to_a, at.q)));
    const vector closing = across_normal(u, subtract(apply(to_a, slide_q), slide_p));
    const real multiple = dot(mismatch, closing) * reciprocal(length_squared(closing));
    const mask is_sound =
        less(square(multiple) * (length_squared(slide_p) + length_squared(slide_q)),
             REAL(MAX_PREDICTED_SLIDE * MAX_PREDICTED_SLIDE)) &
        less(absolute(multiple), REAL(MAX_SLIDE_MULTIPLE));
    at.p = choose_vector(is_sound, add_scaled(at.p, multiple, slide_p), at.p);
    at.q = choose_vector(is_sound, add_scaled(at.q, multiple, slide_q), at.q);
    return at;
}

/* Starts from the last surface points. `usable` is false if the pose has jumped, and for any state
 * that no solve could have left, zeros and NaN included. */
INLINE newton_start warm_start(iterate last, const matrix *to_a, const matrix *to_b, vector u,
                               mask *usable) {
    newton_start from;
    real share = reciprocal(last.weight_a + last.weight_b);
    from.at = last;
    from.at.weight_a *= share;
    from.at.weight_b *= share;
    from.reach = dot(subtract(last.p, apply(to_a, last.q)), u);
    real moved = close_mismatch(&from, to_a, to_b, u);
    *usable = less(moved, REAL(WARM_MISMATCH_MAX * WARM_MISMATCH_MAX)) &
              within(length_squared(last.p), (scalar)WARM_POINT_SQUARED_MIN,
                     (scalar)WARM_POINT_SQUARED_MAX) &
              within(length_squared(last.q), (scalar)WARM_POINT_SQUARED_MIN,
                     (scalar)WARM_POINT_SQUARED_MAX) &
              within(last.weight_a * last.weight_b, (scalar)WARM_WEIGHT_PRODUCT_MIN, 1) &
              within(last.weight_a + last.weight_b, (scalar)(1 - WARM_WEIGHT_SUM_ERROR),
                     (scalar)(1 + WARM_WEIGHT_SUM_ERROR)) &
              greater(from.reach, REAL(WARM_REACH_MIN));
    return from;
}

#endif

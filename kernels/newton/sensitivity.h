/* The Newton solver's outputs that have derivatives: their values, and their rates by the implicit
 * function theorem. All is in world axes.
 *
 * Let b turn at Ω relative to a, and let c be the velocity of b's witness relative to a's, once the
 * centres' motion is divided by α. With N = n/h, Kᵢ = wᵢ ∇²γᵢ, and δp the contact point's motion as
 * seen by a, the Newton system gives
 *
 *   δα = α N·c      δp = T (Kb c + Ω × N) + z N·c      δN ∥ Ka δp,
 *
 * where T is K⁻¹ on the tangent plane and z is along K⁻¹N. One factorisation serves every column.
 */
#ifndef ABUT_NEWTON_SENSITIVITY_H
#define ABUT_NEWTON_SENSITIVITY_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "io/center_line.h"
#include "io/load_body.h"
#include "io/pose_gradients.h"
#include "io/quantities.h"
#include "math/ldl.h"
#include "math/matrix3.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "newton/solution.h"
#include "newton/start.h"
#include "simd/lanes.h"

/* iDCOL's multiplier λ = w α/(∇φ·y). */
INLINE real multiplier(const newton_solution *s, int side) {
    return s->weight[side] * s->alpha * reciprocal(s->radial_derivative[side]);
}

INLINE quantities contact_values(const newton_solution *s, const placement *place,
                                 const center_line *line) {
    const placement *a = &place[SIDE_A];
    const placement *b = &place[SIDE_B];
    quantities q;
    q.of[QUANTITY_MEASURE][0] = s->alpha;
    set_vector(q.of[QUANTITY_POINT],
               add(a->origin, add_scaled(a->offset, s->alpha, s->arm[SIDE_A])));
    set_vector(q.of[QUANTITY_NORMAL], s->normal);
    set_vector(q.of[QUANTITY_WITNESS_A], add(a->origin, add(a->offset, s->arm[SIDE_A])));
    set_vector(q.of[QUANTITY_WITNESS_B], add(b->origin, add(b->offset, s->arm[SIDE_B])));
    q.of[QUANTITY_GAP][0] = line->distance - s->reach;
    q.of[QUANTITY_SEPARATION][0] = (line->distance - s->reach) * dot(line->direction, s->normal);
    q.of[QUANTITY_MULTIPLIERS][0] = multiplier(s, SIDE_A);
    q.of[QUANTITY_MULTIPLIERS][1] = multiplier(s, SIDE_B);
    return q;
}

typedef struct {
    symmetric curvature[2], compliance; /* Ka, Kb and T */
    vector yield;                       /* z */
    vector log_radial_gradient[2];
    real inverse_alpha; /* 0 at coincident centres, where the direction is held still */
    real inverse_weight[2], inverse_height;
} sensitivity;

/* The rates of change for one twist. */
typedef struct {
    quantities rates;
    vector force, point; /* of N, and of x */
} response;

INLINE sensitivity linearise(const newton_problem *pair, const placement *place,
                             const center_line *line, const newton_solution *s) {
    matrix to_world = scale_columns(&place[SIDE_A].frame, pair->a.axes);
    matrix from_world = transpose(&place[SIDE_A].frame);
    matrix back = transpose(&to_world);
    from_world = scale_rows(reciprocals(pair->a.axes), &from_world);
    real wa = s->weight[SIDE_A];
    real wb = s->weight[SIDE_B];
    symmetric ka = s->bends.curvature[SIDE_A];
    symmetric kb = s->bends.curvature[SIDE_B];
    vector force = apply(&back, s->force);
    ldl_factors f = factor(add_outer(add_symmetric(ka, REAL(1), kb), reciprocal(wa * wb), force));
    vector yield = solve(&f, force);
    real share = reciprocal(dot(force, yield));

    /* K⁻¹ = Σ pivot⁻¹ l lᵀ, over the columns l of L⁻ᵀ. */
    symmetric compliance = add_outer(diagonal(zero_vector()), -share, apply(&to_world, yield));
    compliance = add_outer(compliance, f.inverse_pivots.x, back.x);
    compliance = add_outer(compliance, f.inverse_pivots.y, add_scaled(back.y, -f.yx, back.x));
    compliance = add_outer(compliance, f.inverse_pivots.z,
                           apply(&to_world, solve_upper(&f, coordinate_axis(2))));

    sensitivity d;
    d.compliance = compliance;
    d.yield = scale(wa * share, apply(&to_world, yield));
    d.curvature[SIDE_A] = congruence(&ka, &from_world);
    d.curvature[SIDE_B] = congruence(&kb, &from_world);
    d.log_radial_gradient[SIDE_A] =
        apply_transposed(&from_world, s->bends.log_radial_gradient[SIDE_A]);
    d.log_radial_gradient[SIDE_B] =
        apply(&place[SIDE_B].frame,
              multiply(reciprocals(pair->b.axes), s->bends.log_radial_gradient[SIDE_B]));
    d.inverse_alpha = zero_unless(mask_not(line->coincident), reciprocal(s->alpha));
    d.inverse_weight[SIDE_A] = reciprocal(wa);
    d.inverse_weight[SIDE_B] = reciprocal(wb);
    d.inverse_height = reciprocal(s->height);
    return d;
}

/* The response to one body's turning at `turn` about its centre, which moves at `velocity`. */
INLINE response push_forward(const newton_solution *s, const sensitivity *d,
                             const center_line *line, int side, vector turn, vector velocity) {
    const vector n = s->normal;
    const vector p = s->arm[SIDE_A];
    const vector q = s->arm[SIDE_B];
    real sign = side_sign(side);
    vector carried = cross(turn, s->arm[side]);
    vector relative_turn = scale(sign, turn);
    vector drift = scale(sign, velocity);
    vector c = combine(d->inverse_alpha, drift, sign, carried);
    real growth = dot(s->force, c);
    vector torque = cross(relative_turn, s->force);
    vector load = add(apply_symmetric(&d->curvature[SIDE_B], c), torque);
    vector slide = add_scaled(apply_symmetric(&d->compliance, load), growth, d->yield);

    /* Each witness over its own surface, and the normal as seen by a and by b. */
    vector slide_a = add_scaled(slide, -growth, p);
    vector slide_b = add_scaled(subtract(slide, c), -growth, q);
    vector bend = scale(s->height, apply_symmetric(&d->curvature[SIDE_A], slide));
    vector normal_a = add_scaled(bend, -dot(bend, n), n);
    vector normal_b = add_scaled(normal_a, -s->height, torque);
    real rise_a = dot(normal_a, p) * d->inverse_height;
    real rise_b = -dot(normal_b, q) * d->inverse_height;

    vector normal = side == SIDE_A ? add(normal_a, cross(turn, n)) : normal_a;
    vector arm_a = side == SIDE_A ? add(slide_a, carried) : slide_a;
    real along = dot(s->force, drift);
    real turning = sign * dot(s->force, carried);
    real alpha = along + s->alpha * turning;
    real gap = line->distance - s->reach;
    real stretch = dot(line->direction, drift);

    response r;
    r.point = combine(alpha, p, s->alpha, arm_a);
    r.point = side == SIDE_A ? add(r.point, velocity) : r.point;
    r.force = combine(d->inverse_height, normal, -(rise_a + rise_b), s->force);
    r.rates.of[QUANTITY_MEASURE][0] = alpha;
    set_vector(r.rates.of[QUANTITY_POINT], r.point);
    set_vector(r.rates.of[QUANTITY_NORMAL], normal);
    set_vector(r.rates.of[QUANTITY_WITNESS_A], side == SIDE_A ? add(arm_a, velocity) : arm_a);
    set_vector(r.rates.of[QUANTITY_WITNESS_B],
               side == SIDE_B ? add(slide_b, add(carried, velocity)) : slide_b);
    r.rates.of[QUANTITY_GAP][0] = stretch * (REAL(1) - d->inverse_alpha) + s->reach * growth;
    r.rates.of[QUANTITY_SEPARATION][0] =
        gap * dot(line->direction, normal) + s->height * (along + turning);
    real common = rise_a + rise_b;
    r.rates.of[QUANTITY_MULTIPLIERS][0] =
        s->weight[SIDE_A] * reciprocal(s->radial_derivative[SIDE_A]) *
        (alpha + s->alpha * (rise_a * d->inverse_weight[SIDE_A] - common -
                             dot(d->log_radial_gradient[SIDE_A], slide_a)));
    r.rates.of[QUANTITY_MULTIPLIERS][1] =
        s->weight[SIDE_B] * reciprocal(s->radial_derivative[SIDE_B]) *
        (alpha + s->alpha * (rise_b * d->inverse_weight[SIDE_B] - common -
                             dot(d->log_radial_gradient[SIDE_B], slide_b)));
    return r;
}

/* The transpose of push_forward, for both bodies at once: the gradient of Σ cotangent·output in
 * each body's (turn, velocity). Its lines undo push_forward's in reverse order. */
INLINE void pull_back(const newton_solution *s, const sensitivity *d, const center_line *line,
                      const quantities *cotangents, twist gradient[2]) {
#define COTANGENT(NAME) cotangents->of[QUANTITY_##NAME]
#define COTANGENT_VECTOR(NAME) \
    make_vector(COTANGENT(NAME)[0], COTANGENT(NAME)[1], COTANGENT(NAME)[2])
    const vector n = s->normal;
    const vector p = s->arm[SIDE_A];
    const vector q = s->arm[SIDE_B];
    vector point = COTANGENT_VECTOR(POINT);
    vector witness_a = COTANGENT_VECTOR(WITNESS_A);
    vector witness_b = COTANGENT_VECTOR(WITNESS_B);
    vector normal = COTANGENT_VECTOR(NORMAL);
    real gap = COTANGENT(GAP)[0];
    real separation = COTANGENT(SEPARATION)[0];
    real lambda_a =
        COTANGENT(MULTIPLIERS)[0] * s->weight[SIDE_A] * reciprocal(s->radial_derivative[SIDE_A]);
    real lambda_b =
        COTANGENT(MULTIPLIERS)[1] * s->weight[SIDE_B] * reciprocal(s->radial_derivative[SIDE_B]);
    real alpha = COTANGENT(MEASURE)[0] + lambda_a + lambda_b + dot(point, p);
#undef COTANGENT
#undef COTANGENT_VECTOR
    lambda_a *= s->alpha;
    lambda_b *= s->alpha;
    normal = add_scaled(normal, separation * (line->distance - s->reach), line->direction);
    vector arm_a = add_scaled(witness_a, s->alpha, point);
    real along = alpha + s->height * separation;
    real turning = s->alpha * alpha + s->height * separation;

    real rise_a = (lambda_a * d->inverse_weight[SIDE_A] - lambda_a - lambda_b) * d->inverse_height;
    real rise_b = (lambda_b * d->inverse_weight[SIDE_B] - lambda_a - lambda_b) * d->inverse_height;
    vector normal_b = scale(-rise_b, q);
    vector normal_a = add(add_scaled(normal, rise_a, p), normal_b);
    vector bend = scale(s->height, add_scaled(normal_a, -dot(normal_a, n), n));
    vector slide_a = add_scaled(arm_a, -lambda_a, d->log_radial_gradient[SIDE_A]);
    vector slide_b = add_scaled(witness_b, -lambda_b, d->log_radial_gradient[SIDE_B]);
    vector slide = add(add(slide_a, slide_b), apply_symmetric(&d->curvature[SIDE_A], bend));

    vector load = apply_symmetric(&d->compliance, slide);
    real growth = s->reach * gap - dot(slide_a, p) - dot(slide_b, q) + dot(slide, d->yield);
    vector c = add_scaled(subtract(apply_symmetric(&d->curvature[SIDE_B], load), slide_b), growth,
                          s->force);
    vector relative_turn = cross(s->force, add_scaled(load, -s->height, normal_b));
    vector drift = add_scaled(combine(d->inverse_alpha, c, along, s->force),
                              gap * (REAL(1) - d->inverse_alpha), line->direction);
    vector carried = add_scaled(c, turning, s->force);

    gradient[SIDE_A].linear = subtract(add(point, witness_a), drift);
    gradient[SIDE_A].angular =
        add(cross(p, subtract(arm_a, carried)), subtract(cross(n, normal), relative_turn));
    gradient[SIDE_B].linear = add(witness_b, drift);
    gradient[SIDE_B].angular = add(cross(q, add(witness_b, carried)), relative_turn);
}

#endif

/* The 6×6 Newton-KKT step. The six equations of iDCOL (Mathew and others, 2026) in z = (x, α, λa,
 * λb) are
 *
 *   φa(x/α) = 0      φb(Rᵀ(x - r)/α) = 0
 *   λa ∇ₓφa + λb ∇ₓφb = 0      1 + λa ∂φa/∂α + λb ∂φb/∂α = 0.
 *
 * With φ = γ - 1, the multipliers become weights and the last equation says wa + wb = 1. That and
 * the elimination of α leave γa = γb and e = wa ∇γa + wb ∇γb = 0, whose Newton step (d, dw) solves
 *
 *   K d + Δ dw = -e      Δ·d = γb - γa,      with K = wa ∇²γa + wb ∇²γb and Δ = ∇γa - ∇γb:
 *
 * one 3×3 factorisation and a scalar. K is singular along the ray, so it gets a term κ ΔΔᵀ that
 * leaves d as it is, and is damped by μ G, where G is the curvature of the proxy ellipsoids. */
#ifndef ABUT_NEWTON_KKT_STEP_H
#define ABUT_NEWTON_KKT_STEP_H

#include "math/ldl.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "newton/start.h"
#include "newton/tuning.h"
#include "shapes/common/gauge.h"
#include "simd/lanes.h"

typedef struct {
    vector move_a, move_b;              /* d, in each unit frame */
    real weight;                        /* the change in wa */
    real greatest_weight, least_weight; /* of the estimates of that change */
    real slope_a, slope_b;              /* ∇γ·d */
    real residual;                      /* √(eᵀG⁻¹e) */
    real damping;                       /* μ */
    real curvature;                     /* dᵀK d, without the added terms */
    real inverse_gauge;
} newton_step;

/* Both gauges, with b's derivatives brought into a's unit frame. */
typedef struct {
    gauge a, b;
} gauges;

INLINE void bring_to_a(const newton_problem *pair, gauge *b) {
    b->gradient = apply_transposed(&pair->to_b, b->gradient);
    b->hessian = congruence(&b->hessian, &pair->to_b);
}

/* G, the weighted curvature of the two proxy ellipsoids. A GPU works b's out afresh. */
INLINE symmetric proxy_curvature(const newton_problem *pair, const symmetric *metric_b,
                                 const iterate *at) {
    if (!SHORT_OF_REGISTERS) {
        return add_diagonal(scale_symmetric(at->weight_b, *metric_b), at->weight_a);
    }
    matrix to_b = pair->to_b;
    to_b.x = make_vector(opaque(to_b.x.x), opaque(to_b.x.y), opaque(to_b.x.z));
    return add_diagonal(scale_symmetric(at->weight_b, gram(&to_b)), at->weight_a);
}

/* What a step's stages hand on. */
typedef struct {
    vector error, difference;    /* e and Δ */
    symmetric metric_b;          /* b's part of G, which is set once for the whole solve */
    symmetric metric, curvature; /* G and K */
    real stiffness;              /* κ */
    ldl_factors factored;
} step_system;

/* A step takes these four stages in turn. The first forms the system, with damping that follows the
 * residual as in Levenberg-Marquardt. */
INLINE void damp_step(const newton_problem *pair, const iterate *at, const gauges *both,
                      real damping_factor, step_system *s, newton_step *step) {
    real wa = at->weight_a;
    real wb = at->weight_b;
    real product = wa * wb;
    real excess = both->a.value - both->b.value;
    s->error = combine(wa, both->a.gradient, wb, both->b.gradient);
    s->difference = subtract(both->a.gradient, both->b.gradient);
    s->metric = proxy_curvature(pair, &s->metric_b, at);
    s->curvature = add_symmetric(scale_symmetric(wa, both->a.hessian), wb, both->b.hessian);
    ldl_factors metric_factors = factor(s->metric);

    step->inverse_gauge = reciprocal(wa * both->a.value + wb * both->b.value);
    step->residual = square_root(inverse_form(&metric_factors, s->error));
    real distance = step->residual +
                    REAL(DAMPING_FROM_GAUGES) * product * absolute(excess) * step->inverse_gauge;
    step->damping = (damping_factor * minimum(distance, REAL(RESIDUAL_MAX)) + REAL(DAMPING_FLOOR)) *
                    step->inverse_gauge;
    s->stiffness = REAL(RAY_STIFFNESS) * product * step->inverse_gauge;
}

INLINE void factor_step(step_system *s, real damping) {
    s->factored = factor(
        add_symmetric(add_outer(s->curvature, s->stiffness, s->difference), damping, s->metric));
}

/* Eliminates d to find dw, and then finds d. */
INLINE void solve_step(const iterate *at, const gauges *both, const step_system *s,
                       newton_step *step) {
    const ldl_factors *f = &s->factored;
    vector lower_error = solve_lower(f, s->error);
    vector lower_difference = solve_lower(f, s->difference);
    vector scaled = multiply(f->inverse_pivots, lower_difference);
    /* Far from the solution, two like bodies can have the very same gradient. */
    real weight = (both->a.value - both->b.value - dot(scaled, lower_error)) *
                  reciprocal(dot(scaled, lower_difference) + REAL(TINY));
    step->weight = clamp(weight, -at->weight_a, at->weight_b);
    step->move_a = opposite(
        solve_upper(f, add_scaled(multiply(f->inverse_pivots, lower_error), step->weight, scaled)));
}

/* Takes κ's part back out of dw, and finds what the line search needs. */
INLINE void describe_step(const newton_problem *pair, const gauges *both, const step_system *s,
                          newton_step *step) {
    real weight = step->weight;
    step->move_b = apply(&pair->to_b, step->move_a);
    step->slope_a = dot(both->a.gradient, step->move_a);
    step->slope_b = dot(both->b.gradient, step->move_a);
    step->weight = weight + s->stiffness * (step->slope_a - step->slope_b);
    step->greatest_weight = maximum(weight, step->weight);
    step->least_weight = minimum(weight, step->weight);
    step->curvature = absolute(dot(step->move_a, apply_symmetric(&s->curvature, step->move_a)));
}

#endif

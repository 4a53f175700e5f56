/* The line search along a Newton step: whether a trial point is accepted, and where to try next. */
#ifndef ABUT_NEWTON_LINE_SEARCH_H
#define ABUT_NEWTON_LINE_SEARCH_H

#include "math/matrix3.h"
#include "math/vector3.h"
#include "newton/convergence.h"
#include "newton/kkt_step.h"
#include "newton/start.h"
#include "newton/tuning.h"
#include "shapes/common/gauge.h"
#include "shapes/common/shape.h"
#include "shapes/common/smooth_surface.h"
#include "shapes/dispatch/by_family.h"
#include "simd/lanes.h"

/* The last step, from its base to the trial point at `length` along it. */
typedef struct {
    vector move;
    real weight_change, length;
    real gauge_a, gauge_b, slope_a, slope_b; /* at the base */
    real penalty_a, penalty_b;               /* the merit's price for either gauge being larger */
    real damping_factor;
    mask at_face; /* the step was cut short at a face, and has not been cut since */
} line_search;

/* The last evaluation, and the step from it. */
typedef struct {
    iterate at; /* where `both` was evaluated */
    gauges both;
    newton_step step;
    convergence result;
    real evaluations;
} newton_state;

/* A length of zero marks the first iteration, whose point is always accepted. */
INLINE line_search begin_line_search(mask warm) {
    line_search line;
    line.move = zero_vector();
    line.weight_change = line.length = REAL(0);
    line.gauge_a = line.gauge_b = REAL(0);
    line.slope_a = line.slope_b = REAL(0);
    line.penalty_a = line.penalty_b = REAL(0);
    line.damping_factor = choose(warm, REAL(DAMPING_WARM), REAL(DAMPING_COLD));
    line.at_face = no_lanes();
    return line;
}

/* The merit is the smaller gauge plus a penalty for the other's excess over it. It is exact for min
 * max(γa, γb) while each penalty exceeds that body's weight. This is its change for given changes
 * in the gauges, kept apart so that a small body's share is not lost to rounding. */
INLINE real merit_change(const line_search *line, real change_a, real change_b, real *weight_a,
                         real *weight_b) {
    real before = line->gauge_a - line->gauge_b;
    real after = before + (change_a - change_b);
    mask a_larger = greater(after, REAL(0));
    *weight_a = choose(a_larger, line->penalty_a, REAL(1) - line->penalty_b);
    *weight_b = choose(a_larger, REAL(1) - line->penalty_a, line->penalty_b);
    real crossed = maximum(choose(a_larger, -before, before), REAL(0));
    return *weight_a * change_a + *weight_b * change_b -
           (line->penalty_a + line->penalty_b - REAL(1)) * crossed;
}

/* A gauge's change lies between its two slopes times the length. Where they are closer than its
 * rounding error, their mean is the better measure. */
INLINE real gauge_change(real base, real value, real first_slope, real last_slope, real length) {
    mask straight = less((last_slope - first_slope) * length, REAL(GAUGE_NOISE * ROUNDING) * base);
    return choose(straight, REAL(0.5) * (first_slope + last_slope) * length, value - base);
}

/* Armijo's test: whether the trial point lowered the merit enough. A step below LENGTH_MIN always
 * passes. `backtrack` is the length to go back to if not, where the merit's two tangents meet. */
INLINE mask accept_trial(const line_search *line, const gauges *both, int iteration,
                         real *backtrack) {
    real length = line->length;
    real wa;
    real wb;
    real slope_a = dot(both->a.gradient, line->move);
    real slope_b = dot(both->b.gradient, line->move);
    real slope = merit_change(line, line->slope_a, line->slope_b, &wa, &wb);
    real rise = merit_change(
        line, gauge_change(line->gauge_a, both->a.value, line->slope_a, slope_a, length),
        gauge_change(line->gauge_b, both->b.value, line->slope_b, slope_b, length), &wa, &wb);
    real last_slope = wa * slope_a + wb * slope_b;
    real meeting =
        (last_slope * length - rise) * reciprocal(maximum(last_slope - slope, REAL(TINY)));
    *backtrack = clamp(meeting, TUNED(BACKTRACK_MIN, iteration) * length,
                       TUNED(BACKTRACK_MAX, iteration) * length);
    real slack =
        REAL(MERIT_SLACK * ROUNDING) * minimum(line->penalty_a, line->penalty_b) * line->gauge_a;
    return less(rise, TUNED(SUFFICIENT_DECREASE, iteration) * slope * length + slack) |
           less(length, TUNED(LENGTH_MIN, iteration));
}

/* Damping falls after a full step, or one that ended at a face. It rises after any other. */
INLINE real next_damping_factor(const line_search *line, int iteration) {
    real raised = REAL(DAMPING_RISE) * line->damping_factor * reciprocal(line->length);
    real factor_now =
        choose(less(line->length, REAL(1)), minimum(raised, TUNED(DAMPING_MAX, iteration)),
               TUNED(DAMPING_FALL, iteration) * line->damping_factor);
    factor_now =
        choose(line->at_face, REAL(DAMPING_FALL_AT_FACE) * line->damping_factor, factor_now);
    return choose(greater(line->length, REAL(0)), factor_now, line->damping_factor);
}

/* The step may go a little past a face's plane, so that the next evaluation sees that face. */
INLINE real body_overshoot(const loaded_shape *shape, const gauge *g, vector start, vector move,
                           real slope) {
    const planned_step step = {
        start, move, g->value * (REAL(1) + REAL(FACE_MARGIN) * reciprocal(g->sharpness)), slope};
    return overshoot(shape, &step);
}

/* A penalty rises at once to its target, and falls towards it by the share `fall`. */
INLINE real next_penalty(real penalty, real weight, scalar fall) {
    real wanted = minimum(REAL(PENALTY_OVER_WEIGHT) * weight, REAL(1));
    return maximum(wanted, penalty + splat(fall) * (wanted - penalty));
}

/* Makes the step the line search's own, in the lanes that `advance`. It is `too_long` times as long
 * as the faces allow. */
INLINE void adopt_step(line_search *line, mask advance, const newton_state *now, real too_long,
                       real damping_factor, int iteration) {
    const newton_step *step = &now->step;
    real wa = now->at.weight_a;
    real wb = now->at.weight_b;
    /* Penalties that keep falling can cycle, and those that never fall can stall. */
    scalar fall = iteration < STUBBORN_FROM ? (scalar)PENALTY_FALL
                                            : (scalar)(iteration % PENALTY_FALL_PERIOD == 0);
    real longest = maximum(length_squared(step->move_a), length_squared(step->move_b));
    real room = TUNED(STEP_MAX, iteration) *
                reciprocal_root(longest * square(step->inverse_gauge) + REAL(TINY));
    real length = minimum(room, REAL(1));
    mask at_face = greater(too_long * length, REAL(1));
    line->at_face = choose_mask(advance, at_face, line->at_face);
    real change = clamp(step->weight, REAL(WEIGHT_KEPT - 1) * wa, REAL(1 - WEIGHT_KEPT) * wb);
#define ADOPT(member, value) line->member = choose(advance, value, line->member)
    line->move = choose_vector(advance, step->move_a, line->move);
    ADOPT(weight_change, change);
    ADOPT(length, choose(at_face, reciprocal(too_long), length));
    ADOPT(gauge_a, now->both.a.value);
    ADOPT(gauge_b, now->both.b.value);
    ADOPT(slope_a, step->slope_a);
    ADOPT(slope_b, step->slope_b);
    ADOPT(penalty_a, next_penalty(line->penalty_a, wa + step->greatest_weight, fall));
    ADOPT(penalty_b, next_penalty(line->penalty_b, wb - step->least_weight, fall));
    ADOPT(damping_factor, damping_factor);
#undef ADOPT
}

/* Even a move of zero could change the sign of a zero, so the lanes that stay are left alone. */
INLINE void move_along(const newton_problem *pair, iterate *at, const line_search *line,
                       real length, mask staying) {
    vector move = scale(length, line->move);
    at->p = choose_vector(staying, at->p, add(at->p, move));
    at->q = choose_vector(staying, at->q, add(at->q, apply(&pair->to_b, move)));
    at->weight_a += length * line->weight_change;
    at->weight_b -= length * line->weight_change;
}

/* Convexity makes the linear prediction a lower bound, which is the safe side for a guess. */
INLINE real predict_gauge(real base, real slope, real length) {
    return maximum(base + length * slope, REAL(GAUGE_KEPT) * base);
}

/* Whether φ was evaluated so far from the surface that the gauge cannot be trusted. */
INLINE mask poor_guess(const gauge *g, int iteration) {
    real miss = absolute(g->value - g->guess);
    return iteration < STUBBORN_FROM
               ? greater(miss, REAL(GUESS_ERROR) * g->guess)
               : greater(miss * g->sharpness, REAL(GUESS_ERROR_TIMES_SHARPNESS) * g->guess);
}

/* Far out, a cone's φ is not convex along the ray, and full corrections could swing for ever. */
INLINE real better_guess(const gauge *g) {
    real miss = g->value - g->guess;
    return g->guess + maximum(miss, REAL(-GUESS_FALL_MAX) * g->guess);
}

#endif

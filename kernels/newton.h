/* The Newton loop. Every trip evaluates both bodies once, and then either steps on from there or
 * retreats along the last step, so that lanes never wait on a nested line search. */
#ifndef ABUT_NEWTON_H
#define ABUT_NEWTON_H

#include "step.h"

/* The last step, from its base to the trial point at `length` along it. */
typedef struct {
    vector move_a, move_b;
    real weight_change, length;
    real gauge_a, gauge_b, slope_a, slope_b; /* at the base */
    real cost_a, cost_b;                     /* the merit's price for either gauge being larger */
    real damping_rate;
} search;

typedef struct {
    iterate at; /* where `both` was evaluated */
    gauges both;
    newton_step step;
    verdict result;
    real evaluations;
} outcome;

/* An exact penalty for min max(γa, γb), provided that each cost exceeds that body's weight. */
INLINE real merit_weight(const search *line, real gauge_a, real gauge_b) {
    return choose(greater(gauge_a, gauge_b), line->cost_a, REAL(1) - line->cost_b);
}
INLINE real merit(const search *line, real gauge_a, real gauge_b) {
    return gauge_b + merit_weight(line, gauge_a, gauge_b) * (gauge_a - gauge_b);
}

/* Whether the trial point lowered the merit. If not, `retreat` is where its two tangents meet. */
INLINE mask accept_trial(const problem *pair, const search *line, const gauges *both, real *retreat) {
    real base = merit(line, line->gauge_a, line->gauge_b);
    real slope = merit(line, line->gauge_a + line->slope_a, line->gauge_b + line->slope_b) - base;
    real rise = merit(line, both->a.value, both->b.value) - base;
    real weight = merit_weight(line, both->a.value, both->b.value);
    real last_slope = dot(mix(weight, both->a.gradient, REAL(1) - weight, both->b.gradient),
                          line->move_a);
    real meeting = (last_slope * line->length - rise) *
                   reciprocal(maximum(last_slope - slope, REAL(TINY)));
    *retreat = clamp(meeting, REAL(RETREAT_LEAST) * line->length, REAL(RETREAT_MOST) * line->length);
    (void)pair;
    real allowed = REAL(SUFFICIENT_DECREASE) * slope * line->length + REAL(4 * ROUNDING) * base;
    return less(rise, allowed) | less(line->length, REAL(1e-3));
}

INLINE real next_cost(real cost, real weight, scalar fall) {
    real wanted = minimum(REAL(MERIT_MARGIN) * weight, REAL(1));
    return maximum(wanted, cost + splat(fall) * (wanted - cost));
}

/* Makes the step the search's own, in the lanes that `advance`. */
INLINE void adopt_step(search *line, mask advance, const outcome *now, real damping_rate, int trip) {
    const newton_step *step = &now->step;
    real wa = now->at.weight_a, wb = now->at.weight_b;
    /* Costs that keep falling can cycle, and costs that never fall can stall. */
    scalar fall = trip < PATIENCE ? (scalar)MERIT_FALL : (scalar)(trip % PATIENCE == 0);
    real longest = maximum(length_squared(step->move_a), length_squared(step->move_b));
    real room = REAL(STEP_MOST) * reciprocal_root(longest * square(step->inverse_gauge) + REAL(TINY));
    real change = clamp(step->weight, REAL(WEIGHT_KEPT - 1) * wa, REAL(1 - WEIGHT_KEPT) * wb);
#define ADOPT(member, value) line->member = choose(advance, value, line->member)
    line->move_a = choose_vector(advance, step->move_a, line->move_a);
    line->move_b = choose_vector(advance, step->move_b, line->move_b);
    ADOPT(weight_change, change);
    ADOPT(length, minimum(room, REAL(1)));
    ADOPT(gauge_a, now->both.a.value);
    ADOPT(gauge_b, now->both.b.value);
    ADOPT(slope_a, step->slope_a);
    ADOPT(slope_b, step->slope_b);
    ADOPT(cost_a, next_cost(line->cost_a, wa + step->greatest_weight, fall));
    ADOPT(cost_b, next_cost(line->cost_b, wb - step->least_weight, fall));
    ADOPT(damping_rate, damping_rate);
#undef ADOPT
}

INLINE void move_along(iterate *at, const search *line, real length) {
    at->p = add_scaled(at->p, length, line->move_a);
    at->q = add_scaled(at->q, length, line->move_b);
    at->weight_a += length * line->weight_change;
    at->weight_b -= length * line->weight_change;
}

/* Convexity makes the linear prediction a lower bound, which is the safe side for a guess. */
INLINE real predict_gauge(real base, real slope, real length) {
    return maximum(base + length * slope, REAL(GAUGE_KEPT) * base);
}

INLINE mask poor_guess(const gauge *g, int trip) {
    scalar allowed = (scalar)(trip < PATIENCE ? GUESS_ERROR_EARLY : GUESS_ERROR_LATE);
    return greater(absolute(g->value - g->scale), splat(allowed) * g->scale);
}

/* A finished lane's state is left as it is, so every later trip computes the same bits for it, and
 * the last trip holds every lane's answer. */
STAGE void newton_solve(const problem *pair, iterate first, mask warm, mask skipped, outcome *result) {
    search line = {zero_vector(), zero_vector(), REAL(0), REAL(0), REAL(1), REAL(1), REAL(0), REAL(0), REAL(0), REAL(0), REAL(0)};
    real first_rate = choose(warm, REAL(DAMPING_WARM), REAL(DAMPING_COLD));
    line.damping_rate = first_rate;
    real guess_a = where(warm, REAL(1)), guess_b = guess_a;
    mask finished = skipped, converged = no_lanes();
    outcome now;
    now.at = first;
    now.evaluations = REAL(0);

    ROLLED for (int trip = 0;; trip++) {
        now.evaluations += where(negate(finished), REAL(1));
        now.both = evaluate_both(pair, &now.at, guess_a, guess_b);
        real retreat;
        mask accepted = accept_trial(pair, &line, &now.both, &retreat);
        real rate = choose(less(line.length, REAL(1)),
                           minimum(REAL(DAMPING_RISE) * line.damping_rate * reciprocal(line.length + REAL(TINY)), REAL(DAMPING_MOST)),
                           REAL(DAMPING_FALL) * line.damping_rate);
        rate = choose(greater(line.length, REAL(0)), rate, line.damping_rate);
        now.step = take_step(pair, &now.at, &now.both, rate);
        now.result = judge_step(pair, &now.at, &now.both, &now.step, trip >= PATIENCE);

        converged |= now.result.converged & negate(finished);
        finished |= trip + 1 == MOST_WARM_TRIPS ? converged | warm : converged;
        if (!any_lane(negate(finished)) || trip + 1 == MOST_TRIPS) {
            break;
        }

        /* A point that seems good on a poor guess at its gauges is evaluated again. */
        mask again = no_lanes();
        if (trip > 0) {
            again = accepted & (poor_guess(&now.both.a, trip) | poor_guess(&now.both.b, trip));
        }
        mask moving = negate(finished | again), advance = moving & accepted;
        real travelled = where(negate(accepted), line.length);
        line.length = choose(moving, retreat, line.length);
        adopt_step(&line, advance, &now, rate, trip);
        move_along(&now.at, &line, where(moving, line.length - travelled));
        guess_a = choose(finished, guess_a, choose(again, now.both.a.value, predict_gauge(line.gauge_a, line.slope_a, line.length)));
        guess_b = choose(finished, guess_b, choose(again, now.both.b.value, predict_gauge(line.gauge_b, line.slope_b, line.length)));
    }
    now.result.converged = converged;
    *result = now;
}

#endif

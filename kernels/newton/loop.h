/* The Newton loop. Every iteration
 *
 *   1. evaluates both gauges at the trial point;
 *   2. tests that point against the line search's merit, unless the last step was short;
 *   3. works out a Newton step from it, stops the lanes that have converged, and cuts a long step
 *      short where it meets another face;
 *   4. moves to the next trial point: along the new step if the last was accepted, or else back.
 *
 * A backtrack is an iteration like any other, so lanes never wait on a nested line search. */
#ifndef ABUT_NEWTON_LOOP_H
#define ABUT_NEWTON_LOOP_H

#include "math/matrix3.h"
#include "newton/convergence.h"
#include "newton/kkt_step.h"
#include "newton/line_search.h"
#include "newton/start.h"
#include "newton/tuning.h"
#include "shapes/common/gauge.h"
#include "shapes/common/smooth_surface.h"
#include "shapes/dispatch/by_family.h"
#include "simd/lanes.h"

/* An iteration is one long chain. So a CPU takes each stage of it for several vectors in turn, and
 * works on the next while the last waits. */
#define INTERLEAVED (LANES == 1 ? 1 : BY_PRECISION(2, 4))

typedef struct {
    const newton_problem *pair;
    bool live; /* some lane has not finished */
    newton_tolerances tolerances;
    newton_state now;
    line_search line;
    real guess_a, guess_b;
    mask from_caller; /* from a caller's warm state, which is given up early */
    mask finished;
    mask was_far; /* the line search's step is long enough to be tested */

    /* From one stage of an iteration to the next. */
    phi_sample found;
    step_system system;
    mask stepping, again;
    real travel, damping_factor, too_long;
} newton_solver;

/* The lanes of `skipped` are never solved. */
INLINE void begin_newton(newton_solver *s, const newton_problem *pair, iterate first, mask warm,
                         mask skipped) {
    s->pair = pair;
    s->live = true;
    s->system.metric_b = gram(&pair->to_b);
    s->line = begin_line_search(warm);
    s->tolerances.step = (scalar)STEP_TOLERANCE;
    s->tolerances.residual = (scalar)RESIDUAL_TOLERANCE;
    s->guess_a = s->guess_b = zero_unless(warm, REAL(1));
    s->from_caller = s->was_far = no_lanes();
    s->finished = skipped;
    s->now.at = first;
    s->now.evaluations = REAL(0);
    s->now.result.converged = no_lanes();
}

/* Step 2. It also stops the lanes that have run out of iterations. */
INLINE void test_trial_point(newton_solver *s, int iteration) {
    s->now.evaluations = choose(s->finished, s->now.evaluations, splat((scalar)(iteration + 1)));
    s->finished |= iteration + 1 == MAX_NEWTON_ITERATIONS ? all_lanes()
                   : iteration + 1 == MAX_WARM_ITERATIONS ? s->from_caller
                                                          : no_lanes();
    /* A short step stays where the model holds, and needs no test. */
    const mask tested = (s->was_far | all_if(iteration >= STUBBORN_FROM)) & mask_not(s->finished);
    if (LANES > 1 && !any_lane(tested)) {
        s->again = no_lanes();
        s->stepping = all_lanes();
        s->travel = REAL(0);
        return;
    }
    real backtrack;
    mask accepted = accept_trial(&s->line, &s->now.both, iteration, &backtrack) | mask_not(tested);
    /* A point that seems good on a poor guess at its gauges is evaluated again. */
    s->again = accepted & tested &
               (poor_guess(&s->now.both.a, iteration) | poor_guess(&s->now.both.b, iteration));
    s->stepping = accepted & mask_not(s->again);
    s->travel = zero_unless(mask_not(accepted), backtrack - s->line.length);
    s->line.length = choose(accepted, s->line.length, backtrack);
    s->line.at_face &= accepted;
}

/* Returns whether any lane goes on. */
INLINE bool finish_converged_lanes(newton_solver *s, int iteration) {
    mask before = s->now.result.converged;
    s->now.result =
        test_convergence(&s->now.at, &s->now.both, &s->now.step, s->tolerances, iteration);
    s->now.result.converged =
        before | (s->now.result.converged & s->stepping & mask_not(s->finished));
    s->finished |= s->now.result.converged;
    s->live = any_lane(mask_not(s->finished));
    return s->live;
}

/* The ratio test, for the lanes that will take a long step. A stubborn pair does without. */
INLINE void look_for_faces(newton_solver *s, int iteration) {
    const newton_state *now = &s->now;
    const newton_step *step = &now->step;
    const mask wanted = now->result.far & s->stepping & mask_not(s->finished);
    s->too_long = REAL(0);
    if (iteration < STUBBORN_FROM && any_lane(wanted)) {
        const real on_a =
            body_overshoot(&s->pair->a, &now->both.a, now->at.p, step->move_a, step->slope_a);
        const real on_b =
            body_overshoot(&s->pair->b, &now->both.b, now->at.q, step->move_b, step->slope_b);
        s->too_long = zero_unless(wanted, maximum(on_a, on_b));
    }
}

INLINE void begin_next_step(newton_solver *s, int iteration) {
    /* With no length, a finished lane's damping stays as it is whatever the iteration. */
    s->line.damping_factor = choose(s->finished, s->damping_factor, s->line.damping_factor);
    s->line.length = zero_unless(mask_not(s->finished), s->line.length);
    mask advance = s->stepping & mask_not(s->finished);
    adopt_step(&s->line, advance, &s->now, s->too_long, s->damping_factor, iteration);
    s->travel = choose(advance, s->line.length, s->travel);
    s->was_far = choose_mask(advance, s->now.result.far, s->was_far);
}

/* Step 4, with a guess at each gauge there. */
INLINE void move_to_trial(newton_solver *s) {
    const line_search *line = &s->line;
    move_along(s->pair, &s->now.at, line, s->travel, s->finished);
    s->guess_a = choose(s->finished, s->guess_a,
                        choose(s->again, better_guess(&s->now.both.a),
                               predict_gauge(line->gauge_a, line->slope_a, line->length)));
    s->guess_b = choose(s->finished, s->guess_b,
                        choose(s->again, better_guess(&s->now.both.b),
                               predict_gauge(line->gauge_b, line->slope_b, line->length)));
}

/* Runs one stage for each vector `s` that has not finished. */
#define FOR_EACH_LIVE(...)                                                         \
    ROLLED for (newton_solver *s = all; s < all + (LANES == 1 ? 1 : count); s++) { \
        if (LANES == 1 || s->live) {                                               \
            __VA_ARGS__;                                                           \
        }                                                                          \
    }

/* A finished lane's state is left as it is, so every later iteration computes the same bits for it,
 * and its vector's last iteration holds every lane's result. */
OUTLINED_ON_CPU void newton_solve(newton_solver *all, int count) {
    ROLLED for (int iteration = 0;; iteration++) {
        FOR_EACH_LIVE(evaluate_shape(&s->pair->b, &s->now.at.q, s->guess_b, &s->found))
        FOR_EACH_LIVE(find_gauge(&s->found, &s->now.both.b))
        FOR_EACH_LIVE(bring_to_a(s->pair, &s->now.both.b))
        FOR_EACH_LIVE(evaluate_shape(&s->pair->a, &s->now.at.p, s->guess_a, &s->found))
        FOR_EACH_LIVE(find_gauge(&s->found, &s->now.both.a))
        FOR_EACH_LIVE(test_trial_point(s, iteration))
        if (LANES > 1 || any_lane(all->stepping)) {
            bool going = false;
            FOR_EACH_LIVE(s->damping_factor = next_damping_factor(&s->line, iteration);
                          damp_step(s->pair, &s->now.at, &s->now.both, s->damping_factor,
                                    &s->system, &s->now.step))
            FOR_EACH_LIVE(factor_step(&s->system, s->now.step.damping))
            FOR_EACH_LIVE(solve_step(&s->now.at, &s->now.both, &s->system, &s->now.step))
            FOR_EACH_LIVE(describe_step(s->pair, &s->now.both, &s->system, &s->now.step))
            FOR_EACH_LIVE(going |= finish_converged_lanes(s, iteration))
            if (!going) {
                return;
            }
            FOR_EACH_LIVE(look_for_faces(s, iteration))
            FOR_EACH_LIVE(begin_next_step(s, iteration))
        }
        FOR_EACH_LIVE(move_to_trial(s))
    }
}

#endif

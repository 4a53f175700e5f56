/* The geometry of a smooth shape that has no explicit support function. Each support point is
 * a Newton solve of its own. */
#ifndef ABUT_CONVEX_IMPLICIT_SUPPORT_H
#define ABUT_CONVEX_IMPLICIT_SUPPORT_H

#include "convex/search_tuning.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "newton/line_search.h"
#include "newton/loop.h"
#include "newton/start.h"
#include "newton/tuning.h"
#include "shapes/common/feature.h"
#include "shapes/common/gauge.h"
#include "shapes/common/shape.h"
#include "shapes/common/smooth_feature.h"
#include "shapes/common/smooth_surface.h"
#include "shapes/dispatch/by_family.h"
#include "shapes/smooth/ellipsoid.h"
#include "simd/lanes.h"

/* Only the proxy ellipsoid is known. The body holds at least this share of it, and is at most this
 * many of its shortest axes wide. */
#define IMPLICIT_INNER_SHARE 0.01
#define IMPLICIT_WIDTH 4

/* As STEP_TOLERANCE. It can be looser, since no Hessian is kept from the last evaluation. */
#define SUPPORT_STEP_TOLERANCE BY_PRECISION(2e-2, 1e-5)
/* As RESIDUAL_TOLERANCE. It is tighter, since the other body of a pair may be far smaller. */
#define SUPPORT_RESIDUAL_TOLERANCE BY_PRECISION(5e-7, 1e-12)

/* The outer radius only sets the pair's unit of length, and need not be a bound. */
INLINE extent implicit_extent(const loaded_shape *shape) {
    real shortest = smallest(shape->axes);
    extent e = {length_of(shape->axes), REAL(IMPLICIT_INNER_SHARE) * shortest, REAL(0),
                REAL(IMPLICIT_WIDTH) * shortest};
    return e;
}

/* The quick search has no line search. Its damping rises if the point has fallen, and after this
 * many iterations it gives way to the Newton solver. */
#define QUICK_SUPPORT_ITERATIONS 48
#define QUICK_DAMPING_RISE 10
#define QUICK_DAMPING_FALL 0.3

/* A Newton step on the gauge, within the plane that `across` spans. */
typedef struct {
    vector move;
    real slope, bend; /* ∇γ·d and dᵀ∇²γ d */
    real damping;
} level_step;

/* `g` was found at γ times the point of the surface that the step starts from. */
INLINE level_step step_across(const gauge *g, const vector *across, real damping_factor) {
    const vector2 gradient = to_plane(across, g->gradient);
    const vector2 first =
        scale2(g->value, to_plane(across, apply_symmetric(&g->hessian, across[0])));
    const real xx = absolute(first.x);
    const real yy = absolute(g->value * dot(across[1], apply_symmetric(&g->hessian, across[1])));
    level_step step;
    step.damping = damping_factor * sum_of_magnitudes(gradient) +
                   (REAL(DAMPING_FLOOR) + REAL(CURVATURE_NOISE) * (xx + yy));
    const real inverse = reciprocal(xx + step.damping);
    const real shear = first.y * inverse;
    vector2 move;
    move.y = (shear * gradient.x - gradient.y) *
             reciprocal(maximum(yy - shear * first.y, REAL(0)) + step.damping);
    move.x = -gradient.x * inverse - shear * move.y;
    step.move = from_plane(across, move);
    step.slope = dot2(gradient, move);
    step.bend = maximum(-step.slope - step.damping * dot2(move, move), REAL(0));
    return step;
}

/* The support point along m is where the gauge is least on a plane across m, scaled onto the
 * surface. All is in the unit frame. Returns the lanes that converge, and sets their `result`. */
INLINE mask find_support_quickly(const loaded_shape *shape, vector m, mask active, vector *result) {
    vector across[2];
    across[0] = perpendicular(m);
    across[1] = cross(m, across[0]);
    vector trial = rough_support(shape, m);
    real damping_factor = REAL(DAMPING_WARM / QUICK_DAMPING_FALL);
    real last_height = REAL(0);
    mask converged = no_lanes();
    ROLLED for (int iteration = 0; iteration < QUICK_SUPPORT_ITERATIONS; iteration++) {
        phi_sample sample;
        gauge g;
        evaluate_shape(shape, &trial, REAL(1), &sample);
        find_gauge(&sample, &g);
        const real shrink = reciprocal(g.value);
        const vector point = scale(shrink, trial);
        const real height = dot(m, point);
        const mask has_fallen = less(height, REAL(1 - HEIGHT_NOISE) * last_height);
        damping_factor *= choose(has_fallen, REAL(QUICK_DAMPING_RISE), REAL(QUICK_DAMPING_FALL));
        last_height = height;
        const level_step step = step_across(&g, across, damping_factor);

        /* As in newton/convergence.h, it stops on a short step, or on a flat by its residual. */
        const real length = length_of(step.move);
        const real guess_error = absolute(REAL(1) - g.guess * shrink);
        const real scaled = g.sharpness * (length + guess_error);
        const real held_back = step.damping * length;
        const mask is_short = less(scaled, REAL(SUPPORT_STEP_TOLERANCE));
        const mask is_flat =
            less(step.bend, REAL(FLAT_STEP_SHARE * FLAT_CURVATURE) * square(length)) |
            all_if(iteration >= STUBBORN_FROM);
        const real rest =
            choose(is_short, square(guess_error), g.sharpness * step.bend + guess_error);
        const mask done = active & (is_short | is_flat) & greater(height, REAL(0)) &
                          less(held_back + rest, REAL(SUPPORT_RESIDUAL_TOLERANCE));
        const vector stepped =
            scale(reciprocal(REAL(1) + step.slope + REAL(0.5) * step.bend), add(point, step.move));
        *result =
            choose_vector(done, choose_vector(less(scaled, REAL(1)), stepped, point), *result);
        converged |= done;
        active &= mask_not(done);
        if (!any_lane(active)) {
            break;
        }

        real too_long = maximum(length * REAL(1 / STEP_MAX), REAL(1));
        const mask is_far = active & greater(scaled, REAL(FAR_STEP));
        if (any_lane(is_far)) {
            const planned_step planned = {point, step.move,
                                          REAL(1) + REAL(FACE_MARGIN) * reciprocal(g.sharpness),
                                          step.slope};
            too_long = maximum(zero_unless(is_far, overshoot(shape, &planned)), too_long);
        }
        const real share = reciprocal(too_long);
        const real level = maximum(REAL(1) + share * step.slope, REAL(GAUGE_KEPT));
        trial = choose_vector(active, scale(reciprocal(level), add_scaled(point, share, step.move)),
                              trial);
    }
    return converged;
}

/* The support point is also the body's growth contact with a half-space, and a half-space is a ball
 * seen through a map of rank one. It is NaN where the Newton loop fails. */
INLINE vector find_support_surely(const loaded_shape *shape, vector direction, mask wanted) {
    newton_problem pair = {*shape, *shape,
                           make_matrix(opposite(direction), zero_vector(), zero_vector())};
    make_unit_ball(&pair.b);
    iterate first = {direction, coordinate_axis(0), REAL(0.5), REAL(0.5)};
    newton_solver solver;
    begin_newton(&solver, &pair, first, no_lanes(), mask_not(wanted));
    solver.tolerances.residual = (scalar)SUPPORT_RESIDUAL_TOLERANCE;
    newton_solve(&solver, 1);
    const newton_state last = solver.now;

    /* The last step is taken on the quadratic model, and the point is then scaled onto the surface.
     */
    const gauge *g = &last.both.a;
    vector move = scale(one_if(last.result.quadratic), last.step.move_a);
    real rise = dot(add_scaled(g->gradient, REAL(0.5), apply_symmetric(&g->hessian, move)), move);
    real shrink = choose(last.result.converged, reciprocal(g->value + rise), not_a_number());
    return scale(shrink, add(last.at.p, move));
}

OUTLINED vector implicit_support(const loaded_shape *shape, vector n, mask wanted) {
    const vector m = unit_vector(multiply(shape->axes, n));
    vector point = m;
    wanted &= mask_not(find_support_quickly(shape, m, wanted, &point));
    if (any_lane(wanted)) {
        point = choose_vector(wanted, find_support_surely(shape, m, wanted), point);
    }
    return multiply(shape->axes, point);
}

OUTLINED void implicit_feature(const loaded_shape *shape, vector p, feature *result) {
    vector y = multiply(reciprocals(shape->axes), p);
    phi_sample sample;
    evaluate_shape(shape, &y, REAL(1), &sample);
    smooth_feature(shape, p, &sample, result);
}

#endif

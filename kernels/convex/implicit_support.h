/* A smooth body as the support search sees it. */
#ifndef ABUT_CONVEX_IMPLICIT_SUPPORT_H
#define ABUT_CONVEX_IMPLICIT_SUPPORT_H

#include "newton/solution.h"
#include "shapes/common/convex_family.h"

/* A ball as sharp as an ellipsoid's sharpest point rolls freely inside it. Most of that is taken
 * as a margin, so that a slight overlap is a distance between cores. */
#define ROLLING_SHARE 0.9

INLINE real rolling_radius(const loaded_shape *shape) {
    return square(largest(opposite(shape->axes))) * reciprocal(largest(shape->axes));
}

/* The outer radius only sets a scale, and need not be a bound. */
INLINE extent smooth_extent(const loaded_shape *shape) {
    real least = -largest(opposite(shape->axes));
    extent e = {largest(shape->axes), least, least, REAL(2) * least};
    if (shape->family == FAMILY_ELLIPSOID) {
        e.margin = REAL(ROLLING_SHARE) * rolling_radius(shape);
    } else if (shape->family != FAMILY_SPHERE) {
        e.outer = length_of(shape->axes);
        e.inner = REAL(0.01) * least;
        e.margin = REAL(0);
        e.width = REAL(4) * least;
    }
    return e;
}

INLINE vector ellipsoid_support(const loaded_shape *shape, vector n) {
    return add_scaled(times(shape->axes, unit_vector(times(shape->axes, n))), -shape->margin, n);
}

/* The body's contact with a half-space, which is a ball seen through a map of rank one. NaN if the
 * Newton loop fails. */
OUTLINED vector smooth_support(const loaded_shape *shape, vector n, mask wanted) {
    vector direction = unit_vector(times(shape->axes, n));
    newton_problem pair = {*shape, *shape,
                           make_matrix(opposite(direction), zero_vector(), zero_vector())};
    pair.b.family = FAMILY_SPHERE;
    pair.b.sharpness = REAL(4);
    iterate first = {direction, coordinate_axis(0), REAL(0.5), REAL(0.5)};
    newton_solver solver;
    begin_newton(&solver, &pair, first, no_lanes(), negate(wanted));
    newton_solve(&solver, 1);
    const newton_state last = solver.now;

    const gauge *g = &last.both.a;
    vector move = scale(one_if(last.result.quadratic), last.step.move_a);
    real rise = dot(add_scaled(g->gradient, REAL(0.5), apply_symmetric(&g->hessian, move)), move);
    real shrink = choose(last.result.converged, reciprocal(g->value + rise), not_a_number());
    return times(shape->axes, scale(shrink, add(last.at.p, move)));
}

OUTLINED feature smooth_patch(const loaded_shape *shape, vector p, vector n) {
    p = add_scaled(p, shape->margin, n);
    vector inverse_axes = reciprocals(shape->axes);
    vector y = times(inverse_axes, p);
    implicit_sample found;
    gauge g;
    evaluate_shape(shape, &y, REAL(1), &found);
    find_gauge(&found, &g);
    vector gradient = times(inverse_axes, g.gradient);
    real inverse_length = reciprocal_root(length_squared(gradient));
    feature at = vertex_feature(scale(reciprocal(g.value), p), scale(inverse_length, gradient));

    /* The principal curvatures and the direction of the greater. */
    vector other = cross(at.normal, at.tangent);
    vector first = times(inverse_axes, at.tangent);
    vector second = times(inverse_axes, other);
    symmetric bend = scale_symmetric(g.value * inverse_length, g.hessian);
    vector along_first = apply_symmetric(&bend, first);
    real xx = dot(first, along_first);
    real xy = dot(second, along_first);
    real yy = dot(second, apply_symmetric(&bend, second));
    real half = REAL(0.5) * (xx - yy);
    real spread = square_root(square(half) + square(xy));
    real greater_bend = maximum(REAL(0.5) * (xx + yy) + spread, REAL(1 / STRAIGHT));
    real lead = absolute(half) + spread + REAL(ROUNDING) * greater_bend;
    mask swapped = less(half, REAL(0));
    real shrink = reciprocal(lead);
    at.tangent = unit_vector(mix(choose(swapped, xy, lead) * shrink, at.tangent,
                                 choose(swapped, lead, xy) * shrink, other));
    at.radius[0] = reciprocal(greater_bend);
    at.radius[1] = reciprocal(maximum(greater_bend - REAL(2) * spread,
                                      maximum(REAL(ROUNDING) * greater_bend, REAL(1 / STRAIGHT))));

    /* A point that was not already on the surface is only near it. */
    real span = REAL(4 * SMALL_TURN) * reciprocal(g.sharpness);
    span = choose(less(absolute(g.value - g.scale), REAL(4 * ROUNDING) + span), span, REAL(-1));
    at.room[0] = span * reciprocal_root(length_squared(times(inverse_axes, at.tangent)));
    at.room[1] =
        span * reciprocal_root(length_squared(times(inverse_axes, cross(at.normal, at.tangent))));
    at.sure[0] = at.sure[1] = rolling_radius(shape); /* an implicit body's only rules out a kink */
    if (shape->family == FAMILY_ELLIPSOID) {
        at.point = add_scaled(at.point, -shape->margin, at.normal);
        at.radius[0] -= shape->margin;
        at.radius[1] -= shape->margin;
        at.sure[0] = at.sure[1] = REAL(0.8 * (1 - ROLLING_SHARE) / ROLLING_SHARE) * shape->margin;
    }
    real to_surface = reciprocal(g.value) - reciprocal(g.scale);
    at.slope = g.slope * (REAL(1) + to_surface * dot(g.slope_gradient, y));
    at.slope_gradient = times(inverse_axes, g.slope_gradient);
    return at;
}

#endif

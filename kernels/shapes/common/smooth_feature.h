/* The feature at a point of a smooth surface: its principal curvatures, from the gauge. */
#ifndef ABUT_SHAPES_COMMON_SMOOTH_FEATURE_H
#define ABUT_SHAPES_COMMON_SMOOTH_FEATURE_H

#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/gauge.h"
#include "shapes/common/shape.h"
#include "shapes/common/smooth_surface.h"
#include "simd/lanes.h"

/* The quadratic model holds for this far in the unit frame, times the sharpness. */
#define SMOOTH_FEATURE_SPAN (4 * SMALL_TURN)
#define GAUGE_ROUNDING (4 * ROUNDING)

/* Turns the feature's tangent to the direction of greater curvature, and sets both radii. `bend` is
 * the second fundamental form in the unit frame, whose 2×2 eigenproblem this solves. */
INLINE void set_principal_radii(const symmetric *bend, vector inverse_axes, feature *at) {
    vector other = cross(at->normal, at->tangent);
    vector first = multiply(inverse_axes, at->tangent);
    vector second = multiply(inverse_axes, other);
    vector along_first = apply_symmetric(bend, first);
    real xx = dot(first, along_first);
    real xy = dot(second, along_first);
    real yy = dot(second, apply_symmetric(bend, second));
    real half = REAL(0.5) * (xx - yy);
    real spread = square_root(square(half) + square(xy));
    real greater_bend = maximum(REAL(0.5) * (xx + yy) + spread, REAL(1 / STRAIGHT_RADIUS));

    /* The eigenvector is formed from its larger component, which does not cancel. */
    real lead = absolute(half) + spread + REAL(ROUNDING) * greater_bend;
    mask swapped = less(half, REAL(0));
    real shrink = reciprocal(lead);
    at->tangent = unit_vector(combine(choose(swapped, xy, lead) * shrink, at->tangent,
                                      choose(swapped, lead, xy) * shrink, other));
    real min_bend = maximum(REAL(ROUNDING) * greater_bend, REAL(1 / STRAIGHT_RADIUS));
    at->radius[0] = reciprocal(greater_bend);
    at->radius[1] = reciprocal(maximum(greater_bend - REAL(2) * spread, min_bend));
}

/* `p` is near the surface, and `sample` is φ at that point of the unit frame. */
OUTLINED_ON_CPU void smooth_feature(const loaded_shape *shape, vector p, const phi_sample *sample,
                                    feature *result) {
    vector inverse_axes = reciprocals(shape->axes);
    gauge g;
    find_gauge(sample, &g);
    vector gradient = multiply(inverse_axes, g.gradient);
    real inverse_length = reciprocal_root(length_squared(gradient));
    feature at = vertex_feature(scale(reciprocal(g.value), p), scale(inverse_length, gradient));
    symmetric bend = scale_symmetric(g.value * inverse_length, g.hessian);
    set_principal_radii(&bend, inverse_axes, &at);

    /* A point that was not already on the surface is only near it, so it gets no room. */
    real span = REAL(SMOOTH_FEATURE_SPAN) * reciprocal(g.sharpness);
    span = choose(less(absolute(g.value - g.guess), REAL(GAUGE_ROUNDING) + span), span, REAL(-1));
    at.room[0] = span * reciprocal_root(length_squared(multiply(inverse_axes, at.tangent)));
    at.room[1] = span * reciprocal_root(
                            length_squared(multiply(inverse_axes, cross(at.normal, at.tangent))));

    /* This is a true bound only for an ellipsoid. For any other shape it only rules out a kink. */
    at.safe_radius[0] = at.safe_radius[1] = ellipsoid_rolling_radius(shape);

    real to_surface = reciprocal(g.value) - reciprocal(g.guess);
    at.radial_derivative =
        g.radial_derivative *
        (REAL(1) + to_surface * dot(g.log_radial_gradient, multiply(inverse_axes, p)));
    at.log_radial_gradient = multiply(inverse_axes, g.log_radial_gradient);
    *result = at;
}

#endif

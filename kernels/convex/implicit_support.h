/* The geometry of a smooth shape that has no explicit support function. Each support point is
 * a Newton solve of its own. */
#ifndef ABUT_CONVEX_IMPLICIT_SUPPORT_H
#define ABUT_CONVEX_IMPLICIT_SUPPORT_H

#include "math/matrix3.h"
#include "math/vector3.h"
#include "newton/line_search.h"
#include "newton/loop.h"
#include "newton/start.h"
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

/* The outer radius only sets the pair's unit of length, and need not be a bound. */
INLINE extent implicit_extent(const loaded_shape *shape) {
    real shortest = smallest(shape->axes);
    extent e = {length_of(shape->axes), REAL(IMPLICIT_INNER_SHARE) * shortest, REAL(0),
                REAL(IMPLICIT_WIDTH) * shortest};
    return e;
}

/* The support point is the body's growth contact with a half-space, and a half-space is a ball seen
 * through a map of rank one. It is NaN where the Newton loop fails. */
OUTLINED vector implicit_support(const loaded_shape *shape, vector n, mask wanted) {
    vector direction = unit_vector(multiply(shape->axes, n));
    newton_problem pair = {*shape, *shape,
                           make_matrix(opposite(direction), zero_vector(), zero_vector())};
    make_unit_ball(&pair.b);
    iterate first = {direction, coordinate_axis(0), REAL(0.5), REAL(0.5)};
    newton_solver solver;
    begin_newton(&solver, &pair, first, no_lanes(), mask_not(wanted));
    newton_solve(&solver, 1);
    const newton_state last = solver.now;

    /* The last step is taken on the quadratic model, and the point is then scaled onto the surface.
     */
    const gauge *g = &last.both.a;
    vector move = scale(one_if(last.result.quadratic), last.step.move_a);
    real rise = dot(add_scaled(g->gradient, REAL(0.5), apply_symmetric(&g->hessian, move)), move);
    real shrink = choose(last.result.converged, reciprocal(g->value + rise), not_a_number());
    return multiply(shape->axes, scale(shrink, add(last.at.p, move)));
}

OUTLINED void implicit_feature(const loaded_shape *shape, vector p, feature *result) {
    vector y = multiply(reciprocals(shape->axes), p);
    phi_sample sample;
    evaluate_shape(shape, &y, REAL(1), &sample);
    smooth_feature(shape, p, &sample, result);
}

#endif

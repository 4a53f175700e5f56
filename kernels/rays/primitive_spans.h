/* A line's span in each geometry that is given by a few numbers, and in an implicit shape. */
#ifndef ABUT_RAYS_PRIMITIVE_SPANS_H
#define ABUT_RAYS_PRIMITIVE_SPANS_H

#include "convex/tolerances.h"
#include "math/vector3.h"
#include "rays/span.h"
#include "shapes/common/gauge.h"
#include "shapes/common/shape.h"
#include "shapes/common/smooth_surface.h"
#include "shapes/convex/capsule.h"
#include "shapes/convex/frustum.h"
#include "shapes/dispatch/by_family.h"
#include "simd/lanes.h"

/* It serves for a sphere too. */
INLINE line_span ellipsoid_span(const loaded_shape *shape, const ray *line) {
    const real longest = largest(shape->axes);
    const vector stretch = scale(longest, reciprocals(shape->axes));
    const vector step = multiply(stretch, line->direction);
    const ball_chord chord = chord_of_ball(multiply(stretch, line->origin), step, longest);
    line_span span = {chord.middle - chord.half, chord.middle + chord.half,
                      multiply(stretch, add_scaled(chord.nearest, -chord.half, step)),
                      multiply(stretch, add_scaled(chord.nearest, chord.half, step))};
    empty_unless(&span, chord.meets);
    return span;
}

INLINE line_span sphere_span(const loaded_shape *shape, const ray *line) {
    return ellipsoid_span(shape, line);
}

INLINE line_span box_span(const loaded_shape *shape, const ray *line) {
    line_span span = whole_line();
    UNROLLED for (int k = 0; k < 3; k++) {
        clip_span(&span, line, coordinate_axis(k), shape->parameters[k]);
        clip_span(&span, line, opposite(coordinate_axis(k)), shape->parameters[k]);
    }
    return span;
}

INLINE line_span plane_span(const loaded_shape *shape, const ray *line) {
    (void)shape;
    line_span span = whole_line();
    clip_span(&span, line, coordinate_axis(2), REAL(0));
    return span;
}

INLINE void widen_by_ball(line_span *span, const ray *line, vector center, real radius) {
    const ball_chord chord = chord_of_ball(subtract(line->origin, center), line->direction, radius);
    UNROLLED for (int way = -1; way <= 1; way += 2) {
        const real half = splat((scalar)way) * chord.half;
        widen_span(span, line, chord.meets, chord.middle + half,
                   add_scaled(chord.nearest, half, line->direction), REAL(0));
    }
}

/* The side of a cylinder round the segment from `start`, without its ends. */
INLINE void widen_by_tube(line_span *span, const ray *line, vector start, vector edge,
                          real radius) {
    const vector axis = unit_vector(edge);
    const vector origin = subtract(line->origin, start);
    const vector step = across_normal(axis, line->direction);
    const real favour = REAL(POINT_NOISE) * (radius + largest(magnitudes(origin)));
    const ball_chord chord = chord_of_ball(across_normal(axis, origin), step, radius);
    UNROLLED for (int way = -1; way <= 1; way += 2) {
        const real half = splat((scalar)way) * chord.half;
        const real along = dot(axis, add_scaled(origin, chord.middle + half, line->direction));
        widen_span(span, line, chord.meets & greater(along, REAL(0)) & less(along, dot(axis, edge)),
                   chord.middle + half, add_scaled(chord.nearest, half, step), favour);
    }
}

INLINE line_span capsule_span(const loaded_shape *shape, const ray *line) {
    const real radius = shape->parameters[CAPSULE_RADIUS];
    const vector end = scale(shape->parameters[CAPSULE_HALF_LENGTH], coordinate_axis(2));
    line_span span = empty_span();
    widen_by_ball(&span, line, end, radius);
    widen_by_ball(&span, line, opposite(end), radius);
    widen_by_tube(&span, line, opposite(end), add(end, end), radius);
    return span;
}

INLINE vector cone_normal(const ray *line, real t, real flare) {
    const vector outward = unit_vector(multiply(radial_axes(), point_on(line, t)));
    return make_vector(outward.x, outward.y, -flare);
}

/* The side is ρ = R + k z, so on the line it is A t² + 2 B t + C = 0. The line goes in at
 * (-B - √D)/A, and out at the other root. If A is negative it is steeper than the side, and only
 * one of those is on this half of the double cone. */
INLINE line_span frustum_span(const loaded_shape *shape, const ray *line) {
    const frustum f = frustum_of(shape);
    line_span span = whole_line();
    clip_span(&span, line, coordinate_axis(2), f.above);
    clip_span(&span, line, opposite(coordinate_axis(2)), f.below);

    /* Lengths are in this unit from here on, so that their products stay in range. */
    const real unit = f.bottom + f.top;
    const real flare = (f.top - f.bottom) * reciprocal(f.below + f.above);
    const vector origin = scale(reciprocal(unit), multiply(radial_axes(), line->origin));
    const vector step = multiply(radial_axes(), line->direction);
    const real radius = (f.bottom + flare * (line->origin.z + f.below)) * reciprocal(unit);
    const real growth = flare * line->direction.z;
    real a = length_squared(step) - square(growth);
    a = choose(less(absolute(a), REAL(PARALLEL_SLOPE)), REAL(PARALLEL_SLOPE), a);
    const real b = dot(origin, step) - radius * growth;
    const real c = length_squared(origin) - square(radius);
    /* This is B² - A C, in a form that keeps its digits for a long thin body. */
    real d = length_squared(combine(radius, step, -growth, origin)) - square(cross(origin, step).z);
    d -= REAL(PARALLEL_SLOPE) * c;

    const mask nears = less(b, REAL(0));
    const real q = -b - with_sign_of(b, square_root(maximum(d, REAL(TINY))));
    const real roots[2] = {unit * q * reciprocal(a), unit * c * reciprocal(q)};
    const real enter = choose(nears, roots[1], roots[0]);
    const real leave = choose(nears, roots[0], roots[1]);
    const mask is_steep = less(a, REAL(0));
    const mask widens = greater(growth, REAL(0));
    set_entry(&span, (mask_not(is_steep) | widens) & greater(enter, span.enter), enter,
              cone_normal(line, enter, flare));
    set_exit(&span, mask_not(is_steep & widens) & less(leave, span.leave), leave,
             cone_normal(line, leave, flare));
    empty_unless(&span, is_steep | mask_not(less(d, REAL(0))));
    return span;
}

/* An implicit shape is within this many radii of its centre, in its unit frame. */
#define IMPLICIT_RAY_START 16
#define MAX_RAY_ITERATIONS 100
#define RAY_GAUGE_TOLERANCE BY_PRECISION(2e-6, 1e-13)

/* The gauge is trusted once it differs from its guess by less than this, over the sharpness. */
#define SETTLED_GAUGE 0.02

/* The line is origin + s·step in the unit frame, where `step` is a unit vector. */
typedef struct {
    real s;
    vector gradient;
    mask meets, failed;
} gauge_root;

/* The gauge is convex along a line. So Newton's method, started outside, comes to the surface from
 * outside, unless the gauge starts to rise first. */
OUTLINED void find_gauge_root(const loaded_shape *shape, vector origin, vector step, mask wanted,
                              gauge_root *root) {
    root->s = REAL(-IMPLICIT_RAY_START);
    root->gradient = opposite(step);
    root->meets = no_lanes();
    real guess = REAL(IMPLICIT_RAY_START);
    mask active = wanted;
    ROLLED for (int iteration = 0; iteration < MAX_RAY_ITERATIONS && any_lane(active);
                iteration++) {
        const vector p = add_scaled(origin, root->s, step);
        phi_sample sample;
        gauge g;
        evaluate_shape(shape, &p, guess, &sample);
        find_gauge(&sample, &g);
        const real doubt = absolute(g.value - g.guess);
        const mask settled = active & (less(doubt * g.sharpness, REAL(SETTLED_GAUGE) * g.guess) |
                                       less(doubt, REAL(RAY_GAUGE_TOLERANCE) * g.guess));
        const real fall = -dot(g.gradient, step);
        const real excess = g.value - REAL(1);
        const real move = excess * reciprocal(fall);
        const mask arrived = settled & (less(absolute(excess), REAL(RAY_GAUGE_TOLERANCE)) |
                                        (less(excess, REAL(0)) & mask_not(greater(fall, REAL(0)))));
        const mask descends =
            greater(fall, REAL(0)) & less(root->s + move, REAL(IMPLICIT_RAY_START));
        const mask may_move =
            choose_mask(arrived, less(square(move), REAL(RAY_GAUGE_TOLERANCE)), settled & descends);
        root->s += zero_unless(may_move, move);
        root->gradient = choose_vector(arrived, g.gradient, root->gradient);
        root->meets |= arrived;
        guess = choose(settled, REAL(1), choose(active, g.value, guess));
        active &= mask_not(settled) | (descends & mask_not(arrived));
    }
    root->failed = active;
}

/* The exit is found only in the lanes that enter before `first`. */
INLINE line_span implicit_span(const loaded_shape *shape, const ray *line, real first, mask wanted,
                               mask *failed) {
    const vector shrink = reciprocals(shape->axes);
    const vector stride = multiply(shrink, line->direction);
    const real length = reciprocal(length_of(stride));
    const vector step = scale(length, stride);
    const vector origin = multiply(shrink, line->origin);
    const real middle = -dot(origin, step);
    const vector nearest = add_scaled(origin, middle, step);

    gauge_root root;
    find_gauge_root(shape, nearest, step, wanted, &root);
    line_span span = whole_line();
    set_entry(&span, root.meets, length * (middle + root.s), multiply(shrink, root.gradient));
    *failed |= root.failed;
    mask meets = root.meets;
    const mask is_past = meets & less(span.enter, first);
    if (any_lane(is_past)) {
        find_gauge_root(shape, nearest, opposite(step), is_past, &root);
        set_exit(&span, root.meets, length * (middle - root.s), multiply(shrink, root.gradient));
        *failed |= root.failed;
        meets &= root.meets | mask_not(is_past);
    }
    empty_unless(&span, meets);
    return span;
}

#endif

/* The smooth cone: φ = LSE(ρ²/Q(z)² - 1, -z/below - 1, z/above - 1). In the unit frame the radius
 * at the origin is 1, so Q = 1 + taper z. */
#ifndef ABUT_SHAPES_SMOOTH_SMOOTH_CONE_H
#define ABUT_SHAPES_SMOOTH_SMOOTH_CONE_H

#include "abi/families.h"
#include "abi/shape_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "shapes/common/smooth_surface.h"
#include "simd/lanes.h"

enum { CONE_TAPER, CONE_INVERSE_BELOW, CONE_INVERSE_ABOVE, CONE_LEAST_RADIUS };

/* This lets a cone that is just convex in float64 pass in float32. */
#define CONVEXITY_ALLOWANCE 0.9999
/* The sample is within the unsmoothed cone, so only rounding can lift the side's term above zero.
 */
#define MAX_SIDE_TERM 0.01
/* φ is log(3)/β - 1 at the centre. */
#define LN_3 1.0986122886681098

INLINE mask smooth_cone_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    real beta = read_value(rows, VALUE_BETA);
    real bottom = size[0];
    real top = size[1];
    real below = size[2];
    real above = size[3];
    real height = below + above;
    real least = minimum(bottom, top);
    real radius = (bottom * above + top * below) * reciprocal(height);
    real half_height = REAL(0.5) * height;
    real inverse_radius = reciprocal(radius);
    shape->axes = make_vector(radius, radius, half_height);
    shape->sharpness = beta;
    shape->parameters[CONE_TAPER] = REAL(0.5) * (top - bottom) * inverse_radius;
    shape->parameters[CONE_INVERSE_BELOW] = half_height * reciprocal(below);
    shape->parameters[CONE_INVERSE_ABOVE] = half_height * reciprocal(above);
    shape->parameters[CONE_LEAST_RADIUS] = least * inverse_radius;
    real needed =
        REAL(CONVEXITY_ALLOWANCE * CONE_CONVEXITY) * choose(less(top, bottom), above, below);
    return greater(beta * least * height, needed * absolute(top - bottom));
}

INLINE phi_sample smooth_cone_evaluate(const loaded_shape *shape, vector p, real guess) {
    real taper = opaque(shape->parameters[CONE_TAPER]);
    real beta = opaque(shape->sharpness);
    real down = opaque(shape->parameters[CONE_INVERSE_BELOW]);
    real up = shape->parameters[CONE_INVERSE_ABOVE];
    real side_bound = square_root(p.x * p.x + p.y * p.y) - taper * p.z;
    phi_sample at =
        place_sample(shape, p, guess, maximum(side_bound, maximum(-down * p.z, up * p.z)));

    real radius = maximum(REAL(1) + taper * at.y.z, shape->parameters[CONE_LEAST_RADIUS]);
    real inverse = reciprocal(radius);
    real x = at.y.x * inverse;
    real y = at.y.y * inverse;
    real ratio = x * x + y * y;
    real exponent_scale = beta * REAL(LOG2_E);
    real side = exp_base2(exponent_scale * minimum(ratio - REAL(1), REAL(MAX_SIDE_TERM)));
    real bottom = exp_base2(-exponent_scale * (down * at.y.z + REAL(1)));
    real top = exp_base2(exponent_scale * (up * at.y.z - REAL(1)));
    real sum = side + bottom + top + REAL(TINY);
    real share = reciprocal(sum);
    at.value = log_base2(sum) * reciprocal(exponent_scale);

    /* The side's term has gradient (2/Q) v, and Hessian (2/Q²) times the matrix in `bend`. */
    vector v = make_vector(x, y, -taper * ratio);
    real first = REAL(2) * side * share * inverse;
    real second = first * inverse;
    real pull_down = bottom * share * down;
    real pull_up = top * share * up;
    real skew = REAL(-2) * taper * second;
    symmetric bend = {second, second, REAL(1.5) * skew * v.z, REAL(0), skew * x, skew * y};
    at.gradient = scale(first, v);
    at.gradient.z += pull_up - pull_down;
    at.hessian = add_outer(bend, REAL(2) * beta * second, v);
    at.hessian.zz += beta * (pull_up * up + pull_down * down);
    at.excess = beta;
    at.sharpness = beta * maximum(REAL(2) * inverse, maximum(up, down));
    return at;
}

INLINE real smooth_cone_overshoot(const loaded_shape *shape, const planned_step *step) {
    const real cap = choose(less(step->move.z, REAL(0)), -shape->parameters[CONE_INVERSE_BELOW],
                            shape->parameters[CONE_INVERSE_ABOVE]);
    return maximum(side_overshoot(step, shape->parameters[CONE_TAPER]),
                   plane_overshoot(step, cap * step->start.z, cap * step->move.z));
}

/* It splits m between the side and the nearer cap, and finds where their terms have those weights.
 * The side's gradient is about 2/Q times (1, -taper), in the plane of ρ and z. */
INLINE vector smooth_cone_rough_support(const loaded_shape *shape, vector m) {
    const real beta = shape->sharpness;
    const real taper = shape->parameters[CONE_TAPER];
    const real radial = square_root(square(m.x) + square(m.y));
    const real axial = m.z + taper * radial;
    const real end = reciprocal(choose(less(axial, REAL(0)), -shape->parameters[CONE_INVERSE_BELOW],
                                       shape->parameters[CONE_INVERSE_ABOVE]));
    const real side = REAL(0.5) * radial * (REAL(1) + taper * end);
    const real cap = axial * end;
    const real share = reciprocal(side + cap);
    const real z = end * reach_of_weight(share * cap, beta);
    const real outwards = (REAL(1) + taper * z) * square_root(reach_of_weight(share * side, beta)) *
                          reciprocal(radial + REAL(TINY));
    return make_vector(outwards * m.x, outwards * m.y, z);
}

/* How the greatest term of an edge's curvature grows with the sine of the angle by which the edge
 * is sharper than a right angle. */
#define ACUTE_EDGE_TERM 0.65

/* Within half the radius of the axis, the side's term is below this. */
#define NEAR_AXIS_TERM (-0.75)

/* The curvature has three parts. At a rim, the side meets a cap. Round the axis, it is at most one
 * over the distance from that. And the terms that are small there add theirs, over φ's least slope.
 */
INLINE real smooth_cone_rolling_radius(const loaded_shape *shape) {
    const real beta = shape->sharpness;
    const real flare =
        absolute(shape->parameters[CONE_TAPER]) * shape->axes.x * reciprocal(shape->axes.z);
    const real secant = square_root(REAL(1) + square(flare));
    const real side = reciprocal(shape->parameters[CONE_LEAST_RADIUS] * shape->axes.x);
    const real cap =
        maximum(shape->parameters[CONE_INVERSE_BELOW], shape->parameters[CONE_INVERSE_ABOVE]) *
        reciprocal(shape->axes.z);
    const real rim = (beta + REAL(2)) * (REAL(2) * side * secant + cap) *
                     (REAL(GREATEST_EDGE_TERM) * secant + REAL(ACUTE_EDGE_TERM) * flare);

    const real outer_radius = REAL(2) * length_of(shape->axes);
    const real slope = (REAL(1) - REAL(LN_3) * reciprocal(beta)) * reciprocal(outer_radius);
    const real small_terms = REAL(2) * (square(side * secant) + beta * square(cap)) *
                             exp_base2(REAL(NEAR_AXIS_TERM * LOG2_E) * beta);
    return reciprocal(rim + REAL(2) * side + small_terms * reciprocal(slope));
}

/* ∂γ/∂θ = (∂φ/∂θ)/(∇φ·y). The terms' weights are read from the gradient, which the last Newton step
 * has refined; only the far cap's is computed afresh. */
INLINE void smooth_cone_size_gradient(const loaded_shape *shape, const surface_point *at,
                                      real *result) {
    real taper = shape->parameters[CONE_TAPER];
    real z = at->y.z;
    real down = shape->parameters[CONE_INVERSE_BELOW];
    real up = shape->parameters[CONE_INVERSE_ABOVE];
    real below = reciprocal(down);
    real above = reciprocal(up);
    real radius = maximum(REAL(1) + taper * z, shape->parameters[CONE_LEAST_RADIUS]);
    real side = (at->gradient.x * at->y.x + at->gradient.y * at->y.y) * reciprocal(radius);
    real caps = at->gradient.z + side * taper;
    mask upper = greater(z, REAL(0));
    real far_scale = choose(upper, down, up);
    real far = far_scale * reciprocal(at->radial_derivative) *
               exp_base2(shape->sharpness * REAL(-LOG2_E) * (far_scale * absolute(z) + REAL(1)));
    real pull_up = choose(upper, caps + far, far);
    real pull_down = choose(upper, far, far - caps);

    /* Q = (radius_bottom (above - z) + radius_top (below + z))/2, and ∂γ/∂Q = -side. */
    real from_bottom = REAL(0.5) * side * (above - z);
    real from_top = REAL(0.5) * side * (below + z);
    result[0] = -from_bottom * (REAL(1) - taper * below);
    result[1] = -from_top * (REAL(1) + taper * above);
    result[2] = pull_down * z - from_bottom * taper * below;
    result[3] = from_top * taper * above - pull_up * z;
}

/* φ's three terms at a point of the surface, in the world's lengths. */
typedef struct {
    real radius, flare; /* Q and ∂Q/∂z */
    vector radial;      /* (x, y, 0)/Q */
    vector side_gradient;
    real side, bottom, top; /* the weights of the three, which sum to 1 */
    vector gradient;        /* of φ */
} cone_terms;

INLINE cone_terms find_cone_terms(real beta, const real *size, vector p) {
    cone_terms t;
    t.flare = (size[1] - size[0]) * reciprocal(size[2] + size[3]);
    t.radius = size[0] + t.flare * (p.z + size[2]);
    t.radial = scale(reciprocal(t.radius), multiply(radial_axes(), p));
    const real ratio = length_squared(t.radial);
    t.side_gradient = scale(REAL(2) * reciprocal(t.radius),
                            add_scaled(t.radial, -ratio * t.flare, coordinate_axis(2)));
    const real exponent_scale = beta * REAL(LOG2_E);
    const real side = exp_base2(exponent_scale * (ratio - REAL(1)));
    const real bottom = exp_base2(-exponent_scale * (p.z * reciprocal(size[2]) + REAL(1)));
    const real top = exp_base2(exponent_scale * (p.z * reciprocal(size[3]) - REAL(1)));
    const real share = reciprocal(side + bottom + top + REAL(TINY));
    t.side = share * side;
    t.bottom = share * bottom;
    t.top = share * top;
    t.gradient = scale(t.side, t.side_gradient);
    t.gradient.z += t.top * reciprocal(size[3]) - t.bottom * reciprocal(size[2]);
    return t;
}

/* No size is a stretch here. The point moves along n, fast enough to keep φ at zero. With fᵢ the
 * terms and wᵢ their weights, ∇φ then changes at Σ wᵢ (δ∇fᵢ + β δfᵢ ∇fᵢ). */
INLINE void smooth_cone_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                                   size_rate *rates) {
    const real beta = shape->sharpness;
    const cone_terms t = find_cone_terms(beta, size, p);
    const real down = reciprocal(size[2]);
    const real up = reciprocal(size[3]);
    const real inverse_height = reciprocal(size[2] + size[3]);
    const real inverse_radius = reciprocal(t.radius);
    const real ratio = length_squared(t.radial);
    const real inverse_slope = reciprocal(dot(t.gradient, n));

    /* By each size, at a place that is held still: the rates of Q and of its slope, times the
     * height. */
    const real widening[MAX_SIZES] = {size[3] - p.z, size[2] + p.z, size[1] - t.radius,
                                      size[0] - t.radius};
    const real flaring[MAX_SIZES] = {REAL(-1), REAL(1), -t.flare, -t.flare};
    UNROLLED for (int k = 0; k < MAX_SIZES; k++) {
        const real lowering = k == 2 ? down : REAL(0); /* δbelow/below */
        const real raising = k == 3 ? up : REAL(0);
        real swelling = widening[k] * inverse_height * inverse_radius; /* δQ/Q */
        real side_rate = REAL(-2) * ratio * swelling;
        real bottom_rate = p.z * down * lowering;
        real top_rate = -p.z * up * raising;
        const real phi_rate = t.side * side_rate + t.bottom * bottom_rate + t.top * top_rate;
        const vector velocity = scale(-phi_rate * inverse_slope, n);

        /* The same rates at the moving point. */
        swelling += t.flare * velocity.z * inverse_radius;
        side_rate += dot(t.side_gradient, velocity);
        bottom_rate -= velocity.z * down;
        top_rate += velocity.z * up;
        const vector drift = scale(inverse_radius, multiply(radial_axes(), velocity));
        vector bend = add_scaled(drift, REAL(-2) * swelling, t.radial);
        bend.z = t.flare * (REAL(3) * ratio * swelling - REAL(2) * dot(t.radial, drift)) -
                 ratio * flaring[k] * inverse_height;
        vector change = combine(REAL(2) * t.side * inverse_radius, bend, t.side * beta * side_rate,
                                t.side_gradient);
        change.z += t.bottom * down * (lowering - beta * bottom_rate) +
                    t.top * up * (beta * top_rate - raising);
        rates[k].velocity = velocity;
        rates[k].turn = scale(inverse_slope, change);
    }
}

#endif

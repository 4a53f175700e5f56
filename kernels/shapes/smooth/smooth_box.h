/* The smooth box: φ = LSE(±yᵢ - 1), where LSE is the log-sum-exp. */
#ifndef ABUT_SHAPES_SMOOTH_SMOOTH_BOX_H
#define ABUT_SHAPES_SMOOTH_SMOOTH_BOX_H

#include "abi/shape_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "shapes/common/smooth_surface.h"
#include "simd/lanes.h"

INLINE mask smooth_box_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    shape->axes = make_vector(size[0], size[1], size[2]);
    shape->sharpness = read_value(rows, VALUE_BETA);
    return all_lanes();
}

/* 2^(exponent_scale (y - 1)), for each axis. */
INLINE vector smooth_box_terms(real exponent_scale, vector y) {
    return make_vector(exp_base2(exponent_scale * y.x - exponent_scale),
                       exp_base2(exponent_scale * y.y - exponent_scale),
                       exp_base2(exponent_scale * y.z - exponent_scale));
}

INLINE phi_sample smooth_box_evaluate(const loaded_shape *shape, vector p, real guess) {
    phi_sample at = place_sample(shape, p, guess, largest(magnitudes(p)));
    real beta = opaque(shape->sharpness);
    real exponent_scale = beta * REAL(LOG2_E);
    vector plus = smooth_box_terms(exponent_scale, at.y);
    vector minus = smooth_box_terms(exponent_scale, opposite(at.y));
    vector both = add(plus, minus);
    real sum = both.x + both.y + both.z + REAL(TINY);
    real share = reciprocal(sum);
    at.value = log_base2(sum) * reciprocal(exponent_scale);
    at.excess = beta;
    at.gradient = scale(share, subtract(plus, minus));
    at.hessian = diagonal(scale(beta * share, both));
    return at;
}

INLINE real smooth_box_overshoot(const loaded_shape *shape, const planned_step *step) {
    (void)shape;
    return box_overshoot(step);
}

/* The gradient is the faces' weights, which sum to 1. This leaves out the three far faces. */
INLINE vector smooth_box_rough_support(const loaded_shape *shape, vector m) {
    const real beta = shape->sharpness;
    const vector sizes = magnitudes(m);
    const vector weights = scale(reciprocal(sizes.x + sizes.y + sizes.z), sizes);
    return make_vector(with_sign_of(m.x, reach_of_weight(weights.x, beta)),
                       with_sign_of(m.y, reach_of_weight(weights.y, beta)),
                       with_sign_of(m.z, reach_of_weight(weights.z, beta)));
}

#define LN_6 1.7917594692280550

/* Two opposite faces add at most 2 β e^-β to the Hessian. Since φ is convex, its slope at the
 * surface is at least its rise from the centre, which is 1 - log(6)/β, over the outer radius. */
INLINE real smooth_box_rolling_radius(const loaded_shape *shape) {
    const real beta = shape->sharpness;
    const real slope =
        (REAL(1) - REAL(LN_6) * reciprocal(beta)) * reciprocal(length_of(shape->axes));
    const real opposed = REAL(2) * exp_base2(REAL(-LOG2_E) * beta) *
                         reciprocal(slope * square(smallest(shape->axes)));
    return reciprocal(beta * (edge_curvature(shape->axes) + opposed));
}

INLINE void smooth_box_size_gradient(const loaded_shape *shape, const surface_point *at,
                                     real *result) {
    (void)shape;
    stretch_gradient(at, result);
}

INLINE void smooth_box_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                                  size_rate *rates) {
    (void)shape;
    axis_size_rates(size, p, n, rates);
}

#endif

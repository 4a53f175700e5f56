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

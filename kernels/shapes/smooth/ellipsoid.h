/* Spheres and ellipsoids: φ = |y| - 1. */
#ifndef ABUT_SHAPES_SMOOTH_ELLIPSOID_H
#define ABUT_SHAPES_SMOOTH_ELLIPSOID_H

#include "shapes/common/shape.h"

INLINE mask ellipsoid_prepare(loaded_shape *shape, const real *size, real beta) {
    (void)beta;
    shape->axes = make_vector(size[0], size[1], size[2]);
    shape->sharpness = REAL(4);
    return all_lanes();
}

/* The gauge is known, so the guess is not needed. */
INLINE implicit_sample ellipsoid_evaluate(const loaded_shape *shape, vector p, real guess) {
    (void)guess;
    real length = square_root(length_squared(p));
    implicit_sample at = place_sample(shape, p, length, length);
    at.value = REAL(0);
    at.gradient = at.y;
    at.excess = REAL(1);
    at.hessian = diagonal(all_three(REAL(1)));
    return at;
}

INLINE void ellipsoid_size_gradient(const loaded_shape *shape, const surface_point *at,
                                    real *result) {
    (void)shape;
    stretch_gradient(at, result);
}

INLINE mask sphere_prepare(loaded_shape *shape, const real *size, real beta) {
    real radii[3] = {size[0], size[0], size[0]};
    return ellipsoid_prepare(shape, radii, beta);
}

INLINE implicit_sample sphere_evaluate(const loaded_shape *shape, vector p, real guess) {
    return ellipsoid_evaluate(shape, p, guess);
}

INLINE void sphere_size_gradient(const loaded_shape *shape, const surface_point *at, real *result) {
    (void)shape;
    (void)at;
    result[0] = REAL(-1);
}

#endif

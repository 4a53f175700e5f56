/* Spheres and ellipsoids: φ = |y| - 1. */
#ifndef ABUT_SHAPES_SMOOTH_ELLIPSOID_H
#define ABUT_SHAPES_SMOOTH_ELLIPSOID_H

#include "abi/families.h"
#include "abi/shape_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "shapes/common/smooth_surface.h"
#include "simd/lanes.h"

INLINE mask ellipsoid_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    (void)rows;
    shape->axes = make_vector(size[0], size[1], size[2]);
    shape->sharpness = REAL(ELLIPSOID_SHARPNESS);
    return all_lanes();
}

/* The gauge is known, so the guess is not needed. */
INLINE phi_sample ellipsoid_evaluate(const loaded_shape *shape, vector p, real guess) {
    (void)guess;
    real length = square_root(length_squared(p));
    phi_sample at = place_sample(shape, p, length, length);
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

INLINE real ellipsoid_overshoot(const loaded_shape *shape, const planned_step *step) {
    (void)shape;
    (void)step;
    return REAL(0);
}

INLINE vector ellipsoid_rough_support(const loaded_shape *shape, vector m) {
    (void)shape;
    return m;
}

INLINE mask sphere_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    real radii[3] = {size[0], size[0], size[0]};
    return ellipsoid_load(shape, rows, radii);
}

/* Makes any loaded shape evaluate as a sphere. */
INLINE void make_unit_ball(loaded_shape *shape) {
    shape->family = FAMILY_SPHERE;
    shape->sharpness = REAL(ELLIPSOID_SHARPNESS);
}

INLINE phi_sample sphere_evaluate(const loaded_shape *shape, vector p, real guess) {
    return ellipsoid_evaluate(shape, p, guess);
}

INLINE void sphere_size_gradient(const loaded_shape *shape, const surface_point *at, real *result) {
    (void)shape;
    (void)at;
    result[0] = REAL(-1);
}

INLINE real sphere_overshoot(const loaded_shape *shape, const planned_step *step) {
    return ellipsoid_overshoot(shape, step);
}

INLINE vector sphere_rough_support(const loaded_shape *shape, vector m) {
    return ellipsoid_rough_support(shape, m);
}

INLINE real sphere_rolling_radius(const loaded_shape *shape) { return shape->axes.x; }

INLINE void ellipsoid_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                                 size_rate *rates) {
    (void)shape;
    axis_size_rates(size, p, n, rates);
}

INLINE void sphere_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                              size_rate *rates) {
    (void)shape;
    (void)size;
    (void)p;
    (void)n;
    rates[0].radius = REAL(1);
}

#endif

/* What a smooth family provides. The body is φ <= 0, and is evaluated in its unit frame: centred,
 * and scaled so that its proxy ellipsoid is the unit ball. Sizes then drop out of most families.
 *
 *   name_load(shape, rows, size)           sets the axes, the sharpness and its parameters
 *   name_evaluate(shape, p, guess)         φ and its derivatives, at p scaled to near the surface
 *   name_size_gradient(shape, at, result)  ∂γ/∂(log size), at a point of the surface
 *
 * γ is the gauge, which gauge.h defines, and `guess` is a guess at γ(p). */
#ifndef ABUT_SHAPES_COMMON_SMOOTH_SURFACE_H
#define ABUT_SHAPES_COMMON_SMOOTH_SURFACE_H

#include "abi/families.h"
#include "abi/shape_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

/* φ and its derivatives at y. */
typedef struct {
    real bound; /* the gauge of the unsmoothed shape, which is never above the true one */
    real guess; /* s = max(guess, bound) */
    vector y;   /* p/s */
    real value;
    vector gradient;
    symmetric hessian; /* ∇²φ + excess ∇φ ∇φᵀ, since no curvature depends on the second term */
    real excess;
    real magnitude; /* that φ has been divided by */
    real sharpness;
} phi_sample;

typedef struct {
    vector y;
    vector gradient;        /* of the gauge, so that gradient·y = 1 */
    real radial_derivative; /* ∇φ·y */
} surface_point;

/* Scales p back to within the unsmoothed shape, where no term of φ overflows or is singular. */
INLINE phi_sample place_sample(const loaded_shape *shape, vector p, real guess, real bound) {
    phi_sample at;
    at.bound = bound;
    at.guess = maximum(guess, bound);
    at.y = scale(reciprocal(at.guess), p);
    at.sharpness = shape->sharpness;
    at.magnitude = REAL(1);
    return at;
}

/* For a shape whose proxy ellipsoid the host has fitted, and whose one size is a uniform scale. */
INLINE void load_fitted_proxy(loaded_shape *shape, const shape_rows *rows, real size) {
    real axes[4];
    read_values(rows, VALUE_PROXY_AXES, 4, axes);
    shape->axes = scale(size, vector_at(axes));
    shape->sharpness = read_value(rows, VALUE_SHARPNESS);
}

/* For sizes that stretch the body along its axes. */
INLINE void stretch_gradient(const surface_point *at, real result[MAX_SIZES]) {
    result[0] = -at->gradient.x * at->y.x;
    result[1] = -at->gradient.y * at->y.y;
    result[2] = -at->gradient.z * at->y.z;
}

#endif

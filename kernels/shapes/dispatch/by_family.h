/* Calls the function of a loaded shape's own family. The switches are made from abi/families.h, and
 * the build lists every header of shapes/smooth and shapes/convex in family_headers.h. */
#ifndef ABUT_SHAPES_DISPATCH_BY_FAMILY_H
#define ABUT_SHAPES_DISPATCH_BY_FAMILY_H

#include "abi/families.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "shapes/common/smooth_surface.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

#include "family_headers.h"

/* A GPU's Newton kernel has no registers to spare for the exact families. */
#ifdef ABUT_SMOOTH_FAMILIES_ONLY
#define LOADED_FAMILIES(X) SMOOTH_FAMILIES(X)
#else
#define LOADED_FAMILIES(X) SMOOTH_FAMILIES(X) EXACT_CONVEX_FAMILIES(X)
#endif

INLINE mask load_family(loaded_shape *shape, const shape_rows *rows, const real *size) {
#ifndef ABUT_SMOOTH_FAMILIES_ONLY
    if (has_trait(shape->family, TRAIT_COMPOSITE)) {
        return composite_load(shape, rows);
    }
#endif
    switch (shape->family) {
    default:
#define LOAD(NAME, name, ...) \
    case FAMILY_##NAME:       \
        return name##_load(shape, rows, size);
        LOADED_FAMILIES(LOAD)
#undef LOAD
    }
}

/* For a smooth shape. */
OUTLINED_ON_CPU void evaluate_shape(const loaded_shape *shape, const vector *p, real guess,
                                    phi_sample *result) {
    ASSERT(!is_exact(shape->family));
    switch (shape->family) {
    default:
#define EVALUATE(NAME, name, ...)                    \
    case FAMILY_##NAME:                              \
        *result = name##_evaluate(shape, *p, guess); \
        break;
        SMOOTH_FAMILIES(EVALUATE)
#undef EVALUATE
    }
}

/* For a smooth shape. */
OUTLINED_ON_CPU real overshoot(const loaded_shape *shape, const planned_step *step) {
    switch (shape->family) {
    default:
#define OVERSHOOT(NAME, name, ...) \
    case FAMILY_##NAME:            \
        return name##_overshoot(shape, step);
        SMOOTH_FAMILIES(OVERSHOOT)
#undef OVERSHOOT
    }
}

/* For a smooth shape. */
INLINE vector rough_support(const loaded_shape *shape, vector m) {
    switch (shape->family) {
    default:
#define ROUGH_SUPPORT(NAME, name, ...) \
    case FAMILY_##NAME:                \
        return name##_rough_support(shape, m);
        SMOOTH_FAMILIES(ROUGH_SUPPORT)
#undef ROUGH_SUPPORT
    }
}

/* For a smooth shape. */
OUTLINED real rolling_radius(const loaded_shape *shape) {
    switch (shape->family) {
    default:
#define ROLLING_RADIUS(NAME, name, ...) \
    case FAMILY_##NAME:                 \
        return name##_rolling_radius(shape);
        SMOOTH_FAMILIES(ROLLING_RADIUS)
#undef ROLLING_RADIUS
    }
}

/* For a smooth shape: ∂γ/∂(log size). */
INLINE void gauge_size_gradient(const loaded_shape *shape, const surface_point *at, real *result) {
    switch (shape->family) {
    default:
#define SIZE_GRADIENT(NAME, name, ...)           \
    case FAMILY_##NAME:                          \
        name##_size_gradient(shape, at, result); \
        break;
        SMOOTH_FAMILIES(SIZE_GRADIENT)
#undef SIZE_GRADIENT
    }
}

INLINE void family_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                              size_rate *rates) {
    switch (shape->family) {
    default:
#define SIZE_RATES(NAME, name, ...)                  \
    case FAMILY_##NAME:                              \
        name##_size_rates(shape, size, p, n, rates); \
        break;
        LOADED_FAMILIES(SIZE_RATES)
#undef SIZE_RATES
    }
}

#endif

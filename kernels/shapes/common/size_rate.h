/* How a body's surface moves at one point as one of its sizes grows. Every family provides
 *
 *   name_size_rates(shape, size, p, n, rates)
 *
 * which sets one size_rate for each of its sizes, in `rates` that start at zero. p is a point of
 * the core, or of the surface if the body has no convex radius among its sizes, and n is a normal
 * there. They are in the body's own axes and from its centre. p and `size` are in the world's
 * lengths. */
#ifndef ABUT_SHAPES_COMMON_SIZE_RATE_H
#define ABUT_SHAPES_COMMON_SIZE_RATE_H

#include "math/vector3.h"
#include "simd/lanes.h"

typedef struct {
    vector velocity; /* of the point. One that is on an edge or a vertex stays on it */
    vector turn;     /* of the normal at that moving point. Its part along n means nothing */
    real radius;     /* the rate of the convex radius */
} size_rate;

/* A size that stretches the body in proportion, along each axis whose entry of `axes` is 1. A
 * normal shrinks along the axes that the body grows along. */
INLINE size_rate stretch_rate(vector axes, real size, vector p, vector n) {
    const vector strain = scale(reciprocal(size), axes);
    const size_rate rate = {multiply(strain, p), opposite(multiply(strain, n)), REAL(0)};
    return rate;
}

INLINE size_rate scale_rate(real size, vector p, vector n) {
    return stretch_rate(all_three(REAL(1)), size, p, n);
}

/* For three sizes, one along each axis. */
INLINE void axis_size_rates(const real *size, vector p, vector n, size_rate *rates) {
    UNROLLED for (int k = 0; k < 3; k++) {
        rates[k] = stretch_rate(coordinate_axis(k), size[k], p, n);
    }
}

INLINE vector radial_axes(void) { return make_vector(REAL(1), REAL(1), REAL(0)); }

/* For a radius about the z axis, and then a length along it. */
INLINE void radial_size_rates(const real *size, vector p, vector n, size_rate *rates) {
    rates[0] = stretch_rate(radial_axes(), size[0], p, n);
    rates[1] = stretch_rate(coordinate_axis(2), size[1], p, n);
}

#endif

/* The slope of a line against a plane, by which one divides to find where they cross. */
#ifndef ABUT_MATH_SLOPES_H
#define ABUT_MATH_SLOPES_H

#include "simd/lanes.h"

/* A line whose slope against a plane is below this is parallel to it. */
#define PARALLEL_SLOPE BY_PRECISION(1e-20, 1e-100)

INLINE real reciprocal_slope(real slope) {
    return reciprocal(with_sign_of(slope, maximum(absolute(slope), REAL(PARALLEL_SLOPE))));
}

#endif

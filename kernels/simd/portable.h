/* The scalar reference: one lane, and the C library's maths. */
#ifndef ABUT_SIMD_PORTABLE_H
#define ABUT_SIMD_PORTABLE_H

#include <math.h>
#include <stdbool.h>

#include "simd/single.h"

INLINE real minimum(real a, real b) { return a < b ? a : b; }
INLINE real maximum(real a, real b) { return a > b ? a : b; }
INLINE real absolute(real x) { return BY_PRECISION(fabsf, fabs)(x); }
INLINE real square_root(real x) { return BY_PRECISION(sqrtf, sqrt)(x); }
INLINE real reciprocal(real x) { return 1 / x; }
INLINE real reciprocal_root(real x) { return 1 / square_root(x); }
INLINE real log_base2(real x) { return BY_PRECISION(log2f, log2)(x); }
INLINE real not_a_number(void) { return (scalar)NAN; }

/* The C library is slow to underflow. */
INLINE real exp_base2(real x) {
    return x < BY_PRECISION(-126, -1022) ? 0 : BY_PRECISION(exp2f, exp2)(x);
}

#endif

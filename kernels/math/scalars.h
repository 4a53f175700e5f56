/* Arithmetic on single numbers, for work that one lane does by itself. */
#ifndef ABUT_MATH_SCALARS_H
#define ABUT_MATH_SCALARS_H

#include "simd/lanes.h"

#define SCALAR(constant) ((scalar)(constant))

INLINE scalar greater_of(scalar a, scalar b) { return a < b ? b : a; }
INLINE scalar lesser_of(scalar a, scalar b) { return a < b ? a : b; }

INLINE scalar clamp_scalar(scalar x, scalar low, scalar high) {
    return lesser_of(greater_of(x, low), high);
}

#if LANES == 1
INLINE scalar magnitude_of(scalar x) { return absolute(x); }
INLINE scalar root_of(scalar x) { return square_root(x); }
INLINE scalar inverse_of(scalar x) { return reciprocal(x); }
#else
INLINE scalar magnitude_of(scalar x) { return BY_PRECISION(__builtin_fabsf, __builtin_fabs)(x); }
INLINE scalar root_of(scalar x) { return BY_PRECISION(__builtin_sqrtf, __builtin_sqrt)(x); }
INLINE scalar inverse_of(scalar x) { return 1 / x; }
#endif

#endif

/* AVX2 with FMA. */
#ifndef ABUT_LANES_AVX2_H
#define ABUT_LANES_AVX2_H

#include <immintrin.h>

#define VECTOR_BYTES 32
#include "vector.h"

#define AVX(name) BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)

typedef real_bits mask;

INLINE mask less(real a, real b) { return (mask)AVX(cmp)(a, b, _CMP_LT_OQ); }
INLINE mask negate(mask m) { return ~m; }
INLINE bool any_lane(mask m) { return AVX(movemask)((real)m) != 0; }
INLINE real choose(mask m, real a, real b) { return AVX(blendv)(b, a, (real)m); }
INLINE real minimum(real a, real b) { return AVX(min)(a, b); }
INLINE real maximum(real a, real b) { return AVX(max)(a, b); }
INLINE real square_root(real x) { return AVX(sqrt)(x); }

#endif

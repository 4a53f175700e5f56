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
INLINE unsigned lane_bits(mask m) { return (unsigned)AVX(movemask)((real)m); }
INLINE real choose(mask m, real a, real b) { return AVX(blendv)(b, a, (real)m); }
INLINE real minimum(real a, real b) { return AVX(min)(a, b); }
INLINE real maximum(real a, real b) { return AVX(max)(a, b); }
INLINE real square_root(real x) { return AVX(sqrt)(x); }

/* Transposes within each half of the vectors, which hold 4 numbers or 2. */
#define HAS_FOURS
INLINE void transpose_halves(const real *from, real *to) {
#if ABUT_BITS == 32
    real low[2] = {_mm256_unpacklo_ps(from[0], from[1]), _mm256_unpacklo_ps(from[2], from[3])};
    real high[2] = {_mm256_unpackhi_ps(from[0], from[1]), _mm256_unpackhi_ps(from[2], from[3])};
    to[0] = _mm256_shuffle_ps(low[0], low[1], 0x44),
    to[1] = _mm256_shuffle_ps(low[0], low[1], 0xee);
    to[2] = _mm256_shuffle_ps(high[0], high[1], 0x44),
    to[3] = _mm256_shuffle_ps(high[0], high[1], 0xee);
#else
    to[0] = _mm256_unpacklo_pd(from[0], from[1]), to[1] = _mm256_unpackhi_pd(from[0], from[1]);
    to[2] = _mm256_unpacklo_pd(from[2], from[3]), to[3] = _mm256_unpackhi_pd(from[2], from[3]);
#endif
}
INLINE void gather_fours(const scalar *const *from, real *result) {
    real rows[4];
    UNROLLED for (int k = 0; k < 4; k++) {
        rows[k] =
            BY_PRECISION(_mm256_loadu2_m128(from[k + 4], from[k]),
                         _mm256_loadu2_m128d(from[k % 2 + 2] + (k & 2), from[k % 2] + (k & 2)));
    }
    transpose_halves(rows, result);
}
INLINE void scatter_fours(scalar *const *to, const real *values) {
    real rows[4];
    transpose_halves(values, rows);
    UNROLLED for (int k = 0; k < 4; k++) {
        BY_PRECISION(_mm256_storeu2_m128(to[k + 4], to[k], rows[k]),
                     _mm256_storeu2_m128d(to[k % 2 + 2] + (k & 2), to[k % 2] + (k & 2), rows[k]));
    }
}

#endif

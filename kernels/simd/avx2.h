/* AVX2 with FMA. */
#ifndef ABUT_SIMD_AVX2_H
#define ABUT_SIMD_AVX2_H

#define VECTOR_BYTES 32
#define AVX(name) BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)
#include "simd/avx.h"

typedef real_bits mask;

INLINE mask less(real a, real b) { return (mask)AVX(cmp)(a, b, _CMP_LT_OQ); }
INLINE mask mask_not(mask m) { return ~m; }
INLINE bool any_lane(mask m) { return AVX(movemask)((real)m) != 0; }
INLINE unsigned lane_bits(mask m) { return (unsigned)AVX(movemask)((real)m); }
INLINE real choose(mask m, real a, real b) { return AVX(blendv)(b, a, (real)m); }

INLINE void gather_fours(const scalar *const *from, real *result) {
    real rows[4];
    UNROLLED for (int k = 0; k < 4; k++) {
        rows[k] =
            BY_PRECISION(_mm256_loadu2_m128(from[k + 4], from[k]),
                         _mm256_loadu2_m128d(from[k % 2 + 2] + (k & 2), from[k % 2] + (k & 2)));
    }
    transpose_pieces(rows, result);
}
#ifdef HAS_THREES
INLINE void gather_threes(const scalar *const *from, real *result) {
    real rows[4];
    UNROLLED for (int k = 0; k < 4; k++) {
        rows[k] = _mm256_set_m128(load_three(from[k + 4]), load_three(from[k]));
    }
    transpose_threes(rows, result);
}
#endif
INLINE void scatter_fours(scalar *const *to, const real *values) {
    real rows[4];
    transpose_pieces(values, rows);
    UNROLLED for (int k = 0; k < 4; k++) {
        BY_PRECISION(_mm256_storeu2_m128(to[k + 4], to[k], rows[k]),
                     _mm256_storeu2_m128d(to[k % 2 + 2] + (k & 2), to[k % 2] + (k & 2), rows[k]));
    }
}

#endif

/* AVX-512 (F and DQ). */
#ifndef ABUT_SIMD_AVX512_H
#define ABUT_SIMD_AVX512_H

#define VECTOR_BYTES 64
#define AVX(name) BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)
#define HAS_EXP
#include "simd/avx.h"

typedef BY_PRECISION(__mmask16, __mmask8) mask;

INLINE mask less(real a, real b) {
    return BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_LT_OQ);
}
INLINE mask mask_not(mask m) { return (mask)~m; }
INLINE bool any_lane(mask m) { return m != 0; }
INLINE unsigned lane_bits(mask m) { return m; }
INLINE real choose(mask m, real a, real b) { return AVX(mask_blend)(m, b, a); }

/* 2^x = 2^k 2^f, with k whole. */
INLINE real exp_base2(real x) {
    const real whole = AVX(roundscale)(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    return AVX(scalef)(exp_of_fraction(x - whole), whole);
}

/* Piece p of row k is these 16 bytes of a lane's four numbers. */
#define PIECE(places, k, p) \
    BY_PRECISION((places)[(k) + 4 * (p)], (places)[(k) % 2 + 2 * (p)] + ((k)&2))

INLINE void gather_fours(const scalar *const *from, real *result) {
    real rows[4];
    UNROLLED for (int k = 0; k < 4; k++) {
        __m512 row = _mm512_castps128_ps512(_mm_loadu_ps((const float *)(PIECE(from, k, 0))));
        row = _mm512_insertf32x4(row, _mm_loadu_ps((const float *)(PIECE(from, k, 1))), 1);
        row = _mm512_insertf32x4(row, _mm_loadu_ps((const float *)(PIECE(from, k, 2))), 2);
        rows[k] =
            (real)_mm512_insertf32x4(row, _mm_loadu_ps((const float *)(PIECE(from, k, 3))), 3);
    }
    transpose_pieces(rows, result);
}
#ifdef HAS_THREES
INLINE void gather_threes(const scalar *const *from, real *result) {
    real rows[4];
    UNROLLED for (int k = 0; k < 4; k++) {
        __m512 row = _mm512_castps128_ps512(load_three(PIECE(from, k, 0)));
        row = _mm512_insertf32x4(row, load_three(PIECE(from, k, 1)), 1);
        row = _mm512_insertf32x4(row, load_three(PIECE(from, k, 2)), 2);
        rows[k] = _mm512_insertf32x4(row, load_three(PIECE(from, k, 3)), 3);
    }
    transpose_threes(rows, result);
}
#endif
INLINE void scatter_fours(scalar *const *to, const real *values) {
    real rows[4];
    transpose_pieces(values, rows);
    UNROLLED for (int k = 0; k < 4; k++) {
        __m512 row = (__m512)rows[k];
        _mm_storeu_ps((float *)(PIECE(to, k, 0)), _mm512_castps512_ps128(row));
        _mm_storeu_ps((float *)(PIECE(to, k, 1)), _mm512_extractf32x4_ps(row, 1));
        _mm_storeu_ps((float *)(PIECE(to, k, 2)), _mm512_extractf32x4_ps(row, 2));
        _mm_storeu_ps((float *)(PIECE(to, k, 3)), _mm512_extractf32x4_ps(row, 3));
    }
}

#endif

/* What AVX2 and AVX-512 share. Each first defines AVX(name) as its own intrinsic. */
#ifndef ABUT_SIMD_AVX_H
#define ABUT_SIMD_AVX_H

#include <immintrin.h>

#include "simd/vector.h"

#define HAS_FOURS

INLINE real minimum(real a, real b) { return AVX(min)(a, b); }
INLINE real maximum(real a, real b) { return AVX(max)(a, b); }
INLINE real square_root(real x) { return AVX(sqrt)(x); }

#if ABUT_BITS == 32
#define HAS_THREES

/* A masked load does not touch the fourth number. */
INLINE __m128 load_three(const scalar *from) {
    return _mm_maskload_ps(from, _mm_setr_epi32(-1, -1, -1, 0));
}
#endif

/* The two shuffles take the low halves of a pair of pieces, and the high halves. */
#define LOW_HALVES 0x44
#define HIGH_HALVES 0xee

/* Transposes within each 16-byte piece of the vectors, which holds 4 numbers or 2. */
INLINE void transpose_pieces(const real *from, real *to) {
#if ABUT_BITS == 32
    real low[2] = {AVX(unpacklo)(from[0], from[1]), AVX(unpacklo)(from[2], from[3])};
    real high[2] = {AVX(unpackhi)(from[0], from[1]), AVX(unpackhi)(from[2], from[3])};
    to[0] = AVX(shuffle)(low[0], low[1], LOW_HALVES);
    to[1] = AVX(shuffle)(low[0], low[1], HIGH_HALVES);
    to[2] = AVX(shuffle)(high[0], high[1], LOW_HALVES);
    to[3] = AVX(shuffle)(high[0], high[1], HIGH_HALVES);
#else
    to[0] = AVX(unpacklo)(from[0], from[1]);
    to[1] = AVX(unpackhi)(from[0], from[1]);
    to[2] = AVX(unpacklo)(from[2], from[3]);
    to[3] = AVX(unpackhi)(from[2], from[3]);
#endif
}

/* The first three of four, as transpose_pieces gives them. */
INLINE void transpose_threes(const real *from, real *to) {
    real four[4];
    transpose_pieces(from, four);
    UNROLLED for (int k = 0; k < 3; k++) { to[k] = four[k]; }
}

#endif

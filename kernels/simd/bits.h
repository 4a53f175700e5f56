/* Loops over the set bits of a word, such as the lanes of a mask. */
#ifndef ABUT_SIMD_BITS_H
#define ABUT_SIMD_BITS_H

#include "simd/lanes.h"

typedef unsigned long long bit_set;
#define BIT_SET_SIZE 64

/* There must be one. */
INLINE int lowest_bit(bit_set bits) {
#ifdef __CUDACC__
    return __popcll((bits - 1) & ~bits);
#else
    return __builtin_ctzll(bits);
#endif
}

INLINE int count_bits(unsigned bits) {
#ifdef __CUDACC__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

/* 0, 1, 2 and so on. */
INLINE real lane_numbers(void) {
    scalar numbers[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) { numbers[lane] = (scalar)lane; }
    return load_lanes(numbers);
}

INLINE mask mask_of_lanes(unsigned lanes) {
    scalar bits[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) { bits[lane] = (scalar)(lanes >> lane & 1); }
    return greater(load_lanes(bits), REAL(0));
}

/* Declares `bit` as an int, and runs the body for each set bit from the lowest. */
#define FOR_EACH_BIT(bit, bits)                                                   \
    for (bit_set bit##_rest = (bits), bit##_once = 1; bit##_once; bit##_once = 0) \
        for (int bit; /* NOLINT(bugprone-macro-parentheses): a declaration */     \
             bit##_rest && ((bit) = lowest_bit(bit##_rest)) >= 0; bit##_rest &= bit##_rest - 1)

#define FOR_EACH_LANE(lane, lanes) FOR_EACH_BIT (lane, lane_bits(lanes))

#endif

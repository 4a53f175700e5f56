/* Folding: from a register of partial results for each lane, to one register of their totals.
 *
 * Each round joins the halves of every register, and packs two registers into one. All lanes add
 * their numbers in the same order, so a lane's bits do not depend on its place. */
#ifndef ABUT_SIMD_FOLDING_H
#define ABUT_SIMD_FOLDING_H

#include "simd/lanes.h"

#if LANES > 1
/* Where a lane has the bit `half` clear this reads a, and elsewhere b. It takes the lane whose
 * number has that bit replaced by `bit`. */
INLINE real interleave(real a, real b, int half, int bit) {
#ifdef __clang__
    real result = a;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        result[lane] = (lane & half ? b : a)[(lane & ~half) | bit];
    }
    return result;
#else
    real_bits places = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        places[lane] = (scalar_bits)((lane & half ? LANES : 0) + ((lane & ~half) | bit));
    }
    return __builtin_shuffle(a, b, places);
#endif
}
#else
INLINE real interleave(real a, real b, int half, int bit) {
    (void)half;
    return bit ? b : a;
}
#endif

/* Lane k of the result is the sum, or else the greatest, of all the numbers in parts[k]. */
INLINE real fold_lanes(const real *parts, bool is_sum) {
    real rest[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) { rest[lane] = parts[lane]; }
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLLED for (int k = 0; k < half; k++) {
            const real low = interleave(rest[k], rest[k + half], half, 0);
            const real high = interleave(rest[k], rest[k + half], half, half);
            rest[k] = is_sum ? low + high : maximum(low, high);
        }
    }
    return rest[0];
}

#endif

/* A strip: a few numbers that belong to one lane, and are worked on side by side.
 *
 * Where each pair has a list of its own, a vector unit does better to take one pair at a time, with
 * the list across its register. A strip is at most 8 numbers, and just one where a register would
 * hold fewer than 4. */
#ifndef ABUT_SIMD_STRIP_H
#define ABUT_SIMD_STRIP_H

#include "simd/lanes.h"

#if LANES >= 4
#define STRIP_WIDTH (LANES < 8 ? LANES : 8)

typedef scalar strip __attribute__((vector_size(STRIP_WIDTH * sizeof(scalar))));
typedef scalar unaligned_strip
    __attribute__((vector_size(sizeof(strip)), aligned(sizeof(scalar)), may_alias));
typedef BY_PRECISION(int32_t, int64_t) strip_integers __attribute__((vector_size(sizeof(strip))));

INLINE strip splat_strip(scalar x) { return x - (strip){0}; }
INLINE strip load_strip(const scalar *from) { return *(const unaligned_strip *)from; }
INLINE void store_strip(scalar *to, strip x) { *(unaligned_strip *)to = x; }

/* a > b ? x : y, for each number. */
INLINE strip strip_if_greater(strip a, strip b, strip x, strip y) {
    strip_integers m = a > b;
    return (strip)((m & (strip_integers)x) | (~m & (strip_integers)y));
}

/* Makes result[k] of number k of each lane's strip. */
INLINE void transpose_strips(scalar (*strips)[STRIP_WIDTH], real *result) {
    UNROLLED for (int k = 0; k < STRIP_WIDTH; k += 4) {
        const scalar *from[LANES];
        UNROLLED for (int lane = 0; lane < LANES; lane++) { from[lane] = strips[lane] + k; }
        gather_fours(from, result + k);
    }
}
#else
#define STRIP_WIDTH 1

typedef scalar strip;

INLINE strip splat_strip(scalar x) { return x; }
INLINE strip load_strip(const scalar *from) { return *from; }
INLINE void store_strip(scalar *to, strip x) { *to = x; }
INLINE strip strip_if_greater(strip a, strip b, strip x, strip y) { return a > b ? x : y; }
INLINE void transpose_strips(scalar (*strips)[STRIP_WIDTH], real *result) {
    result[0] = load_lanes(strips[0]);
}
#endif

#endif

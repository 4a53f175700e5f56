/* A strip: a few numbers that belong to one lane, and are worked on side by side.
 *
 * Where each pair has a list of its own, a vector unit does better to take one pair at a time, with
 * the list across its register. A strip is at most 8 numbers, and just one where a register would
 * hold fewer than 4. */
#ifndef ABUT_SIMD_STRIP_H
#define ABUT_SIMD_STRIP_H

#include "simd/lanes.h"

/* Makes later reads of an array come from memory. A load can spread one number over a strip for
 * nothing, where the compiler would shuffle it out of a register. */
INLINE void keep_in_memory(const void *array) {
#if LANES > 1
    __asm__ volatile("" : : "r"(array) : "memory");
#else
    (void)array;
#endif
}

#if LANES > 8 /* AVX-512 in float32 */
#define STRIP_WIDTH 8

typedef __m256 strip;

INLINE strip splat_strip(scalar x) { return _mm256_set1_ps(x); }
INLINE strip load_strip(const scalar *from) { return _mm256_loadu_ps(from); }
INLINE void store_strip(scalar *to, strip x) { _mm256_storeu_ps(to, x); }
INLINE strip strip_maximum(strip a, strip b) { return _mm256_max_ps(a, b); }
/* a > b ? x : y, for each number. */
INLINE strip strip_if_greater(strip a, strip b, strip x, strip y) {
    return _mm256_blendv_ps(y, x, _mm256_cmp_ps(a, b, _CMP_GT_OQ));
}
#elif LANES >= 4
#define STRIP_WIDTH LANES

typedef real strip;

INLINE strip splat_strip(scalar x) { return splat(x); }
INLINE strip load_strip(const scalar *from) { return load_lanes(from); }
INLINE void store_strip(scalar *to, strip x) { store_lanes(to, x); }
INLINE strip strip_maximum(strip a, strip b) { return maximum(a, b); }
INLINE strip strip_if_greater(strip a, strip b, strip x, strip y) {
    return choose(greater(a, b), x, y);
}
#else
#define STRIP_WIDTH 1

typedef scalar strip;

INLINE strip splat_strip(scalar x) { return x; }
INLINE strip load_strip(const scalar *from) { return *from; }
INLINE void store_strip(scalar *to, strip x) { *to = x; }
INLINE strip strip_maximum(strip a, strip b) { return a > b ? a : b; }
INLINE strip strip_if_greater(strip a, strip b, strip x, strip y) { return a > b ? x : y; }
#endif

/* The place of the greatest number in each lane's strip, by a knock-out for all the lanes at once.
 */
INLINE real place_of_greatest(scalar (*strips)[STRIP_WIDTH]) {
    real values[STRIP_WIDTH];
    real places[STRIP_WIDTH];
    UNROLLED for (int k = 0; k < STRIP_WIDTH; k++) { places[k] = splat((scalar)k); }
#if STRIP_WIDTH > 1
    UNROLLED for (int k = 0; k < STRIP_WIDTH; k += 4) {
        const scalar *from[LANES];
        UNROLLED for (int lane = 0; lane < LANES; lane++) { from[lane] = strips[lane] + k; }
        gather_fours(from, values + k);
    }
#else
    values[0] = load_lanes(strips[0]);
#endif
    UNROLLED for (int half = STRIP_WIDTH / 2; half > 0; half /= 2) {
        UNROLLED for (int k = 0; k < half; k++) {
            places[k] = choose(greater(values[k + half], values[k]), places[k + half], places[k]);
            values[k] = maximum(values[k + half], values[k]);
        }
    }
    return places[0];
}

#endif

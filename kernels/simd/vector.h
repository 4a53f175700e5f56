/* What the vector targets share, on the compilers' vector types. A target defines VECTOR_BYTES,
 * includes this, and then supplies the functions declared here. */
#ifndef ABUT_SIMD_VECTOR_H
#define ABUT_SIMD_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "simd/precision.h"
#include "simd/qualifiers.h"

#define LANES (VECTOR_BYTES * 8 / ABUT_BITS)
#define LANE(x, lane) ((x)[lane])
#define MANTISSA_BITS BY_PRECISION(23, 52)
#define EXPONENT_BIAS BY_PRECISION(127, 1023)

typedef BY_PRECISION(uint32_t, uint64_t) scalar_bits;
typedef scalar real __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar_bits real_bits __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar unaligned_real
    __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(scalar)), may_alias));
typedef int unaligned_integers
    __attribute__((vector_size(LANES * sizeof(int)), aligned(sizeof(int)), may_alias));
typedef unsigned char unaligned_bytes __attribute__((vector_size(LANES), aligned(1), may_alias));

INLINE real maximum(real a, real b);
INLINE real square_root(real x);

INLINE real splat(scalar x) { return x - (real){0}; }
INLINE real load_lanes(const scalar *from) { return *(const unaligned_real *)from; }
INLINE void store_lanes(scalar *to, real x) { *(unaligned_real *)to = x; }
INLINE void store_as_integers(int *to, real x) {
    *(unaligned_integers *)to = __builtin_convertvector(x, unaligned_integers);
}
INLINE void store_as_bytes(unsigned char *to, real x) {
    *(unaligned_bytes *)to =
        __builtin_convertvector(__builtin_convertvector(x, unaligned_integers), unaligned_bytes);
}
INLINE real absolute(real x) { return (real)((real_bits)x & (~(scalar_bits)0 >> 1)); }
INLINE real reciprocal(real x) { return (scalar)1 / x; }
INLINE real reciprocal_root(real x) { return reciprocal(square_root(x)); }
INLINE real not_a_number(void) { return splat((scalar)NAN); }

#define HAS_TRIPLES

/* Lane k of the result is lane places[k] of x. */
INLINE real permute_lanes(real x, real_bits places) {
#ifdef __clang__
    real result = x;
    UNROLLED for (int lane = 0; lane < LANES; lane++) { result[lane] = x[places[lane]]; }
    return result;
#else
    return __builtin_shuffle(x, places);
#endif
}

/* Lane k of the result is from vector (first + step k) % 3 of the three. */
INLINE real blend_three(const real *three, int first, int step) {
    real_bits is_second = {0};
    real_bits is_third = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        is_second[lane] = (first + step * lane) % 3 == 1 ? ~(scalar_bits)0 : 0;
        is_third[lane] = (first + step * lane) % 3 == 2 ? ~(scalar_bits)0 : 0;
    }
    return (real)(((real_bits)three[0] & ~(is_second | is_third)) |
                  ((real_bits)three[1] & is_second) | ((real_bits)three[2] & is_third));
}

/* Triples that follow each other in memory fill three vectors, and component k of triple j is in
 * lane (3 j + k) % LANES of one of them. Since 3 does not divide LANES, those lanes all differ. So
 * a component takes one blend and one permutation. */
INLINE void load_triples(const scalar *from, real *result) {
    const real stored[3] = {load_lanes(from), load_lanes(from + LANES),
                            load_lanes(from + 2LL * LANES)};
    UNROLLED for (int k = 0; k < 3; k++) {
        real_bits places = {0};
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            places[lane] = (scalar_bits)((3 * lane + k) % LANES);
        }
        /* Lane p has component k in the vector m with m LANES + p = k, modulo 3; and LANES² = 1. */
        result[k] = permute_lanes(blend_three(stored, k * LANES, 2 * LANES), places);
    }
}

INLINE void store_triples(scalar *to, const real *values) {
    real placed[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        real_bits places = {0};
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            places[(3 * lane + k) % LANES] = (scalar_bits)lane;
        }
        placed[k] = permute_lanes(values[k], places);
    }
    UNROLLED for (int m = 0; m < 3; m++) {
        store_lanes(to + (long long)m * LANES, blend_three(placed, m * LANES, 1));
    }
}

/* c0 + c1 x */
#define LINE(x, c0, c1) ((scalar)(c0) + (scalar)(c1) * (x))

/* 2^f, for |f| <= 1/2. The polynomials are Chebyshev fits to (2^f - 1)/f, good to 2e-7 and 1e-15,
 * in Estrin's order for short latency. */
INLINE real exp_of_fraction(real f) {
    real f2 = f * f;
#if ABUT_BITS == 32
    real power = LINE(f, 1, 0.6931471805599453) +
                 f2 * (LINE(f, 0.2402234903802036, 0.05550381013796457) +
                       f2 * LINE(f, 0.009666368515385448, 0.0013381302537320797));
#else
    real f4 = f2 * f2;
    real low =
        LINE(f, 1, 0.6931471805599462) + f2 * LINE(f, 0.24022650695910075, 0.05550410866465167);
    real middle = LINE(f, 0.009618129107618665, 0.0013333558200794592) +
                  f2 * LINE(f, 0.00015403530424776529, 1.5252672924850737e-05);
    real high =
        LINE(f, 1.3215451633221434e-06, 1.0205905413765595e-07) + f2 * 7.070977866508138e-09;
    real power = low + f4 * (middle + f4 * high);
#endif
    return power;
}

#ifndef HAS_EXP
/* 2^x = 2^k 2^f, with k whole. Underflow gives exactly zero. */
INLINE real exp_base2(real x) {
    const scalar shift = (scalar)(3LL << (MANTISSA_BITS - 1)) + EXPONENT_BIAS;
    x = maximum(splat(-EXPONENT_BIAS), x);
    real rounded = x + shift; /* the low bits now hold k + bias */
    return exp_of_fraction(x - (rounded - shift)) * (real)((real_bits)rounded << MANTISSA_BITS);
}
#endif

/* log2 x = k + log2 m, with m within a factor sqrt 2 of 1, and log m = 2 atanh((m - 1)/(m + 1)). */
INLINE real log_base2(real x) {
    const real whole = splat((scalar)(1LL << MANTISSA_BITS));
    const real_bits one = (real_bits)splat(1);
    const real_bits lowest = (real_bits)splat((scalar)0.70710678118);
    real_bits biased = ((real_bits)x + (one - lowest)) >> MANTISSA_BITS;
    real m = (real)((real_bits)x + one - (biased << MANTISSA_BITS));
    real k = (real)(biased | (real_bits)whole) - (whole + (scalar)EXPONENT_BIAS);
    real s = (m - (scalar)1) / (m + (scalar)1);
    real z = s * s;
    real z2 = z * z;
#if ABUT_BITS == 32
    real series = LINE(z, 2.8853904219618327, 0.9615889466940781) + z2 * 0.5957596069003719F;
#else
    real series =
        LINE(z, 2.885390081777927, 0.9617966939243345) +
        z2 * LINE(z, 0.5770780172463286, 0.4121984020482752) +
        z2 * z2 * (LINE(z, 0.32061638813224547, 0.2614442493522915) + z2 * 0.2429160853987535);
#endif
    return k + s * series;
}

#endif

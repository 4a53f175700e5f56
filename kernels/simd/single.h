/* What the one-lane targets share. */
#ifndef ABUT_SIMD_SINGLE_H
#define ABUT_SIMD_SINGLE_H

#include "simd/precision.h"
#include "simd/qualifiers.h"

/* Masks are combined with & and | on every target. */
#if defined(__clang__) && __clang_major__ >= 14
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#endif

#define LANES 1
#define LANE(x, lane) (*((void)(lane), &(x)))

typedef scalar real;
typedef bool mask;

INLINE real splat(scalar x) { return x; }
INLINE mask less(real a, real b) { return a < b; }
INLINE mask mask_not(mask m) { return !m; }
INLINE bool any_lane(mask m) { return m; }
INLINE unsigned lane_bits(mask m) { return m; }
INLINE real choose(mask m, real a, real b) { return m ? a : b; }
INLINE real load_lanes(const scalar *from) { return *from; }
INLINE void store_lanes(scalar *to, real x) { *to = x; }
INLINE void store_as_integers(int *to, real x) { *to = (int)x; }
INLINE void store_as_bytes(unsigned char *to, real x) { *to = (unsigned char)(int)x; }

#endif

/* The lane vocabulary that all kernel code is written in. One lane holds one pair.
 *
 *   scalar, real, mask     a number, LANES numbers, and LANES truth values (combine with & and |)
 *   splat, REAL            the same value in every lane
 *   less, negate, any_lane comparison (false for NaN) and logic
 *   lane_bits              a mask as an integer, with lane 0 in the lowest bit
 *   choose                 mask ? a : b, per lane
 *   minimum, maximum       either operand may come back if one is NaN
 *   absolute, square_root, reciprocal, reciprocal_root
 *   exp_base2, log_base2   for x <= 64, and for normal x > 0
 *   opaque, opaque_index   the same value; but on a GPU whatever follows from it is worked out
 *                          again, which is cheaper than the registers that it would hold
 *
 * The build defines ABUT_BITS (32 or 64) and, for a vector unit, ABUT_LANES_HEADER. */
#ifndef ABUT_SIMD_LANES_H
#define ABUT_SIMD_LANES_H

#if ABUT_BITS == 32
typedef float scalar;
#define BY_PRECISION(float32, float64) float32
#else
typedef double scalar;
#define BY_PRECISION(float32, float64) float64
#endif

#define ROUNDING BY_PRECISION(1.1920929e-7, 2.220446049250313e-16)
#define LARGEST BY_PRECISION(3e38, 1.7e308)
#define TINY BY_PRECISION(1e-30, 1e-200)
#define LOG2_E 1.4426950408889634
#define LN_2 0.6931471805599453

/* INLINE is for small steps. A STAGE is compiled once on a CPU, so that it rounds in one way, and
 * what is OUTLINED is on a GPU too. */
#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#define STAGE INLINE
#define OUTLINED static __device__ __noinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#include "simd/cuda.h"
#else
#define INLINE static inline __attribute__((always_inline, unused))
#define STAGE static __attribute__((noinline, unused))
#define OUTLINED STAGE
#define UNROLLED _Pragma("GCC unroll 16")
#define ROLLED
#ifdef ABUT_LANES_HEADER
#include ABUT_LANES_HEADER
#else
#include "simd/portable.h"
#endif
#define SHORT_OF_REGISTERS false
INLINE real opaque(real x) { return x; }
INLINE long long opaque_index(long long x) { return x; }
#endif

#define REAL(constant) splat((scalar)(constant))

/* Four numbers in a row from each lane's own place, and back. */
#ifndef HAS_FOURS
INLINE void gather_fours(const scalar *const *from, real *result) {
    scalar parts[4][LANES];
    UNROLLED for (int k = 0; k < 4; k++) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) { parts[k][lane] = from[lane][k]; }
        result[k] = load_lanes(parts[k]);
    }
}
INLINE void scatter_fours(scalar *const *to, const real *values) {
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        UNROLLED for (int k = 0; k < 4; k++) { to[lane][k] = LANE(values[k], lane); }
    }
}
#endif

INLINE real square(real x) { return x * x; }
INLINE mask greater(real a, real b) { return less(b, a); }
INLINE mask is_finite(real x) { return less(absolute(x), REAL(LARGEST)); }
INLINE mask no_lanes(void) { return less(REAL(1), REAL(0)); }
INLINE mask all_lanes(void) { return negate(no_lanes()); }
INLINE real clamp(real x, real low, real high) { return minimum(maximum(x, low), high); }
INLINE real where(mask keep, real x) { return choose(keep, x, REAL(0)); }
INLINE real one_if(mask m) { return where(m, REAL(1)); }
INLINE mask all_if(bool condition) { return condition ? all_lanes() : no_lanes(); }
INLINE mask choose_mask(mask m, mask a, mask b) { return (m & a) | (negate(m) & b); }
/* For whole numbers. */
INLINE mask equal(real a, real b) { return less(absolute(a - b), REAL(0.5)); }

#endif

/* NEON on AArch64. */
#ifndef ABUT_SIMD_NEON_H
#define ABUT_SIMD_NEON_H

#include <arm_neon.h>

#define VECTOR_BYTES 16
#include "simd/vector.h"

#define NEON(name) BY_PRECISION(name##_f32, name##_f64)

typedef real_bits mask;

INLINE mask less(real a, real b) { return NEON(vcltq)(a, b); }
INLINE mask mask_not(mask m) { return ~m; }
INLINE bool any_lane(mask m) { return vmaxvq_u32((uint32x4_t)m) != 0; }
INLINE unsigned lane_bits(mask m) {
    return (unsigned)BY_PRECISION(vaddvq_u32(m & (mask){1, 2, 4, 8}), vaddvq_u64(m & (mask){1, 2}));
}
INLINE real choose(mask m, real a, real b) { return NEON(vbslq)(m, a, b); }
INLINE real minimum(real a, real b) { return NEON(vminq)(a, b); }
INLINE real maximum(real a, real b) { return NEON(vmaxq)(a, b); }
INLINE real square_root(real x) { return NEON(vsqrtq)(x); }

#endif

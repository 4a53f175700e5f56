/* AVX-512 (F and DQ). */
#ifndef ABUT_LANES_AVX512_H
#define ABUT_LANES_AVX512_H

#include <immintrin.h>

#define VECTOR_BYTES 64
#include "vector.h"

#define AVX(name) BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)

typedef BY_PRECISION(__mmask16, __mmask8) mask;

INLINE mask less(real a, real b) {
    return BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_LT_OQ);
}
INLINE mask negate(mask m) { return (mask)~m; }
INLINE bool any_lane(mask m) { return m != 0; }
INLINE unsigned lane_bits(mask m) { return m; }
INLINE real choose(mask m, real a, real b) { return AVX(mask_blend)(m, b, a); }
INLINE real minimum(real a, real b) { return AVX(min)(a, b); }
INLINE real maximum(real a, real b) { return AVX(max)(a, b); }
INLINE real square_root(real x) { return AVX(sqrt)(x); }

#endif

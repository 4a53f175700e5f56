/* One lane per CUDA thread. float32 uses the special function unit, good to about 2 roundings. */
#ifndef ABUT_SIMD_CUDA_H
#define ABUT_SIMD_CUDA_H

#include "simd/single.h"

#if ABUT_BITS == 32
#define APPROXIMATE(name, instruction)                                 \
    INLINE real name(real x) {                                         \
        real y;                                                        \
        asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); \
        return y;                                                      \
    }
APPROXIMATE(square_root, "sqrt")
APPROXIMATE(reciprocal, "rcp")
APPROXIMATE(reciprocal_root, "rsqrt")
APPROXIMATE(exp_base2, "ex2")
APPROXIMATE(log_base2, "lg2")
INLINE real not_a_number(void) { return __int_as_float(0x7fc00000); }
#else
INLINE real square_root(real x) { return sqrt(x); }
INLINE real reciprocal(real x) { return 1 / x; }
INLINE real reciprocal_root(real x) { return 1 / sqrt(x); }
INLINE real exp_base2(real x) { return exp2(x); }
INLINE real log_base2(real x) { return log2(x); }
INLINE real not_a_number(void) { return __longlong_as_double(0x7ff8000000000000LL); }
#endif

/* Reads four numbers of a shape table with loads of 16 bytes, to which `from` must be aligned. */
INLINE void load_table_four(const scalar *from, real *result) {
    __builtin_assume(__isGlobal(from));
#if ABUT_BITS == 32
    float4 all = *(const float4 *)from;
    float2 first = {all.x, all.y};
    float2 second = {all.z, all.w};
#else
    double2 first = ((const double2 *)from)[0];
    double2 second = ((const double2 *)from)[1];
#endif
    result[0] = first.x;
    result[1] = first.y;
    result[2] = second.x;
    result[3] = second.y;
}

#define SHORT_OF_REGISTERS true
INLINE real opaque(real x) {
    asm volatile("" : BY_PRECISION("+f", "+d")(x));
    return x;
}
INLINE long long opaque_index(long long x) {
    asm volatile("" : "+l"(x));
    return x;
}

INLINE real minimum(real a, real b) { return BY_PRECISION(fminf, fmin)(a, b); }
INLINE real maximum(real a, real b) { return BY_PRECISION(fmaxf, fmax)(a, b); }
INLINE real absolute(real x) { return BY_PRECISION(fabsf, fabs)(x); }

#endif

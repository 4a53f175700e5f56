/* The precision that a kernel is compiled for. The build defines ABUT_BITS as 32 or 64. */
#ifndef ABUT_SIMD_PRECISION_H
#define ABUT_SIMD_PRECISION_H

#if ABUT_BITS == 32
typedef float scalar;
#define BY_PRECISION(float32, float64) float32
#else
typedef double scalar;
#define BY_PRECISION(float32, float64) float64
#endif

/* The spacing of the numbers just above 1. */
#define ROUNDING BY_PRECISION(1.1920929e-7, 2.220446049250313e-16)
/* Nearly the largest finite number. */
#define LARGEST BY_PRECISION(3e38, 1.7e308)
/* Added to a denominator that may be zero. It is below the square of any length that matters. */
#define TINY BY_PRECISION(1e-30, 1e-200)

#define LOG2_E 1.4426950408889634
#define LN_2 0.6931471805599453

/* Adding this and taking it away again rounds a small number to an integer. */
#define ROUND_TO_INTEGER BY_PRECISION(12582912.0, 6755399441055744.0)

#endif

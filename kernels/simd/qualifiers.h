/* How kernel functions and loops are compiled.
 *
 *   INLINE           a small step, inlined everywhere
 *   OUTLINED_ON_CPU  compiled once there, since two inlined copies of a formula may round
 *                    differently; inlined on a GPU, where a call would cost a stack
 *   OUTLINED_ON_GPU  inlined on a CPU; a call on a GPU, where only functions that are called give
 *                    their part of the stack back
 *   OUTLINED         compiled once on every back end
 *   UNROLLED         a loop of fixed length, whose arrays then stay in registers
 *   ROLLED           a loop that nvcc must not unroll, to keep the code small */
#ifndef ABUT_SIMD_QUALIFIERS_H
#define ABUT_SIMD_QUALIFIERS_H

#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#define OUTLINED_ON_CPU INLINE
#define OUTLINED static __device__ __noinline__
#define OUTLINED_ON_GPU OUTLINED
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
#define INLINE static inline __attribute__((always_inline, unused))
#define OUTLINED_ON_CPU static __attribute__((noinline, unused))
#define OUTLINED OUTLINED_ON_CPU
#define OUTLINED_ON_GPU INLINE
#define UNROLLED _Pragma("GCC unroll 16")
#define ROLLED
#endif

#endif

/* The qualifier of the small functions that both the host and the kernels compile. */
#ifndef ABUT_ABI_HOST_AND_KERNEL_H
#define ABUT_ABI_HOST_AND_KERNEL_H

#ifdef __CUDACC__
#define HOST_AND_KERNEL static __device__ __forceinline__
#else
#include <stdbool.h>
#define HOST_AND_KERNEL static inline __attribute__((always_inline, unused))
#endif

#endif

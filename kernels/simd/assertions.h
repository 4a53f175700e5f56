/* Checks of the kernels' own invariants. Debug and sanitizer builds define ABUT_ASSERTIONS, and in
 * any other build they cost nothing. No input may break one, however bad: that gets a status
 * instead. */
#ifndef ABUT_SIMD_ASSERTIONS_H
#define ABUT_SIMD_ASSERTIONS_H

#include "simd/lanes.h"

#if defined(ABUT_ASSERTIONS) && !defined(__CUDACC__)
#undef NDEBUG
#include <assert.h>
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void)0)
#endif

/* `holds` is true in every lane of `lanes`. */
#define ASSERT_LANES(lanes, holds) ASSERT(!any_lane((lanes)&mask_not(holds)))

#endif

/* Puts a thread into the kernels' floating-point mode, and back into its own.
 *
 * A result must not depend on the mode of the thread that happens to solve it. So the kernels
 * always round to nearest, trap nothing, and flush denormals, which are slow, to zero. Leaving the
 * mode also restores the thread's exception flags. */
#ifndef ABUT_SOURCE_BACKENDS_FLOAT_MODE_H
#define ABUT_SOURCE_BACKENDS_FLOAT_MODE_H

#if defined(__x86_64__)
#include <xmmintrin.h>

/* Bits of the MXCSR register. With its rounding bits clear, it rounds to nearest. */
#define MXCSR_DENORMALS_ARE_ZERO 0x0040
#define MXCSR_MASK_ALL_EXCEPTIONS 0x1f80
#define MXCSR_FLUSH_TO_ZERO 0x8000

typedef unsigned float_mode;

/* Returns the mode that the thread was in. */
static inline float_mode enter_float_mode(void) {
    float_mode before = _mm_getcsr();
    _mm_setcsr(MXCSR_DENORMALS_ARE_ZERO | MXCSR_MASK_ALL_EXCEPTIONS | MXCSR_FLUSH_TO_ZERO);
    return before;
}

static inline void leave_float_mode(const float_mode *before) { _mm_setcsr(*before); }

#else
#include <fenv.h>

/* A bit of AArch64's FPCR register. With the others clear, it rounds to nearest without traps. */
#define FPCR_FLUSH_TO_ZERO (1UL << 24)

typedef fenv_t float_mode;

/* Returns the mode that the thread was in. */
static inline float_mode enter_float_mode(void) {
    float_mode before;
    feholdexcept(&before);
    fesetenv(FE_DFL_ENV);
#ifdef __aarch64__
    __asm__ volatile("msr fpcr, %0" : : "r"(FPCR_FLUSH_TO_ZERO));
#endif
    return before;
}

static inline void leave_float_mode(const float_mode *before) { fesetenv(before); }

#endif

#endif

/* Reading and writing the bits of a register as a typed value. */
#ifndef VALUES_H
#define VALUES_H

#include <fenv.h>
#include <float.h>
#include <math.h>

#include "machine.h"

typedef union {
    uint64_t bits;
    double wide;
    float narrow;
} word;

/* Extends the type's bits to 64, with the sign if it has one. */
ALWAYS_INLINE uint64_t integer(uint64_t bits, value_type type) {
    int spare = 64 - type.bits;
    return type.kind == 's' ? (uint64_t)((int64_t)(bits << spare) >> spare)
                            : bits << spare >> spare;
}

ALWAYS_INLINE uint64_t low_bits(uint64_t count) { return count < 64 ? (1ULL << count) - 1 : ~0ULL; }

ALWAYS_INLINE bool is_below(uint64_t a, uint64_t b, value_type type) {
    return type.kind == 's' ? (int64_t)a < (int64_t)b : a < b;
}

ALWAYS_INLINE float flushed(float x, bool flush) {
    return flush && fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

/* float32 is computed in float64, which is wide enough that rounding twice does no harm. Only
 * float32 is ever flushed to zero. */
ALWAYS_INLINE double real(uint64_t bits, int width, bool flush) {
    word w = {bits};
    return width == 32 ? flushed(w.narrow, flush) : w.wide;
}

ALWAYS_INLINE uint64_t real_bits(double x, int width, bool flush) {
    word w = {0};
    if (width == 32) {
        w.narrow = flushed((float)x, flush);
    } else {
        w.wide = x;
    }
    return w.bits;
}

static inline double saturated(double x) { return x > 0 ? fmin(x, 1) : 0; }

static inline bool is_directed(const instruction *i) {
    return i->rounding == ROUNDING_rz || i->rounding == ROUNDING_rm || i->rounding == ROUNDING_rp;
}

/* These bracket an instruction, to give the host its direction of rounding. */
static inline void begin_rounding(const instruction *i) {
    if (is_directed(i)) {
        fesetround(i->rounding == ROUNDING_rz   ? FE_TOWARDZERO
                   : i->rounding == ROUNDING_rm ? FE_DOWNWARD
                                                : FE_UPWARD);
    }
}

static inline void end_rounding(const instruction *i) {
    if (is_directed(i)) {
        fesetround(FE_TONEAREST);
    }
}

#endif

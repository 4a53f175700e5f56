/* The instruction cvt. */
#include "values.h"

/* It holds every 64-bit integer exactly, so that a conversion rounds only once. */
typedef long double exact;

static exact exact_integer(uint64_t value, value_type type) {
    return type.kind == 's' ? (exact)(int64_t)value : (exact)value;
}

static double rounded_to_whole(const instruction *i, double x) {
    switch (i->rounding) {
    case ROUNDING_rni:
        return nearbyint(x);
    case ROUNDING_rzi:
        return trunc(x);
    case ROUNDING_rmi:
        return floor(x);
    case ROUNDING_rpi:
        return ceil(x);
    default:
        return x;
    }
}

/* NaN gives zero, except that it gives the top bit alone where either type has 64 bits. */
static uint64_t clamped_integer(const instruction *i, exact x) {
    value_type type = i->type;
    if (isnan(x)) {
        return i->source.bits == 64 || type.bits == 64 ? 1ULL << (type.bits - 1) : 0;
    }
    uint64_t most = low_bits(type.kind == 's' ? type.bits - 1U : type.bits);
    uint64_t least = type.kind == 's' ? ~most : 0;
    if (x >= exact_integer(most, type)) {
        return most;
    }
    if (x <= exact_integer(least, type)) {
        return least;
    }
    return type.kind == 's' ? (uint64_t)(int64_t)x : (uint64_t)x;
}

static __attribute__((noinline)) uint64_t convert(const instruction *i, uint64_t bits) {
    bool flush = HAS(i, ftz);
    exact x = i->source.kind == 'f' ? rounded_to_whole(i, real(bits, i->source.bits, flush))
                                    : exact_integer(integer(bits, i->source), i->source);
    if (i->type.kind != 'f') {
        return integer(clamped_integer(i, x), i->type);
    }
    double rounded = i->type.bits == 32 ? (float)x : (double)x;
    return real_bits(HAS(i, sat) ? saturated(rounded) : rounded, i->type.bits, flush);
}

void run_conversion(warp *w, const instruction *i, lane_mask lanes) {
    uint64_t *to = operand(w, i, 0);
    const uint64_t *from = operand(w, i, 1);
    bool only_resizes = i->source.kind != 'f' && i->type.kind != 'f' && !HAS(i, sat);
    begin_rounding(i);
    FOR_EACH_LANE (lane, lanes) {
        to[lane] = only_resizes ? integer(integer(from[lane], i->source), i->type)
                                : convert(i, from[lane]);
    }
    end_rounding(i);
}

/* The instruction setp. */
#include "values.h"

enum { BELOW = 1, EQUAL = 2, ABOVE = 4, UNORDERED = 8 };

/* The relations under which each comparison holds. */
static const uint8_t relations[] = {
    [VARIANT_eq] = EQUAL,
    [VARIANT_ne] = BELOW | ABOVE,
    [VARIANT_lt] = BELOW,
    [VARIANT_le] = BELOW | EQUAL,
    [VARIANT_gt] = ABOVE,
    [VARIANT_ge] = ABOVE | EQUAL,
    [VARIANT_num] = BELOW | EQUAL | ABOVE,
    [VARIANT_equ] = UNORDERED | EQUAL,
    [VARIANT_neu] = UNORDERED | BELOW | ABOVE,
    [VARIANT_ltu] = UNORDERED | BELOW,
    [VARIANT_leu] = UNORDERED | BELOW | EQUAL,
    [VARIANT_gtu] = UNORDERED | ABOVE,
    [VARIANT_geu] = UNORDERED | ABOVE | EQUAL,
    [VARIANT_nan] = UNORDERED,
};

ALWAYS_INLINE int relate_reals(double a, double b) {
    return (a < b) * BELOW | (a == b) * EQUAL | (a > b) * ABOVE | isunordered(a, b) * UNORDERED;
}

ALWAYS_INLINE int relate_integers(uint64_t a, uint64_t b, value_type type) {
    return a == b ? EQUAL : is_below(a, b, type) ? BELOW : ABOVE;
}

void run_comparison(warp *w, const instruction *i, lane_mask lanes) {
    if (i->variant == NO_VARIANT || i->variant >= COUNT_OF(relations) || i->count != 3) {
        fail_in_thread(w, i, first_lane(lanes), "unknown comparison");
    }
    uint64_t *to = operand(w, i, 0);
    const uint64_t *a = operand(w, i, 1);
    const uint64_t *b = operand(w, i, 2);
    value_type type = i->type;
    bool flush = HAS(i, ftz);
    int wanted = relations[i->variant];
    FOR_EACH_LANE (lane, lanes) {
        int found =
            type.kind == 'f'
                ? relate_reals(real(a[lane], type.bits, flush), real(b[lane], type.bits, flush))
                : relate_integers(integer(a[lane], type), integer(b[lane], type), type);
        to[lane] = (found & wanted) != 0;
    }
}

/* Instructions that only move bits between registers: mov, selp and cvta. */
#include "values.h"

static void pack(warp *w, const instruction *i, lane_mask lanes) {
    int parts = i->count - 1;
    unsigned part_bits = i->type.bits / (unsigned)parts;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t whole = 0;
        for (int k = 0; k < parts; k++) {
            whole |= (operand(w, i, 1 + k)[lane] & low_bits(part_bits)) << (unsigned)k * part_bits;
        }
        operand(w, i, 0)[lane] = whole;
    }
}

static void unpack(warp *w, const instruction *i, lane_mask lanes) {
    int parts = i->count - 1;
    unsigned part_bits = i->type.bits / (unsigned)parts;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t whole = operand(w, i, parts)[lane];
        for (int k = 0; k < parts; k++) {
            operand(w, i, k)[lane] = whole >> (unsigned)k * part_bits & low_bits(part_bits);
        }
    }
}

/* Only shared memory has addresses that differ from the generic ones. */
static uint64_t change_of_window(const instruction *i) {
    if (i->opcode != OP_cvta || i->space != SPACE_shared) {
        return 0;
    }
    return HAS(i, to) ? -WINDOW_START(SHARED_WINDOW) : WINDOW_START(SHARED_WINDOW);
}

void run_move(warp *w, const instruction *i, lane_mask lanes) {
    uint64_t *to = operand(w, i, 0);
    const uint64_t *a = operand(w, i, 1);
    if (i->opcode == OP_selp) {
        const uint64_t *b = operand(w, i, 2);
        const uint64_t *chooses_a = operand(w, i, 3);
        FOR_EACH_LANE (lane, lanes) {
            uint64_t mask = -(chooses_a[lane] & 1);
            to[lane] = (a[lane] & mask) | (b[lane] & ~mask);
        }
    } else if (i->braces == NOWHERE) {
        uint64_t change = change_of_window(i);
        FOR_EACH_LANE (lane, lanes) {
            to[lane] = a[lane] + change;
        }
    } else if (i->braces == 0) {
        unpack(w, i, lanes);
    } else {
        pack(w, i, lanes);
    }
}

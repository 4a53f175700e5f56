/* Arithmetic on integers, bits and predicates. */
#include "values.h"

#define NO_BIT 0xffffffffU
enum { BYTE_MASK = 0xff };

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t high_product(uint64_t a, uint64_t b, value_type type) {
    unsigned __int128 product = type.kind == 's'
                                    ? (unsigned __int128)((__int128)(int64_t)a * (int64_t)b)
                                    : (unsigned __int128)a * b;
    return (uint64_t)(product >> type.bits);
}

static uint64_t divide(const instruction *i, uint64_t a, uint64_t b) {
    bool wants_quotient = i->opcode == OP_div;
    if (b == 0) {
        emulator_fail("line %d of the PTX: division by zero", i->line);
    }
    if (i->type.kind != 's') {
        return wants_quotient ? a / b : a % b;
    }
    /* The host would trap on the least integer over -1. */
    if ((int64_t)b == -1) {
        return wants_quotient ? -a : 0;
    }
    return (uint64_t)(wants_quotient ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b);
}

static int bit_length(uint64_t a) { return a ? 64 - __builtin_clzll(a) : 0; }

static uint64_t reverse_bits(uint64_t a, int bits) {
    uint64_t result = 0;
    for (int k = 0; k < bits; k++) {
        result = result << 1 | (a >> k & 1);
    }
    return result;
}

/* The highest bit that differs from the sign. */
static uint64_t find_top_bit(const instruction *i, uint64_t a) {
    int length = bit_length(i->type.kind == 's' && (int64_t)a < 0 ? ~a : a);
    if (length == 0) {
        return NO_BIT;
    }
    return (uint64_t)(HAS(i, shiftamt) ? i->type.bits - length : length - 1);
}

/* Counts `offset` set bits up or down from `base`. An offset of 0 asks for the base itself. */
static uint64_t find_nth_bit(uint64_t mask, int base, int offset) {
    if (offset == 0) {
        return base >= 0 && base < 32 && (mask >> base & 1) ? (uint64_t)base : NO_BIT;
    }
    int step = offset > 0 ? 1 : -1;
    for (int at = base; at >= 0 && at < 32; at += step) {
        offset -= mask >> at & 1 ? step : 0;
        if (offset == 0) {
            return (uint64_t)at;
        }
    }
    return NO_BIT;
}

ALWAYS_INLINE uint64_t shift_left(uint64_t a, uint32_t count) {
    return count < 64 ? a << count : 0;
}

ALWAYS_INLINE uint64_t shift_right(uint64_t a, uint32_t count, value_type type) {
    if (type.kind == 's') {
        return (uint64_t)((int64_t)a >> smaller(count, 63));
    }
    return count < 64 ? a >> count : 0;
}

static uint64_t extract_field(uint64_t a, uint32_t position, uint32_t length, value_type type) {
    if (length == 0) {
        return 0;
    }
    value_type field = {type.kind, (uint8_t)smaller(length, 64)};
    return integer(shift_right(a, position, type), field);
}

static uint64_t insert_field(uint64_t field, uint64_t into, uint32_t position, uint32_t length) {
    uint64_t mask = shift_left(low_bits(length), position);
    return (into & ~mask) | (shift_left(field, position) & mask);
}

static uint64_t funnel_shift(const instruction *i, uint64_t low, uint64_t high, uint32_t count) {
    uint64_t both = high << 32 | low;
    uint64_t shift = HAS(i, wrap) ? count % 32 : smaller(count, 32);
    return i->variant == VARIANT_l ? both << shift >> 32 : both >> shift;
}

/* Each nibble of the selector picks one of eight bytes, or with its top bit that byte's sign. */
static uint64_t permute_bytes(uint64_t low, uint64_t high, uint64_t selector) {
    const uint64_t bytes = high << 32 | low;
    uint64_t result = 0;
    for (int k = 0; k < 4; k++) {
        uint64_t nibble = selector >> 4 * k & 15;
        uint64_t byte = bytes >> 8 * (nibble & 7) & BYTE_MASK;
        result |= (nibble & 8 ? BYTE_MASK * (byte >> 7) : byte) << 8 * k;
    }
    return result;
}

/* A position or a length has 32 bits whatever the type, so `raw_b` is b before it is extended. */
ALWAYS_INLINE uint64_t integer_result(const instruction *i, int opcode, value_type type, uint64_t a,
                                      uint64_t raw_b, uint64_t c, uint64_t d) {
    uint64_t b = integer(raw_b, type);
    switch (opcode) {
    case OP_add:
        return a + b;
    case OP_sub:
        return a - b;
    case OP_neg:
        return -a;
    case OP_abs:
        return (int64_t)a < 0 ? -a : a;
    case OP_sad:
        return (is_below(a, b, type) ? b - a : a - b) + c;
    case OP_mul:
        return i->variant == VARIANT_hi ? high_product(a, b, type) : a * b;
    case OP_mad:
        return (i->variant == VARIANT_hi ? high_product(a, b, type) : a * b) + c;
    case OP_div:
    case OP_rem:
        return divide(i, a, b);
    case OP_min:
        return is_below(a, b, type) ? a : b;
    case OP_max:
        return is_below(a, b, type) ? b : a;
    case OP_and:
        return a & b;
    case OP_or:
        return a | b;
    case OP_xor:
        return a ^ b;
    case OP_not:
        return ~a;
    case OP_shl:
        return shift_left(a, (uint32_t)raw_b);
    case OP_shr:
        return shift_right(a, (uint32_t)raw_b, type);
    case OP_shf:
        return funnel_shift(i, a, b, (uint32_t)c);
    case OP_popc:
        return (uint64_t)__builtin_popcountll(a);
    case OP_clz:
        return (uint64_t)(type.bits - bit_length(a));
    case OP_brev:
        return reverse_bits(a, type.bits);
    case OP_bfind:
        return find_top_bit(i, a);
    case OP_fns:
        return find_nth_bit(a, (int)b, (int)c);
    case OP_bfe:
        return extract_field(a, raw_b & BYTE_MASK, c & BYTE_MASK, type);
    case OP_bfi:
        return insert_field(a, b, c & BYTE_MASK, d & BYTE_MASK);
    case OP_prmt:
        return permute_bytes(a, b, c);
    default:
        emulator_fail("line %d of the PTX: unknown instruction on integers", i->line);
    }
}

/* Inlining this with a constant gives each common instruction a loop of its own. The result keeps
 * any bits above its type, since whatever reads it drops them. */
ALWAYS_INLINE void in_each_lane(warp *w, const instruction *i, lane_mask lanes, int opcode) {
    uint64_t *to = operand(w, i, 0);
    const uint64_t *a = operand(w, i, 1);
    const uint64_t *b = operand(w, i, 2);
    const uint64_t *c = operand(w, i, 3);
    const uint64_t *d = operand(w, i, 4);
    value_type type = i->type;
    FOR_EACH_LANE (lane, lanes) {
        to[lane] =
            integer_result(i, opcode, type, integer(a[lane], type), b[lane], c[lane], d[lane]);
    }
}

void run_integer(warp *w, const instruction *i, lane_mask lanes) {
    switch (i->opcode) {
    case OP_add:
        in_each_lane(w, i, lanes, OP_add);
        break;
    case OP_mul:
        in_each_lane(w, i, lanes, OP_mul);
        break;
    case OP_and:
        in_each_lane(w, i, lanes, OP_and);
        break;
    case OP_shl:
        in_each_lane(w, i, lanes, OP_shl);
        break;
    default:
        in_each_lane(w, i, lanes, i->opcode);
    }
}

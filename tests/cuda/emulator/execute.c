/* Runs a kernel's threads one after another. There are no barriers, so the order cannot matter. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ptx.h"

#define MOST_STEPS 100000000

typedef struct {
    const kernel *k;
    emulator *counts;
    uint64_t *slots;
    const unsigned char *parameter;
    unsigned char *shared, *local, *frames;
    int depth;              /* of calls */
    uint16_t *shared_owner; /* 1 + the thread that wrote each byte */
    struct first_access {
        uint64_t thread, address;
    } * accesses;    /* by instruction: where the last thread first went */
    uint64_t number; /* 1 + the thread's place in the grid */
} thread;

static uint64_t integer(uint64_t bits, value_type type) {
    int spare = 64 - type.bits;
    return type.kind == 's' ? (uint64_t)((int64_t)(bits << spare) >> spare)
                            : bits << spare >> spare;
}

static double flushed(double x, const instruction *i, value_type type) {
    return HAS(i, ftz) && fabs(x) < (type.bits == 32 ? FLT_MIN : DBL_MIN) ? copysign(0, x) : x;
}

typedef union {
    uint64_t bits;
    double wide;
    float narrow;
} word;

static double real(uint64_t bits, const instruction *i) {
    word w = {bits};
    return flushed(i->source.bits == 32 ? w.narrow : w.wide, i, i->source);
}

static uint64_t real_bits(double x, const instruction *i) {
    word w = {0};
    if (i->type.bits == 32) {
        w.narrow = (float)flushed((float)x, i, i->type);
    } else {
        w.wide = flushed(x, i, i->type);
    }
    return w.bits;
}

/* The float32 farthest from the truth that the PTX manual's bound allows, on a side that the
 * input's bits choose. The float64 reciprocal has only the upper 32 bits of its result. */
static double approximate(const instruction *i, double input, double truth) {
    word w = {.wide = input};
    double side = (w.bits >> 29) * 0x9e3779b97f4a7c15ULL >> 63 ? 1 : -1;
    double size = fabs(truth);
    if (!isfinite(truth) || (truth == 0 && i->opcode != OP_lg2)) {
        return truth;
    }
    if (i->type.bits == 64) {
        w.wide = truth;
        w.bits &= ~0xffffffffULL;
        return w.wide;
    }
    double unit = ldexp(1, ilogb(fmax(size, FLT_MIN)) - 23);
    double bound = i->opcode == OP_rcp     ? unit
                   : i->opcode == OP_ex2   ? 2 * unit
                   : i->opcode == OP_sqrt  ? 0x1p-23 * size
                   : i->opcode == OP_rsqrt ? exp2(-22.9) * size
                                           : 0x1p-22 * fmax(size, 1);
    float result = (float)(truth + side * bound);
    return fabs(result - truth) > bound ? nextafterf(result, (float)truth) : result;
}

static double real_result(const instruction *i, double a, double b, double c) {
    switch (i->opcode) {
    case OP_abs:
        return fabs(a);
    case OP_neg:
        return -a;
    case OP_add:
        return a + b;
    case OP_sub:
        return a - b;
    case OP_mul:
        return a * b;
    case OP_div:
        return a / b;
    case OP_fma:
        return i->type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case OP_min:
        return fmin(a, b);
    case OP_max:
        return fmax(a, b);
    case OP_rcp:
        return 1 / a;
    case OP_sqrt:
        return sqrt(a);
    case OP_rsqrt:
        return 1 / sqrt(a);
    case OP_ex2:
        return exp2(a);
    case OP_lg2:
        return log2(a);
    default:
        emulator_fail("unknown instruction %s on reals", i->text);
    }
}

static bool is_below(uint64_t a, uint64_t b, value_type type) {
    return type.kind == 's' ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t integer_result(const instruction *i, uint64_t a, uint64_t b, uint64_t c) {
    bool is_signed = i->type.kind == 's';
    uint64_t shift = (uint32_t)b < 64 ? (uint32_t)b : 64;
    if ((i->opcode == OP_div || i->opcode == OP_rem) && b == 0) {
        emulator_fail("division by zero");
    }
    switch (i->opcode) {
    case OP_add:
        return a + b;
    case OP_sub:
        return a - b;
    case OP_neg:
        return -a;
    case OP_mul:
        return a * b;
    case OP_mad:
        return a * b + c;
    case OP_div:
        return is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
    case OP_rem:
        return is_signed ? (uint64_t)((int64_t)a % (int64_t)b) : a % b;
    case OP_min:
        return is_below(a, b, i->type) ? a : b;
    case OP_max:
        return is_below(a, b, i->type) ? b : a;
    case OP_and:
        return a & b;
    case OP_or:
        return a | b;
    case OP_xor:
        return a ^ b;
    case OP_popc:
        return (uint64_t)__builtin_popcountll(a);
    case OP_not:
        return ~a;
    case OP_shl:
        return shift < 64 ? a << shift : 0;
    case OP_shr:
        return is_signed    ? (uint64_t)((int64_t)a >> (shift < 64 ? shift : 63))
               : shift < 64 ? a >> shift
                            : 0;
    default:
        emulator_fail("unknown instruction %s on integers", i->text);
    }
}

static bool compare(const instruction *i, uint64_t a, uint64_t b) {
    uint32_t wanted = i->modifiers | i->modifiers >> MODIFIER_equ;
    bool below = is_below(integer(a, i->type), integer(b, i->type), i->type);
    bool equal = integer(a, i->type) == integer(b, i->type);
    if (i->type.kind == 'f') {
        if (isnan(real(a, i)) || isnan(real(b, i))) {
            return (i->modifiers >> MODIFIER_equ & 0x3f) != 0;
        }
        below = real(a, i) < real(b, i);
        equal = real(a, i) == real(b, i);
    }
    uint32_t holds = equal   ? 1 << MODIFIER_eq | 1 << MODIFIER_le | 1 << MODIFIER_ge
                     : below ? 1 << MODIFIER_ne | 1 << MODIFIER_lt | 1 << MODIFIER_le
                             : 1 << MODIFIER_ne | 1 << MODIFIER_gt | 1 << MODIFIER_ge;
    return (wanted & holds) != 0;
}

/* Each nibble of the selector picks one of the eight bytes, or with its top bit that byte's sign.
 */
static uint64_t permute_bytes(uint64_t low, uint64_t high, uint64_t selector) {
    const uint64_t bytes = high << 32 | (uint32_t)low;
    uint64_t result = 0;
    for (int k = 0; k < 4; k++) {
        uint64_t nibble = selector >> 4 * k & 15;
        uint64_t byte = bytes >> 8 * (nibble & 7) & 255;
        result |= (nibble & 8 ? 255 * (byte >> 7) : byte) << 8 * k;
    }
    return result;
}

static uint64_t convert(const instruction *i, uint64_t a) {
    uint64_t value = integer(a, i->source);
    if (i->source.kind != 'f') {
        return i->type.kind != 'f'
                   ? integer(value, i->type)
                   : real_bits(i->source.kind == 's' ? (double)(int64_t)value : (double)value, i);
    }
    if (i->type.kind == 'f' && !HAS(i, rzi)) {
        return real_bits(HAS(i, sat) ? fmin(fmax(real(a, i), 0), 1) : real(a, i), i);
    }
    if (i->type.kind != 's' || i->type.bits != 32 || !HAS(i, rzi)) {
        emulator_fail("unknown conversion");
    }
    return isnan(real(a, i)) ? 0 : (uint64_t)(int64_t)fmax(INT32_MIN, fmin(INT32_MAX, real(a, i)));
}

/* Counts the accesses that repeat the last thread's address, or follow straight on from it. */
static void note_access(thread *t, const instruction *i, uint64_t address, size_t bytes) {
    struct first_access *last = &t->accesses[i - t->k->code];
    if (last->thread > 0 && last->thread + 1 == t->number) {
        bool beside = address == last->address + bytes || address == last->address;
        *(i->opcode == OP_st ? &t->counts->stores : &t->counts->loads) += 1;
        *(i->opcode == OP_st ? &t->counts->stores_beside_neighbour
                             : &t->counts->loads_beside_neighbour) += beside;
    }
    if (last->thread != t->number) {
        *last = (struct first_access){t->number, address};
    }
}

static void *shared_bytes(thread *t, uint64_t address, size_t bytes, bool writing) {
    uint16_t self = (uint16_t)(t->slots[SLOT_THREAD] + 1);
    for (size_t k = 0; k < bytes; k++) {
        if (address + k >= t->k->shared_bytes ||
            t->shared_owner[address + k] != (writing && !t->shared_owner[address + k] ? 0 : self)) {
            return NULL;
        }
        t->shared_owner[address + k] = self;
    }
    return t->shared + address;
}

static void access_memory(thread *t, const instruction *i) {
    bool writing = i->opcode == OP_st;
    int count = i->count - 1;
    size_t item = (size_t)i->type.bits / 8;
    size_t bytes = item * (size_t)count;
    uint64_t address = t->slots[i->operands[writing ? 0 : count]] + (uint64_t)i->offset;
    const void *place = NULL;
    if (address >= FRAME_WINDOW) {
        uint64_t at = address - FRAME_WINDOW;
        place =
            at + bytes <= 2 * FRAME_BYTES ? t->frames + FRAME_BYTES * (size_t)t->depth + at : NULL;
    } else if (address >= LOCAL_WINDOW) {
        uint64_t at = address - LOCAL_WINDOW;
        place = at + bytes <= t->k->local_bytes ? t->local + at : NULL;
    } else if (address >= PARAMETER_WINDOW) {
        uint64_t at = address - PARAMETER_WINDOW;
        place = !writing && at + bytes <= t->k->parameter_bytes ? t->parameter + at : NULL;
    } else if (HAS(i, param) || HAS(i, local)) {
        place = NULL;
    } else if (HAS(i, shared)) {
        place = shared_bytes(t, (uint32_t)address, bytes, writing);
    } else {
        place = device_bytes(address, bytes, writing);
        note_access(t, i, address, bytes);
    }
    if (!place || address % bytes != 0) {
        emulator_fail("thread %llu may not %s %zu bytes at %#llx: %s",
                      (unsigned long long)t->number - 1, writing ? "write" : "read", bytes,
                      (unsigned long long)address,
                      place ? "misaligned" : "outside its device's allocations, or not ready");
    }
    for (int k = 0; k < count; k++) {
        uint64_t *slot = &t->slots[i->operands[k + writing]];
        if (writing) {
            memcpy((char *)place + item * (size_t)k, slot, item);
        } else {
            memcpy(slot, (const char *)place + item * (size_t)k, item);
            *slot = integer(*slot, i->type);
        }
    }
}

static void execute(thread *t, const instruction *i) {
    uint64_t *slots = t->slots;
    uint64_t *to = &slots[i->operands[0]];
    uint64_t a = slots[i->operands[1]];
    uint64_t b = slots[i->operands[2]];
    uint64_t c = slots[i->operands[3]];
    int half = i->type.bits / 2;
    uint64_t low = (1ULL << half) - 1;
    if (i->opcode == OP_ld || i->opcode == OP_st) {
        access_memory(t, i);
    } else if (i->opcode == OP_mov && i->braces == 0) {
        *to = b & low;
        slots[i->operands[1]] = b >> half & low;
    } else if (i->opcode == OP_mov || i->opcode == OP_cvta) {
        *to = i->braces == 1 ? (a & low) | (b & low) << half : integer(a, i->type);
    } else if (i->opcode == OP_bfi) {
        uint64_t field = ((1ULL << (slots[i->operands[4]] & 63)) - 1) << (c & 63);
        *to = integer((b & ~field) | (a << (c & 63) & field), i->type);
    } else if (i->opcode == OP_prmt) {
        *to = permute_bytes(a, b, c);
    } else if (i->opcode == OP_selp) {
        *to = c & 1 ? a : b;
    } else if (i->opcode == OP_setp && i->count == 3) {
        *to = compare(i, a, b);
    } else if (i->opcode == OP_cvt) {
        *to = convert(i, a);
    } else if (i->type.kind == 'f') {
        double result = real_result(i, real(a, i), real(b, i), real(c, i));
        *to = real_bits(HAS(i, approx) ? approximate(i, real(a, i), result) : result, i);
        t->counts->arithmetic +=
            i->opcode != OP_abs && i->opcode != OP_neg; /* those two are free */
    } else {
        uint64_t result = integer_result(i, integer(a, i->type), integer(b, i->type), c);
        *to = HAS(i, wide) ? result : integer(result, i->type);
    }
}

static void run_thread(thread *t) {
    uint64_t next = (uint64_t)t->k->entry;
    uint64_t returns[MOST_CALLS];
    memset(t->local, 0xff, t->k->local_bytes);
    for (int steps = 1; next < (uint64_t)t->k->length && steps < MOST_STEPS; steps++) {
        const instruction *i = &t->k->code[next++];
        if (i->guard >= 0 && (t->slots[i->guard] & 1) == i->guard_negated) {
            continue;
        }
        if (i->opcode == OP_ret && t->depth == 0) {
            t->counts->instructions += steps;
            return;
        }
        if (i->opcode == OP_ret) {
            next = returns[--t->depth];
        } else if (i->opcode == OP_call && t->depth < MOST_CALLS) {
            returns[t->depth++] = next;
            next = t->slots[i->operands[0]];
        } else if (i->opcode == OP_bra) {
            next = t->slots[i->operands[0]];
        } else {
            execute(t, i);
        }
    }
    emulator_fail("a thread did not return");
}

void run_kernel(const kernel *k, unsigned blocks, unsigned threads, const void *parameter,
                emulator *counts) {
    size_t slot_bytes = (size_t)k->slot_count * sizeof *k->slots;
    thread t = {k,
                counts,
                malloc(slot_bytes),
                parameter,
                malloc(k->shared_bytes + 1),
                malloc(k->local_bytes + 1),
                malloc((MOST_CALLS + 2) * FRAME_BYTES),
                0,
                calloc(k->shared_bytes + 1, sizeof *t.shared_owner),
                calloc((size_t)k->length, sizeof *t.accesses),
                0};
    for (unsigned block = 0; block < blocks; block++) {
        memset(t.shared_owner, 0, k->shared_bytes * sizeof *t.shared_owner);
        for (unsigned lane = 0; lane < threads; lane++) {
            memcpy(t.slots, k->slots, slot_bytes);
            t.slots[SLOT_THREAD] = lane;
            t.slots[SLOT_BLOCK] = block;
            t.slots[SLOT_BLOCK_SIZE] = threads;
            t.number++;
            run_thread(&t);
        }
    }
    free(t.slots);
    free(t.local);
    free(t.frames);
    free(t.shared);
    free(t.shared_owner);
    free(t.accesses);
}

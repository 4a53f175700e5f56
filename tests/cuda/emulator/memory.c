/* Loads, stores and atomics, each held to the bounds of its memory. */
#include <limits.h>
#include <string.h>

#include "races.h"
#include "traffic.h"
#include "values.h"

/* One instruction's access, as it passes from lane to lane. */
typedef struct {
    warp *w;
    const instruction *i;
    int items;
    size_t item_bytes, bytes;
    bool writing;
    region last_region; /* neighbouring lanes are likely to share it */
} access;

/* The windows that an instruction's space admits. Parameters of calls are in local memory. */
static bool space_admits(int space, window memory) {
    switch (space) {
    case SPACE_global:
        return memory == DEVICE_WINDOW || memory == VARIABLE_WINDOW;
    case SPACE_local:
    case SPACE_param:
        return memory == LOCAL_WINDOW || memory == PARAMETER_WINDOW;
    case SPACE_const:
        return memory == CONSTANT_WINDOW;
    default:
        return true;
    }
}

ALWAYS_INLINE unsigned char *locate(access *a, unsigned lane, uint64_t address) {
    const launch *l = a->w->launch;
    uint64_t offset = address & low_bits(WINDOW_SHIFT);
    window memory = (window)(address >> WINDOW_SHIFT);
    if (!space_admits(a->i->space, memory)) {
        return NULL;
    }
    size_t local_bytes = l->module->local_bytes;
    switch (memory) {
    case LOCAL_WINDOW:
        return bytes_within((segment){a->w->local + lane * local_bytes, local_bytes}, offset,
                            a->bytes);
    case PARAMETER_WINDOW:
        return a->writing ? NULL : bytes_within(l->parameters, offset, a->bytes);
    case CONSTANT_WINDOW:
        return a->writing ? NULL : bytes_within(l->module->constant_memory, offset, a->bytes);
    case SHARED_WINDOW:
        return bytes_within((segment){a->w->block->shared, l->shared_bytes}, offset, a->bytes);
    case VARIABLE_WINDOW:
        return bytes_within(l->module->variables, offset, a->bytes);
    default:
        if (address - a->last_region.address >= a->last_region.memory.bytes) {
            a->last_region = device_region(address, a->writing);
        }
        return bytes_within(a->last_region.memory, address - a->last_region.address, a->bytes);
    }
}

/* Copies of a constant size need no call. */
ALWAYS_INLINE uint64_t read_item(const unsigned char *place, size_t bytes) {
    uint64_t value = 0;
    if (bytes == sizeof(uint32_t)) {
        uint32_t narrow = 0;
        memcpy(&narrow, place, sizeof narrow);
        return narrow;
    }
    if (bytes == sizeof value) {
        memcpy(&value, place, sizeof value);
        return value;
    }
    return bytes == 1 ? place[0] : (uint64_t)place[1] << CHAR_BIT | place[0];
}

ALWAYS_INLINE void write_item(unsigned char *place, uint64_t value, size_t bytes) {
    if (bytes == sizeof(uint32_t)) {
        memcpy(place, &value, sizeof(uint32_t));
    } else if (bytes == sizeof value) {
        memcpy(place, &value, sizeof value);
    } else {
        memcpy(place, &value, bytes);
    }
}

static uint64_t atomic_result(const instruction *i, uint64_t old, uint64_t b, uint64_t c) {
    int width = i->type.bits;
    switch (i->variant) {
    case VARIANT_add:
        if (i->type.kind == 'f') {
            return real_bits(real(old, width, true) + real(b, width, true), width, true);
        }
        return old + b;
    case VARIANT_min:
        return is_below(old, b, i->type) ? old : b;
    case VARIANT_max:
        return is_below(old, b, i->type) ? b : old;
    case VARIANT_and:
        return old & b;
    case VARIANT_or:
        return old | b;
    case VARIANT_xor:
        return old ^ b;
    case VARIANT_exch:
        return b;
    case VARIANT_cas:
        return old == b ? c : old;
    case VARIANT_inc:
        return old >= b ? 0 : old + 1;
    case VARIANT_dec:
        return old == 0 || old > b ? b : old - 1;
    default:
        emulator_fail("line %d of the PTX: unknown atomic operation", i->line);
    }
}

static void run_atomic(const access *a, unsigned lane, unsigned char *place) {
    const instruction *i = a->i;
    int first_input = i->opcode == OP_atom ? 2 : 1;
    uint64_t old = integer(read_item(place, a->bytes), i->type);
    uint64_t b = integer(operand(a->w, i, first_input)[lane], i->type);
    uint64_t c = operand(a->w, i, first_input + 1)[lane];
    write_item(place, atomic_result(i, old, b, c), a->bytes);
    if (i->opcode == OP_atom) {
        operand(a->w, i, 0)[lane] = old;
    }
}

ALWAYS_INLINE void transfer(const access *a, unsigned lane, unsigned char *place) {
    const instruction *i = a->i;
    if (i->opcode == OP_ld) {
        for (int k = 0; k < a->items; k++) {
            uint64_t item = read_item(place + a->item_bytes * (size_t)k, a->item_bytes);
            operand(a->w, i, k)[lane] = integer(item, i->type);
        }
    } else if (i->opcode == OP_st) {
        for (int k = 0; k < a->items; k++) {
            uint64_t item = operand(a->w, i, k + 1)[lane];
            write_item(place + a->item_bytes * (size_t)k, item, a->item_bytes);
        }
    } else {
        run_atomic(a, lane, place);
    }
}

static bool will_store(const access *a, unsigned lane, const unsigned char *place) {
    const instruction *i = a->i;
    if (i->variant != VARIANT_cas) {
        return a->writing;
    }
    return read_item(place, a->bytes) == (operand(a->w, i, 2)[lane] & low_bits(i->type.bits));
}

/* An access to memory that other threads can see. */
static void transfer_in_view(const access *a, unsigned lane, uint64_t address,
                             unsigned char *place) {
    visible_access made = {a->w, a->i, lane, address, a->bytes, 0, will_store(a, lane, place)};
    size_t stored_bytes = made.stored ? a->bytes : 0;
    unsigned char before[WIDEST_ACCESS];
    memcpy(before, place, stored_bytes);
    transfer(a, lane, place);
    for (size_t k = 0; k < stored_bytes; k++) {
        made.changed |= (uint32_t)(before[k] != place[k]) << k;
    }
    a->w->launch->changes += made.changed != 0;
    check_for_race(&made);
}

static void note_polling(warp *w, const instruction *i) {
    if (i->opcode == OP_atom) {
        w->impatience = PATIENCE;
    } else if (i->opcode == OP_ld && (HAS(i, volatile) || HAS(i, relaxed) || HAS(i, acquire))) {
        w->impatience += w->impatience < PATIENCE;
    }
}

/* Most accesses are of one word of a thread's own memory, which needs no more than its bounds
 * checked. Returns the lanes that it left, for which that was not so. */
ALWAYS_INLINE lane_mask access_local_words(warp *w, const instruction *i, lane_mask lanes,
                                           size_t bytes) {
    bool writing = i->opcode == OP_st;
    uint64_t *values = operand(w, i, writing ? 1 : 0);
    const uint64_t *bases = operand(w, i, writing ? 0 : 1);
    uint64_t shift = (uint64_t)(int64_t)i->offset - WINDOW_START(LOCAL_WINDOW);
    size_t local_bytes = w->launch->module->local_bytes;
    unsigned char *local = w->local;
    value_type type = i->type;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t offset = bases[lane] + shift;
        if (offset >= local_bytes || offset % bytes != 0) {
            return lanes >> lane << lane;
        }
        unsigned char *place = local + lane * local_bytes + offset;
        if (writing) {
            write_item(place, values[lane], bytes);
        } else {
            values[lane] = integer(read_item(place, bytes), type);
        }
    }
    return 0;
}

static void access_any_memory(warp *w, const instruction *i, lane_mask lanes) {
    bool is_atomic = i->opcode == OP_atom || i->opcode == OP_red;
    access a = {.w = w,
                .i = i,
                .items = is_atomic ? 1 : i->count - 1,
                .item_bytes = i->type.bits / CHAR_BIT,
                .writing = i->opcode != OP_ld};
    a.bytes = a.item_bytes * (size_t)a.items;
    if (a.bytes == 0 || a.bytes > WIDEST_ACCESS) {
        fail_in_thread(w, i, first_lane(lanes), "no access has %zu bytes", a.bytes);
    }
    int address_operand = i->opcode == OP_ld ? a.items : i->opcode == OP_atom ? 1 : 0;
    const uint64_t *bases = operand(w, i, address_operand);
    lane_values global_addresses;
    lane_mask global_lanes = 0;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t address = bases[lane] + (uint64_t)(int64_t)i->offset;
        if (i->space == SPACE_shared) {
            address = WINDOW_START(SHARED_WINDOW) + (uint32_t)address;
        }
        unsigned char *place = locate(&a, lane, address);
        if (!place || (address & (a.bytes - 1)) != 0) {
            fail_in_thread(w, i, lane, "it may not %s %zu bytes at %#llx: %s",
                           a.writing ? "write" : "read", a.bytes, (unsigned long long)address,
                           place ? "misaligned" : "outside its device's allocations, or not ready");
        }
        window memory = (window)(address >> WINDOW_SHIFT);
        bool is_global = memory == DEVICE_WINDOW || memory == VARIABLE_WINDOW;
        if (is_global) {
            global_addresses[lane] = address;
            global_lanes |= LANE(lane);
        }
        if (is_global || memory == SHARED_WINDOW) {
            transfer_in_view(&a, lane, address, place);
        } else {
            transfer(&a, lane, place);
        }
    }
    if (global_lanes) {
        count_traffic(w->launch, i, global_addresses, global_lanes, a.bytes);
    }
    note_polling(w, i);
}

void run_access(warp *w, const instruction *i, lane_mask lanes) {
    bool is_one_item = (i->opcode == OP_ld || i->opcode == OP_st) && i->count == 2;
    bool may_be_local = i->space != SPACE_shared && space_admits(i->space, LOCAL_WINDOW);
    if (is_one_item && may_be_local && i->type.bits == 32) {
        lanes = access_local_words(w, i, lanes, sizeof(uint32_t));
    } else if (is_one_item && may_be_local && i->type.bits == 64) {
        lanes = access_local_words(w, i, lanes, sizeof(uint64_t));
    }
    if (lanes) {
        access_any_memory(w, i, lanes);
    }
}

/* Runs a grid. Blocks start in order, and a warp runs until it ends, waits or gives way. So few
 * warps are in memory at once unless they wait for one another. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shadow.h"

enum {
    MOST_RESIDENT_WARPS = 512,
    MOST_IDLE_ROUNDS = 10000, /* in which every warp polls and none changes anything */
    MESSAGE_BYTES = 1024
};

void fail_in_thread(const warp *w, const instruction *i, unsigned lane, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    emulator_fail("kernel %s, thread %u of block %u, at line %d of the PTX in %s: %s",
                  w->launch->kernel->name, w->number * WARP_SIZE + lane, w->block->number, i->line,
                  w->launch->module->functions[i->function].name, message);
}

static warp *allocate_warp(const ptx_module *module) {
    warp *w = allocate(1, sizeof *w);
    size_t slots = (size_t)module->constant_count + (size_t)module->slot_count;
    w->registers = (lane_values *)allocate(slots, sizeof *w->registers) + module->constant_count;
    w->local = allocate(WARP_SIZE, module->local_bytes + 1);
    w->spent = allocate((size_t)module->function_count, sizeof *w->spent);
    w->entered = allocate((size_t)module->function_count, sizeof *w->entered);
    for (int k = 0; k < module->constant_count; k++) {
        for (int lane = 0; lane < WARP_SIZE; lane++) {
            w->registers[-k - 1][lane] = module->constants[k];
        }
    }
    return w;
}

void free_spare_warps(ptx_module *module) {
    while (module->spare_warps) {
        warp *w = module->spare_warps;
        module->spare_warps = w->next_spare;
        free(w->registers - module->constant_count);
        free(w->local);
        free(w->spent);
        free(w->entered);
        free(w);
    }
}

static void set_special_registers(warp *w, unsigned lane) {
    lane_mask below = LANE(lane) - 1;
    w->registers[SLOT_THREAD][lane] = w->number * WARP_SIZE + lane;
    w->registers[SLOT_BLOCK][lane] = w->block->number;
    w->registers[SLOT_BLOCK_SIZE][lane] = w->launch->threads;
    w->registers[SLOT_GRID_SIZE][lane] = w->launch->blocks;
    w->registers[SLOT_LANE][lane] = lane;
    w->registers[SLOT_OWN_LANE_MASK][lane] = LANE(lane);
    w->registers[SLOT_LANES_BELOW][lane] = below;
    w->registers[SLOT_LANES_UP_TO][lane] = below | LANE(lane);
    w->registers[SLOT_LANES_ABOVE][lane] = ~(below | LANE(lane));
    w->registers[SLOT_LANES_FROM][lane] = ~below;
}

static warp *start_warp(launch *l, block *b, unsigned number) {
    ptx_module *module = l->module;
    warp *w = module->spare_warps ? module->spare_warps : allocate_warp(module);
    module->spare_warps = w->next_spare;
    *w = (warp){.registers = w->registers,
                .local = w->local,
                .spent = w->spent,
                .entered = w->entered,
                .launch = l,
                .block = b,
                .number = number};
    memset(w->spent, 0, (size_t)module->function_count * sizeof *w->spent);
    memset(w->entered, 0, (size_t)module->function_count * sizeof *w->entered);
    enter_function(w, (int)(l->kernel - module->functions));
    for (unsigned lane = 0; lane < WARP_SIZE && number * WARP_SIZE + lane < l->threads; lane++) {
        w->alive |= LANE(lane);
        w->next[lane] = l->kernel->start;
        set_special_registers(w, lane);
    }
    return w;
}

static void end_warp(launch *l, warp *w) {
    if (w->instructions > l->counts->longest_warp) {
        l->counts->longest_warp = w->instructions;
        for (int k = 0; l->profile && k < l->module->function_count; k++) {
            l->profile[k].in_longest_warp = w->spent[k];
        }
    }
    w->block->warps[w->number] = NULL;
    w->block->ended++;
    w->next_spare = l->module->spare_warps;
    l->module->spare_warps = w;
    l->changes++;
}

static block *start_block(const launch *l, unsigned number) {
    block *b = allocate(1, sizeof *b);
    b->number = number;
    b->shared = allocate(l->shared_bytes, 1);
    memset(b->shared, POISON_BYTE, l->shared_bytes);
    return b;
}

static void end_block(launch *l, block *b) {
    clear_shadow(l, &b->shared_shadow);
    free_shadow(&b->shared_shadow);
    free(b->shared);
    free(b);
}

/* A GPU promises no order, so EMULATOR_ORDER=reversed shows whether a result depends on this one.
 */
static bool wants_reversed_order(void) {
    const char *order = getenv("EMULATOR_ORDER");
    if (order && strcmp(order, "forward") != 0 && strcmp(order, "reversed") != 0) {
        emulator_fail("EMULATOR_ORDER must be forward or reversed, and is %s", order);
    }
    return order && strcmp(order, "reversed") == 0;
}

static unsigned in_order(const launch *l, unsigned turn, unsigned count) {
    return l->is_reversed ? count - 1 - turn : turn;
}

/* Gives each of the block's warps a turn, and goes on for as long as that completes a barrier and
 * no warp gave way. Returns whether the block has ended. */
static bool run_block(launch *l, block *b) {
    bool is_polling = false;
    do {
        for (unsigned turn = 0; turn < l->block_warps; turn++) {
            unsigned number = in_order(l, turn, l->block_warps);
            if (turn == b->started) {
                b->warps[number] = start_warp(l, b, number);
                b->started++;
            }
            warp *w = b->warps[number];
            if (!w) {
                continue;
            }
            is_polling |= run_warp(w);
            if (!w->alive) {
                end_warp(l, w);
            }
        }
    } while (complete_barrier(l, b) && !is_polling);
    return b->ended == l->block_warps;
}

static _Noreturn void fail_in_endless_wait(const block *b) {
    const warp *const *w = (const warp *const *)b->warps;
    while (!*w) {
        w++;
    }
    unsigned lane = first_lane((*w)->alive);
    fail_in_thread(*w, instruction_of(*w, lane), lane,
                   "deadlock: every running warp waits for memory that none of them changes");
}

static void gather_parameters(launch *l, void **parameters) {
    const ptx_function *kernel = l->kernel;
    if (kernel->parameter_count > 0) {
        extent last = kernel->parameters[kernel->parameter_count - 1];
        l->parameters.bytes = (size_t)last.offset + (size_t)last.bytes;
    }
    l->parameters.contents = allocate(l->parameters.bytes, 1);
    for (int k = 0; k < kernel->parameter_count; k++) {
        extent place = kernel->parameters[k];
        memcpy(l->parameters.contents + place.offset, parameters[k], (size_t)place.bytes);
    }
}

/* In each round the resident blocks have a turn, and then new ones start while there is room. */
static void run_grid(launch *l) {
    block *resident[MOST_RESIDENT_WARPS];
    unsigned room = MOST_RESIDENT_WARPS / l->block_warps;
    unsigned count = 0;
    unsigned started = 0;
    int idle_rounds = 0;
    while (count > 0 || started < l->blocks) {
        int64_t changes = l->changes;
        unsigned kept = 0;
        for (unsigned k = 0; k < count || (kept < room && started < l->blocks); k++) {
            block *b = k < count ? resident[k] : start_block(l, in_order(l, started++, l->blocks));
            if (run_block(l, b)) {
                end_block(l, b);
            } else {
                resident[kept++] = b;
            }
        }
        count = kept;
        idle_rounds = l->changes == changes ? idle_rounds + 1 : 0;
        if (count > 0 && idle_rounds > MOST_IDLE_ROUNDS) {
            fail_in_endless_wait(resident[0]);
        }
    }
}

void run_kernel(launch *l, void **parameters) {
    l->block_warps = (l->threads + WARP_SIZE - 1) / WARP_SIZE;
    l->is_reversed = wants_reversed_order();
    gather_parameters(l, parameters);
    begin_profile(l);
    run_grid(l);
    end_profile(l);
    count_distinct_bytes(l, &l->global_shadow);
    l->totals->instructions += l->counts->lane_instructions;
    free_shadow(&l->global_shadow);
    free(l->records);
    free(l->histories);
    free(l->parameters.contents);
}

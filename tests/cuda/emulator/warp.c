/* Runs a warp. The lanes that are at one instruction and within one join form a path, which runs in
 * lock-step until it parts, waits or ends. */
#include <string.h>

#include "ordering.h"

#define MOST_INSTRUCTIONS 100000000

/* After so many turns in which nothing changed, a loop is taken to wait for the warp's own lanes.
 */
enum { MOST_IDLE_TURNS = 4 };

/* Poison waits for a function's first call, because most warps use little of a module. */
void enter_function(warp *w, int function) {
    const ptx_module *module = w->launch->module;
    const ptx_function *f = &module->functions[function];
    if (w->entered[function]) {
        return;
    }
    w->entered[function] = true;
    for (int slot = f->first_slot; slot < f->end_slot; slot++) {
        for (int lane = 0; lane < WARP_SIZE; lane++) {
            w->registers[slot][lane] = POISON;
        }
    }
    for (size_t lane = 0; lane < WARP_SIZE; lane++) {
        memset(w->local + lane * module->local_bytes + f->first_byte, POISON_BYTE,
               (size_t)(f->end_byte - f->first_byte));
    }
}

static void send(warp *w, lane_mask lanes, int to) {
    FOR_EACH_LANE (lane, lanes) {
        w->next[lane] = to;
    }
}

static void copy_local(warp *w, unsigned lane, extent to, extent from) {
    unsigned char *local = w->local + lane * w->launch->module->local_bytes;
    memcpy(local + to.offset, local + from.offset,
           (size_t)(to.bytes < from.bytes ? to.bytes : from.bytes));
}

static void call(warp *w, const instruction *i, int at, lane_mask lanes) {
    const ptx_module *module = w->launch->module;
    const ptx_function *callee = &module->functions[i->target];
    const operand_list *list = &module->lists[i->list];
    if (!callee->is_defined || callee->parameter_count != list->argument_count) {
        fail_in_thread(w, i, first_lane(lanes), "it calls %s, which the module does not define so",
                       callee->name);
    }
    enter_function(w, i->target);
    uint64_t *caller = w->registers[callee->first_slot];
    FOR_EACH_LANE (lane, lanes) {
        if (caller[lane] != POISON) {
            fail_in_thread(w, i, lane, "it calls %s recursively", callee->name);
        }
        caller[lane] = (uint64_t)at;
        for (int k = 0; k < list->argument_count; k++) {
            copy_local(w, lane, callee->parameters[k], list->arguments[k]);
        }
    }
    send(w, lanes, callee->start);
}

static void end_threads(warp *w, lane_mask lanes) {
    w->alive &= ~lanes;
    leave_all_joins(w, lanes);
    complete_collectives(w);
}

static void return_from(warp *w, const ptx_function *function, lane_mask lanes) {
    const ptx_module *module = w->launch->module;
    uint64_t *caller = w->registers[function->first_slot];
    FOR_EACH_LANE (lane, lanes) {
        int at = (int)caller[lane];
        copy_local(w, lane, module->lists[module->code[at].list].result, function->result);
        caller[lane] = POISON;
        w->next[lane] = at + 1;
    }
}

static void branch_by_index(warp *w, const instruction *i, lane_mask lanes) {
    const operand_list *list = &w->launch->module->lists[i->list];
    FOR_EACH_LANE (lane, lanes) {
        uint32_t index = (uint32_t)operand(w, i, 0)[lane];
        if (index >= (uint32_t)list->target_count) {
            fail_in_thread(w, i, lane, "there is no branch target %u", index);
        }
        w->next[lane] = list->targets[index];
    }
}

/* Runs an instruction after which the path may not go on as one. Only `lanes` pass its guard. */
static void run_control(warp *w, const instruction *i, int at, lane_mask path, lane_mask lanes) {
    const ptx_function *function = &w->launch->module->functions[i->function];
    send(w, path, at + 1);
    if (i->opcode == OP_bra) {
        open_join(w, i->rejoin, path);
        send(w, lanes, i->target);
    } else if (i->opcode == OP_brx) {
        open_join(w, i->rejoin, path);
        branch_by_index(w, i, lanes);
    } else if (i->opcode == OP_call) {
        open_join(w, at + 1, path);
        call(w, i, at, lanes);
    } else if (i->opcode == OP_ret && !function->is_kernel) {
        return_from(w, function, lanes);
    } else if (i->opcode == OP_ret || i->opcode == OP_exit) {
        end_threads(w, lanes);
    } else if (i->opcode == OP_trap) {
        fail_in_thread(w, i, first_lane(lanes), "trap");
    } else if (i->opcode == OP_bar && i->variant != VARIANT_warp) {
        send(w, lanes, at);
        w->at_barrier |= lanes;
    } else {
        if (lanes != path) {
            open_join(w, at + 1, path);
        }
        send(w, lanes, at);
        w->syncing |= lanes;
        complete_collectives(w);
    }
}

/* Returns false, having done nothing, if the instruction is one for run_control. */
static bool run_in_line(warp *w, const instruction *i, lane_mask lanes) {
    switch (i->opcode) {
    case OP_bra:
    case OP_brx:
    case OP_call:
    case OP_ret:
    case OP_exit:
    case OP_trap:
    case OP_bar:
    case OP_shfl:
    case OP_vote:
    case OP_match:
        return false;
    case OP_mov:
    case OP_selp:
    case OP_cvta:
        run_move(w, i, lanes);
        break;
    case OP_ld:
    case OP_st:
    case OP_atom:
    case OP_red:
        run_access(w, i, lanes);
        break;
    case OP_setp:
        run_comparison(w, i, lanes);
        break;
    case OP_cvt:
        run_conversion(w, i, lanes);
        break;
    case OP_activemask:
        FOR_EACH_LANE (lane, lanes) {
            operand(w, i, 0)[lane] = lanes;
        }
        break;
    case OP_fence:
        run_fence(w, i, lanes);
        break;
    case OP_nanosleep:
        w->impatience = PATIENCE;
        break;
    default:
        (i->type.kind == 'f' ? run_real : run_integer)(w, i, lanes);
    }
    return true;
}

static lane_mask passing_guard(const warp *w, const instruction *i, lane_mask path) {
    const uint64_t *guard = w->registers[i->guard];
    lane_mask holds = 0;
    FOR_EACH_LANE (lane, path) {
        holds |= (lane_mask)(guard[lane] & 1) << lane;
    }
    return i->guard_negated ? path & ~holds : holds;
}

static void count_instructions(warp *w, const instruction *last, lane_mask path, int64_t count) {
    w->instructions += count;
    w->launch->counts->warp_instructions += count;
    w->launch->counts->lane_instructions += count * count_lanes(path);
    if (w->launch->profile) {
        w->spent[last->function] += count;
        w->launch->profile[last->function].warp_instructions += count;
        w->launch->profile[last->function].lane_instructions += count * count_lanes(path);
    }
    if (w->instructions > MOST_INSTRUCTIONS) {
        fail_in_thread(w, last, first_lane(path), "it did not return");
    }
}

/* Runs a path up to its next branch that is taken, or to the join. Returns whether that branch led
 * backwards, as one in every loop must. */
static bool run_path(warp *w, lane_mask path, join *ahead) {
    const instruction *code = w->launch->module->code;
    int end = ahead ? ahead->at : NOWHERE;
    int start = w->next[first_lane(path)];
    for (int at = start;; at++) {
        const instruction *i = &code[at];
        if (ahead && at == end) {
            count_instructions(w, i, path, at - start);
            send(w, path, at);
            arrive_at_join(w, ahead, path);
            return false;
        }
        lane_mask lanes = i->guard ? passing_guard(w, i, path) : path;
        if (!lanes || run_in_line(w, i, lanes)) {
            continue;
        }
        count_instructions(w, i, path, at + 1 - start);
        if (i->opcode == OP_bra && lanes == path) {
            send(w, path, i->target);
        } else {
            run_control(w, i, at, path, lanes);
        }
        return i->opcode == OP_brx || (i->opcode == OP_bra && i->target <= at);
    }
}

static lane_mask runnable_lanes(const warp *w) {
    return w->alive & ~(w->parked | w->syncing | w->at_barrier);
}

/* The runnable lanes at the leader's instruction whose innermost join is the leader's. */
static lane_mask path_of(warp *w, unsigned leader, const join *ahead) {
    lane_mask candidates = runnable_lanes(w) & (ahead ? ahead->lanes : ~0U);
    for (const join *j = ahead ? ahead + 1 : w->joins; j < w->joins + w->join_count; j++) {
        candidates &= ~j->lanes;
    }
    lane_mask path = 0;
    FOR_EACH_LANE (lane, candidates) {
        path |= (lane_mask)(w->next[lane] == w->next[leader]) << lane;
    }
    return path;
}

/* The path that was polling goes behind the warp's other paths, and behind other warps. */
static void give_way(warp *w, lane_mask path) {
    w->impatience = 0;
    w->idle_turns = w->changes_seen == w->launch->changes ? w->idle_turns + 1 : 0;
    w->changes_seen = w->launch->changes;
    if (w->idle_turns >= MOST_IDLE_TURNS) {
        release_parked_lanes(w, w->alive);
    }
    do {
        w->favoured_lane = (w->favoured_lane + 1) % WARP_SIZE;
    } while (~path && (path & LANE(w->favoured_lane)));
}

bool run_warp(warp *w) {
    while (w->alive) {
        lane_mask runnable = runnable_lanes(w);
        if (!runnable) {
            if (release_parked_lanes(w, lanes_awaited(w))) {
                continue;
            }
            if (w->syncing) {
                fail_in_deadlock(w);
            }
            return false;
        }
        lane_mask favoured = runnable >> w->favoured_lane << w->favoured_lane;
        unsigned leader = first_lane(favoured ? favoured : runnable);
        join *ahead = innermost_join(w, leader);
        lane_mask path = path_of(w, leader, ahead);
        if (run_path(w, path, ahead) && w->impatience >= PATIENCE) {
            w->favoured_lane = leader;
            give_way(w, path);
            return true;
        }
    }
    return false;
}

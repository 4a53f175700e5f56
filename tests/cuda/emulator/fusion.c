/* Fuses multiplications into additions, as ptxas may when neither states its rounding. ptxas makes
 * its own choices, so a kernel must be right whichever it makes. EMULATOR_FUSE names the choice:
 *
 *   never    the default
 *   first    wherever it is allowed, and in a sum of two products the first
 *   second   likewise, but the second
 *
 * A product is fused into every sum that reads it, even where its rounded value is also used. */
#include <stdlib.h>
#include <string.h>

#include "ptx.h"

enum { NEVER, FIRST_OPERAND, SECOND_OPERAND };
enum { SEVERAL_WRITERS = -2, MOST_COPIES = 8 };

static int chosen_operand(void) {
    const char *choice = getenv("EMULATOR_FUSE");
    if (!choice || strcmp(choice, "never") == 0) {
        return NEVER;
    }
    if (strcmp(choice, "first") != 0 && strcmp(choice, "second") != 0) {
        emulator_fail("EMULATOR_FUSE must be never, first or second, and is %s", choice);
    }
    return strcmp(choice, "first") == 0 ? FIRST_OPERAND : SECOND_OPERAND;
}

typedef struct {
    ptx_module *module;
    int first_slot, slot_count;
    int *writers; /* by slot: the only instruction that writes it, NOWHERE or SEVERAL_WRITERS */
    int start;
    bool *is_target; /* by instruction: whether a branch leads to it */
} function_flow;

/* How many of its first operands an instruction may write. To count too many only loses fusions. */
static int result_count(const instruction *i) {
    if (i->opcode == OP_st || i->opcode == OP_red || i->count == 0) {
        return 0;
    }
    return i->braces == 0 ? i->count - 1 : 1;
}

static bool writes(const instruction *i, int slot) {
    for (int k = 0; k < result_count(i); k++) {
        if (i->operands[k] == slot) {
            return true;
        }
    }
    return false;
}

static void trace_flow(function_flow *f, int end) {
    for (int k = 0; k < f->slot_count; k++) {
        f->writers[k] = NOWHERE;
    }
    for (int at = f->start; at < end; at++) {
        const instruction *i = &f->module->code[at];
        for (int k = 0; k < result_count(i); k++) {
            if (i->operands[k] >= f->first_slot) {
                int *writer = &f->writers[i->operands[k] - f->first_slot];
                *writer = *writer == NOWHERE ? at : SEVERAL_WRITERS;
            }
        }
        if (i->opcode == OP_bra) {
            f->is_target[i->target - f->start] = true;
        }
        for (int k = 0; i->opcode == OP_brx && k < f->module->lists[i->list].target_count; k++) {
            f->is_target[f->module->lists[i->list].targets[k] - f->start] = true;
        }
    }
}

/* The nearest instruction that writes the slot in the straight line that leads to `reader`. */
static int writer_in_line(const function_flow *f, int slot, int reader) {
    for (int at = reader; at > f->start && !f->is_target[at - f->start]; at--) {
        if (writes(&f->module->code[at - 1], slot)) {
            return at - 1;
        }
    }
    return NOWHERE;
}

/* The instruction whose result `reader` must find in a slot, or NOWHERE if there is a choice. */
static int writer_of(const function_flow *f, int slot, int reader) {
    if (slot < f->first_slot) {
        return NOWHERE;
    }
    int writer = f->writers[slot - f->first_slot];
    if (writer == SEVERAL_WRITERS) {
        writer = writer_in_line(f, slot, reader);
    }
    return writer != NOWHERE && !f->module->code[writer].guard ? writer : NOWHERE;
}

/* A copy can be seen through only if its source cannot have been computed again since. Within a
 * straight line that needs the source to have no writer between the copy and the sum. */
static bool keeps_its_source(const function_flow *f, int copy, int sum) {
    int source = f->module->code[copy].operands[1];
    for (int at = sum; at > copy; at--) {
        if (f->is_target[at - f->start] || writes(&f->module->code[at - 1], source)) {
            return false;
        }
    }
    return copy < sum;
}

static bool may_contract(const instruction *i) {
    return i->type.kind == 'f' && i->rounding == NO_ROUNDING && !HAS(i, sat);
}

/* It looks through negations and copies, which cost a GPU nothing. */
static bool fuse_operand(const function_flow *f, int at, int operand) {
    instruction *sum = &f->module->code[at];
    int writer = writer_of(f, sum->operands[operand], at);
    bool negated = false;
    for (int copies = 0; writer != NOWHERE && copies < MOST_COPIES; copies++) {
        instruction *i = &f->module->code[writer];
        if (i->opcode == OP_mul && may_contract(i) && i->type.bits == sum->type.bits &&
            i->flags == sum->flags) {
            if (!i->factors) {
                i->factors = f->module->slot_count;
                f->module->slot_count += 2;
            }
            sum->factors = i->factors;
            sum->fused_operand = (uint8_t)operand;
            sum->product_negated = negated;
            return true;
        }
        bool negates = i->opcode == OP_neg && i->type.kind == 'f';
        bool is_copy = i->opcode == OP_mov && i->braces == NOWHERE;
        if (!(negates || is_copy) || !keeps_its_source(f, writer, at)) {
            return false;
        }
        negated ^= negates;
        writer = writer_of(f, i->operands[1], writer);
    }
    return false;
}

void fuse_multiply_adds(ptx_module *module, const ptx_function *function) {
    int preferred = chosen_operand();
    if (preferred == NEVER) {
        return;
    }
    function_flow f = {.module = module,
                       .first_slot = function->first_slot,
                       .slot_count = module->slot_count - function->first_slot,
                       .start = function->start};
    f.writers = allocate((size_t)f.slot_count, sizeof *f.writers);
    f.is_target = allocate((size_t)(function->end - function->start), sizeof *f.is_target);
    trace_flow(&f, function->end);
    for (int at = function->start; at < function->end; at++) {
        const instruction *i = &module->code[at];
        bool is_sum = (i->opcode == OP_add || i->opcode == OP_sub) && may_contract(i);
        if (is_sum && !fuse_operand(&f, at, preferred)) {
            fuse_operand(&f, at, FIRST_OPERAND + SECOND_OPERAND - preferred);
        }
    }
    free(f.writers);
    free(f.is_target);
}

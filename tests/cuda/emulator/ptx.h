/* A decoded module of PTX. */
#ifndef PTX_H
#define PTX_H

#include <stdbool.h>
#include <stdint.h>

#include "support.h"

// clang-format off
#define OPCODES(X) \
    X(mov) X(ld) X(st) X(add) X(mul) X(fma) X(setp) X(selp) X(sub) X(bra) X(abs) X(activemask) \
    X(and) X(atom) X(bar) X(barrier) X(bfe) X(bfi) X(bfind) X(brev) X(brx) X(call) X(clz) \
    X(copysign) X(cvt) X(cvta) X(div) X(ex2) X(exit) X(fence) X(fns) X(lg2) X(mad) X(match) X(max) \
    X(membar) X(min) X(nanosleep) X(neg) X(not) X(or) X(popc) X(prmt) X(rcp) X(red) X(rem) X(ret) \
    X(rsqrt) X(sad) X(shf) X(shfl) X(shl) X(shr) X(sqrt) X(trap) X(vote) X(xor)

/* An instruction has at most one variant, one rounding and one space, and any of the flags. */
#define VARIANTS(X) \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(num) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(nan) \
    X(lo) X(hi) X(wide) X(idx) X(up) X(down) X(bfly) X(ballot) X(any) X(all) X(uni) X(warp) \
    X(popc) X(add) X(min) X(max) X(and) X(or) X(xor) X(cas) X(exch) X(inc) X(dec) X(l) X(r)
#define ROUNDINGS(X) X(rn) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(approx) X(full)
#define SPACES(X) X(global) X(local) X(param) X(shared) X(const)
#define FLAGS(X) \
    X(ftz) X(sat) X(to) X(volatile) X(nc) X(red) X(cta) X(relaxed) X(acquire) X(release) \
    X(acq_rel) X(shiftamt) X(wrap)
// clang-format on

#define OPCODE_ENUMERATOR(name) OP_##name,
#define VARIANT_ENUMERATOR(name) VARIANT_##name,
#define ROUNDING_ENUMERATOR(name) ROUNDING_##name,
#define SPACE_ENUMERATOR(name) SPACE_##name,
#define FLAG_ENUMERATOR(name) FLAG_##name,
enum { OPCODES(OPCODE_ENUMERATOR) };
enum { NO_VARIANT, VARIANTS(VARIANT_ENUMERATOR) };
enum { NO_ROUNDING, ROUNDINGS(ROUNDING_ENUMERATOR) };
enum { GENERIC_SPACE, SPACES(SPACE_ENUMERATOR) };
enum { FLAGS(FLAG_ENUMERATOR) };
#define HAS(instruction, name) (((instruction)->flags >> FLAG_##name & 1) != 0)

/* Every operand is a slot. Constants and the addresses of variables have negative slots, the
 * special registers come next, and then each function has a run of its own. No function may be
 * recursive, so each needs only one place for its registers and one for its local memory. */
enum {
    NO_SLOT,
    SLOT_THREAD,
    SLOT_BLOCK,
    SLOT_BLOCK_SIZE,
    SLOT_GRID_SIZE,
    SLOT_LANE,
    SLOT_OWN_LANE_MASK,
    SLOT_LANES_BELOW,
    SLOT_LANES_UP_TO,
    SLOT_LANES_ABOVE,
    SLOT_LANES_FROM,
    FIRST_FREE_SLOT
};

/* The top bits of a generic address say which memory it is in. */
typedef enum {
    DEVICE_WINDOW,
    PARAMETER_WINDOW, /* a kernel's parameters; those of a call are in local memory */
    LOCAL_WINDOW,
    SHARED_WINDOW,
    CONSTANT_WINDOW,
    VARIABLE_WINDOW /* a module's .global variables */
} window;
#define WINDOW_SHIFT 60
#define WINDOW_START(which) ((uint64_t)(which) << WINDOW_SHIFT)

enum { WARP_SIZE = 32, MOST_BLOCK_THREADS = 1024, MOST_OPERANDS = 6, NOWHERE = -1 };
enum { WIDEST_ACCESS = 16 }; /* bytes */

typedef struct {
    char kind; /* 'b', 'u', 's', 'f', or 'p' for a predicate */
    uint8_t bits;
} value_type;

typedef struct {
    uint8_t opcode, variant, rounding, space;
    value_type type, source; /* they differ only in a conversion */
    uint16_t flags;
    bool guard_negated;
    bool input_negated; /* the predicate that a vote or a barrier reads */
    int guard;
    int operands[MOST_OPERANDS];
    int count;
    int braces;        /* the first operand inside any, or NOWHERE */
    int second_result; /* the p of d|p */
    int offset;        /* of the address operand */
    int target;        /* a branch's instruction, or a call's function */
    int list;          /* in the module's lists: the targets of brx, or the variables of a call */
    int rejoin;        /* where lanes that part here meet again, or NOWHERE */
    /* Fusion: a multiplication keeps its factors in this slot and the next, and an addition takes
     * its operand number `fused_operand` from them, unrounded. */
    int factors;
    uint8_t fused_operand;
    bool product_negated;
    int function, line;
} instruction;

/* Some bytes of local memory, or of a kernel's parameters. */
typedef struct {
    int offset, bytes;
} extent;

typedef struct {
    int *targets;
    int target_count;
    extent *arguments;
    int argument_count;
    extent result;
} operand_list;

typedef struct {
    const char *name;
    bool is_kernel, is_defined;
    int start, end;           /* its instructions */
    int first_slot, end_slot; /* the first holds the instruction to return to */
    int first_byte, end_byte; /* its local memory */
    extent *parameters, result;
    int parameter_count;
    int most_threads;
    int registers, stack_bytes; /* of a kernel's machine code, or 0 if the image has none */
} ptx_function;

typedef struct {
    unsigned char *contents;
    size_t bytes;
} segment;

typedef struct {
    char *words; /* the text that names point into */
    instruction *code;
    ptx_function *functions;
    operand_list *lists;
    uint64_t *constants; /* slot -1 is the first */
    int length, function_count, list_count, constant_count, slot_count;
    size_t local_bytes, shared_bytes;
    segment constant_memory, variables;
    struct warp *spare_warps; /* kept between launches, since fresh pages are slow */
} ptx_module;

ptx_module *decode_ptx(const char *text);
void free_module(ptx_module *module);

/* Returns NOWHERE if the module has no function of that name. */
int find_function(const ptx_module *module, const char *text);

/* Sets `rejoin` in each of a function's branches. */
void find_rejoins(ptx_module *module, const ptx_function *function);

/* It may add slots, so it is only for the function that was decoded last. */
void fuse_multiply_adds(ptx_module *module, const ptx_function *function);

#endif

/* Decoded PTX, and its interpreter. Registers, constants, labels and symbols are all slots. */
#ifndef PTX_H
#define PTX_H

#include <stddef.h>

#include "emulator.h"

// clang-format off
#define OPCODES(X) \
    X(abs) X(add) X(and) X(bfi) X(bra) X(call) X(cvt) X(cvta) X(div) X(ex2) X(fma) X(ld) X(lg2) X(mad) X(max) \
    X(min) X(mov) X(mul) X(neg) X(not) X(or) X(popc) X(prmt) X(rcp) X(rem) X(ret) X(rsqrt) X(selp) X(setp) \
    X(shl) X(shr) X(sqrt) X(st) X(sub) X(xor)
#define MODIFIERS(X) \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(approx) \
    X(ftz) X(rn) X(rzi) X(sat) X(lo) X(wide) X(uni) X(to) X(global) X(param) X(shared) X(volatile) \
    X(local) X(nc) X(v2) X(v4)
// clang-format on
#define OPCODE_ENUMERATOR(name) OP_##name,
#define MODIFIER_ENUMERATOR(name) MODIFIER_##name,
enum { OPCODES(OPCODE_ENUMERATOR) OPCODE_COUNT };
enum { MODIFIERS(MODIFIER_ENUMERATOR) MODIFIER_COUNT };
#define HAS(instruction, name) ((instruction)->modifiers >> MODIFIER_##name & 1)

typedef struct {
    char kind; /* 'b', 'u', 's', 'f', or 'p' for a predicate */
    int bits;
} value_type;

typedef struct {
    int opcode;
    uint32_t modifiers;
    value_type type, source; /* they differ only in a conversion */
    int guard;               /* a slot, or -1 */
    bool guard_negated;
    int operands[6], count, braces; /* `braces` is the first operand inside any, or -1 */
    int64_t offset;                 /* of the address operand */
    const char *text;
} instruction;

enum { SLOT_THREAD, SLOT_BLOCK, SLOT_BLOCK_SIZE, FIRST_FREE_SLOT };

/* Addresses that are not in device memory. No function is recursive, so each has one place for its
 * locals. A call's arguments are in the frame after the caller's own, with the result last. */
#define PARAMETER_WINDOW (1ULL << 60)
#define LOCAL_WINDOW (2ULL << 60)
#define FRAME_WINDOW (3ULL << 60)
#define ARGUMENT_BYTES 256ULL
#define MOST_ARGUMENTS 16
#define FRAME_BYTES (MOST_ARGUMENTS * ARGUMENT_BYTES)
#define MOST_CALLS 8

typedef struct {
    char *source, name[64];
    instruction *code;
    uint64_t *slots; /* as a thread starts: constants, and poison in the registers */
    int entry, length, slot_count, most_threads;
    size_t parameter_bytes, shared_bytes, local_bytes;
} kernel;

_Noreturn void emulator_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The module must hold one kernel, with one parameter, and may hold functions that it calls. */
kernel *decode_ptx(const char *text);
void free_kernel(kernel *k);

/* Where device memory lies on the host, or NULL if the running kernel may not touch it. */
void *device_bytes(uint64_t address, size_t bytes, bool writing);

void run_kernel(const kernel *k, unsigned blocks, unsigned threads, const void *parameter,
                emulator *counts);

#endif

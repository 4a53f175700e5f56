/* An emulator of the CUDA driver, for machines with no GPU. It interprets the PTX that nvcc made,
 * and aborts on anything that the real driver or a real GPU might not forgive. Tests reach this
 * state through the symbol emulator_state. */
#ifndef EMULATOR_H
#define EMULATOR_H

#include <stdbool.h>
#include <stdint.h>

#define EMULATOR_DEVICES 2

typedef struct {
    /* Set by tests. */
    int version, devices;
    int fail_after;        /* if positive, the fallible call with this number fails */
    const char *fail_call; /* if set, every call of this name fails */
    int failure;           /* the CUresult for both */
    bool capturing;        /* as if a graph were being captured in global mode */

    /* Read by tests. */
    int allocations, modules, streams, references; /* that are live */
    int64_t calls_that_block, launches;
    int last_device;
    int64_t instructions, arithmetic; /* executed: all, and floating-point */
    int64_t stores, stores_beside_neighbour, loads, loads_beside_neighbour;
} emulator;

#endif

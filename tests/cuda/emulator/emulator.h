/* An emulator of the CUDA driver, for machines with no GPU. It interprets the PTX that nvcc made,
 * and aborts on anything that the real driver or a real GPU might not forgive. Tests reach this
 * state through the symbol emulator_state. */
#ifndef EMULATOR_H
#define EMULATOR_H

#include <stdbool.h>
#include <stdint.h>

#define EMULATOR_DEVICES 2

#define EMULATOR_KEPT_LAUNCHES 1024
#define EMULATOR_NAME_BYTES 128
#define EMULATOR_SECTOR_BYTES 32

/* What one launch did. Instructions are those of PTX, not of machine code. */
typedef struct {
    char kernel[EMULATOR_NAME_BYTES];
    unsigned blocks, threads;
    int registers, stack_bytes; /* the most on any chip in the image, or 0 if it is bare PTX */
    int64_t longest_warp;       /* its instructions */
    int64_t warp_instructions;  /* each counts once, however many lanes run it */
    int64_t lane_instructions;
    /* Global memory, summed over the warps' accesses. In each, a byte or a sector counts once. */
    int64_t bytes_asked, sectors_asked;
    /* The same, where a byte or a sector counts once in the whole launch. */
    int64_t distinct_bytes, distinct_sectors;
} emulator_launch;

typedef struct {
    /* Set by tests. */
    int version, devices;
    int fail_after;        /* if positive, the fallible call with this number fails */
    const char *fail_call; /* if set, every call of this name fails */
    int failure;           /* the CUresult for both */
    bool capturing;        /* as if a graph were being captured in global mode */

    /* Read by tests. */
    int allocations, modules, streams, events, references; /* that are live */
    int64_t calls_that_block, launches;
    int last_device;
    int64_t instructions, arithmetic; /* executed: all, and floating-point */
    int64_t stores, stores_beside_neighbour, loads, loads_beside_neighbour;
    /* Launch number n, counting from 0, is at n % EMULATOR_KEPT_LAUNCHES. */
    emulator_launch recent[EMULATOR_KEPT_LAUNCHES];
} emulator;

#endif

/* A GPU thread has too few registers to hold all that the derivatives need while it writes the
 * values, so it parks some in shared memory. On a CPU this does nothing. */
#ifndef ABUT_SIMD_PARKING_H
#define ABUT_SIMD_PARKING_H

#include "abi/pair_job.h"
#include "simd/lanes.h"

/* The first slot of each thing parked. A side's motion frame is its rotation and offset. */
enum { PARKED_BENDING = 0, PARKED_MOTION_FRAME = 18, MOTION_FRAME_SLOTS = 12, PARKING_SLOTS = 42 };

/* These move a struct that holds only reals. */
#define PARK(slot, reals) move_parked(slot, (real *)&(reals), sizeof(reals) / sizeof(real), true)
#define UNPARK(slot, reals) move_parked(slot, (real *)&(reals), sizeof(reals) / sizeof(real), false)

#ifdef __CUDACC__
#define NEWTON_BLOCK BY_PRECISION(CUDA_NEWTON_BLOCK_32, CUDA_NEWTON_BLOCK_64)

INLINE void move_parked(int slot, real *values, int count, bool in) {
    __shared__ volatile real parked[PARKING_SLOTS][NEWTON_BLOCK];
    UNROLLED for (int k = 0; k < count; k++) {
        if (in) {
            parked[slot + k][threadIdx.x] = values[k];
        } else {
            values[k] = parked[slot + k][threadIdx.x];
        }
    }
}
#else
#define move_parked(slot, values, count, in) ((void)(slot), (void)(values))
#endif

#endif

/* A GPU thread has too few registers to hold all that the derivatives need while it writes the
 * values, so it parks some in shared memory. On a CPU this does nothing. */
#ifndef ABUT_SIMD_PARKING_H
#define ABUT_SIMD_PARKING_H

#include "abi/pair_job.h"
#include "simd/lanes.h"

/* The first slot of each thing parked. A side's motion frame is its rotation and offset. */
enum { PARKED_BENDING = 0, PARKED_MOTION_FRAME = 18, MOTION_FRAME_SLOTS = 12, PARKING_SLOTS = 42 };
/* Through the Newton loop, the motion frames' slots hold what is needed only after it. */
enum { PARKED_INNER = 18, PARKED_OUTER = 20, PARKED_REACH = 22, PARKED_WASTED = 23 };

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

/* An index takes two slots, each of which holds a part that is small enough to be exact. */
#define INDEX_PART_BITS 20

INLINE void move_parked_index(int slot, long long *index, bool in) {
    real parts[2] = {(real)(int)(*index >> INDEX_PART_BITS),
                     (real)(int)(*index & ((1 << INDEX_PART_BITS) - 1))};
    move_parked(slot, parts, 2, in);
    *index = ((long long)(int)parts[0] << INDEX_PART_BITS) + (int)parts[1];
}
#else
#define move_parked_index(slot, index, in) ((void)(slot), (void)(index), (void)(in))
#define move_parked(slot, values, count, in) ((void)(slot), (void)(values))
#endif

#endif

/* Which pair a CUDA thread solves: one pair per thread, along the inner axis. */
#ifndef ABUT_ENTRY_CUDA_THREAD_H
#define ABUT_ENTRY_CUDA_THREAD_H

#include "abi/pair_job.h"
#include "io/fields.h"
#include "simd/lanes.h"

/* Returns false for a number that is beyond the batch. */
INLINE bool find_pair(const pair_job *job, long long pair, lane_items *own) {
    if (pair >= job->inner_count * job->outer_count) {
        return false;
    }
    own->outer[0] = job->outer_count == 1 ? 0 : pair / job->inner_count;
    own->inner[0] = pair - own->outer[0] * job->inner_count;
    own->consecutive = true;
    return true;
}

/* Returns false for the spare threads of the last block. */
INLINE bool find_own_pair(const pair_job *job, lane_items *own) {
    return find_pair(job, (long long)blockIdx.x * blockDim.x + threadIdx.x, own);
}

#endif

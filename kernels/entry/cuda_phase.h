/* How a scene's phase is declared as a CUDA kernel, and which item each of its threads takes. */
#ifndef ABUT_ENTRY_CUDA_PHASE_H
#define ABUT_ENTRY_CUDA_PHASE_H

#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "io/fields.h"
#include "scene/common/elements.h"
#include "simd/lanes.h"

#define KERNEL(name, block, blocks_at_once)                             \
    extern "C" __global__ void __launch_bounds__(block, blocks_at_once) \
        abut_##name(const __grid_constant__ scene_job job)
#define LIGHT_KERNEL(name) KERNEL(name, CUDA_SCENE_BLOCK, BY_PRECISION(4, 2))
#define SOLVER_KERNEL(name) KERNEL(name, CUDA_CONVEX_BLOCK, BY_PRECISION(4, 2))

/* Finds this thread's environment and item, and returns false for the spare threads of the last
 * block. Neighbouring threads differ in the item if `items_are_inner`, or else in the environment.
 */
INLINE bool find_own_item(const scene_job *job, bool items_are_inner, lane_items *own) {
    const long long thread = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    const int inner_count = items_are_inner ? job->item_count : job->env_count;
    const long long outer = thread / inner_count;
    const long long inner = thread - outer * inner_count;
    *own = items_are_inner ? same_item(outer, inner) : same_item(inner, outer);
    return thread < (long long)job->env_count * job->item_count;
}

#endif

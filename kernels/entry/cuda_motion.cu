/* The CUDA kernels of motions: a sweep of pairs, and the queries on a robot. Each thread has one
 * item. */
#define ABUT_MOTION_MODULE

#include "abi/motion_jobs.h"
#include "abi/pair_job.h"
#include "io/fields.h"
#include "motion/sweep_query.h"
#include "robot/robot_query.h"
#include "scene/common/elements.h"
#include "simd/lanes.h"

#define MOTION_KERNEL(name)                                                             \
    extern "C" __global__ void __launch_bounds__(CUDA_CONVEX_BLOCK, BY_PRECISION(4, 2)) \
        abut_##name(const __grid_constant__ name##_job job)

INLINE long long own_item(void) { return (long long)blockIdx.x * blockDim.x + threadIdx.x; }

MOTION_KERNEL(sweep) {
    if (own_item() < job.inner_count * job.outer_count) {
        const lane_items own =
            same_item(own_item() % job.inner_count, own_item() / job.inner_count);
        solve_sweeps(&job, &own);
    }
}

MOTION_KERNEL(robot) {
    if (own_item() < job.inner_count * job.outer_count) {
        solve_robot_block(&job, own_item(), 1);
    }
}

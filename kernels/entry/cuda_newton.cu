/* The Newton solver's CUDA kernel. It leaves the convex solver's pairs alone. */
#define ABUT_SMOOTH_FAMILIES_ONLY

#include "abi/pair_job.h"
#include "entry/cuda_sorting.h"
#include "entry/cuda_thread.h"
#include "io/fields.h"
#include "newton/jacobians.h"
#include "queries/smooth_growth.h"
#include "simd/parking.h"

extern "C" __global__ void __launch_bounds__(NEWTON_BLOCK, 2)
    abut_kernel(const __grid_constant__ pair_job job) {
    lane_items own;
    if (job.mixed ? find_sorted_pair(&job, &own) : find_own_pair(&job, &own)) {
        newton_lanes s;
        s.items = own;
        solve_smooth_growth(&job, &s, 1);
    }
}

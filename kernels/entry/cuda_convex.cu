/* The convex solver's CUDA kernel. It leaves the Newton solver's pairs alone, and those with a
 * composite. */
#include "abi/pair_job.h"
#include "convex/jacobians.h"
#include "entry/cuda_thread.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "queries/convex_query.h"
#include "simd/lanes.h"

extern "C" __global__ void __launch_bounds__(CUDA_CONVEX_BLOCK, BY_PRECISION(4, 2))
    abut_kernel(const __grid_constant__ pair_job job) {
    lane_items own;
    if (find_own_pair(&job, &own) && !is_for_newton(&job, own.inner[0], own.outer[0]) &&
        !is_composite_pair(&job, own.inner[0], own.outer[0])) {
        convex_lanes s;
        s.items = own;
        solve_convex_query(&job, &s);
    }
}

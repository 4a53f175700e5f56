/* The convex solver's CUDA kernel. It leaves the Newton solver's pairs alone. */
#include "entry/cuda_thread.h"
#include "queries/convex_query.h"

extern "C" __global__ void __launch_bounds__(SUPPORT_BLOCK, BY_PRECISION(4, 2))
    abut_kernel(const __grid_constant__ contact_job job) {
    slots own;
    if (find_own_pair(&job, &own) && !is_for_newton(&job, own.inner[0], own.outer[0])) {
        searched s;
        s.pairs = own;
        solve_by_support(&job, &s);
    }
}

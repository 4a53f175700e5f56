/* The CUDA kernels: one pair per thread, along the inner axis. This is compiled for each precision,
 * as the Newton kernel and, with ABUT_SUPPORT_KERNEL, as the one that searches support functions.
 * Each leaves the other's pairs alone. */
#ifdef ABUT_SUPPORT_KERNEL
#include "support/query.h"
#define LAUNCH_BOUNDS __launch_bounds__(SUPPORT_BLOCK, BY_PRECISION(4, 2))
#else
#include "contact.h"
#define LAUNCH_BOUNDS __launch_bounds__(MOST_THREADS, 2)
#endif

extern "C" __global__ void LAUNCH_BOUNDS abut_kernel(const __grid_constant__ contact_job job) {
    long long pair = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (pair >= job.inner_count * job.outer_count) {
        return;
    }
    slots own;
    own.outer[0] = job.outer_count == 1 ? 0 : pair / job.inner_count;
    own.inner[0] = pair - own.outer[0] * job.inner_count;
    own.consecutive = true;
#ifdef ABUT_SUPPORT_KERNEL
    if (!is_for_newton(&job, own.inner[0], own.outer[0])) {
        searched s;
        s.pairs = own;
        solve_by_support(&job, &s);
    }
#else
    if (!job.mixed || is_for_newton(&job, own.inner[0], own.outer[0])) {
        solved s;
        s.pairs = own;
        solve_contacts(&job, &s, 1);
    }
#endif
}

/* The CUDA kernels: one pair per thread, along the inner axis. Compiled once for each precision. */
#include "contact.h"

extern "C" __global__ void __launch_bounds__(MOST_THREADS, 2)
    abut_contact(const __grid_constant__ contact_job job) {
    long long pair = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (pair >= job.inner_count * job.outer_count) {
        return;
    }
    solved s;
    s.pairs.outer[0] = job.outer_count == 1 ? 0 : pair / job.inner_count;
    s.pairs.inner[0] = pair - s.pairs.outer[0] * job.inner_count;
    s.pairs.consecutive = true;
    solve_contact(&job, &s);
}

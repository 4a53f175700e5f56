#include "cpu_backend.h"

#include "cpu.h"

/* A result must not depend on its thread's floating-point mode, so each range is solved with
 * rounding to nearest, no traps, and denormals (which are slow) flushed to zero. */
#if defined(__x86_64__)
#include <xmmintrin.h>
typedef unsigned float_mode;
static float_mode enter_float_mode(void) {
    float_mode before = _mm_getcsr();
    _mm_setcsr(0x9fc0);
    return before;
}
static void leave_float_mode(const float_mode *before) { _mm_setcsr(*before); }
#else
#include <fenv.h>
typedef fenv_t float_mode;
static float_mode enter_float_mode(void) {
    float_mode before;
    feholdexcept(&before);
    fesetenv(FE_DFL_ENV);
#ifdef __aarch64__
    __asm__ volatile("msr fpcr, %0" : : "r"(1UL << 24));
#endif
    return before;
}
static void leave_float_mode(const float_mode *before) { fesetenv(before); }
#endif

/* By back end, then abut_precision. */
static contact_kernel *const kernels[ABUT_BACKEND_CUDA][2] = {
    [ABUT_BACKEND_SCALAR] = {abut_contact_scalar_64, abut_contact_scalar_32},
#if defined(__x86_64__)
    [ABUT_BACKEND_AVX2] = {abut_contact_avx2_64, abut_contact_avx2_32},
    [ABUT_BACKEND_AVX512] = {abut_contact_avx512_64, abut_contact_avx512_32},
#elif defined(__aarch64__)
    [ABUT_BACKEND_NEON] = {abut_contact_neon_64, abut_contact_neon_32},
#endif
};

bool abut_cpu_supports(abut_backend backend) {
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (backend == ABUT_BACKEND_AVX2) {
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    }
    if (backend == ABUT_BACKEND_AVX512) {
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    }
#endif
    return kernels[backend][0] != NULL;
}

abut_backend abut_cpu_fastest(void) {
    abut_backend backend = ABUT_BACKEND_NEON;
    while (!abut_cpu_supports(backend)) {
        backend--;
    }
    return backend;
}

typedef struct {
    contact_kernel *kernel;
    const contact_job *job;
} cpu_task;

static void solve_range(const void *argument, long long begin, long long end) {
    const cpu_task *task = argument;
    float_mode before = enter_float_mode();
    task->kernel(task->job, begin, end);
    leave_float_mode(&before);
}

void abut_cpu_solve(abut_backend backend, abut_precision precision, const contact_job *job,
                    thread_pool *pool, long long threads) {
    cpu_task task = {kernels[backend][precision], job};
    abut_pool_run(pool, threads, solve_range, &task, job->inner_count * job->outer_count);
}

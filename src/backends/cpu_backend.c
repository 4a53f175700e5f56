#include "backends/cpu_backend.h"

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
#define KERNELS(name)                                       \
    {                                                       \
        {abut_pairs_##name##_64, abut_scene_##name##_64}, { \
            abut_pairs_##name##_32, abut_scene_##name##_32  \
        }                                                   \
    }
static const struct {
    pair_kernel *pairs;
    scene_kernel *scene;
} kernels[ABUT_BACKEND_CUDA][2] = {
    [ABUT_BACKEND_SCALAR] = KERNELS(scalar),
#if defined(__x86_64__)
    [ABUT_BACKEND_AVX2] = KERNELS(avx2),
    [ABUT_BACKEND_AVX512] = KERNELS(avx512),
#elif defined(__aarch64__)
    [ABUT_BACKEND_NEON] = KERNELS(neon),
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
    return kernels[backend][0].pairs != NULL;
}

abut_backend abut_cpu_fastest(void) {
    abut_backend backend = ABUT_BACKEND_NEON;
    while (!abut_cpu_supports(backend)) {
        backend--;
    }
    return backend;
}

scene_kernel *abut_cpu_scene_kernel(abut_backend backend, abut_precision precision) {
    return kernels[backend][precision].scene;
}

typedef struct {
    range_task *task;
    const void *argument;
} wrapped_task;

static void run_in_float_mode(const void *argument, long long begin, long long end) {
    const wrapped_task *wrapped = argument;
    float_mode before = enter_float_mode();
    wrapped->task(wrapped->argument, begin, end);
    leave_float_mode(&before);
}

void abut_cpu_run(thread_pool *pool, long long threads, range_task *task, const void *argument,
                  long long count) {
    wrapped_task wrapped = {task, argument};
    abut_pool_run(pool, threads, run_in_float_mode, &wrapped, count);
}

void abut_cpu_solve(abut_backend backend, abut_precision precision, const pair_job *job,
                    thread_pool *pool, long long threads) {
    abut_cpu_run(pool, threads, kernels[backend][precision].pairs, job,
                 job->inner_count * job->outer_count);
}

/* The CPU kernels' entry points: entry/cpu.c, compiled once for each back end and precision. */
#ifndef ABUT_ABI_CPU_ENTRY_H
#define ABUT_ABI_CPU_ENTRY_H

#include "abi/scene_job.h"

/* Solves items [begin, end) of a pair_job, a sweep_job or a robot_job, counted along the inner axis
 * first. */
typedef void pair_kernel(const void *job, long long begin, long long end);

/* One phase, for some items of some environments. The items of PHASE_RECALL are candidates. */
typedef struct {
    const scene_job *job;
    int phase;
    int first_env, end_env, first_item, end_item;
    const volatile int *stop; /* as in abut_solve_options; the narrow phase reads it */
} scene_range;

typedef void scene_kernel(const scene_range *range);

/* From a vector back end's float64 kernel to its float32 one; see newton/float32_start.h. */
typedef struct float32_pairs float32_pairs;
typedef void float32_start_kernel(float32_pairs *all, int count);

/* A function of the back end that is being compiled. */
#define ENTRY(name, bits) JOIN_ENTRY(name, ABUT_BACKEND, bits)
#define JOIN_ENTRY(name, backend, bits) ENTRY_NAME(name, backend, bits)
#define ENTRY_NAME(name, backend, bits) abut_##name##_##backend##_##bits

#define DECLARE_KERNELS(backend)                                        \
    float32_start_kernel abut_float32_start_##backend##_32;             \
    pair_kernel abut_pairs_##backend##_32, abut_pairs_##backend##_64;   \
    pair_kernel abut_sweeps_##backend##_32, abut_sweeps_##backend##_64; \
    pair_kernel abut_robot_##backend##_32, abut_robot_##backend##_64;   \
    scene_kernel abut_scene_##backend##_32, abut_scene_##backend##_64;
DECLARE_KERNELS(scalar)
DECLARE_KERNELS(avx2)
DECLARE_KERNELS(avx512)
DECLARE_KERNELS(neon)

#endif

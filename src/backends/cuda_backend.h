/* The CUDA back end. All work goes to a device's primary context, which it shares with the CUDA
 * runtime, and every call leaves the thread's current context as it found it. */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_BACKEND_H
#define ABUT_SOURCE_BACKENDS_CUDA_BACKEND_H

#include "abi/scene_job.h"
#include "shapes/table.h"

/* The kernels, loaded on each device as it is first used. */
typedef struct cuda_modules cuda_modules;

abut_result abut_cuda_create(int device, cuda_modules **modules, abut_error *error);
void abut_cuda_destroy(cuda_modules *modules);

/* The GPU that holds the memory, or -1 for the host. */
abut_result abut_cuda_locate(const void *memory, int *device, abut_error *error);

abut_result abut_cuda_allocate(int device, size_t bytes, void **memory, abut_error *error);
void abut_cuda_free(int device, void *memory);
abut_result abut_cuda_copy(int device, void *to, const void *from, size_t bytes, void *stream,
                           abut_error *error);

abut_result abut_cuda_prepare(int device, const abut_shapes *shapes, abut_error *error);
void abut_cuda_drop_table(const abut_shapes *shapes);

abut_result abut_cuda_solve(cuda_modules *modules, int device, const abut_pairs_state *pairs,
                            pair_job *job, void *stream, abut_error *error);

/* Launches the job's phase. */
abut_result abut_cuda_scene(cuda_modules *modules, int device, const abut_shapes *shapes,
                            abut_precision precision, scene_job *job, void *stream,
                            abut_error *error);

#endif

/* Each GPU's pool of working memory for the convex solver, which abi/scratch_pool.h describes.
 *
 * All the contexts of a process share one pool for each GPU. Kernels claim its pages with atomic
 * operations, so calls on any streams may use it at once. */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_SCRATCH_H
#define ABUT_SOURCE_BACKENDS_CUDA_SCRATCH_H

#include "abi/scratch_pool.h"
#include "abut/core.h"

/* Takes a reference to the device's pool, and allocates that if it is the first. `pool` is an
 * address on the device, and is written only on success. Several threads may call this at once. */
abut_result abut_cuda_retain_scratch(int device, scratch_pool **pool, abut_error *error);

/* The last release frees the pool. */
void abut_cuda_release_scratch(int device);

#endif

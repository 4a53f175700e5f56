/* Allocates, copies and locates memory on a GPU, and keeps each GPU's copy of a shape table. */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_MEMORY_H
#define ABUT_SOURCE_BACKENDS_CUDA_MEMORY_H

#include <stddef.h>

#include "abut/core.h"
#include "abut/shapes.h"

/* Sets `device` to the GPU that holds the memory, or to NO_DEVICE for host memory. */
abut_result abut_cuda_locate(const void *memory, int *device, abut_error *error);

/* The memory is zeroed, and ready for any stream. */
abut_result abut_cuda_allocate(int device, size_t bytes, void **memory, abut_error *error);

void abut_cuda_free(int device, void *memory);

/* Follows the work that is already on the stream, and returns when the copy is done. */
abut_result abut_cuda_copy(int device, void *to, const void *from, size_t bytes, void *stream,
                           abut_error *error);

/* Makes copies[device] from a constant block of host memory, unless it exists. Several threads may
 * call this at once. */
abut_result abut_cuda_upload_block(int device, const void *block, size_t bytes,
                                   _Atomic(void *) *copies, abut_error *error);

/* The same for a shape table. */
abut_result abut_cuda_upload_table(int device, const abut_shapes *shapes, abut_error *error);

/* There are MAX_DEVICES of them. It does not touch the driver unless one has been made. */
void abut_cuda_free_copies(_Atomic(void *) *copies);

#endif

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

/* Makes shapes->device_copies[device], unless it exists. Several threads may call this at once. */
abut_result abut_cuda_upload_table(int device, const abut_shapes *shapes, abut_error *error);

/* It does not touch the driver unless the table has a copy. */
void abut_cuda_free_table_copies(const abut_shapes *shapes);

#endif

/* The calls on a back end's memory: the caller's own arrays, and a GPU's copies of shape tables. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abut/context.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "backends/context.h"
#include "backends/cuda_memory.h"
#include "core/error.h"
#include "shapes/table.h"

/* In bytes: a cache line, which is also the widest vector. */
#define HOST_ALIGNMENT 64

void *abut_allocate(abut_context *context, size_t bytes, abut_error *error) {
    /* An empty array gets one byte, so that NULL always means failure. */
    bytes = bytes ? bytes : 1;
    void *memory = NULL;
    if (context_has_gpu(context)) {
        (void)abut_cuda_allocate(context->device, bytes, &memory, error);
    } else if (bytes <= PTRDIFF_MAX && posix_memalign(&memory, HOST_ALIGNMENT, bytes) == 0) {
        memset(memory, 0, bytes);
    } else {
        abut_set_error(error, ABUT_ERROR_MEMORY, "out of memory for %zu bytes", bytes);
    }
    return memory;
}

void abut_free(abut_context *context, void *memory) {
    if (!context_has_gpu(context)) {
        free(memory);
    } else if (memory) {
        abut_cuda_free(context->device, memory);
    }
}

abut_result abut_copy(abut_context *context, void *to, const void *from, size_t bytes, void *stream,
                      abut_error *error) {
    if (bytes == 0) {
        return ABUT_OK;
    }
    if (!to || !from) {
        return REFUSE(error, "%s is NULL", to ? "from" : "to");
    }
    if (context_has_gpu(context)) {
        return abut_cuda_copy(context->device, to, from, bytes, stream, error);
    }
    memmove(to, from, bytes);
    return ABUT_OK;
}

abut_result abut_prepare(abut_context *context, const abut_shapes *shapes, abut_error *error) {
    if (!shapes) {
        return REFUSE(error, "shapes is NULL");
    }
    if (!context_has_gpu(context)) {
        return ABUT_OK;
    }
    return abut_cuda_upload_table(context->device, shapes, error);
}

void abut_shapes_destroy(abut_shapes *shapes) {
    if (shapes) {
        abut_cuda_free_copies(shapes->device_copies);
        abut_table_free(shapes);
    }
}

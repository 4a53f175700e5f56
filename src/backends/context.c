#include "backends/context.h"

#include <stdlib.h>
#include <string.h>

#include "backends/cpu_backend.h"
#include "core/error.h"

#define NEWTON_BLOCK 4096
#define ALIGNMENT 64

const char *abut_backend_name(abut_backend backend) {
    static const char *const names[] = {"auto", "cpu", "scalar", "avx2", "avx512", "neon", "cuda"};
    return (unsigned)backend < sizeof names / sizeof *names ? names[backend] : NULL;
}

static abut_result set_up(abut_context *context, const abut_context_options *given,
                          abut_error *error) {
    abut_context_options options = abut_default_context_options();
    if (given) {
        TRY(abut_read_struct(&options, sizeof options, END_OF(abut_context_options, device), given,
                             "options", error));
    }
    abut_backend backend = options.backend;
    if (!abut_backend_name(backend)) {
        return REFUSE(error, "options.backend is %d, which is no abut_backend", (int)backend);
    }
    if (options.threads < 0 || options.threads > NEWTON_BLOCK) {
        return REFUSE(error, "options.threads is %d; it must be from 0 to %d", options.threads,
                      NEWTON_BLOCK);
    }
    if (options.device < -1 || options.device >= MAX_DEVICES) {
        return REFUSE(error, "options.device is %lld; it must be from -1 to %d",
                      (long long)options.device, MAX_DEVICES - 1);
    }
    context->device = (int)options.device;
    context->threads = 1;
    if (backend == ABUT_BACKEND_CUDA) {
        return abut_cuda_create(context->device, &context->cuda, error);
    }
    if (backend == ABUT_BACKEND_AUTO) {
        (void)abut_cuda_create(context->device, &context->cuda, NULL);
    }
    context->cpu = backend <= ABUT_BACKEND_CPU ? abut_cpu_fastest() : backend;
    if (!abut_cpu_supports(context->cpu)) {
        return FAIL(error, ABUT_ERROR_UNAVAILABLE,
                    "options.backend is %s, which this processor lacks",
                    abut_backend_name(backend));
    }
    context->threads = options.threads ? options.threads : abut_count_cores();
    context->pool = abut_pool_create(context->threads);
    return context->pool ? ABUT_OK : FAIL(error, ABUT_ERROR_MEMORY, "no memory for the threads");
}

abut_context *abut_context_create(const abut_context_options *options, abut_error *error) {
    abut_context *context = calloc(1, sizeof *context);
    if (!context) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "no memory for a context");
    } else if (set_up(context, options, error) != ABUT_OK) {
        abut_context_destroy(context);
        return NULL;
    }
    return context;
}

void abut_context_destroy(abut_context *context) {
    if (context) {
        abut_pool_destroy(context->pool);
        abut_cuda_destroy(context->cuda);
        free(context);
    }
}

static bool has_gpu(const abut_context *context) { return context && context->cuda; }

abut_backend abut_context_backend(const abut_context *context) {
    return has_gpu(context) ? ABUT_BACKEND_CUDA : context ? context->cpu : abut_cpu_fastest();
}

int abut_context_threads(const abut_context *context) { return context ? context->threads : 1; }

abut_result abut_prepare(abut_context *context, const abut_shapes *shapes, abut_error *error) {
    if (!shapes) {
        return REFUSE(error, "shapes is NULL");
    }
    return has_gpu(context) ? abut_cuda_prepare(context->device, shapes, error) : ABUT_OK;
}

void *abut_allocate(abut_context *context, size_t bytes, abut_error *error) {
    void *memory = NULL;
    bytes = bytes ? bytes : 1; /* so that NULL always means failure */
    if (has_gpu(context)) {
        (void)abut_cuda_allocate(context->device, bytes, &memory, error);
    } else if (bytes <= PTRDIFF_MAX && posix_memalign(&memory, ALIGNMENT, bytes) == 0) {
        memset(memory, 0, bytes);
    } else {
        abut_set_error(error, ABUT_ERROR_MEMORY, "out of memory for %zu bytes", bytes);
    }
    return memory;
}

void abut_free(abut_context *context, void *memory) {
    if (!has_gpu(context)) {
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
    if (has_gpu(context)) {
        return abut_cuda_copy(context->device, to, from, bytes, stream, error);
    }
    memmove(to, from, bytes);
    return ABUT_OK;
}

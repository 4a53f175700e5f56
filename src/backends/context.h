/* What a context holds. Every call takes NULL for a context too, which is the fastest CPU back end
 * on the calling thread, and the functions here allow for that. */
#ifndef ABUT_SOURCE_BACKENDS_CONTEXT_H
#define ABUT_SOURCE_BACKENDS_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "abut/context.h"
#include "backends/cpu_backend.h"
#include "backends/cuda_modules.h"
#include "core/threads.h"

struct abut_context {
    /* For arrays in host memory. The pool is NULL if only CUDA was asked for. */
    abut_backend cpu;
    thread_pool *pool;
    int threads;

    /* For arrays on any GPU. The modules are NULL if CUDA is not in use. */
    cuda_modules *cuda;
    int device; /* that holds the context's own memory, or NO_DEVICE */
};

static inline bool context_has_gpu(const abut_context *context) { return context && context->cuda; }

static inline abut_backend context_cpu(const abut_context *context) {
    return context ? context->cpu : abut_cpu_fastest();
}

static inline thread_pool *context_pool(const abut_context *context) {
    return context ? context->pool : NULL;
}

#endif

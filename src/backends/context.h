#ifndef ABUT_SOURCE_BACKENDS_CONTEXT_H
#define ABUT_SOURCE_BACKENDS_CONTEXT_H

#include "abut/context.h"
#include "backends/cuda_backend.h"
#include "core/threads.h"

struct abut_context {
    abut_backend cpu; /* for arrays on the host, unless there is no pool */
    int threads, device;
    thread_pool *pool;  /* NULL if only CUDA was asked for */
    cuda_modules *cuda; /* NULL if it has no GPU */
};

#endif

/* Where solves run: the back end, its threads and its memory. */
#ifndef ABUT_CONTEXT_H
#define ABUT_CONTEXT_H

#include "abut/core.h"
#include "abut/shapes.h"

typedef enum abut_backend {
    ABUT_BACKEND_AUTO = 0,   /* CUDA for arrays on a GPU, if there is one; otherwise as CPU */
    ABUT_BACKEND_CPU = 1,    /* the fastest of the next four; never loads the CUDA driver */
    ABUT_BACKEND_SCALAR = 2, /* the portable reference */
    ABUT_BACKEND_AVX2 = 3,
    ABUT_BACKEND_AVX512 = 4,
    ABUT_BACKEND_NEON = 5,
    ABUT_BACKEND_CUDA = 6
} abut_backend;

/* "auto", "cpu", "scalar", "avx2", "avx512", "neon" or "cuda"; NULL for any other value. */
ABUT_API const char *abut_backend_name(abut_backend backend);

/* Every struct with a struct_size must come from its abut_default_ function. Later versions add
 * members at the end, and read only as much as the caller has. */
typedef struct abut_context_options {
    size_t struct_size;
    abut_backend backend;
    int32_t threads; /* 0 is one for each core that the process may use */
    /* The GPU that abut_allocate and abut_prepare use. A solve goes to whichever holds its arrays,
     * so a program with its own allocator can give -1, and no GPU is opened until then. */
    int64_t device;
} abut_context_options;

static inline abut_context_options abut_default_context_options(void) {
    abut_context_options options = ABUT_ZEROED;
    options.struct_size = sizeof options;
    return options;
}

/* Owns CPU threads and CUDA modules. Several threads may solve with one context at once. A CPU
 * context keeps working in a forked child. */
typedef struct abut_context abut_context;

/* NULL options are the defaults. Returns NULL with `error` set on failure. */
ABUT_API abut_context *abut_context_create(const abut_context_options *options, abut_error *error);

/* Accepts NULL. Work that it put on a stream must have finished. */
ABUT_API void abut_context_destroy(abut_context *context);

/* The back end that solves arrays from abut_allocate. It is never AUTO or CPU. */
ABUT_API abut_backend abut_context_backend(const abut_context *context);

/* How many CPU threads can share a solve, counting the caller's own. */
ABUT_API int abut_context_threads(const abut_context *context);

/* How one call runs. */
typedef struct abut_solve_options {
    size_t struct_size;
    void *stream;    /* CUDA: the CUstream or cudaStream_t to put the work on */
    int64_t threads; /* CPU: at most this many of the context's threads; 0 is all */
    /* CPU: once this flag is not 0, the call soon ends with ABUT_ERROR_STOPPED. A signal handler or
     * another thread may set it, and must leave it set until then. A scene is still fit for its
     * next call. */
    const volatile int *stop;
} abut_solve_options;

static inline abut_solve_options abut_default_solve_options(void) {
    abut_solve_options options = ABUT_ZEROED;
    options.struct_size = sizeof options;
    return options;
}

/* Copies a table to the context's GPU now, which the first solve with it would otherwise do. It
 * does nothing on a CPU. */
ABUT_API abut_result abut_prepare(abut_context *context, const abut_shapes *shapes,
                                  abut_error *error);

/* Zeroed memory for the context's back end: on its GPU, or else on the host. */
ABUT_API void *abut_allocate(abut_context *context, size_t bytes, abut_error *error);

/* Accepts NULL memory. */
ABUT_API void abut_free(abut_context *context, void *memory);

/* Copies between any two of host memory and the context's. It follows the work already on `stream`
 * (NULL is the default stream), and returns when the copy is done. */
ABUT_API abut_result abut_copy(abut_context *context, void *to, const void *from, size_t bytes,
                               void *stream, abut_error *error);

#endif

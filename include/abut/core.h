/* Errors, and the strided arrays that every query reads and writes. */
#ifndef ABUT_CORE_H
#define ABUT_CORE_H

#include <stddef.h>
#include <stdint.h>

#define ABUT_VERSION "0.1.0"

#ifdef __cplusplus
#define ABUT_API extern "C" __attribute__((visibility("default")))
#define ABUT_ZEROED \
    {}
#else
#define ABUT_API extern __attribute__((visibility("default")))
#define ABUT_ZEROED \
    { 0 }
#endif

/* The version of the library that is running. */
ABUT_API const char *abut_version(void);

typedef enum abut_result {
    ABUT_OK = 0,
    ABUT_ERROR_ARGUMENT = 1,    /* the call was refused, and nothing was written */
    ABUT_ERROR_MEMORY = 2,      /* out of host or device memory */
    ABUT_ERROR_UNAVAILABLE = 3, /* this build or this machine lacks the back end */
    ABUT_ERROR_CUDA = 4,        /* any other failure of the CUDA driver */
    ABUT_ERROR_STOPPED = 5      /* by abut_solve_options.stop; only some outputs were written */
} abut_result;

/* The last argument of every call that can fail. It may be NULL, and is written only on failure. */
typedef struct abut_error {
    abut_result code;
    char message[252]; /* names the argument and the cause */
} abut_error;

/* One array of a batch. Component k of pair i in environment e is
 *
 *   data[i * pair_stride + e * env_stride + k * component_stride].
 *
 * Strides count elements, and may be negative. In an input, a stride of 0 repeats a value. A matrix
 * counts its components by rows. A field whose data is NULL is absent: an input takes its default,
 * and an output is not computed. */
typedef struct abut_field {
    void *data;
    int64_t pair_stride, env_stride, component_stride;
} abut_field;

static inline abut_field abut_strided(const void *data, int64_t pair_stride, int64_t env_stride,
                                      int64_t component_stride) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): one type serves inputs and outputs */
    abut_field made = {(void *)(uintptr_t)data, pair_stride, env_stride, component_stride};
    return made;
}

/* data[component][pair]: a structure of arrays, each of which has `n_pairs` elements. This is the
 * fastest layout on a GPU. */
static inline abut_field abut_planes(const void *data, int64_t n_pairs) {
    return abut_strided(data, 1, 0, n_pairs);
}

/* data[pair][component]: an array of structures. */
static inline abut_field abut_rows(const void *data, int64_t n_components) {
    return abut_strided(data, n_components, 0, 1);
}

/* data[component]: an input that every pair shares, or any field of a batch of one. */
static inline abut_field abut_single(const void *data) { return abut_strided(data, 0, 0, 1); }

#endif

/* A copy of a host array in a back end's memory. Reals are float64 on the host, and in the back
 * end's precision there. The host array is usually one of structs whose members are all of one
 * type.
 */
#ifndef MIRROR_H
#define MIRROR_H

#include <abut/abut.h>

#include "numbers.h"

typedef struct {
    abut_context *context;
    abut_precision precision;
} backend;

typedef struct {
    abut_context *context;
    size_t count;     /* of elements */
    size_t host_item; /* the bytes of one element on the host */
    size_t item;      /* and on the back end */
    const char *host;
    char *memory;
} mirror;

mirror mirror_reals(backend on, const void *host, size_t bytes);
mirror mirror_integers(backend on, const void *host, size_t bytes);

/* Fills the host's reals with NaN first, so that one that is never written cannot pass. */
mirror mirror_outputs(backend on, void *host, size_t bytes);

/* The field that starts at the copy of `first`, which points into the host array. The strides are
 * in the host's bytes. */
abut_field mirrored_field(const mirror *m, const void *first, size_t pair_stride,
                          size_t env_stride);

/* Frees the copy, after writing it to `host` unless that is NULL. */
void close_mirror(mirror *m, void *host);

#endif

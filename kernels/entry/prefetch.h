/* Fetching a scene's fields ahead of time. The hardware does not foresee strides as long as an
 * environment. */
#ifndef ABUT_ENTRY_PREFETCH_H
#define ABUT_ENTRY_PREFETCH_H

#include <stdint.h>

#include "abi/field.h"
#include "io/fields.h"
#include "simd/lanes.h"

/* In bytes. A field whose items are farther apart would take too many fetches. */
#define MAX_PREFETCH_STRIDE 16

/* Of a field of reals. */
INLINE void prefetch(const field *f, long long env, long long item, int component) {
    long long offset =
        env * f->inner_stride + item * f->outer_stride + component * f->component_stride;
    uintptr_t address = (uintptr_t)f->data + sizeof(scalar) * (uintptr_t)offset;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end */
    __builtin_prefetch((const void *)address, 0, 2);
}

/* The first `count` items of one environment. */
INLINE void prefetch_row(const field *f, long long env, int count, int bytes) {
    long long step = f->outer_stride * bytes;
    if (f->data && step > 0 && step <= MAX_PREFETCH_STRIDE) {
        const char *row = (const char *)f->data + env * f->inner_stride * bytes;
        for (long long at = 0; at < count * step; at += CACHE_LINE) {
            __builtin_prefetch(row + at);
        }
    }
}

INLINE void prefetch_bytes(const void *first, long long bytes) {
    for (long long at = 0; at < bytes; at += CACHE_LINE) {
        __builtin_prefetch((const char *)first + at);
    }
}

#endif

/* Counts allocations by standing in front of the C library's. */
#include "allocations.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

static atomic_llong calls;

#pragma GCC visibility push(default)
void *malloc(size_t bytes) {
    calls++;
    return __libc_malloc(bytes);
}
void *calloc(size_t count, size_t bytes) {
    calls++;
    return __libc_calloc(count, bytes);
}
void *realloc(void *memory, size_t bytes) {
    calls++;
    return __libc_realloc(memory, bytes);
}
void *aligned_alloc(size_t alignment, size_t bytes) {
    calls++;
    return __libc_memalign(alignment, bytes);
}
int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    *memory = aligned_alloc(alignment, bytes);
    return *memory ? 0 : ENOMEM;
}
#pragma GCC visibility pop
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */

int64_t count_allocations(void) { return calls; }
#else
int64_t count_allocations(void) { return -1; }
#endif

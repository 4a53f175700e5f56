/* What the releases' programs share. They use nothing of the project but a release's headers and
 * the shared library, as a user's program does. */
#ifndef RELEASED_CHECKS_H
#define RELEASED_CHECKS_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <abut/abut.h>

/* The accuracy in float64 that docs/limits.md promises, for bodies whose size is about 1. */
#define VALUE_TOLERANCE 1e-9
#define POINT_TOLERANCE 1e-7
#define JACOBIAN_TOLERANCE 1e-6

#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

static inline void check(bool holds, const char *text, const char *file, int line) {
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, text);
        exit(EXIT_FAILURE);
    }
}

/* Compares the doubles at `got` with those listed after the tolerance. NaN never passes. */
#define CHECK_NEAR(got, tolerance, ...)                                                    \
    check_near(got, (const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__})), \
               tolerance, #got, __FILE__, __LINE__)

static inline void check_near(const double *got, const double *expected, int count,
                              double tolerance, const char *text, const char *file, int line) {
    for (int k = 0; k < count; k++) {
        if (!(fabs(got[k] - expected[k]) <= tolerance)) {
            (void)fprintf(stderr, "%s:%d: number %d of %s is %.17g; expected %.17g\n", file, line,
                          k, text, got[k], expected[k]);
            exit(EXIT_FAILURE);
        }
    }
}

/* A copy of a struct that is followed by a page of guard bytes, which can be neither read nor
 * written. A library whose struct has since grown crashes if it looks beyond the released size.
 * The copy lasts until the program ends. */
#define GUARDED(value) ((__typeof__(value) *)guarded_copy(&(value), sizeof(value)))

static inline void *guarded_copy(const void *value, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t room = (bytes / page + 1) * page;
    char *memory =
        mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    CHECK(mprotect(memory + room, page, PROT_NONE) == 0);
    return memcpy(memory + room - bytes, value, bytes);
}

#endif

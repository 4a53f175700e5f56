/* The few macros of Criterion's that the CPU tests use, for builds where its runner cannot start:
 * under the thread sanitizer, whose memory map it clashes with, and under an emulator. */
#ifndef PLAIN_RUNNER_H
#define PLAIN_RUNNER_H

#include <stdio.h>
#include <stdlib.h>

static void (*plain_tests[64])(void);
static int plain_test_count;

#define Test(suite, name)                                                      \
    static void suite##_##name(void);                                          \
    __attribute__((constructor)) static void register_##suite##_##name(void) { \
        plain_tests[plain_test_count++] = suite##_##name;                      \
    }                                                                          \
    static void suite##_##name(void)

#define cr_assert(condition, ...)                          \
    do {                                                   \
        if (!(condition)) {                                \
            printf("%s:%d: failed. ", __FILE__, __LINE__); \
            printf(" " __VA_ARGS__);                       \
            printf("\n");                                  \
            exit(1);                                       \
        }                                                  \
    } while (0)
#define cr_expect cr_assert
#define cr_assert_null(pointer) cr_assert(!(pointer))

int main(void) {
    for (int k = 0; k < plain_test_count; k++) {
        plain_tests[k]();
    }
    printf("%d passed, 0 failed\n", plain_test_count);
    return plain_test_count == 0;
}

#endif

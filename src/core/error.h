/* Reporting a refused call. */
#ifndef ABUT_SOURCE_CORE_ERROR_H
#define ABUT_SOURCE_CORE_ERROR_H

#include "abut/core.h"

void abut_set_error(abut_error *error, abut_result code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills in the error, and has the code as its value. */
#define FAIL(error, code, ...) (abut_set_error(error, code, __VA_ARGS__), code)
#define REFUSE(error, ...) FAIL(error, ABUT_ERROR_ARGUMENT, __VA_ARGS__)

/* Returns from the function if the call failed. */
#define TRY(call)                   \
    do {                            \
        abut_result tried = (call); \
        if (tried != ABUT_OK) {     \
            return tried;           \
        }                           \
    } while (0)

/* Copies a caller's struct, which begins with its own size, into this version's. Members that the
 * caller lacks become zero. `least` is the size that the struct had when it was first released. */
abut_result abut_read_struct(void *to, size_t size, size_t least, const void *from,
                             const char *name, abut_error *error);

abut_result abut_check_count(const char *owner, const char *name, int64_t count, int64_t least,
                             int64_t most, abut_error *error);

#define END_OF(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

#endif

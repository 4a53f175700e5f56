/* Reports a failed call, and passes the failure up to the caller. */
#ifndef ABUT_SOURCE_CORE_ERROR_H
#define ABUT_SOURCE_CORE_ERROR_H

#include "abut/core.h"

/* Fills in the error, unless it is NULL. The message is formatted as by printf. */
void abut_set_error(abut_error *error, abut_result code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* An expression that fills in the error and has the code as its value. It is a macro so that the
 * compiler and the static analyser can see that the value is not ABUT_OK. */
#define FAIL(error, code, ...) ((void)abut_set_error(error, code, __VA_ARGS__), code)

/* The same, for a call whose arguments are at fault. */
#define REFUSE(error, ...) FAIL(error, ABUT_ERROR_ARGUMENT, __VA_ARGS__)

/* Returns from the enclosing function if the call failed. */
#define TRY(call)                   \
    do {                            \
        abut_result tried = (call); \
        if (tried != ABUT_OK) {     \
            return tried;           \
        }                           \
    } while (0)

#endif

/* Formats the message of a failed call. */
#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "abut/core.h"

void abut_set_error(abut_error *error, abut_result code, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        error->code = code;
        (void)vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
}

#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_STRUCT 65536

const char *abut_version(void) { return ABUT_VERSION; }

void abut_set_error(abut_error *error, abut_result code, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        error->code = code;
        (void)vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
}

abut_result abut_read_struct(void *to, size_t size, size_t least, const void *from,
                             const char *name, abut_error *error) {
    if (!from) {
        return REFUSE(error, "%s is NULL", name);
    }
    size_t given = *(const size_t *)from;
    if (given < least || given > LARGEST_STRUCT) {
        return REFUSE(error,
                      "%s.struct_size is %zu; make the struct with its abut_default_ function",
                      name, given);
    }
    for (size_t byte = size; byte < given; byte++) {
        if (((const unsigned char *)from)[byte] != 0) {
            return REFUSE(error, "%s sets a member that abut " ABUT_VERSION " does not have", name);
        }
    }
    size_t shared = given < size ? given : size;
    memcpy(to, from, shared);
    memset((char *)to + shared, 0, size - shared);
    return ABUT_OK;
}

abut_result abut_check_count(const char *owner, const char *name, int64_t count, int64_t least,
                             int64_t most, abut_error *error) {
    if (count < least || count > most) {
        return REFUSE(error, "%s.%s is %lld; it must be from %lld to %lld", owner, name,
                      (long long)count, (long long)least, (long long)most);
    }
    return ABUT_OK;
}

#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void emulator_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("emulator: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputs("\n", stderr);
    va_end(arguments);
    abort();
}

void *allocate(size_t count, size_t item_bytes) {
    void *memory = calloc(count ? count : 1, item_bytes);
    if (!memory) {
        emulator_fail("the host is out of memory");
    }
    return memory;
}

/* The room is always the least power of two that holds the items, so it need not be stored. */
void *with_one_more(void *items, size_t count, size_t item_bytes) {
    if ((count & (count - 1)) == 0) {
        items = realloc(items, (count ? 2 * count : 1) * item_bytes);
    }
    if (!items) {
        emulator_fail("the host is out of memory");
    }
    memset((char *)items + count * item_bytes, 0, item_bytes);
    return items;
}

/* Reads functions from a library that is loaded at run time. */
#ifndef ABUT_SOURCE_CORE_SYMBOLS_H
#define ABUT_SOURCE_CORE_SYMBOLS_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* Sets a pointer to a function, and returns whether the library has it. The address is copied,
 * since C has no cast from dlsym's pointer to a function's. */
static inline bool load_symbol(void *library, const char *name, void *function_pointer) {
    void *symbol = dlsym(library, name);
    memcpy(function_pointer, (const void *)&symbol, sizeof symbol);
    return symbol;
}

#endif

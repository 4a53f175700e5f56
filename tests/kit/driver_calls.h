/* Calls into the CUDA driver that the library itself has no need of. The library has loaded it. */
#ifndef DRIVER_CALLS_H
#define DRIVER_CALLS_H

#include <dlfcn.h>
#include <string.h>

#include "numbers.h"

typedef void any_function(void);

/* NULL if the driver lacks it. */
static inline any_function *driver_function(const char *name) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    void *symbol = library ? dlsym(library, name) : NULL;
    any_function *function = NULL;
    memcpy((void *)&function, (const void *)&symbol, sizeof symbol);
    return function;
}

/* DRIVER(cuInit, (unsigned), 0) calls it, and requires success. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DRIVER(name, parameters, ...)                                          \
    require(driver_function(#name) &&                                          \
                ((int(*) parameters)driver_function(#name))(__VA_ARGS__) == 0, \
            #name " failed")
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

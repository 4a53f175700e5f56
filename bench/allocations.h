#ifndef ALLOCATIONS_H
#define ALLOCATIONS_H

#include <stdint.h>

/* Calls of malloc and its kin so far, in any thread, or -1 if they cannot be counted. */
int64_t count_allocations(void);

#endif

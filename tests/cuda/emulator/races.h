/* Catches races: two threads touch the same byte, one of them writes it, they are not both atomic,
 * and nothing orders them (see ordering.h).
 *
 * Volatile accesses to global memory count as atomic, as PTX defines them. A volatile store to
 * shared memory does not, since that is how code that wrongly relies on lock-step is written.
 *
 * Threads may store the same bytes with no order between them, if nothing reads them meanwhile. A
 * byte is stored whole, so every order of those stores leaves the same result. Each of them must
 * still be ordered after whatever the first replaced, and before whatever follows. */
#ifndef RACES_H
#define RACES_H

#include "machine.h"

/* One thread's access to global or shared memory, which has just been made. */
typedef struct {
    warp *w;
    const instruction *i;
    unsigned lane;
    uint64_t address;
    size_t bytes;
    uint32_t changed; /* a bit for each of its bytes that it gave a new value */
    bool stored;      /* false for a load, and for a compare-and-swap that failed */
} visible_access;

void check_for_race(const visible_access *a);

#endif

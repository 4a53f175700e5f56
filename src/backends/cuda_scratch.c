/* Allocates each GPU's scratch pool for its first user, and frees it after the last. */
#include "backends/cuda_scratch.h"

#include <pthread.h>
#include <stddef.h>

#include "abi/scratch_pool.h"
#include "abut/core.h"
#include "backends/cuda_memory.h"
#include "shapes/table.h"

typedef struct {
    void *memory;
    int references;
} shared_pool;

static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;
static shared_pool pools[MAX_DEVICES];

abut_result abut_cuda_retain_scratch(int device, scratch_pool **pool, abut_error *error) {
    shared_pool *shared = &pools[device];
    abut_result result = ABUT_OK;
    pthread_mutex_lock(&pools_lock);
    if (shared->references == 0) {
        /* New memory is zeroed, and so no page is claimed. */
        result = abut_cuda_allocate(device, sizeof(scratch_pool), &shared->memory, error);
    }
    if (result == ABUT_OK) {
        shared->references++;
        *pool = shared->memory;
    }
    pthread_mutex_unlock(&pools_lock);
    return result;
}

void abut_cuda_release_scratch(int device) {
    shared_pool *shared = &pools[device];
    pthread_mutex_lock(&pools_lock);
    shared->references--;
    if (shared->references == 0) {
        abut_cuda_free(device, shared->memory);
        shared->memory = NULL;
    }
    pthread_mutex_unlock(&pools_lock);
}

#include "core/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#define MIN_PER_THREAD 256 /* waking a thread costs about as much as 100 pairs */
#define MIN_CHUNK 128
#define MAX_CHUNK 8192
#define STACK_BYTES (1 << 20)

struct thread_pool {
    /* The process that is using the pool, or 0. Another process's mark was left by fork(). */
    _Atomic pid_t user;
    pid_t process; /* that the workers belong to */
    int wanted, started;
    pthread_mutex_t lock;
    pthread_cond_t work, done;
    int invitations, working;
    bool stopping;

    range_task *task;
    const void *argument;
    long long count, sharers;
    atomic_llong next;
    pthread_t workers[];
};

int abut_count_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (int)cores : 1;
}

/* Chunks shrink towards the end, so that the threads finish together. */
static void take_chunks(thread_pool *pool) {
    long long begin = atomic_load(&pool->next);
    while (begin < pool->count) {
        long long chunk = (pool->count - begin) / (2 * pool->sharers) / MIN_CHUNK * MIN_CHUNK;
        chunk = chunk < MIN_CHUNK ? MIN_CHUNK : chunk > MAX_CHUNK ? MAX_CHUNK : chunk;
        long long end = begin + chunk < pool->count ? begin + chunk : pool->count;
        if (atomic_compare_exchange_weak(&pool->next, &begin, end)) {
            pool->task(pool->argument, begin, end);
            begin = atomic_load(&pool->next);
        }
    }
}

static void *work(void *argument) {
    thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (pool->invitations == 0) {
            pthread_cond_wait(&pool->work, &pool->lock);
            continue;
        }
        pool->invitations--;
        pool->working++;
        pthread_mutex_unlock(&pool->lock);
        take_chunks(pool);
        pthread_mutex_lock(&pool->lock);
        if (--pool->working == 0) {
            pthread_cond_signal(&pool->done);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Also for a forked child, which has none of the workers and may have their locks half held. If the
 * system refuses threads, the pool makes do with fewer. Signals are left to the program's own. */
static void start_workers(thread_pool *pool) {
    pool->process = getpid();
    pool->invitations = pool->working = pool->started = 0;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work, NULL);
    pthread_cond_init(&pool->done, NULL);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    size_t stack = 0;
    pthread_attr_getstacksize(&attributes, &stack);
    pthread_attr_setstacksize(&attributes, stack < STACK_BYTES ? STACK_BYTES : stack);
    while (pool->started < pool->wanted &&
           pthread_create(&pool->workers[pool->started], &attributes, work, pool) == 0) {
        pool->started++;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

thread_pool *abut_pool_create(int threads) {
    thread_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(pthread_t));
    if (pool) {
        pool->wanted = threads - 1;
        start_workers(pool);
    }
    return pool;
}

void abut_pool_destroy(thread_pool *pool) {
    if (pool && pool->process == getpid()) {
        pthread_mutex_lock(&pool->lock);
        pool->stopping = true;
        pthread_cond_broadcast(&pool->work);
        pthread_mutex_unlock(&pool->lock);
        for (int k = 0; k < pool->started; k++) {
            pthread_join(pool->workers[k], NULL);
        }
        pthread_cond_destroy(&pool->done);
        pthread_cond_destroy(&pool->work);
        pthread_mutex_destroy(&pool->lock);
    }
    free(pool);
}

static bool claim(thread_pool *pool) {
    pid_t self = getpid();
    pid_t user = atomic_load(&pool->user);
    if (user == self || !atomic_compare_exchange_strong(&pool->user, &user, self)) {
        return false;
    }
    if (pool->process != self) {
        start_workers(pool);
    }
    return true;
}

void abut_pool_run(thread_pool *pool, long long threads, range_task *task, const void *argument,
                   long long count) {
    long long sharers = count / MIN_PER_THREAD;
    sharers = threads > 0 && threads < sharers ? threads : sharers;
    if (sharers < 2 || !pool || pool->wanted == 0 || !claim(pool)) {
        task(argument, 0, count);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->argument = argument;
    pool->count = count;
    pool->sharers = sharers <= pool->started ? sharers : pool->started + 1;
    atomic_store(&pool->next, 0);
    pool->invitations = (int)pool->sharers - 1;
    for (int k = 0; k < pool->invitations; k++) {
        pthread_cond_signal(&pool->work);
    }
    pthread_mutex_unlock(&pool->lock);

    take_chunks(pool);

    /* A worker that has not woken yet is no longer needed. */
    pthread_mutex_lock(&pool->lock);
    pool->invitations = 0;
    while (pool->working > 0) {
        pthread_cond_wait(&pool->done, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    atomic_store(&pool->user, 0);
}

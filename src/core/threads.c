/* The thread pool. A caller invites sleeping workers to its range, takes chunks of it alongside
 * them, and waits for those that came. The pool keeps working in a forked child. */
#include "core/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/types.h>
#include <unistd.h>

/* A chunk is a multiple of the least, so that it fills whole vectors. The greatest bounds how long
 * the others wait for a thread that has drawn slow pairs. */
#define MIN_CHUNK 128
#define MAX_CHUNK 8192

/* The kernels keep their scratch on the stack, and some C libraries' default is too small. */
#define MIN_STACK_BYTES (1 << 20)

struct thread_pool {
    /* The process that is running a range, or 0. Another process's id was left by fork(). */
    _Atomic pid_t claimed_by;
    pid_t workers_process;
    int workers_wanted, workers_started;

    /* The lock guards the three members that follow the conditions. */
    pthread_mutex_t lock;
    pthread_cond_t invited, finished;
    int invitations; /* that no worker has taken up yet */
    int working;     /* workers that are taking chunks */
    bool stopping;

    /* The range that is being run. */
    range_task *task;
    const void *argument;
    long long count;
    long long thread_count; /* that share it, with the caller */
    atomic_llong next;      /* the start of what no thread has taken */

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

/* A chunk is half of one thread's share of what remains. So chunks shrink towards the end, and the
 * threads finish together. */
static long long chunk_size(long long remaining, long long thread_count) {
    long long chunk = remaining / (2 * thread_count) / MIN_CHUNK * MIN_CHUNK;
    if (chunk < MIN_CHUNK) {
        return remaining < MIN_CHUNK ? remaining : MIN_CHUNK;
    }
    return chunk > MAX_CHUNK ? MAX_CHUNK : chunk;
}

static void take_chunks(thread_pool *pool) {
    long long begin = atomic_load(&pool->next);
    while (begin < pool->count) {
        long long end = begin + chunk_size(pool->count - begin, pool->thread_count);
        /* If another thread took this chunk first, the exchange moves `begin` past it. */
        if (atomic_compare_exchange_weak(&pool->next, &begin, end)) {
            pool->task(pool->argument, begin, end);
            begin = atomic_load(&pool->next);
        }
    }
}

static void *run_worker(void *argument) {
    thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (pool->invitations == 0) {
            pthread_cond_wait(&pool->invited, &pool->lock);
            continue;
        }
        pool->invitations--;
        pool->working++;
        pthread_mutex_unlock(&pool->lock);
        take_chunks(pool);
        pthread_mutex_lock(&pool->lock);
        pool->working--;
        if (pool->working == 0) {
            pthread_cond_signal(&pool->finished);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A forked child calls this again, since it has none of the workers and may have their lock half
 * held. If the system refuses threads, the pool makes do with fewer. */
static void start_workers(thread_pool *pool) {
    pool->workers_process = getpid();
    pool->workers_started = 0;
    pool->invitations = 0;
    pool->working = 0;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->invited, NULL);
    pthread_cond_init(&pool->finished, NULL);

    /* The workers inherit this mask, which leaves every signal to the program's own threads. */
    sigset_t all_signals;
    sigset_t callers_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &callers_mask);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    size_t stack = 0;
    pthread_attr_getstacksize(&attributes, &stack);
    pthread_attr_setstacksize(&attributes, stack < MIN_STACK_BYTES ? MIN_STACK_BYTES : stack);
    while (pool->workers_started < pool->workers_wanted) {
        pthread_t *worker = &pool->workers[pool->workers_started];
        if (pthread_create(worker, &attributes, run_worker, pool) != 0) {
            break;
        }
        pool->workers_started++;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &callers_mask, NULL);
}

thread_pool *abut_pool_create(int threads) {
    thread_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(pthread_t));
    if (pool) {
        pool->workers_wanted = threads - 1;
        start_workers(pool);
    }
    return pool;
}

void abut_pool_destroy(thread_pool *pool) {
    /* A forked child that never ran a range has no workers to stop. */
    if (pool && pool->workers_process == getpid()) {
        pthread_mutex_lock(&pool->lock);
        pool->stopping = true;
        pthread_cond_broadcast(&pool->invited);
        pthread_mutex_unlock(&pool->lock);
        for (int k = 0; k < pool->workers_started; k++) {
            pthread_join(pool->workers[k], NULL);
        }
        pthread_cond_destroy(&pool->finished);
        pthread_cond_destroy(&pool->invited);
        pthread_mutex_destroy(&pool->lock);
    }
    free(pool);
}

/* Takes the pool for one range. It fails if another thread of this process has it. */
static bool claim(thread_pool *pool) {
    pid_t self = getpid();
    pid_t holder = atomic_load(&pool->claimed_by);
    if (holder == self || !atomic_compare_exchange_strong(&pool->claimed_by, &holder, self)) {
        return false;
    }
    if (pool->workers_process != self) {
        start_workers(pool);
    }
    return true;
}

void abut_pool_run(thread_pool *pool, long long threads, range_task *task, const void *argument,
                   long long count) {
    long long thread_count = count / MIN_WORK_PER_THREAD;
    if (threads > 0 && threads < thread_count) {
        thread_count = threads;
    }
    if (thread_count < 2 || !pool || pool->workers_wanted == 0 || !claim(pool)) {
        task(argument, 0, count);
        return;
    }
    if (thread_count > pool->workers_started + 1) {
        thread_count = pool->workers_started + 1;
    }

    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->argument = argument;
    pool->count = count;
    pool->thread_count = thread_count;
    atomic_store(&pool->next, 0);
    pool->invitations = (int)thread_count - 1;
    for (int k = 0; k < pool->invitations; k++) {
        pthread_cond_signal(&pool->invited);
    }
    pthread_mutex_unlock(&pool->lock);

    take_chunks(pool);

    /* A worker that has not woken yet is no longer needed. */
    pthread_mutex_lock(&pool->lock);
    pool->invitations = 0;
    while (pool->working > 0) {
        pthread_cond_wait(&pool->finished, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    atomic_store(&pool->claimed_by, 0);
}

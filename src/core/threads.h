/* A pool of threads that share out a range of work. */
#ifndef ABUT_SOURCE_CORE_THREADS_H
#define ABUT_SOURCE_CORE_THREADS_H

/* The least work that is worth a thread of its own. Work is counted in pairs, and waking a thread
 * costs about as much as solving 100 of them. */
#define MIN_WORK_PER_THREAD 256

typedef struct thread_pool thread_pool;

/* Does the part [begin, end) of the work. Several threads may be in it at once. */
typedef void range_task(const void *argument, long long begin, long long end);

/* How many cores this process may use. */
int abut_count_cores(void);

/* `threads` counts the caller's own. Returns NULL if there is no memory. */
thread_pool *abut_pool_create(int threads);

/* Accepts NULL. */
void abut_pool_destroy(thread_pool *pool);

/* Runs the task over [0, count) on at most `threads` threads, or on all of them for 0. The caller
 * does it all if the range is short, or if the pool is NULL or busy with another caller. */
void abut_pool_run(thread_pool *pool, long long threads, range_task *task, const void *argument,
                   long long count);

#endif

/* A pool of threads that share out a range. */
#ifndef ABUT_SOURCE_CORE_THREADS_H
#define ABUT_SOURCE_CORE_THREADS_H

typedef struct thread_pool thread_pool;
typedef void range_task(const void *argument, long long begin, long long end);

int abut_count_cores(void);

/* `threads` counts the caller's own. Returns NULL if there is no memory. */
thread_pool *abut_pool_create(int threads);
void abut_pool_destroy(thread_pool *pool);

/* Runs the task over [0, count) on at most `threads` threads, or on all for 0. The caller does it
 * all if the range is short, or if the pool is NULL or busy with another caller. */
void abut_pool_run(thread_pool *pool, long long threads, range_task *task, const void *argument,
                   long long count);

#endif

/* Choosing and running a CPU kernel. */
#ifndef ABUT_SOURCE_BACKENDS_CPU_BACKEND_H
#define ABUT_SOURCE_BACKENDS_CPU_BACKEND_H

#include <stdbool.h>

#include "abi/cpu_entry.h"
#include "abut/contact.h"
#include "core/threads.h"

bool abut_cpu_supports(abut_backend backend);
abut_backend abut_cpu_fastest(void);
void abut_cpu_solve(abut_backend backend, abut_precision precision, const pair_job *job,
                    thread_pool *pool, long long threads);
scene_kernel *abut_cpu_scene_kernel(abut_backend backend, abut_precision precision);

/* As abut_pool_run, with each thread in the kernels' floating-point mode. */
void abut_cpu_run(thread_pool *pool, long long threads, range_task *task, const void *argument,
                  long long count);

#endif

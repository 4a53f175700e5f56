/* Puts a job's kernels on a CUDA stream. Each call first points the job at the device's copies of
 * the shape tables. Once those copies and the modules exist, it does nothing but enqueue work. */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_LAUNCH_H
#define ABUT_SOURCE_BACKENDS_CUDA_LAUNCH_H

#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "abi/shape_table.h"
#include "abut/contact.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "backends/cuda_modules.h"

abut_result abut_cuda_launch_pairs(cuda_modules *modules, int device, const abut_pairs_state *pairs,
                                   pair_job *job, void *stream, abut_error *error);

/* Launches one phase, over job->item_count items of every environment. */
abut_result abut_cuda_launch_scene(cuda_modules *modules, int device, const abut_shapes *shapes,
                                   abut_precision precision, int phase, scene_job *job,
                                   void *stream, abut_error *error);

/* The kernels' view of the device's copy of a table, which this makes if there is none. */
abut_result abut_cuda_view_table(int device, const abut_shapes *shapes, abut_precision precision,
                                 shape_table *view, abut_error *error);

/* Launches one of the MOTION_ kernels, on a job that already has its tables and its scratch. */
abut_result abut_cuda_launch_motion(const cuda_kernel *module, int kernel, long long count,
                                    void *job, void *stream, abut_error *error);

#endif

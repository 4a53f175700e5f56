/* Runs the job of a sweep or of a query on a robot, on the back end that holds its arrays. */
#include "motion/call.h"

#include "abi/shape_table.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "api/binding.h"
#include "api/location.h"
#include "backends/context.h"
#include "backends/cpu_backend.h"
#include "backends/cuda_device.h"
#include "backends/cuda_images.h"
#include "backends/cuda_launch.h"
#include "backends/cuda_modules.h"
#include "core/arguments.h"
#include "core/error.h"
#include "shapes/table.h"

abut_result abut_begin_motion_call(motion_call *call, abut_context *context, batch_extents batch,
                                   const abut_solve_options *options, abut_error *error) {
    call->context = context;
    call->batch = batch;
    call->binding.count = 0;
    call->module = (cuda_kernel){0};
    return abut_read_solve_options(&call->options, options, error);
}

abut_result abut_place_motion_call(motion_call *call, const abut_shapes *const tables[2],
                                   abut_error *error) {
    TRY(abut_locate_fields(call->context, &call->binding, &call->device, error));
    if (call->device == NO_DEVICE) {
        return ABUT_OK;
    }
    return abut_cuda_get_kernel(call->context->cuda, call->device, KERNEL_MOTION,
                                call->batch.precision, tables, &call->module, error);
}

abut_result abut_view_for_call(const motion_call *call, const abut_shapes *shapes,
                               shape_table *view, abut_error *error) {
    if (call->device != NO_DEVICE) {
        return abut_cuda_view_table(call->device, shapes, call->batch.precision, view, error);
    }
    *view = abut_table_view(shapes, shapes->block, call->batch.precision);
    return ABUT_OK;
}

abut_result abut_run_motion_call(const motion_call *call, int kernel, void *job,
                                 abut_error *error) {
    const long long count = call->batch.n_items * call->batch.n_envs;
    if (call->device != NO_DEVICE) {
        return abut_cuda_launch_motion(&call->module, kernel, count, job, call->options.stream,
                                       error);
    }
    abut_cpu_run(context_pool(call->context), &call->options,
                 abut_cpu_motion_kernel(context_cpu(call->context), kernel, call->batch.precision),
                 job, count);
    return abut_cpu_result(&call->options, error);
}

/* What a sweep and a query on a robot share: their fields, and the place where they run. */
#ifndef ABUT_SOURCE_MOTION_CALL_H
#define ABUT_SOURCE_MOTION_CALL_H

#include <stdbool.h>

#include "abi/pair_fields.h"
#include "abi/shape_table.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "api/binding.h"
#include "backends/cuda_modules.h"
#include "core/fields.h"

typedef struct {
    abut_context *context;
    abut_solve_options options;
    batch_extents batch;
    field_binding binding;
    int device;         /* that it runs on, or NO_DEVICE for the CPU */
    cuda_kernel module; /* on a GPU */
} motion_call;

/* Binds `owner->member` to a field of the job. Errors call it "owner.member", so the variable must
 * have the name of the public parameter. */
#define BIND_ITEMS(call, owner, member, target, components, element, access)                       \
    bind_field(&(call)->binding,                                                                   \
               (field_use){#owner "." #member, (owner)->member, (call)->batch.n_items, components, \
                           element, access},                                                       \
               &(target))
#define BIND_READ(call, owner, member, target, components) \
    BIND_ITEMS(call, owner, member, target, components, ELEMENT_REAL, FIELD_READ)
#define BIND_WRITTEN(call, owner, member, target, components) \
    BIND_ITEMS(call, owner, member, target, components, ELEMENT_REAL, FIELD_WRITTEN)
#define BIND_WRITTEN_INTEGERS(call, owner, member, target, components) \
    BIND_ITEMS(call, owner, member, target, components, ELEMENT_INT32, FIELD_WRITTEN)

abut_result abut_begin_motion_call(motion_call *call, abut_context *context, batch_extents batch,
                                   const abut_solve_options *options, abut_error *error);

static inline bool has_no_work(const motion_call *call) {
    return call->batch.n_items == 0 || call->batch.n_envs == 0 || call->binding.count == 0;
}

/* Finds where the bound fields are. On a GPU it loads the module that can solve these shapes. */
abut_result abut_place_motion_call(motion_call *call, const abut_shapes *const tables[2],
                                   abut_error *error);

/* The kernels' view of a table, where the call runs. */
abut_result abut_view_for_call(const motion_call *call, const abut_shapes *shapes,
                               shape_table *view, abut_error *error);

/* `kernel` is the MOTION_ value that takes this kind of job. */
abut_result abut_run_motion_call(const motion_call *call, int kernel, void *job, abut_error *error);

#endif

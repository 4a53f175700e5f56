/* abut_bounds: the least bounds of geoms that are in no scene. */
#include "abut/bounds.h"

#include "abut/context.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/arguments.h"
#include "core/error.h"
#include "scene/call.h"
#include "scene/phases.h"

static void bind_bounds(scene_call *call, const abut_bounds_state *bounds) {
    int geoms = call->job.geom_count;
    BIND_OUTPUT(call, bounds, aabb_min, lower, geoms, 3);
    BIND_OUTPUT(call, bounds, aabb_max, upper, geoms, 3);
    BIND_OUTPUT(call, bounds, center, center, geoms, 3);
    BIND_OUTPUT(call, bounds, radius, radius, geoms, 1);
    BIND_INTEGER_OUTPUT(call, bounds, status, geom_status, geoms);
}

abut_result abut_bounds(abut_context *context, const abut_shapes *shapes,
                        const abut_geoms_state *geoms, const abut_bounds_state *bounds,
                        const abut_solve_options *options, abut_error *error) {
    scene_call call;
    TRY(abut_begin_geoms_call(&call, context, shapes, geoms, options, error));
    abut_bounds_state fields;
    TRY(abut_read_struct(&fields, sizeof fields, END_OF(abut_bounds_state, status), bounds,
                         "bounds", error));
    bind_bounds(&call, &fields);
    if (call.job.geom_count == 0 || call.job.env_count == 0 || call.binding.count == 0) {
        return ABUT_OK;
    }
    TRY(abut_apply_call_binding(&call, error));
    return abut_run_pipeline(&call, PIPELINE_BOUNDS, error);
}

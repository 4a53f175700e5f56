/* The calls of abut/rays.h. */
#include "abut/rays.h"

#include <stdbool.h>
#include <stdint.h>

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abut/bounds.h"
#include "abut/contact.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "abut/shapes.h"
#include "api/binding.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/fields.h"
#include "scene/call.h"
#include "scene/phases.h"
#include "scene/state.h"
#include "shapes/table.h"

static abut_result read_rays(const scene_call *call, abut_rays_state *rays,
                             const abut_rays_state *given, abut_error *error) {
    TRY(abut_read_struct(rays, sizeof *rays, END_OF(abut_rays_state, visible), given, "rays",
                         error));
    const int64_t envs = call->job.env_count > 0 ? call->job.env_count : 1;
    const int64_t most =
        ABUT_MAX_BATCH / envs < MAX_SCENE_COUNT ? ABUT_MAX_BATCH / envs : MAX_SCENE_COUNT;
    TRY(abut_check_count("rays", "n_rays", rays->n_rays, 0, most, error));
    if (!(rays->max_distance >= 0)) {
        return REFUSE(error, "rays.max_distance is %g; it must not be negative",
                      rays->max_distance);
    }
    const bool is_empty = rays->n_rays == 0 || call->job.env_count == 0;
    if (!is_empty && (!rays->origin.data || !rays->direction.data)) {
        return REFUSE(error, "rays.%s is NULL", rays->origin.data ? "direction" : "origin");
    }
    return ABUT_OK;
}

static void bind_rays(scene_call *call, const abut_rays_state *rays,
                      const abut_ray_hits_state *hits) {
    const int count = call->job.rays.count;
    BIND_INPUT(call, rays, origin, rays.origin, count, 3);
    BIND_INPUT(call, rays, direction, rays.direction, count, 3);
    BIND(call, hits, hit, rays.hit, count, 1, ELEMENT_BOOLEAN, FIELD_WRITTEN);
    BIND_INTEGER_OUTPUT(call, hits, status, rays.status, count);
    BIND_OUTPUT(call, hits, distance, rays.distance, count, 1);
    BIND_OUTPUT(call, hits, point, rays.point, count, 3);
    BIND_OUTPUT(call, hits, normal, rays.normal, count, 3);
    BIND_INTEGER_OUTPUT(call, hits, geom, rays.geom, count);
    BIND_INTEGER_OUTPUT(call, hits, part, rays.part, count);
    BIND_OUTPUT(call, hits, d_distance_origin, rays.by_origin, count, 3);
    BIND_OUTPUT(call, hits, d_distance_direction, rays.by_direction, count, 3);
    BIND_OUTPUT(call, hits, d_distance, rays.by_twist, count, TWIST_SIZE);
    BIND_OUTPUT(call, hits, d_distance_size, rays.by_size, count, call->shapes->size_count);
}

/* The call has begun. */
static abut_result cast(scene_call *call, scene_pipeline pipeline,
                        const abut_rays_state *given_rays, const abut_ray_hits_state *given_hits,
                        abut_error *error) {
    abut_rays_state fields;
    const abut_rays_state *rays = &fields;
    TRY(read_rays(call, &fields, given_rays, error));
    abut_ray_hits_state hits;
    TRY(abut_read_struct(&hits, sizeof hits, END_OF(abut_ray_hits_state, d_distance_size),
                         given_hits, "hits", error));
    const bool is_in_scene = pipeline == PIPELINE_RAYS;
    if (!is_in_scene && rays->n_rays != call->job.geom_count) {
        return REFUSE(error, "rays.n_rays is %lld, but geoms.n_geoms is %d; ray i meets geom i",
                      (long long)rays->n_rays, call->job.geom_count);
    }
    if (!is_in_scene && rays->visible.data) {
        return REFUSE(error, "rays.visible is only for a scene");
    }
    if (rays->n_rays == 0 || call->job.env_count == 0) {
        return ABUT_OK;
    }
    call->job.rays = (ray_fields){
        .max_distance = rays->max_distance, .count = (int)rays->n_rays, .is_in_scene = is_in_scene};
    BIND(call, rays, visible, rays.visible, call->job.geom_count, 1, ELEMENT_BOOLEAN, FIELD_READ);
    const int first_by_ray = call->binding.count;
    bind_rays(call, rays, &hits);
    TRY(abut_apply_call_binding(call, error));

    /* A vector's lanes are rays, so those become the inner axis. */
    for (int k = first_by_ray; k < call->binding.count; k++) {
        field *own = call->binding.fields[k].target;
        *own = (field){own->data, own->outer_stride, own->inner_stride, own->component_stride};
    }
    return abut_run_pipeline(call, pipeline, error);
}

abut_result abut_ray_cast(abut_context *context, const abut_shapes *shapes,
                          const abut_geoms_state *geoms, const abut_rays_state *rays,
                          const abut_ray_hits_state *hits, const abut_solve_options *options,
                          abut_error *error) {
    scene_call call;
    TRY(abut_begin_geoms_call(&call, context, shapes, geoms, options, error));
    return cast(&call, PIPELINE_OWN_RAYS, rays, hits, error);
}

abut_result abut_scene_ray_cast(abut_scene *scene, const abut_geoms_state *geoms,
                                const abut_rays_state *rays, const abut_ray_hits_state *hits,
                                const abut_solve_options *options, abut_error *error) {
    scene_call call;
    TRY(abut_begin_scene_call(&call, scene, geoms, options, error));
    return cast(&call, PIPELINE_RAYS, rays, hits, error);
}

/* Reads the geoms that a call is given, and starts its job. */
#include "scene/call.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abut/bounds.h"
#include "abut/contact.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/derivatives.h"
#include "abut/rays.h"
#include "abut/scene.h"
#include "abut/shapes.h"
#include "api/binding.h"
#include "api/location.h"
#include "backends/context.h"
#include "backends/cuda_device.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/fields.h"
#include "scene/state.h"
#include "scene/static_geoms.h"
#include "shapes/table.h"

#define ROOM_FOR_FIELDS_OF(bytes)                                                           \
    _Static_assert((sizeof(abut_geoms_state) + (bytes)) / sizeof(abut_field) <= MAX_FIELDS, \
                   "a binding holds all of a call's fields")
ROOM_FOR_FIELDS_OF(sizeof(abut_bounds_state));
ROOM_FOR_FIELDS_OF(sizeof(abut_rays_state) + sizeof(abut_ray_hits_state));
ROOM_FOR_FIELDS_OF(sizeof(abut_collisions_state) + sizeof(abut_joints_state) +
                   sizeof(abut_scene_derivatives));
ROOM_FOR_FIELDS_OF(sizeof(abut_joints_state) + sizeof(abut_measures_state));

static abut_result check_geoms(const abut_geoms_state *geoms, abut_error *error) {
    TRY(abut_check_count("geoms", "n_geoms", geoms->n_geoms, 0, MAX_SCENE_COUNT, error));
    int64_t most_envs = MAX_SCENE_COUNT;
    if (geoms->n_geoms * most_envs > ABUT_MAX_BATCH) {
        most_envs = ABUT_MAX_BATCH / geoms->n_geoms;
    }
    TRY(abut_check_count("geoms", "n_envs", geoms->n_envs, 0, most_envs, error));
    TRY(abut_check_count("geoms", "precision", geoms->precision, 0, ABUT_FLOAT32, error));
    return abut_check_count("geoms", "rotation_format", geoms->rotation_format, 0,
                            ABUT_ROTATION_MATRIX, error);
}

/* The call already has its context, its shapes and the start of its job. */
static abut_result read_geoms(scene_call *call, const abut_geoms_state *given,
                              const abut_solve_options *options, abut_error *error) {
    TRY(abut_read_struct(&call->geoms, sizeof call->geoms, END_OF(abut_geoms_state, reset), given,
                         "geoms", error));
    TRY(abut_read_solve_options(&call->options, options, error));
    const abut_geoms_state *geoms = &call->geoms;
    TRY(check_geoms(geoms, error));
    call->job.rotation_format = (int)geoms->rotation_format;
    call->binding.count = 0;
    int64_t count = geoms->n_geoms;
    if (call->scene && geoms->moving_rows_only) {
        call->job.moving_rows_only = true;
        count = call->job.geom_count - call->scene->tables.static_count;
    }
    call->job.row_count = (int)count;
    BIND_INPUT(call, geoms, pos, geoms.position, count, 3);
    BIND_INPUT(call, geoms, rot, geoms.rotation, count,
               rotation_components(geoms->rotation_format));
    BIND_INPUT(call, geoms, size, geoms.size, count, call->shapes->size_count);
    BIND(call, geoms, shape_idx, geoms.index, count, 1, ELEMENT_INT32, FIELD_READ);
    BIND(call, geoms, active, active, 1, 1, ELEMENT_BOOLEAN, FIELD_READ);
    return ABUT_OK;
}

abut_result abut_begin_geoms_call(scene_call *call, abut_context *context,
                                  const abut_shapes *shapes, const abut_geoms_state *geoms,
                                  const abut_solve_options *options, abut_error *error) {
    if (!shapes) {
        return REFUSE(error, "shapes is NULL");
    }
    call->context = context;
    call->scene = NULL;
    call->shapes = shapes;
    call->job = (scene_job){0};
    TRY(read_geoms(call, geoms, options, error));
    call->job.geom_count = (int)call->geoms.n_geoms;
    call->job.env_count = (int)call->geoms.n_envs;
    return ABUT_OK;
}

static int bits_of(abut_precision precision) { return precision == ABUT_FLOAT32 ? 32 : 64; }

static abut_result check_against_scene(const abut_geoms_state *geoms, const abut_scene *scene,
                                       abut_error *error) {
    const scene_job *job = &scene->job;
    if (geoms->n_geoms != job->geom_count || geoms->n_envs != job->env_count ||
        geoms->precision != scene->precision) {
        return REFUSE(error,
                      "geoms has %lld geoms and %lld environments in float%d, but the scene was "
                      "made for %d and %d in float%d",
                      (long long)geoms->n_geoms, (long long)geoms->n_envs,
                      bits_of(geoms->precision), job->geom_count, job->env_count,
                      bits_of(scene->precision));
    }
    return ABUT_OK;
}

abut_result abut_begin_scene_call(scene_call *call, const abut_scene *scene,
                                  const abut_geoms_state *geoms, const abut_solve_options *options,
                                  abut_error *error) {
    if (!scene) {
        return REFUSE(error, "scene is NULL");
    }
    call->context = scene->context;
    call->scene = scene;
    call->shapes = scene->shapes;
    call->job = scene->job;
    TRY(read_geoms(call, geoms, options, error));
    geoms = &call->geoms;
    TRY(check_against_scene(geoms, scene, error));

    if (geoms->sizes_scale_meshes) {
        call->job.own_frames_keep_sizes = false;
    }

    /* Each geom has the scene's own shape, unless the call binds others. The job only reads them.
     */
    const bool by_row = call->job.moving_rows_only;
    const int *own_shapes = by_row ? scene->row_shapes : &scene->job.geom_records->shape;
    call->job.geoms.index = (field){.data = (void *)own_shapes,
                                    .outer_stride = by_row ? 1 : sizeof(geom_record) / sizeof(int),
                                    .component_stride = 1};
    abut_point_at_static_geoms(scene, scene->static_poses, scene->row_shapes, &call->job);
    BIND(call, geoms, reset, reset, 1, 1, ELEMENT_BOOLEAN, FIELD_READ);
    return ABUT_OK;
}

abut_result abut_read_collisions(scene_call *call, abut_collisions_state *fields,
                                 const abut_collisions_state *given, abut_error *error) {
    TRY(abut_read_struct(fields, sizeof *fields, END_OF(abut_collisions_state, sol_params), given,
                         "collisions", error));
    TRY(abut_check_count("collisions", "max_contacts", fields->max_contacts, 0, INT32_MAX, error));
    call->job.max_contacts = (int)fields->max_contacts;
    call->job.pad = fields->pad != 0;
    return ABUT_OK;
}

abut_result abut_bind_joints(scene_call *call, const abut_joints_state *given, bool knows_tree,
                             abut_error *error) {
    abut_joints_state fields;
    TRY(abut_read_struct(&fields, sizeof fields, END_OF(abut_joints_state, root_com), given,
                         "joints", error));
    const abut_joints_state *joints = &fields;
    bool has_axes = joints->cdof_ang.data && joints->cdof_vel.data && knows_tree;
    if (!joints->link_jacobians.data && !has_axes) {
        return REFUSE(error, "derivatives need joints.link_jacobians, or else joints.cdof_ang and "
                             "cdof_vel with info.n_dofs, dof_start and dof_count, in which a "
                             "link's come after its parent's");
    }
    int dofs = call->job.dof_count;
    int links = call->scene->tables.link_count;
    BIND_INPUT(call, joints, cdof_ang, angular, dofs, 3);
    BIND_INPUT(call, joints, cdof_vel, linear, dofs, 3);
    BIND_INPUT(call, joints, link_jacobians, link_jacobians, links, TWIST_SIZE * dofs);
    BIND_INPUT(call, joints, root_com, root_center, links, 3);
    return ABUT_OK;
}

abut_result abut_apply_call_binding(scene_call *call, abut_error *error) {
    const field_binding *binding = &call->binding;
    TRY(abut_apply_scene_binding(binding, call->geoms.n_envs, call->geoms.precision, error));
    TRY(abut_locate_fields(call->context, binding, &call->device, error));
    if (!call->scene) {
        return ABUT_OK;
    }
    int scene_device = context_has_gpu(call->context) ? call->context->device : NO_DEVICE;
    if (binding->count > 0 && call->device != scene_device) {
        return REFUSE(error, "%s is not on GPU %d, where the scene is; see abut_allocate",
                      binding->fields[0].use.name, scene_device);
    }
    call->device = scene_device;
    return ABUT_OK;
}

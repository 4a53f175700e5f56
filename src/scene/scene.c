/* The calls on scenes and on bounds: from the public structs to a job. */
#include "scene/scene.h"

#include <stdlib.h>

#include "abut/distance.h"
#include "api/binding.h"
#include "api/location.h"
#include "core/arguments.h"
#include "core/error.h"

static abut_result check_options(const abut_scene_options *options, abut_error *error) {
    TRY(abut_check_count("options", "signs", options->signs, 0, ABUT_HOST_MUJOCO, error));
    TRY(abut_check_count("options", "broad_phase", options->broad_phase, 0, ABUT_BROAD_PHASE_TREE,
                         error));
    TRY(abut_check_count("options", "max_pairs", options->max_pairs, 0, 1 << 27, error));
    TRY(abut_check_manifold("options", options->max_points, options->manifold_angle, error));
    const double reals[] = {options->margin, options->least_friction, options->least_time_constant};
    static const char *const names[] = {"margin", "least_friction", "least_time_constant"};
    for (int k = 0; k < 3; k++) {
        if (!(reals[k] >= 0 && reals[k] <= MAX_LENGTH)) {
            return REFUSE(error, "options.%s is %g; it must be finite and not negative", names[k],
                          reals[k]);
        }
    }
    return ABUT_OK;
}

static abut_result set_up(abut_scene *scene, const abut_scene_info *given,
                          const abut_scene_options *chosen, abut_error *error) {
    abut_scene_info info;
    abut_scene_options options = abut_default_scene_options();
    TRY(abut_read_struct(&info, sizeof info, END_OF(abut_scene_info, dof_group), given, "info",
                         error));
    if (chosen) {
        TRY(abut_read_struct(&options, sizeof options,
                             END_OF(abut_scene_options, least_time_constant), chosen, "options",
                             error));
    }
    TRY(check_options(&options, error));
    TRY(abut_read_scene(scene, &info, &options, error));
    TRY(abut_prepare(scene->context, scene->shapes, error));
    scene->precision = info.precision;
    scene->job = (scene_job){.env_count = (int)info.n_envs,
                             .geom_count = (int)info.n_geoms,
                             .max_points = (int)options.max_points,
                             .own_frames_keep_sizes = info.host == ABUT_HOST_MUJOCO,
                             .pairs_only = info.pairs_only != 0,
                             .mujoco_signs = options.signs == ABUT_HOST_MUJOCO,
                             .manifold_angle = (float)options.manifold_angle,
                             .least_friction = options.least_friction,
                             .least_time_constant = options.least_time_constant,
                             .dof_count = (int)info.n_dofs};
    return abut_lay_out_scene(scene, &options, error);
}

abut_scene *abut_scene_create(abut_context *context, const abut_scene_info *info,
                              const abut_scene_options *options, abut_error *error) {
    abut_scene *scene = calloc(1, sizeof *scene);
    if (!scene) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "no memory for a scene");
        return NULL;
    }
    scene->context = context;
    if (set_up(scene, info, options, error) != ABUT_OK) {
        abut_scene_destroy(scene);
        return NULL;
    }
    return scene;
}

void abut_scene_destroy(abut_scene *scene) {
    if (scene) {
        scene_tables *t = &scene->tables;
        free(t->geoms);
        free(t->pairs);
        free(t->excluded);
        free(t->moves);
        free(t->dof_groups);
        free((void *)scene->scratch.busy);
        abut_free(scene->context, scene->memory);
        abut_shapes_destroy(scene->shapes);
        free(scene);
    }
}

int64_t abut_scene_pairs(const abut_scene *scene, int32_t (*pairs)[2], int64_t capacity) {
    int count = scene ? scene->tables.pair_count : 0;
    for (int k = 0; k < count && pairs; k++) {
        const pair_record *pair = &scene->tables.pairs[k];
        if (pair->place < capacity) {
            pairs[pair->place][pair->swapped] = pair->a;
            pairs[pair->place][!pair->swapped] = pair->b;
        }
    }
    return count;
}

typedef struct {
    scene_target on;
    abut_geoms_state geoms;
    field_binding fields;
    scene_job job;
} call;

/* The member's own text names it in errors. */
#define BIND(owner, member, to, items, components, element, access)                           \
    bind_field(                                                                               \
        &c->fields,                                                                           \
        (field_use){#owner "." #member, (owner)->member, items, components, element, access}, \
        &c->job.to)
#define BIND_INPUT(owner, member, to, items, components) \
    BIND(owner, member, to, items, components, ELEMENT_REAL, FIELD_READ)
#define BIND_OUTPUT(owner, member, to, items, components) \
    BIND(owner, member, to, items, components, ELEMENT_REAL, FIELD_WRITTEN)
#define BIND_INTEGERS(owner, member, to, items) \
    BIND(owner, member, to, items, 1, ELEMENT_INT32, FIELD_WRITTEN)

/* The context and the shapes are already in place. */
static abut_result begin_call(call *c, const abut_geoms_state *given,
                              const abut_solve_options *options, abut_error *error) {
    const abut_geoms_state *geoms = &c->geoms;
    TRY(abut_read_struct(&c->geoms, sizeof c->geoms, END_OF(abut_geoms_state, reset), given,
                         "geoms", error));
    TRY(abut_read_solve_options(&c->on.options, options, error));
    TRY(abut_check_count("geoms", "n_geoms", geoms->n_geoms, 0, 1 << 30, error));
    TRY(abut_check_count("geoms", "n_envs", geoms->n_envs, 0,
                         geoms->n_geoms > 128 ? ABUT_MAX_BATCH / geoms->n_geoms : 1 << 30, error));
    TRY(abut_check_count("geoms", "precision", geoms->precision, 0, ABUT_FLOAT32, error));
    TRY(abut_check_count("geoms", "rotation_format", geoms->rotation_format, 0,
                         ABUT_ROTATION_MATRIX, error));
    int64_t count = geoms->n_geoms;
    c->on.precision = geoms->precision;
    c->fields.count = 0;
    c->job.rotation_format = (int)geoms->rotation_format;
    BIND_INPUT(geoms, pos, geoms.position, count, 3);
    BIND_INPUT(geoms, rot, geoms.rotation, count,
               geoms->rotation_format == ABUT_ROTATION_MATRIX ? 9 : 4);
    BIND_INPUT(geoms, size, geoms.size, count, c->on.shapes->size_count);
    BIND(geoms, shape_idx, geoms.index, count, 1, ELEMENT_INT32, FIELD_READ);
    BIND(geoms, active, active, 1, 1, ELEMENT_BOOLEAN, FIELD_READ);
    return ABUT_OK;
}

static abut_result begin_step(call *c, abut_scene *scene, const abut_geoms_state *given,
                              const abut_solve_options *options, abut_error *error) {
    if (!scene) {
        return REFUSE(error, "scene is NULL");
    }
    const abut_geoms_state *geoms = &c->geoms;
    c->on.context = scene->context;
    c->on.shapes = scene->shapes;
    c->job = scene->job;
    c->on.scratch = &scene->scratch;
    /* Each geom's own row, unless the step gives others. The job only reads it. */
    c->job.geoms.index =
        (field){(void *)c->job.geom_records, 0, sizeof(geom_record) / sizeof(int), 1};
    TRY(begin_call(c, given, options, error));
    if (geoms->n_geoms != c->job.geom_count || geoms->n_envs != c->job.env_count ||
        geoms->precision != scene->precision) {
        return REFUSE(error,
                      "geoms has %lld geoms and %lld environments in float%d, but the scene was "
                      "made for %d and %d in float%d",
                      (long long)geoms->n_geoms, (long long)geoms->n_envs,
                      geoms->precision == ABUT_FLOAT32 ? 32 : 64, c->job.geom_count,
                      c->job.env_count, scene->precision == ABUT_FLOAT32 ? 32 : 64);
    }
    BIND(geoms, reset, reset, 1, 1, ELEMENT_BOOLEAN, FIELD_READ);
    return ABUT_OK;
}

/* A scene's fields must be where its memory is. */
static abut_result finish_binding(call *c, bool for_scene, abut_error *error) {
    TRY(abut_apply_scene_binding(&c->fields, c->geoms.n_envs, c->on.precision, error));
    TRY(abut_locate_fields(c->on.context, &c->fields, &c->on.device, error));
    int own = c->on.context && c->on.context->cuda ? c->on.context->device : -1;
    if (for_scene && c->fields.count > 0 && c->on.device != own) {
        return REFUSE(error, "%s is not on GPU %d, where the scene is; see abut_allocate",
                      c->fields.fields[0].use.name, own);
    }
    c->on.device = for_scene ? own : c->on.device;
    return ABUT_OK;
}

abut_result abut_bounds(abut_context *context, const abut_shapes *shapes,
                        const abut_geoms_state *geoms, const abut_bounds_state *bounds,
                        const abut_solve_options *options, abut_error *error) {
    if (!shapes) {
        return REFUSE(error, "shapes is NULL");
    }
    call c[1] = {{.on = {.context = context, .shapes = shapes}}};
    abut_bounds_state own;
    TRY(begin_call(c, geoms, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_bounds_state, status), bounds, "bounds",
                         error));
    bounds = &own;
    int count = c->job.geom_count = (int)c->geoms.n_geoms;
    c->job.env_count = (int)c->geoms.n_envs;
    BIND_OUTPUT(bounds, aabb_min, lower, count, 3);
    BIND_OUTPUT(bounds, aabb_max, upper, count, 3);
    BIND_OUTPUT(bounds, center, center, count, 3);
    BIND_OUTPUT(bounds, radius, radius, count, 1);
    BIND_INTEGERS(bounds, status, geom_status, count);
    if (count == 0 || c->job.env_count == 0 || c->fields.count == 0) {
        return ABUT_OK;
    }
    TRY(finish_binding(c, false, error));
    return abut_run_scene(&c->on, &c->job, WORK_BOUNDS, error);
}

abut_result abut_scene_collide(abut_scene *scene, const abut_geoms_state *geoms,
                               const abut_collisions_state *collisions,
                               const abut_solve_options *options, abut_error *error) {
    call c[1];
    abut_collisions_state own;
    TRY(begin_step(c, scene, geoms, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_collisions_state, sol_params), collisions,
                         "collisions", error));
    TRY(abut_check_count("collisions", "max_contacts", own.max_contacts, 0, INT32_MAX, error));
    geoms = &c->geoms;
    collisions = &own;
    int count = c->job.geom_count;
    int most = c->job.max_contacts = (int)own.max_contacts;
    c->job.pad = own.pad != 0;
    BIND_INPUT(geoms, friction, frictions[0], count, 1);
    BIND_INPUT(geoms, friction_torsional, frictions[1], count, 1);
    BIND_INPUT(geoms, friction_rolling, frictions[2], count, 1);
    BIND_INPUT(geoms, friction_ratio, friction_ratio, count, 1);
    BIND_INPUT(geoms, sol_params, solver_parameters, count, SOLVER_PARAMETERS);
    BIND_INTEGERS(collisions, n_contacts, contact_count, 1);
    BIND_INTEGERS(collisions, n_contacts_needed, contacts_needed, 1);
    BIND_INTEGERS(collisions, n_pairs_needed, pairs_needed, 1);
    BIND_INTEGERS(collisions, status, status, 1);
    if (most > 0) {
        BIND_INTEGERS(collisions, geom_a, contact_geoms[SIDE_A], most);
        BIND_INTEGERS(collisions, geom_b, contact_geoms[SIDE_B], most);
        BIND_INTEGERS(collisions, link_a, contact_links[SIDE_A], most);
        BIND_INTEGERS(collisions, link_b, contact_links[SIDE_B], most);
        BIND_INTEGERS(collisions, pair_idx, contact_pair, most);
        BIND_OUTPUT(collisions, pos, position, most, 3);
        BIND_OUTPUT(collisions, normal, normal, most, 3);
        BIND_OUTPUT(collisions, penetration, penetration, most, 1);
        BIND_OUTPUT(collisions, friction, contact_frictions[0], most, 1);
        BIND_OUTPUT(collisions, friction_torsional, contact_frictions[1], most, 1);
        BIND_OUTPUT(collisions, friction_rolling, contact_frictions[2], most, 1);
        BIND_OUTPUT(collisions, sol_params, contact_parameters, most, SOLVER_PARAMETERS);
    }
    TRY(finish_binding(c, true, error));
    return abut_run_scene(&c->on, &c->job, scene->tables.tree ? WORK_BVH : WORK_LIST, error);
}

/* The gathered pairs go through an ordinary solve. */
static abut_result solve_gathered(const call *c, bool distance, abut_error *error) {
    const scene_job *job = &c->job;
    int64_t real_bytes = c->on.precision == ABUT_FLOAT32 ? 4 : 8;
#define PART(of, first, bytes)                                                                     \
    abut_strided((char *)(of).data + (of).component_stride * (first) * (bytes), (of).outer_stride, \
                 1, (of).component_stride)
#define REALS(wanted, first) ((wanted) ? PART(job->dense, first, real_bytes) : abut_single(NULL))
    abut_pairs_state pairs = abut_default_pairs();
    pairs.n_pairs = job->pair_count;
    pairs.n_envs = job->env_count;
    pairs.shapes_a = pairs.shapes_b = c->on.shapes;
    pairs.precision = c->on.precision;
    pairs.rotation_format = c->geoms.rotation_format;
    pairs.index_a = PART(job->dense_integers, 0, 4);
    pairs.index_b = PART(job->dense_integers, 1, 4);
    pairs.pos_a = REALS(true, DENSE_POSITION);
    pairs.pos_b = REALS(true, DENSE_SIDE + DENSE_POSITION);
    pairs.rot_a = REALS(true, DENSE_ROTATION);
    pairs.rot_b = REALS(true, DENSE_SIDE + DENSE_ROTATION);
    pairs.size_a = REALS(job->geoms.size.data, DENSE_SIZE);
    pairs.size_b = REALS(job->geoms.size.data, DENSE_SIDE + DENSE_SIZE);
    pairs.warm = REALS(true, DENSE_WARM);
    bool second = job->joint_hessian.data;
    bool first = second || job->joint_gradient.data;
#define ASK(results, measure)                                                  \
    (results).measure = REALS(true, DENSE_VALUE), (results).warm = pairs.warm, \
    (results).status = PART(job->dense_integers, 2, 4),                        \
    (results).d_##measure##_a = REALS(first, DENSE_GRADIENT),                  \
    (results).d_##measure = REALS(first, DENSE_GRADIENT + 6),                  \
    (results).dd_##measure##_a = REALS(second, DENSE_HESSIAN),                 \
    (results).dd_##measure = REALS(second, DENSE_HESSIAN + 36),                \
    (results).dd_##measure##_ab = REALS(second, DENSE_HESSIAN + 72)
    if (distance) {
        abut_distances_state results = abut_default_distances();
        ASK(results, distance);
        return abut_distance(c->on.context, &pairs, &results, &c->on.options, error);
    }
    abut_contacts_state results = abut_default_contacts();
    ASK(results, alpha);
    return abut_contact(c->on.context, &pairs, &results, &c->on.options, error);
}

static abut_result bind_joints(call *c, int links, const abut_joints_state *joints,
                               abut_error *error) {
    abut_joints_state own;
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_joints_state, root_com), joints, "joints",
                         error));
    if (!own.link_jacobians.data && !(own.cdof_ang.data && own.cdof_vel.data && c->job.moves)) {
        return REFUSE(error, "derivatives need joints.link_jacobians, or else joints.cdof_ang and "
                             "cdof_vel with info.dof_start and dof_count");
    }
    int dofs = c->job.dof_count;
    joints = &own;
    BIND_INPUT(joints, cdof_ang, angular, dofs, 3);
    BIND_INPUT(joints, cdof_vel, linear, dofs, 3);
    BIND_INPUT(joints, link_jacobians, link_jacobians, links, 6 * dofs);
    BIND_INPUT(joints, root_com, root_center, links, 3);
    return ABUT_OK;
}

abut_result abut_scene_measure(abut_scene *scene, const abut_geoms_state *geoms,
                               const abut_joints_state *joints, const abut_measures_state *measures,
                               const abut_solve_options *options, abut_error *error) {
    call c[1];
    abut_measures_state own;
    TRY(begin_step(c, scene, geoms, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_measures_state, dd_value), measures,
                         "measures", error));
    if (!c->job.dense.data) {
        return REFUSE(error, "the scene was made without options.dense");
    }
    measures = &own;
    int pairs = c->job.pair_count;
    int dofs = c->job.dof_count;
    if (pairs == 0) {
        return ABUT_OK;
    }
    BIND_OUTPUT(measures, value, value, pairs, 1);
    BIND_INTEGERS(measures, status, pair_status, pairs);
    if (own.d_value.data || own.dd_value.data) {
        TRY(abut_check_count("info", "n_dofs", dofs, 1, INT32_MAX, error));
        BIND_OUTPUT(measures, d_value, joint_gradient, pairs, dofs);
        BIND_OUTPUT(measures, dd_value, joint_hessian, pairs, dofs * dofs);
        TRY(bind_joints(c, scene->tables.link_count, joints, error));
    }
    TRY(finish_binding(c, true, error));
    TRY(abut_run_scene(&c->on, &c->job, WORK_GATHER, error));
    TRY(solve_gathered(c, own.distance != 0, error));
    return abut_run_scene(&c->on, &c->job, WORK_JOINTS, error);
}

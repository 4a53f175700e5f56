/* Creates and destroys a scene, and tells the caller which pairs it has listed. */
#include "abut/scene.h"

#include <stdint.h>
#include <stdlib.h>

#include "abi/field.h"
#include "abi/scene_job.h"
#include "abi/shape_table.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "backends/cuda_turns.h"
#include "core/arguments.h"
#include "core/error.h"
#include "scene/info.h"
#include "scene/state.h"
#include "scene/static_geoms.h"
#include "scene/workspace.h"

static abut_result check_not_negative(const char *name, double value, abut_error *error) {
    if (!(value >= 0 && value <= MAX_LENGTH)) {
        return REFUSE(error, "options.%s is %g; it must be finite and not negative", name, value);
    }
    return ABUT_OK;
}

static abut_result read_options(abut_scene_options *options, const abut_scene_options *given,
                                abut_error *error) {
    *options = abut_default_scene_options();
    if (given) {
        TRY(abut_read_struct(options, sizeof *options,
                             END_OF(abut_scene_options, least_time_constant), given, "options",
                             error));
    }
    TRY(abut_check_count("options", "signs", options->signs, 0, ABUT_HOST_MUJOCO, error));
    TRY(abut_check_count("options", "broad_phase", options->broad_phase, 0, ABUT_BROAD_PHASE_TREE,
                         error));
    TRY(abut_check_count("options", "max_pairs", options->max_pairs, 0, MAX_SCENE_PAIRS, error));
    TRY(abut_check_manifold("options", options->max_points, options->manifold_angle, error));
    TRY(check_not_negative("margin", options->margin, error));
    TRY(check_not_negative("least_friction", options->least_friction, error));
    return check_not_negative("least_time_constant", options->least_time_constant, error);
}

static abut_result set_up(abut_scene *scene, const abut_scene_info *given_info,
                          const abut_scene_options *given_options, abut_error *error) {
    abut_scene_info info;
    TRY(abut_read_struct(&info, sizeof info, END_OF(abut_scene_info, dof_group), given_info, "info",
                         error));
    abut_scene_options options;
    TRY(read_options(&options, given_options, error));
    TRY(abut_read_scene(scene, &info, &options, error));
    TRY(abut_prepare(scene->context, scene->shapes, error));
    scene->job = (scene_job){.env_count = (int)info.n_envs,
                             .geom_count = (int)info.n_geoms,
                             .dof_count = (int)info.n_dofs,
                             .pair_count = scene->tables.pair_count,
                             .given_count = scene->tables.given_count,
                             .excluded_count = scene->tables.excluded_count,
                             .friction_mix = (int)info.friction_mix,
                             .solver_mix = (int)info.solver_mix,
                             .greater_margin = info.greater_margin != 0,
                             .pairs_only = info.pairs_only != 0,
                             .own_frames_keep_sizes = info.host == ABUT_HOST_MUJOCO,
                             .mujoco_signs = options.signs == ABUT_HOST_MUJOCO,
                             .max_points = (int)options.max_points,
                             .manifold_angle = (float)options.manifold_angle,
                             .least_friction = options.least_friction,
                             .least_time_constant = options.least_time_constant};
    TRY(abut_create_workspace(scene, &options, error));
    return abut_start_static_geoms(scene, error);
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

static void free_tables(scene_tables *tables) {
    free(tables->geoms);
    free(tables->pairs);
    free(tables->excluded);
    free(tables->row_shapes);
    free(tables->local_boxes);
    free(tables->static_poses);
    free(tables->mixing_rules);
    free(tables->pair_materials);
    free((void *)tables->placed.geoms);
    free((void *)tables->in_static_bvh.geoms);
    free(tables->tests);
    free(tables->listed_tests);
    free(tables->runs);
    free(tables->spans);
    free(tables->links);
    free(tables->moves);
    free(tables->dof_groups);
}

void abut_scene_destroy(abut_scene *scene) {
    if (!scene) {
        return;
    }
    free_tables(&scene->tables);
    free(scene->scratches.arrays);
    free((void *)scene->scratches.busy);
    abut_cuda_close_turns(&scene->turns);
    abut_free(scene->context, scene->memory);
    abut_shapes_destroy(scene->shapes);
    free(scene);
}

/* The table is sorted by geoms, so each pair goes back to its place and to the caller's order. */
int64_t abut_scene_pairs(const abut_scene *scene, int32_t (*pairs)[2], int64_t capacity) {
    int count = scene ? scene->tables.pair_count : 0;
    for (int k = 0; pairs && k < count; k++) {
        const pair_record *pair = &scene->tables.pairs[k];
        if (pair->pair_index < capacity) {
            pairs[pair->pair_index][SIDE_A] = pair->swapped ? pair->b : pair->a;
            pairs[pair->pair_index][SIDE_B] = pair->swapped ? pair->a : pair->b;
        }
    }
    return count;
}

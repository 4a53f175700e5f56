/* abut_scene_measure, the dense mode: the measure of every listed pair, with its derivatives by the
 * joint coordinates.
 *
 * 1. PHASE_GATHER copies each pair's two poses and shapes into the scene's dense arrays.
 * 2. An ordinary query on pairs solves them there, with derivatives by the bodies' twists.
 * 3. PHASE_JOINTS writes the measures, and carries those derivatives to the joints. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/queries.h"
#include "abi/scene_job.h"
#include "abut/bounds.h"
#include "abut/contact.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "api/pairs.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/fields.h"
#include "scene/call.h"
#include "scene/phases.h"
#include "scene/state.h"
#include "scene/workspace.h"

#define HESSIAN_BLOCK_SIZE (TWIST_SIZE * TWIST_SIZE)

/* The components of a dense array from `first` on, as a public field. */
static abut_field dense_part(const field *dense, int first, long long element_bytes) {
    const char *data = (const char *)dense->data + first * dense->component_stride * element_bytes;
    return abut_strided(data, dense->outer_stride, dense->inner_stride, dense->component_stride);
}

static abut_field dense_reals(const scene_call *call, int first) {
    return dense_part(&call->job.dense, first, bytes_per_real(call->geoms.precision));
}

static abut_field dense_integer(const scene_call *call, int which) {
    return dense_part(&call->job.dense_integers, which, sizeof(int32_t));
}

static abut_pairs_state gathered_pairs(const scene_call *call) {
    abut_pairs_state pairs = abut_default_pairs();
    pairs.n_pairs = call->job.pair_count;
    pairs.n_envs = call->job.env_count;
    pairs.precision = call->geoms.precision;
    pairs.rotation_format = call->geoms.rotation_format;
    pairs.shapes_a = call->shapes;
    pairs.shapes_b = call->shapes;
    pairs.index_a = dense_integer(call, DENSE_ROW_A);
    pairs.index_b = dense_integer(call, DENSE_ROW_B);
    pairs.pos_a = dense_reals(call, DENSE_POSITION);
    pairs.pos_b = dense_reals(call, DENSE_SIDE + DENSE_POSITION);
    pairs.rot_a = dense_reals(call, DENSE_ROTATION);
    pairs.rot_b = dense_reals(call, DENSE_SIDE + DENSE_ROTATION);
    if (call->geoms.size.data) {
        pairs.size_a = dense_reals(call, DENSE_SIZE);
        pairs.size_b = dense_reals(call, DENSE_SIDE + DENSE_SIZE);
    }
    pairs.warm = dense_reals(call, DENSE_WARM);
    return pairs;
}

/* A Hessian by the joints needs the gradient by the twists too, since the joints' axes turn. */
static common_results wanted_results(const scene_call *call) {
    bool wants_hessian = call->job.joint_hessian.data != NULL;
    bool wants_gradient = wants_hessian || call->job.joint_gradient.data != NULL;
    common_results results = {.measure = dense_reals(call, DENSE_MEASURE),
                              .status = dense_integer(call, DENSE_STATUS),
                              .warm = dense_reals(call, DENSE_WARM)};
    if (wants_gradient) {
        results.d_measure_a = dense_reals(call, DENSE_GRADIENT);
        results.d_measure = dense_reals(call, DENSE_GRADIENT + TWIST_SIZE);
    }
    if (wants_hessian) {
        results.dd_measure_a = dense_reals(call, DENSE_HESSIAN);
        results.dd_measure = dense_reals(call, DENSE_HESSIAN + HESSIAN_BLOCK_SIZE);
        results.dd_measure_ab = dense_reals(call, DENSE_HESSIAN + 2 * HESSIAN_BLOCK_SIZE);
    }
    return results;
}

static abut_result solve_gathered(const scene_call *call, const query_descriptor *query,
                                  abut_error *error) {
    const abut_pairs_state pairs = gathered_pairs(call);
    const common_results results = wanted_results(call);
    return abut_solve_pairs(call->context, query, &pairs, &results, &call->options, error);
}

/* The joints are read only if a derivative is wanted. */
static abut_result bind_measures(scene_call *call, const abut_measures_state *measures,
                                 const abut_joints_state *joints, abut_error *error) {
    int pairs = call->job.pair_count;
    int dofs = call->job.dof_count;
    BIND_OUTPUT(call, measures, value, value, pairs, 1);
    BIND_INTEGER_OUTPUT(call, measures, status, pair_status, pairs);
    if (!measures->d_value.data && !measures->dd_value.data) {
        return ABUT_OK;
    }
    TRY(abut_check_count("info", "n_dofs", dofs, 1, INT32_MAX, error));
    BIND_OUTPUT(call, measures, d_value, joint_gradient, pairs, dofs);
    BIND_OUTPUT(call, measures, dd_value, joint_hessian, pairs, dofs * dofs);
    return abut_bind_joints(call, joints, call->job.moves != NULL, error);
}

abut_result abut_scene_measure(abut_scene *scene, const abut_geoms_state *geoms,
                               const abut_joints_state *joints, const abut_measures_state *measures,
                               const abut_solve_options *options, abut_error *error) {
    scene_call call;
    TRY(abut_begin_scene_call(&call, scene, geoms, options, error));
    abut_measures_state fields;
    TRY(abut_read_struct(&fields, sizeof fields, END_OF(abut_measures_state, dd_value), measures,
                         "measures", error));
    if (!call.job.dense.data) {
        return REFUSE(error, "the scene was made without options.dense");
    }
    if (call.job.pair_count == 0) {
        return ABUT_OK;
    }
    TRY(bind_measures(&call, &fields, joints, error));
    TRY(abut_apply_call_binding(&call, error));
    const query_descriptor *query = fields.distance ? &abut_distance_query : &abut_growth_query;
    TRY(abut_run_pipeline(&call, PIPELINE_GATHER, error));
    TRY(solve_gathered(&call, query, error));
    return abut_run_pipeline(&call, PIPELINE_JOINTS, error);
}

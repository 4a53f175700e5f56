/* abut_sweep: binds the pairs, their motions and their results to one job. */
#include "abut/sweep.h"

#include <math.h>

#include "abi/field.h"
#include "abi/motion_jobs.h"
#include "abi/pair_fields.h"
#include "abut/contact.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "api/binding.h"
#include "api/pairs.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/fields.h"
#include "motion/call.h"
#include "shapes/table.h"

static void bind_poses(motion_call *call, const abut_pairs_state *pairs,
                       const abut_motions_state *motions, sweep_job *job) {
    const int rotation = rotation_components(pairs->rotation_format);
    body_fields *a = &job->sides[SIDE_A];
    body_fields *b = &job->sides[SIDE_B];
    BIND_READ(call, pairs, pos_a, a->position, 3);
    BIND_READ(call, pairs, pos_b, b->position, 3);
    BIND_READ(call, pairs, rot_a, a->rotation, rotation);
    BIND_READ(call, pairs, rot_b, b->rotation, rotation);
    BIND_READ(call, pairs, size_a, a->size, pairs->shapes_a->size_count);
    BIND_READ(call, pairs, size_b, b->size, pairs->shapes_b->size_count);
    BIND_ITEMS(call, pairs, index_a, a->index, 1, ELEMENT_INT32, FIELD_READ);
    BIND_ITEMS(call, pairs, index_b, b->index, 1, ELEMENT_INT32, FIELD_READ);
    BIND_READ(call, motions, end_pos_a, job->end_positions[SIDE_A], 3);
    BIND_READ(call, motions, end_pos_b, job->end_positions[SIDE_B], 3);
    BIND_READ(call, motions, end_rot_a, job->end_rotations[SIDE_A], rotation);
    BIND_READ(call, motions, end_rot_b, job->end_rotations[SIDE_B], rotation);
}

static void bind_values(motion_call *call, const abut_sweeps_state *sweeps, sweep_job *job) {
    BIND_ITEMS(call, sweeps, hit, job->hit, 1, ELEMENT_BOOLEAN, FIELD_WRITTEN);
    BIND_WRITTEN_INTEGERS(call, sweeps, status, job->status, 1);
    BIND_WRITTEN(call, sweeps, time, job->time, 1);
    BIND_WRITTEN(call, sweeps, distance, job->distance, 1);
    BIND_WRITTEN(call, sweeps, time_of_distance, job->time_of_distance, 1);
    BIND_WRITTEN(call, sweeps, normal, job->normal, 3);
    BIND_WRITTEN(call, sweeps, witness_a, job->witnesses[SIDE_A], 3);
    BIND_WRITTEN(call, sweeps, witness_b, job->witnesses[SIDE_B], 3);
}

static void bind_gradients(motion_call *call, const abut_sweeps_state *sweeps, sweep_job *job) {
    field(*of_time)[2] = job->time_gradients;
    field(*of_distance)[2] = job->distance_gradients;
    BIND_WRITTEN(call, sweeps, d_time_start_a, of_time[SIDE_A][AT_START], TWIST_SIZE);
    BIND_WRITTEN(call, sweeps, d_time_end_a, of_time[SIDE_A][AT_END], TWIST_SIZE);
    BIND_WRITTEN(call, sweeps, d_time_start_b, of_time[SIDE_B][AT_START], TWIST_SIZE);
    BIND_WRITTEN(call, sweeps, d_time_end_b, of_time[SIDE_B][AT_END], TWIST_SIZE);
    BIND_WRITTEN(call, sweeps, d_distance_start_a, of_distance[SIDE_A][AT_START], TWIST_SIZE);
    BIND_WRITTEN(call, sweeps, d_distance_end_a, of_distance[SIDE_A][AT_END], TWIST_SIZE);
    BIND_WRITTEN(call, sweeps, d_distance_start_b, of_distance[SIDE_B][AT_START], TWIST_SIZE);
    BIND_WRITTEN(call, sweeps, d_distance_end_b, of_distance[SIDE_B][AT_END], TWIST_SIZE);
}

abut_result abut_sweep(abut_context *context, const abut_pairs_state *pairs,
                       const abut_motions_state *motions, const abut_sweeps_state *sweeps,
                       const abut_solve_options *options, abut_error *error) {
    abut_pairs_state starts;
    abut_motions_state ends;
    abut_sweeps_state results;
    TRY(abut_read_pairs(&starts, pairs, &abut_distance_query, error));
    TRY(abut_read_struct(&ends, sizeof ends, END_OF(abut_motions_state, cutoff), motions, "motions",
                         error));
    TRY(abut_read_struct(&results, sizeof results, END_OF(abut_sweeps_state, d_distance_end_b),
                         sweeps, "sweeps", error));
    TRY(abut_check_reach("motions.margin", ends.margin, error));
    const double cutoff = ends.has_cutoff ? ends.cutoff : (double)INFINITY;
    TRY(abut_check_cutoff("motions.cutoff", cutoff, error));

    motion_call call;
    const batch_extents batch = {starts.n_pairs, starts.n_envs, starts.precision};
    TRY(abut_begin_motion_call(&call, context, batch, options, error));
    sweep_job job = {
        .rotation_format = (int)starts.rotation_format, .margin = ends.margin, .cutoff = cutoff};
    bind_poses(&call, &starts, &ends, &job);
    bind_values(&call, &results, &job);
    bind_gradients(&call, &results, &job);
    if (has_no_work(&call)) {
        return ABUT_OK;
    }
    TRY(abut_apply_binding(&call.binding, batch, &job.inner_count, &job.outer_count, error));

    const abut_shapes *const tables[2] = {starts.shapes_a, starts.shapes_b};
    TRY(abut_place_motion_call(&call, tables, error));
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        TRY(abut_view_for_call(&call, tables[side], &job.sides[side].shapes, error));
    }
    job.scratch = call.module.scratch;
    return abut_run_motion_call(&call, MOTION_SWEEP, &job, error);
}

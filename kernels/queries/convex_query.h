/* One vector of a job's pairs through the convex solver: load them, run the query's driver, and
 * write. */
#ifndef ABUT_QUERIES_CONVEX_QUERY_H
#define ABUT_QUERIES_CONVEX_QUERY_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"
#include "abi/queries.h"
#include "convex/compliance.h"
#include "convex/facing_pair.h"
#include "convex/jacobians.h"
#include "convex/manifold.h"
#include "convex/manifold_quantities.h"
#include "convex/pair.h"
#include "convex/point_motion.h"
#include "convex/quantities.h"
#include "convex/size_jacobians.h"
#include "convex/solution.h"
#include "convex/tolerances.h"
#include "convex/warm_state.h"
#include "convex/world_contact.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "io/quantities.h"
#include "math/vector3.h"
#include "queries/distance.h"
#include "queries/growth.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

INLINE void load_convex_pair(const pair_job *job, convex_lanes *s) {
    ROLLED for (int side = 0; side < 2; side++) {
        loaded_body *body = &s->pair.body[side];
        load_body(&job->sides[side], job->rotation_format, false, &s->items, &body->shape,
                  &body->place);
    }
    s->pair.scratch = job->scratch;
    join_bodies(&s->pair, job->query);
}

/* `warm` loses the lanes that have no usable state. */
INLINE warm_state read_warm_state(const pair_job *job, const convex_lanes *s, mask *warm) {
    real state[CONVEX_WARM_VALUES] = {REAL(0)};
    if (job->warm_in.data) {
        read_reals(&job->warm_in, &s->items, CONVEX_WARM_VALUES, state);
    }
    mask usable;
    warm_state last = unpack_warm_state(&s->pair, state, &usable);
    *warm &= usable;
    return last;
}

INLINE solution_detail detail_wanted(const pair_job *job) {
    return job->wanted & (WANT_JACOBIANS_A | WANT_JACOBIANS_B | WANT_VJP | WANT_SIZE_JACOBIANS)
               ? DETAIL_RATES
               : DETAIL_FLAGS;
}

/* The two drivers. `warm` has the lanes that may start warm. */
OUTLINED_ON_GPU void run_growth(const pair_job *job, mask wanted, mask warm, convex_lanes *s) {
    warm_state last = read_warm_state(job, s, &warm);
    solve_growth(&s->pair, wanted, warm, &last, detail_wanted(job), &s->solution);
}

OUTLINED_ON_GPU void run_distance(const pair_job *job, mask wanted, mask warm, convex_lanes *s) {
    warm_state last = read_warm_state(job, s, &warm);
    solve_distance(&s->pair, wanted, warm, &last, true, detail_wanted(job), &s->solution);
}

INLINE void run_driver(const pair_job *job, mask wanted, mask may_start_warm, convex_lanes *s) {
    switch (job->query.kind) {
    case QUERY_GROWTH:
        run_growth(job, wanted, wanted & may_start_warm, s);
        break;
    default:
        run_distance(job, wanted, wanted & may_start_warm, s);
    }
}

/* Whether the values, and the system that the derivatives come from, are all numbers. A sum is not
 * finite if any term is not, and a failed normal is zero rather than of length 1. */
INLINE mask is_sound(const world_contact *contact, const quantities *values) {
    real sum = values->of[QUANTITY_SEPARATION][0] + values->of[QUANTITY_MEASURE][0] +
               contact->compliance.by_mismatch.xx + contact->compliance.by_turn.yy;
    UNROLLED for (int k = 0; k < 3; k++) {
        sum += values->of[QUANTITY_POINT][k] + values->of[QUANTITY_WITNESS_B][k];
    }
    return is_finite(sum) & greater(length_squared(contact->normal), REAL(0.5));
}

/* A query's manifold, with all that it takes to find it. The solution and the contact leave no room
 * for these on a GPU's stack. */
typedef struct {
    manifold_scratch finding;
    facing_pair faces[SCRATCH_COLUMNS];
    moving_faces moving[SCRATCH_COLUMNS];
    point_motion motions[SCRATCH_COLUMNS][MAX_POINTS];
} manifold_query_scratch;

/* The dimension of the manifold of the faces that are level but for rounding. */
OUTLINED real level_dimension(const convex_lanes *s) {
    BORROW_SCRATCH(manifold_query_scratch, scratch, s->pair.scratch);
    manifold_request request = whole_manifold(REAL(MIN_MANIFOLD_SINE), 1);
    const manifold *m = find_manifold(&s->pair, &s->solution.at, &request, 0,
                                      &scratch->faces[own_column()], &scratch->finding);
    real dimension = m->dimension;
    RETURN_SCRATCH(scratch);
    return dimension;
}

/* The features alone can mislead in two ways, and then the manifold of the level faces decides.
 *
 *   - Witness points at the very corner of a flat contact look like a kink. But the dimensions of
 * the contact set and of the set of normals sum to at most 2.
 *   - The last Newton step may have turned the normal until an inactive edge or face is level. */
INLINE void resolve_degeneracy(convex_lanes *s, mask coincident) {
    feature_model *model = &s->solution.model;
    mask at_corner = model->flat & greater(model->cone_dimension, REAL(0)) & mask_not(coincident);
    vector turn = magnitudes(subtract(s->solution.at.normal, model->normal));
    real slope = minimum(model->of[SIDE_A].inactive_slope, model->of[SIDE_B].inactive_slope);
    mask may_be_level = s->ok & mask_not(model->flat) &
                        less(slope, turn.x + turn.y + turn.z + REAL(MIN_MANIFOLD_SINE));
    if (any_lane(at_corner | may_be_level)) {
        real dimension = level_dimension(s);
        mask spread = greater(dimension, REAL(0));
        model->cone_dimension = choose(
            at_corner, minimum(model->cone_dimension, REAL(2) - dimension), model->cone_dimension);
        model->flat &= mask_not(at_corner) | spread | all_if(has_implicit(&s->pair));
        model->flat |= may_be_level & spread;
    }
}

/* The outputs that have no derivatives, but for the manifold's. */
INLINE void write_convex_reports(const pair_job *job, const convex_lanes *s, real failures,
                                 mask coincident) {
    const feature_model *model = &s->solution.model;
    mask kink = greater(model->cone_dimension, REAL(0));
    /* Away from a kink, refinement fails only where the contact is too nearly flat to place the
     * point. */
    mask loose = model->flat | (s->solution.unrefined & mask_not(kink));
    real remarks =
        flag(coincident, STATUS_COINCIDENT) + flag(s->solution.depth_unproved, STATUS_DEEP) +
        flag(coincident | loose | s->solution.depth_tied, STATUS_WITNESS_JACOBIAN_INVALID) +
        flag(coincident | kink, STATUS_NORMAL_JACOBIAN_INVALID);
    write_integers(&job->reports[REPORT_STATUS], &s->items, failures + zero_unless(s->ok, remarks));
    write_integers(&job->reports[REPORT_ITERATIONS], &s->items, s->solution.evaluations);
    write_booleans(&job->reports[REPORT_OK], &s->items, s->ok);
    real state[WARM_VALUES] = {REAL(0)};
    warm_state next = warm_state_of(&s->pair, &s->solution);
    pack_warm_state(&s->pair, &next, state);
    write_or_zero(&job->reports[REPORT_WARM], &s->items, 0, 1, WARM_VALUES, state, s->ok);
}

INLINE void write_manifold(const pair_job *job, const convex_lanes *s, const manifold *m) {
    ROLLED for (int point = 0; point < job->max_points; point++) {
        quantities values;
        contact_arms at = point_arms(s->contact, m, &m->points[point]);
        set_point_values(s->contact, &at, &values);
        write_point(job, &s->items, point, &values, s->ok);
    }
    write_integers(&job->reports[REPORT_MANIFOLD_COUNT], &s->items, zero_unless(s->ok, m->count));
    write_integers(&job->reports[REPORT_MANIFOLD_DIMENSION], &s->items,
                   zero_unless(s->ok, m->dimension));
    write_integers(&job->reports[REPORT_CONE_DIMENSION], &s->items,
                   zero_unless(s->ok, s->solution.model.cone_dimension));
}

INLINE void write_convex_derivatives(const pair_job *job, const convex_lanes *s) {
    write_twist_derivatives(job, s);
    write_size_derivatives(job, s);
}

OUTLINED void write_manifold_and_derivatives(const pair_job *job, convex_lanes *s) {
    BORROW_SCRATCH(manifold_query_scratch, scratch, s->pair.scratch);
    facing_pair *facing = &scratch->faces[own_column()];
    manifold_request request = whole_manifold(manifold_sine(job->manifold_angle), job->max_points);
    manifold *m = find_manifold(&s->pair, &s->solution.at, &request, 0, facing, &scratch->finding);
    if (job->wanted & WANT_MANIFOLD_RATES) {
        moving_faces *moving = &scratch->moving[own_column()];
        moving->pair = &s->pair;
        moving->facing = facing;
        moving->has_sizes = (job->wanted & WANT_SIZE_JACOBIANS) != 0;
        find_point_motions(moving, m, job->max_points, scratch->motions[own_column()]);
    }
    place_manifold(&s->pair, m);
    write_manifold(job, s, m);

    s->contact_manifold = m;
    s->motions = scratch->motions[own_column()];
    write_convex_derivatives(job, s);
    s->contact_manifold = 0;
    s->motions = 0;
    RETURN_SCRATCH(scratch);
}

/* Writes the outputs that may need the manifold: the reports, the manifold itself and the
 * derivatives. */
OUTLINED void write_convex_details(const pair_job *job, convex_lanes *s, real failures,
                                   mask coincident) {
    resolve_degeneracy(s, coincident);

    /* Between two normals of one depth, the distance has a kink. */
    feature_model *model = &s->solution.model;
    model->cone_dimension = maximum(model->cone_dimension, one_if(s->solution.depth_tied));
    write_convex_reports(job, s, failures, coincident);
    if (job->wanted & WANT_MANIFOLD) {
        write_manifold_and_derivatives(job, s);
    } else {
        write_convex_derivatives(job, s);
    }
}

/* Writes every output of solved pairs. */
OUTLINED_ON_GPU void write_convex_outputs(const pair_job *job, convex_lanes *s, mask good_poses,
                                          mask good_shapes, mask coincident) {
    world_contact contact;
    place_contact(&s->pair, &s->solution, &contact);
    quantities values = contact_quantities(&contact);
    s->ok = good_poses & good_shapes & s->solution.converged & is_sound(&contact, &values);
    write_quantities(job, &s->items, &values, s->ok);

    s->contact = &contact;
    write_convex_details(job, s, failure_flags(good_poses, good_shapes, s->ok), coincident);
    s->contact = 0;
}

/* `s->items` is already set, and its lanes share their families. */
INLINE void solve_convex_query(const pair_job *job, convex_lanes *s) {
    write_no_parts(job, &s->items);
    load_convex_pair(job, s);
    const placement *a = place_of(&s->pair, SIDE_A);
    const placement *b = place_of(&s->pair, SIDE_B);
    mask good_shapes = a->good_shape & b->good_shape;
    mask good_poses = a->good_pose & b->good_pose & (s->pair.line.finite | mask_not(good_shapes));
    mask coincident = s->pair.line.coincident & all_if(s->pair.both_grow);

    run_driver(job, good_poses & good_shapes, mask_not(coincident), s);
    write_convex_outputs(job, s, good_poses, good_shapes, coincident);
}

#endif

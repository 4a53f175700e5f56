/* The growth query for pairs of smooth shapes, by the Newton solver. growth.h has the other pairs.
 *
 *   1. Load both bodies.
 *   2. Start each lane from its warm state, or from float32's result, or from the proxy ellipsoids.
 *   3. Run the Newton loop, and go back to 2 if a warm start has not converged.
 *   4. Write the values, and then whichever derivatives are wanted. */
#ifndef ABUT_QUERIES_SMOOTH_GROWTH_H
#define ABUT_QUERIES_SMOOTH_GROWTH_H

#include "abi/cpu_entry.h"
#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"
#include "io/center_line.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "io/quantities.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "newton/float32_start.h"
#include "newton/jacobians.h"
#include "newton/line_search.h"
#include "newton/loop.h"
#include "newton/sensitivity.h"
#include "newton/solution.h"
#include "newton/start.h"
#include "newton/tuning.h"
#include "simd/lanes.h"
#include "simd/parking.h"

/* Loads both bodies, and returns the map from b's unit frame to a's. */
INLINE matrix load_pair(const pair_job *job, newton_lanes *s) {
    load_body(&job->sides[SIDE_A], job->rotation_format, false, &s->items, &s->pair.a,
              &s->place[SIDE_A]);
    load_body(&job->sides[SIDE_B], job->rotation_format, false, &s->items, &s->pair.b,
              &s->place[SIDE_B]);
    vector axes_a = s->pair.a.axes;
    vector axes_b = s->pair.b.axes;
    s->line = join_centers(&s->place[SIDE_A], &s->place[SIDE_B], axes_a, axes_b);

    matrix a = transpose(&s->place[SIDE_A].frame);
    matrix b = transpose(&s->place[SIDE_B].frame);
    matrix b_to_a = product_transposed(&a, &b);
    matrix a_to_b = transpose(&b_to_a);
    a_to_b = scale_columns(&a_to_b, axes_a);
    b_to_a = scale_columns(&b_to_a, axes_b);
    s->pair.to_b = scale_rows(reciprocals(axes_b), &a_to_b);
    return scale_rows(reciprocals(axes_a), &b_to_a);
}

INLINE mask good_poses(const newton_lanes *s) {
    return s->place[SIDE_A].good_pose & s->place[SIDE_B].good_pose;
}
INLINE mask good_shapes(const newton_lanes *s) {
    return s->place[SIDE_A].good_shape & s->place[SIDE_B].good_shape;
}

/* How a vector of pairs is started. */
typedef struct {
    matrix to_a;
    newton_start from;
    mask skipped;
    mask warm;               /* `from` is an earlier result */
    mask stale;              /* such a start has been tried, and did not converge */
    real wasted, in_float32; /* the evaluations of that try, and those in float32 */
} start_plan;

INLINE void choose_start(mask chosen, const newton_start *other, newton_start *from) {
    from->at.p = choose_vector(chosen, other->at.p, from->at.p);
    from->at.q = choose_vector(chosen, other->at.q, from->at.q);
    from->at.weight_a = choose(chosen, other->at.weight_a, from->at.weight_a);
    from->at.weight_b = choose(chosen, other->at.weight_b, from->at.weight_b);
    from->reach = choose(chosen, other->reach, from->reach);
}

INLINE mask unstarted(const start_plan *b) { return mask_not(b->warm | b->skipped); }

/* Starts from an earlier result, in those of the `wanted` lanes where that is usable. */
INLINE void start_warm(const newton_lanes *s, iterate last, mask wanted, start_plan *b) {
    mask usable;
    newton_start from =
        warm_start(last, &b->to_a, &s->pair.to_b, s->line.unit_frame_direction, &usable);
    choose_start(wanted & usable, &from, &b->from);
    b->warm |= wanted & usable;
}

/* Starts from the proxy ellipsoids, in the lanes that are left. */
OUTLINED_ON_CPU void start_cold(const newton_lanes *s, start_plan *b) {
    if (any_lane(unstarted(b))) {
        newton_start from = cold_start(&b->to_a, &s->pair.to_b, s->line.unit_frame_direction);
        choose_start(mask_not(b->warm), &from, &b->from);
    }
}

INLINE void begin_growth(const pair_job *job, newton_lanes *s, start_plan *b) {
    newton_start none = {{zero_vector(), zero_vector(), REAL(0), REAL(0)}, REAL(0)};
    b->to_a = load_pair(job, s);
    b->from = none;
    b->warm = no_lanes();
    b->in_float32 = REAL(0);
    b->skipped = mask_not(good_poses(s) & good_shapes(s) & s->line.finite);
    if (job->warm_in.data) {
        real state[WARM_VALUES];
        read_reals(&job->warm_in, &s->items, WARM_VALUES, state);
        start_warm(s, predict_iterate(state, &b->to_a, s->line.unit_frame_direction),
                   mask_not(b->stale | b->skipped | s->line.coincident), b);
    }
}

#if LANES > 1 && ABUT_BITS == 64
/* Starts from float32's result. That would gain nothing for a user's function, which is float64. */
OUTLINED_ON_CPU void start_from_float32(const newton_lanes *all, start_plan *b, int count) {
    mask wanted[INTERLEAVED];
    mask any = no_lanes();
    for (int k = 0; k < count; k++) {
        any |= wanted[k] = unstarted(&b[k]) & mask_not(b[k].stale);
    }
    if (!any_lane(any) || has_trait(all->pair.a.family, TRAIT_CALLBACK) ||
        has_trait(all->pair.b.family, TRAIT_CALLBACK)) {
        return;
    }
    float32_pairs in_float32[INTERLEAVED / 2];
    for (int k = 0; k < count; k++) {
        pairs_to_float32(&all[k].pair, &b[k].to_a, all[k].line.unit_frame_direction, wanted[k],
                         k % 2, &in_float32[k / 2]);
    }
    ENTRY(float32_start, 32)(in_float32, (count + 1) / 2);
    for (int k = 0; k < count; k++) {
        real state[ITERATE_VALUES];
        UNROLLED for (int part = 0; part < ITERATE_VALUES; part++) {
            state[part] = from_float32(&in_float32[k / 2].state[part], k % 2);
        }
        start_warm(&all[k], unpack_iterate(state), wanted[k], &b[k]);
        b[k].in_float32 = from_float32(&in_float32[k / 2].evaluations, k % 2);
    }
}
#else
#define start_from_float32(all, b, count) ((void)0)
#endif

/* Decides `ok`, and writes the values and the status. */
OUTLINED_ON_CPU void write_values(const pair_job *job, newton_lanes *s, mask converged,
                                  real evaluations) {
    const newton_solution *contact = &s->contact;
    quantities values = contact_values(contact, s->place, &s->line);
    /* A sum is not finite if any of its terms is not. */
    real checked = values.of[QUANTITY_SEPARATION][0];
    UNROLLED for (int k = 0; k < 3; k++) {
        checked += values.of[QUANTITY_POINT][k] + values.of[QUANTITY_WITNESS_B][k];
    }
    mask poses = good_poses(s) & (s->line.finite | mask_not(good_shapes(s)));
    mask inputs = poses & good_shapes(s);
    s->ok = inputs & converged & is_finite(checked) &
            greater(contact->weight[SIDE_A] * contact->weight[SIDE_B], REAL(0));
    write_quantities(job, &s->items, &values, s->ok);
    if (job->wanted & WANT_MANIFOLD) { /* smooth bodies touch at one point */
        ROLLED for (int point = 0; point < job->max_points; point++) {
            write_point(job, &s->items, point, &values, s->ok);
        }
        write_integers(&job->reports[REPORT_MANIFOLD_COUNT], &s->items, one_if(s->ok));
        write_integers(&job->reports[REPORT_MANIFOLD_DIMENSION], &s->items, REAL(0));
        write_integers(&job->reports[REPORT_CONE_DIMENSION], &s->items, REAL(0));
    }

    mask coincident = s->line.coincident;
    real status = failure_flags(poses, good_shapes(s), s->ok) +
                  flag(s->ok & coincident, STATUS_COINCIDENT) +
                  flag(s->ok & (coincident | contact->kinked), STATUS_NORMAL_JACOBIAN_INVALID) +
                  flag(s->ok & (coincident | contact->flat), STATUS_WITNESS_JACOBIAN_INVALID);
    write_integers(&job->reports[REPORT_STATUS], &s->items, status);
    write_integers(&job->reports[REPORT_ITERATIONS], &s->items, evaluations);
    write_booleans(&job->reports[REPORT_OK], &s->items, s->ok);
    write_no_parts(job, &s->items);
}

/* The lanes that `have_slid` started from the caller's state. That is read again here, so that a
 * GPU need not hold it through the loop. */
INLINE void write_warm_state(const pair_job *job, const newton_lanes *s, mask have_slid) {
    const newton_solution *contact = &s->contact;
    const iterate last = {contact->point[SIDE_A], contact->point[SIDE_B], contact->weight[SIDE_A],
                          contact->weight[SIDE_B]};
    real state[WARM_VALUES];
    pack_iterate(last, state);
    real before[STATE_WEIGHT_A];
    if (any_lane(have_slid)) {
        read_reals(&job->warm_in, &s->items, STATE_WEIGHT_A, before);
    }
    UNROLLED for (int k = 0; k < STATE_WEIGHT_A; k++) {
        state[STATE_SLIDE_P + k] =
            any_lane(have_slid) ? zero_unless(have_slid, state[k] - before[k]) : REAL(0);
    }
    write_or_zero(&job->reports[REPORT_WARM], &s->items, 0, 1, WARM_VALUES, state, s->ok);
}

INLINE void finish_growth(const pair_job *job, newton_lanes *s, const newton_solver *solver,
                          real reach, real earlier) {
    const newton_state *last = &solver->now;
    vector normal = finish_step(&s->pair, last, &s->contact);
    bool linearised = job->wanted & (WANT_JACOBIANS_A | WANT_JACOBIANS_B | WANT_VJP);
    if (linearised) {
        PARK(PARKED_BENDING, s->contact.bends);
    }
    if (SHORT_OF_REGISTERS) { /* the poses were not kept through the loop */
        reload_addresses(&s->items);
        load_pair(job, s);
    }
    place_solution(&s->pair, s->place, &s->line, reach, normal, &s->contact);
    write_values(job, s, last->result.converged, last->evaluations + earlier);
    if (job->reports[REPORT_WARM].data) {
        write_warm_state(job, s, solver->from_caller);
    }
    if (job->wanted & WANT_MEASURE_GRADIENT) {
        write_alpha_gradients(job, s);
    }
    if (linearised) {
        write_sensitivities(job, s);
    }
    if (job->wanted & WANT_SIZE_GRADIENT) {
        write_size_gradients(job, s);
    }
}

/* Parks what the loop does not need, or takes it back. */
INLINE void park_for_loop(newton_lanes *s, start_plan *b, bool in) {
    move_parked_index(PARKED_INNER, s->items.inner, in);
    move_parked_index(PARKED_OUTER, s->items.outer, in);
    move_parked(PARKED_REACH, &b->from.reach, 1, in);
    move_parked(PARKED_WASTED, &b->wasted, 1, in);
}

/* For up to INTERLEAVED vectors, whose lanes all share their families. */
INLINE void solve_smooth_growth(const pair_job *job, newton_lanes *all, int count) {
    newton_solver solvers[INTERLEAVED];
    start_plan b[INTERLEAVED];
    UNROLLED for (int k = 0; k < INTERLEAVED; k++) {
        b[k].stale = no_lanes();
        b[k].wasted = REAL(0);
    }
    /* A warm start that does not converge is tried again cold. Other lanes repeat their bits. */
    ROLLED for (bool again = true; again;) {
        ROLLED for (int k = 0; k < count; k++) { begin_growth(job, &all[k], &b[k]); }
        start_from_float32(all, b, count);
        ROLLED for (int k = 0; k < count; k++) {
            start_cold(&all[k], &b[k]);
            begin_newton(&solvers[k], &all[k].pair, b[k].from.at, b[k].warm, b[k].skipped);
            solvers[k].from_caller = b[k].warm & less(b[k].in_float32, REAL(1));
        }
        park_for_loop(all, b, true);
        newton_solve(solvers, count);
        park_for_loop(all, b, false);
        again = false;
        ROLLED for (int k = 0; k < count; k++) {
            const newton_state *last = &solvers[k].now;
            mask accurate =
                last->result.converged & greater(last->both.a.value, REAL(WARM_GAUGE_MIN));
            mask stale = b[k].warm & mask_not(accurate);
            b[k].wasted += zero_unless(stale, b[k].in_float32 + last->evaluations);
            b[k].stale |= stale;
            again |= any_lane(stale);
        }
    }
    ROLLED for (int k = 0; k < count; k++) {
        finish_growth(job, &all[k], &solvers[k], b[k].from.reach, b[k].wasted + b[k].in_float32);
    }
}

#endif

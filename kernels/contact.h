/* Growth contact for one vector of pairs: load, start, Newton, values, derivatives. */
#ifndef ABUT_CONTACT_KERNEL_H
#define ABUT_CONTACT_KERNEL_H

#include "derivatives.h"

/* Loads both bodies, and returns the map from b's unit frame to a's. */
INLINE matrix load_pair(const contact_job *job, solved *s) {
    load_body(&job->sides[SIDE_A], job->rotation_format, false, &s->pairs, &s->pair.a,
              &s->place[SIDE_A]);
    load_body(&job->sides[SIDE_B], job->rotation_format, false, &s->pairs, &s->pair.b,
              &s->place[SIDE_B]);
    vector axes_a = s->pair.a.axes, axes_b = s->pair.b.axes;
    s->line = join_centers(&s->place[SIDE_A], &s->place[SIDE_B], axes_a, axes_b);

    matrix a = transpose(&s->place[SIDE_A].frame), b = transpose(&s->place[SIDE_B].frame);
    matrix b_to_a = product_transposed(&a, &b), a_to_b = transpose(&b_to_a);
    a_to_b = scale_columns(&a_to_b, axes_a), b_to_a = scale_columns(&b_to_a, axes_b);
    s->pair.to_b = scale_rows(reciprocals(axes_b), &a_to_b);
    return scale_rows(reciprocals(axes_a), &b_to_a);
}

INLINE mask good_poses(const solved *s) {
    return s->place[SIDE_A].good_pose & s->place[SIDE_B].good_pose;
}
INLINE mask good_shapes(const solved *s) {
    return s->place[SIDE_A].good_shape & s->place[SIDE_B].good_shape;
}

/* Starts warm in the lanes where `warm` allows it and the state is usable, and narrows it to them.
 */
STAGE start choose_start(const contact_job *job, const solved *s, const matrix *to_a, mask skipped,
                         mask *warm) {
    start from = {{zero_vector(), zero_vector(), REAL(0), REAL(0)}, REAL(0)};
    if (job->warm_in.data && any_lane(*warm)) {
        real w[WARM_VALUES];
        read_reals(&job->warm_in, &s->pairs, WARM_VALUES, w);
        iterate last = {make_vector(w[0], w[1], w[2]), make_vector(w[3], w[4], w[5]), w[6], w[7]};
        mask usable;
        from = warm_start(last, to_a, &s->pair.to_b, s->line.unit, &usable);
        *warm &= usable & negate(s->line.coincident);
    }
    if (any_lane(negate(*warm | skipped))) {
        start cold = cold_start(to_a, &s->pair.to_b, s->line.unit);
        from.at.p = choose_vector(*warm, from.at.p, cold.at.p);
        from.at.q = choose_vector(*warm, from.at.q, cold.at.q);
        from.at.weight_a = choose(*warm, from.at.weight_a, cold.at.weight_a);
        from.at.weight_b = choose(*warm, from.at.weight_b, cold.at.weight_b);
        from.reach = choose(*warm, from.reach, cold.reach);
    }
    return from;
}

/* Settles `ok`, and writes the values, the status and the warm state. */
STAGE void write_values(const contact_job *job, solved *s, real evaluations) {
    const solution *contact = &s->contact;
    quantities values = contact_values(contact, s->place, &s->line);
    real checked = values.of[QUANTITY_SEPARATION][0];
    UNROLLED for (int k = 0; k < 3; k++) {
        checked += values.of[QUANTITY_POINT][k] + values.of[QUANTITY_WITNESS_B][k];
    }
    mask poses = good_poses(s) & (s->line.finite | negate(good_shapes(s))),
         inputs = poses & good_shapes(s);
    s->ok = inputs & s->last.result.converged & is_finite(checked) &
            greater(contact->weight[SIDE_A] * contact->weight[SIDE_B], REAL(0));
    write_quantities(job, &s->pairs, &values, s->ok);
    if (job->wanted & WANT_MANIFOLD) { /* smooth bodies touch at one point */
        ROLLED for (int point = 0; point < job->most_points; point++) {
            write_point(job, &s->pairs, point, &values, s->ok);
        }
        write_integers(&job->manifold_count, &s->pairs, one_if(s->ok));
        write_integers(&job->manifold_dimension, &s->pairs, REAL(0));
        write_integers(&job->cone_dimension, &s->pairs, REAL(0));
    }

    mask coincident = s->line.coincident;
    real status = failure_flags(poses, good_shapes(s), s->ok) +
                  flag(s->ok & coincident, STATUS_COINCIDENT | STATUS_NORMAL_JACOBIAN_INVALID) +
                  flag(s->ok & (coincident | contact->flat), STATUS_WITNESS_JACOBIAN_INVALID);
    write_integers(&job->status, &s->pairs, status);
    write_integers(&job->iterations, &s->pairs, evaluations);
    write_truths(&job->ok, &s->pairs, s->ok);

    real warm[WARM_VALUES];
    set_vector(warm, contact->point[SIDE_A]);
    set_vector(warm + 3, contact->point[SIDE_B]);
    warm[6] = contact->weight[SIDE_A], warm[7] = contact->weight[SIDE_B];
    write_derivatives(&job->warm_out, &s->pairs, 0, 1, WARM_VALUES, warm, s->ok);
}

INLINE void solve_contact(const contact_job *job, solved *s) {
    mask warm = job->warm_in.data ? all_lanes() : no_lanes();
    real wasted = REAL(0), reach;
    /* A warm start that does not converge is tried again cold. Other lanes repeat their bits. */
    ROLLED for (;;) {
        matrix to_a = load_pair(job, s);
        mask skipped = negate(good_poses(s) & good_shapes(s) & s->line.finite);
        start from = choose_start(job, s, &to_a, skipped, &warm);
        reach = from.reach;
        newton_solve(&s->pair, from.at, warm, skipped, &s->last);
        mask stale = warm & negate(s->last.result.converged | skipped);
        if (!any_lane(stale)) {
            break;
        }
        wasted = where(stale, s->last.evaluations);
        warm &= negate(stale);
    }
    vector normal = finish_step(&s->pair, &s->last, &s->contact);
    bool linearised = job->wanted & (WANT_JACOBIANS_A | WANT_JACOBIANS_B | WANT_PULL_BACK);
    if (linearised) {
        PARK(PARKED_BENDING, s->contact.bends);
    }
    if (SHORT_OF_REGISTERS) {
        forget(&s->pairs);
        load_pair(job, s);
    }
    place_solution(&s->pair, s->place, &s->line, reach, normal, &s->contact);
    write_values(job, s, s->last.evaluations + wasted);
    if (job->wanted & WANT_ALPHA_GRADIENT) {
        write_alpha_gradients(job, s);
    }
    if (linearised) {
        write_sensitivities(job, s);
    }
    if (job->wanted & WANT_SIZE_GRADIENT) {
        write_size_gradients(job, s);
    }
}

#endif

/* Writes the derivatives that a job asks for, in the bodies' own twists ξ = [ω; v]. */
#ifndef ABUT_DERIVATIVES_H
#define ABUT_DERIVATIVES_H

#include "parking.h"
#include "sensitivity.h"

/* A solved vector of pairs. */
typedef struct {
    slots pairs;
    problem pair;
    placement place[2];
    centers line;
    outcome last;
    solution contact;
    mask ok;
} solved;

INLINE void park_motion_frame(placement *place, int side) {
    PARK(PARKED_MOTION_FRAME + side * MOTION_FRAME_SLOTS, place->offset);
    PARK(PARKED_MOTION_FRAME + side * MOTION_FRAME_SLOTS + 3, place->rotation);
}

INLINE void unpark_motion_frame(placement *place, int side) {
    UNPARK(PARKED_MOTION_FRAME + side * MOTION_FRAME_SLOTS, place->offset);
    UNPARK(PARKED_MOTION_FRAME + side * MOTION_FRAME_SLOTS + 3, place->rotation);
}

INLINE void to_body_axes(const placement *place, twist t, real result[6]) {
    set_vector(result, apply_transposed(&place->rotation, t.angular));
    set_vector(result + 3, apply_transposed(&place->rotation, t.linear));
}

/* From the body's origin to the contact point x. */
INLINE vector lever(const solved *s, int side) {
    return add_scaled(s->place[side].offset, s->contact.alpha, s->contact.arm[side]);
}

/* The gradient of α is a force ±N through x: it needs no linear solve. */
INLINE twist alpha_gradient(const solved *s, int side) {
    twist t;
    t.linear = scale(side_sign(side), s->contact.force);
    t.angular = cross(lever(s, side), t.linear);
    return t;
}

INLINE void family_size_gradient(const body *shape, const surface_point *at, real *result) {
    switch (shape->family) {
    default:
#define SIZE_GRADIENT(NAME, name, sizes)         \
    case FAMILY_##NAME:                          \
        name##_size_gradient(shape, at, result); \
        break;
        FAMILIES(SIZE_GRADIENT)
#undef SIZE_GRADIENT
    }
}

/* ∂α/∂θ = α w ∂γ/∂θ. A polytope's scale also moves its centre away from its origin. */
INLINE void write_size_gradient(const contact_job *job, solved *s, int side) {
    const job_side *to = &job->sides[side];
    body shape;
    placement place;
    forget(&s->pairs);
    load_body(job, side, &s->pairs, &shape, &place);
    vector force = scale(side_sign(side), s->contact.force);
    real weight = s->contact.weight[side], rates[MOST_SIZES] = {REAL(0), REAL(0), REAL(0), REAL(0)};
    surface_point at = {
        times(reciprocals(shape.axes), apply_transposed(&place.frame, s->contact.arm[side])),
        scale(-reciprocal(weight), times(shape.axes, apply_transposed(&place.frame, force))),
        s->contact.slope[side]};
    family_size_gradient(&shape, &at, rates);
    UNROLLED for (int k = 0; k < MOST_SIZES; k++) {
        real rate = s->contact.alpha * weight * rates[k];
        rate = (k == 0 ? rate + dot(force, place.offset) : rate) * reciprocal(place.size[k]);
        rate = k < size_count(shape.family) ? rate : REAL(0);
        if (k < to->shapes.size_count) {
            write_derivatives(&to->size_gradient, &s->pairs, k, 1, 1, &rate, s->ok);
        }
    }
}

STAGE void write_alpha_gradients(const contact_job *job, const solved *s) {
    UNROLLED for (int side = 0; side < 2; side++) {
        const field *to = &job->sides[side].jacobians[QUANTITY_ALPHA];
        if (to->data) {
            real row[6];
            to_body_axes(&s->place[side], alpha_gradient(s, side), row);
            write_derivatives(to, &s->pairs, 0, 1, 6, row, s->ok);
        }
    }
}

STAGE void write_size_gradients(const contact_job *job, solved *s) {
    UNROLLED for (int side = 0; side < 2; side++) {
        if (job->sides[side].size_gradient.data) {
            write_size_gradient(job, s, side);
        }
    }
}

/* How α's gradient for one body changes in world axes, as that body's origin moves at `velocity`.
 */
INLINE twist gradient_rate(const solved *s, int side, const response *r, vector velocity) {
    twist t;
    t.linear = scale(side_sign(side), r->force);
    t.angular = add(cross(lever(s, side), t.linear),
                    cross(subtract(r->point, velocity), alpha_gradient(s, side).linear));
    return t;
}

/* Differentiating the gradient along a twist gives the Hessian of α(g Exp ξ) plus half a Lie
 * bracket, which is taken off here. One triangle is written to both, for exact symmetry. */
INLINE void write_hessian_column(const field *to, const solved *s, int side, int column,
                                 const response *r, twist motion) {
    twist gradient = alpha_gradient(s, side), rate = gradient_rate(s, side, r, motion.linear);
    vector bracket =
        subtract(cross(gradient.angular, motion.angular), cross(gradient.linear, motion.linear));
    rate.angular = add_scaled(rate.angular, REAL(0.5), bracket);
    rate.linear = add_scaled(rate.linear, REAL(0.5), cross(gradient.linear, motion.angular));
    real entries[6];
    to_body_axes(&s->place[side], rate, entries);
#if LANES == 1 /* a count that is not constant would move the entries out of registers */
    UNROLLED for (int row = 0; row < 6; row++) {
        if (row <= column) {
            write_derivatives(to, &s->pairs, 6 * row + column, 1, 1, &entries[row], s->ok);
            write_derivatives(to, &s->pairs, 6 * column + row, 1, 1, &entries[row], s->ok);
        }
    }
#else
    write_derivatives(to, &s->pairs, column, 6, column + 1, entries, s->ok);
    write_derivatives(to, &s->pairs, 6 * column, 1, column, entries, s->ok);
#endif
}

INLINE void write_columns(const contact_job *job, solved *s, const sensitivity *d, int side) {
    const job_side *to = &job->sides[side];
    const placement *place = &s->place[side];
    ROLLED for (int column = 0; column < 6; column++) {
        forget(&s->pairs);
        unpark_motion_frame(&s->place[side], side);
        twist motion = {apply(&place->rotation, coordinate_axis(column)),
                        apply(&place->rotation, coordinate_axis(column - 3))};
        vector velocity = add(motion.linear, cross(motion.angular, place->offset));
        response r = push_forward(&s->contact, d, &s->line, side, motion.angular, velocity);
#define WRITE_COLUMN(NAME, name, components)                                                 \
    if (QUANTITY_##NAME != QUANTITY_ALPHA) {                                                 \
        write_derivatives(&to->jacobians[QUANTITY_##NAME], &s->pairs, column, 6, components, \
                          r.rates.of[QUANTITY_##NAME], s->ok);                               \
    }
        QUANTITIES(WRITE_COLUMN)
#undef WRITE_COLUMN
        if (to->hessian.data) {
            write_hessian_column(&to->hessian, s, side, column, &r, motion);
        }
        if (side == SIDE_B && job->mixed_hessian.data) {
            real entries[6];
            unpark_motion_frame(&s->place[SIDE_A], SIDE_A);
            to_body_axes(&s->place[SIDE_A], gradient_rate(s, SIDE_A, &r, zero_vector()), entries);
            write_derivatives(&job->mixed_hessian, &s->pairs, column, 6, 6, entries, s->ok);
        }
    }
}

/* From a torque τ in world axes: [τ]× R/2 for a matrix, and 2 (0, τ) q/|q|² for a quaternion. */
INLINE void write_rotation_gradient(const contact_job *job, const solved *s, int side,
                                    vector torque) {
    const job_side *to = &job->sides[side];
    if (job->rotation_format == ROTATION_MATRIX) {
        matrix columns = transpose(&s->place[side].rotation);
        UNROLLED for (int k = 0; k < 3; k++) {
            real column[3];
            set_vector(column, cross(scale(REAL(0.5), torque), k == 0   ? columns.x
                                                               : k == 1 ? columns.y
                                                                        : columns.z));
            write_derivatives(&to->rotation_gradient, &s->pairs, k, 3, 3, column, s->ok);
        }
        return;
    }
    quaternion q = read_quaternion(&to->rotation, job->rotation_format, &s->pairs);
    torque = scale(REAL(2) * reciprocal(q.magnitude * (square(q.w) + length_squared(q.v))), torque);
    real w = -dot(torque, q.v), v[3];
    bool first = job->rotation_format == ROTATION_WXYZ;
    set_vector(v, add_scaled(cross(torque, q.v), q.w, torque));
    write_derivatives(&to->rotation_gradient, &s->pairs, first ? 0 : 3, 1, 1, &w, s->ok);
    write_derivatives(&to->rotation_gradient, &s->pairs, first ? 1 : 0, 1, 3, v, s->ok);
}

INLINE void write_pose_gradients(const contact_job *job, solved *s, const sensitivity *d) {
    quantities cotangents;
#define READ_COTANGENT(NAME, name, components)                               \
    set_vector(cotangents.of[QUANTITY_##NAME], zero_vector());               \
    if (job->cotangents[QUANTITY_##NAME].data) {                             \
        read_reals(&job->cotangents[QUANTITY_##NAME], &s->pairs, components, \
                   cotangents.of[QUANTITY_##NAME]);                          \
    }
    QUANTITIES(READ_COTANGENT)
#undef READ_COTANGENT
    twist gradient[2];
    pull_back(&s->contact, d, &s->line, &cotangents, gradient);
    UNROLLED for (int side = 0; side < 2; side++) {
        real row[6];
        unpark_motion_frame(&s->place[side], side);
        gradient[side].angular =
            add(gradient[side].angular, cross(s->place[side].offset, gradient[side].linear));
        to_body_axes(&s->place[side], gradient[side], row);
        write_derivatives(&job->sides[side].twist_gradient, &s->pairs, 0, 1, 6, row, s->ok);
        set_vector(row, gradient[side].linear);
        write_derivatives(&job->sides[side].position_gradient, &s->pairs, 0, 1, 3, row, s->ok);
        if (job->sides[side].rotation_gradient.data) {
            write_rotation_gradient(job, s, side, gradient[side].angular);
        }
    }
}

STAGE void write_sensitivities(const contact_job *job, solved *s) {
    park_motion_frame(&s->place[SIDE_A], SIDE_A);
    park_motion_frame(&s->place[SIDE_B], SIDE_B);
    UNPARK(PARKED_BENDING, s->contact.bends);
    sensitivity d = linearise(&s->pair, s->place, &s->line, &s->contact);
    if (job->wanted & WANT_PULL_BACK) {
        write_pose_gradients(job, s, &d);
    }
    if (job->wanted & WANT_JACOBIANS_A) {
        write_columns(job, s, &d, SIDE_A);
    }
    if (job->wanted & WANT_JACOBIANS_B) {
        write_columns(job, s, &d, SIDE_B);
    }
}

#endif

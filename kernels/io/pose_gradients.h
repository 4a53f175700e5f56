/* Derivatives in a body's own twist ξ = [ω; v], from those in world axes. */
#ifndef ABUT_IO_POSE_GRADIENTS_H
#define ABUT_IO_POSE_GRADIENTS_H

#include "abi/field.h"
#include "abi/pair_job.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/rotation.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* +1 if this body's motion is the relative motion, and -1 if it is the opposite. */
INLINE real side_sign(int side) { return splat(side == SIDE_B ? (scalar)1 : (scalar)-1); }

/* The motion for one component of the body twist. */
INLINE twist unit_motion(const placement *place, int column) {
    twist motion = {apply(&place->rotation, coordinate_axis(column)),
                    apply(&place->rotation, coordinate_axis(column - 3))};
    return motion;
}

INLINE void to_body_axes(const placement *place, twist t, real result[6]) {
    set_vector(result, apply_transposed(&place->rotation, t.angular));
    set_vector(result + 3, apply_transposed(&place->rotation, t.linear));
}

/* Differentiating the gradient along a twist gives the Hessian of α(g Exp ξ) plus half a Lie
 * bracket, which is taken off here. One triangle is written to both, for exact symmetry. */
INLINE void write_hessian_column(const field *to, const lane_items *items, mask ok,
                                 const placement *place, int column, twist gradient, twist rate,
                                 twist motion) {
    vector bracket =
        subtract(cross(gradient.angular, motion.angular), cross(gradient.linear, motion.linear));
    rate.angular = add_scaled(rate.angular, REAL(0.5), bracket);
    rate.linear = add_scaled(rate.linear, REAL(0.5), cross(gradient.linear, motion.angular));
    real entries[6];
    to_body_axes(place, rate, entries);
#if LANES == 1 /* a count that is not constant would move the entries out of registers */
    UNROLLED for (int row = 0; row < 6; row++) {
        if (row <= column) {
            write_or_zero(to, items, 6 * row + column, 1, 1, &entries[row], ok);
            write_or_zero(to, items, 6 * column + row, 1, 1, &entries[row], ok);
        }
    }
#else
    write_or_zero(to, items, column, 6, column + 1, entries, ok);
    write_or_zero(to, items, 6 * column, 1, column, entries, ok);
#endif
}

/* From a torque τ in world axes, the gradient by a rotation's own numbers: [τ]× R/2 for a matrix,
 * and 2 (0, τ) q/|q|² for a quaternion. `given` has the rotation as the caller gave it. */
INLINE void find_rotation_gradient(const field *given, int format, const lane_items *items,
                                   const matrix *rotation, vector torque, real *result) {
    if (format == ROTATION_MATRIX) {
        const vector half = scale(REAL(0.5), torque);
        const matrix columns = transpose(rotation);
        const matrix turned =
            make_matrix(cross(half, columns.x), cross(half, columns.y), cross(half, columns.z));
        const matrix rows = transpose(&turned);
        set_vector(result, rows.x);
        set_vector(result + 3, rows.y);
        set_vector(result + 6, rows.z);
        return;
    }
    quaternion q = read_quaternion(given, format, items);
    torque = scale(REAL(2) * reciprocal(q.l1_norm * (square(q.w) + length_squared(q.v))), torque);
    const real w = -dot(torque, q.v);
    const vector v = add_scaled(cross(torque, q.v), q.w, torque);
    const bool first = format == ROTATION_WXYZ;
    result[0] = first ? w : v.x;
    set_vector(result + 1, first ? v : make_vector(v.y, v.z, w));
}

/* Its transpose: the angular velocity in world axes, from the `tangent` of those numbers. */
INLINE vector read_angular_velocity(const field *given, const field *tangent, int format,
                                    const lane_items *items, const matrix *rotation) {
    real rates[9];
    if (format == ROTATION_MATRIX) {
        read_reals(tangent, items, 9, rates);
        const matrix rows = matrix_at(rates);
        const matrix moved = transpose(&rows);
        const matrix columns = transpose(rotation);
        return scale(REAL(0.5), add(add(cross(columns.x, moved.x), cross(columns.y, moved.y)),
                                    cross(columns.z, moved.z)));
    }
    read_reals(tangent, items, 4, rates);
    const quaternion q = read_quaternion(given, format, items);
    const bool first = format == ROTATION_WXYZ;
    const real w = first ? rates[0] : rates[3];
    const vector v = first ? vector_at(rates + 1) : vector_at(rates);
    return scale(REAL(2) * reciprocal(q.l1_norm * (square(q.w) + length_squared(q.v))),
                 add(combine(q.w, v, -w, q.v), cross(q.v, v)));
}

INLINE void write_rotation_gradient(const body_fields *to, int format, const lane_items *items,
                                    mask ok, const placement *place, vector torque) {
    real gradient[9];
    if (format == ROTATION_MATRIX) {
        find_rotation_gradient(&to->rotation, ROTATION_MATRIX, items, &place->rotation, torque,
                               gradient);
        write_or_zero(&to->rotation_gradient, items, 0, 1, 9, gradient, ok);
    } else {
        find_rotation_gradient(&to->rotation, format, items, &place->rotation, torque, gradient);
        write_or_zero(&to->rotation_gradient, items, 0, 1, 4, gradient, ok);
    }
}

/* `gradient` is in world axes, about the body's origin. */
INLINE void write_pose_gradient(const pair_job *job, int side, const lane_items *items, mask ok,
                                const placement *place, twist gradient) {
    const body_fields *to = &job->sides[side];
    real row[6];
    to_body_axes(place, gradient, row);
    write_or_zero(&to->twist_gradient, items, 0, 1, 6, row, ok);
    set_vector(row, gradient.linear);
    write_or_zero(&to->position_gradient, items, 0, 1, 3, row, ok);
    if (to->rotation_gradient.data) {
        write_rotation_gradient(to, job->rotation_format, items, ok, place, gradient.angular);
    }
}

#endif

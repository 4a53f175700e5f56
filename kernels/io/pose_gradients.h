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

/* From a torque τ in world axes: [τ]× R/2 for a matrix, and 2 (0, τ) q/|q|² for a quaternion. */
INLINE void write_rotation_gradient(const body_fields *to, int format, const lane_items *items,
                                    mask ok, const placement *place, vector torque) {
    if (format == ROTATION_MATRIX) {
        matrix columns = transpose(&place->rotation);
        UNROLLED for (int k = 0; k < 3; k++) {
            real column[3];
            set_vector(column, cross(scale(REAL(0.5), torque), k == 0   ? columns.x
                                                               : k == 1 ? columns.y
                                                                        : columns.z));
            write_or_zero(&to->rotation_gradient, items, k, 3, 3, column, ok);
        }
        return;
    }
    quaternion q = read_quaternion(&to->rotation, format, items);
    torque = scale(REAL(2) * reciprocal(q.l1_norm * (square(q.w) + length_squared(q.v))), torque);
    real w = -dot(torque, q.v);
    real v[3];
    bool first = format == ROTATION_WXYZ;
    set_vector(v, add_scaled(cross(torque, q.v), q.w, torque));
    write_or_zero(&to->rotation_gradient, items, first ? 0 : 3, 1, 1, &w, ok);
    write_or_zero(&to->rotation_gradient, items, first ? 1 : 0, 1, 3, v, ok);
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

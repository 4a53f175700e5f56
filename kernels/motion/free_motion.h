/* A free body's motion between two poses. Its origin goes in a straight line, and it turns about
 * that at a constant rate, by the shorter arc. */
#ifndef ABUT_MOTION_FREE_MOTION_H
#define ABUT_MOTION_FREE_MOTION_H

#include "math/angles.h"
#include "math/matrix3.h"
#include "math/rotation.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "motion/body_state.h"
#include "simd/lanes.h"

typedef struct {
    vector start, shift;
    matrix rotation; /* at the start */
    vector axis;     /* in the world; it is zero if the body does not turn */
    real half_angle, half_sine;
} free_motion;

OUTLINED void plan_free_motion(vector start, const matrix *start_rotation, vector end,
                               const matrix *end_rotation, free_motion *motion) {
    const matrix turn = product_transposed(end_rotation, start_rotation);
    const quaternion q = quaternion_of(&turn);
    const unit_complex half_turn = {q.w, length_of(q.v)};
    motion->start = start;
    motion->shift = subtract(end, start);
    motion->rotation = *start_rotation;
    motion->axis = unit_vector(q.v);
    motion->half_angle = angle_of(half_turn);
    motion->half_sine = half_turn.sine;
}

INLINE body_state free_state_at(const free_motion *motion, real time) {
    const unit_complex half_turn = turn_by(time * motion->half_angle);
    const quaternion q = {half_turn.cosine, scale(half_turn.sine, motion->axis), REAL(1)};
    mask is_good;
    const matrix turn = quaternion_rotation(q, &is_good);
    const body_state state = {add_scaled(motion->start, time, motion->shift),
                              product_of(&turn, &motion->rotation),
                              {scale(REAL(2) * motion->half_angle, motion->axis), motion->shift}};
    return state;
}

INLINE motion_bounds bound_free_motion(const free_motion *motion) {
    const motion_bounds bounds = {length_of(motion->shift), REAL(0), REAL(2) * motion->half_angle,
                                  REAL(0)};
    return bounds;
}

/* A wrench on the body at one time is a gradient by its pose then. This gives the share of it that
 * is a gradient by the end pose, and the rest is by the start. All are in the world's axes, and
 * about the body's own origin.
 *
 * A turn δ of the end pose turns the body at time t by t δ along the axis. Across the axis, as
 * complex numbers, it turns it by δ (exp(i t θ) - 1)/(exp(i θ) - 1). */
INLINE twist share_of_end(const free_motion *motion, real time, twist gradient) {
    const unit_complex lag = turn_by((REAL(1) - time) * motion->half_angle);
    const real size =
        choose(greater(motion->half_sine, REAL(ROUNDING)),
               turn_by(time * motion->half_angle).sine * reciprocal(motion->half_sine), time);
    const real along = dot(motion->axis, gradient.angular);
    const vector across = add_scaled(gradient.angular, -along, motion->axis);
    const vector turned = combine(lag.cosine, across, lag.sine, cross(motion->axis, across));
    const twist share = {combine(time * along, motion->axis, size, turned),
                         scale(time, gradient.linear)};
    return share;
}

#endif

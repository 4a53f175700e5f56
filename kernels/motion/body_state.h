/* Where a moving body is at one time, and how fast any of its points can go over the whole motion.
 * Time runs from 0 to 1. */
#ifndef ABUT_MOTION_BODY_STATE_H
#define ABUT_MOTION_BODY_STATE_H

#include "math/matrix3.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "simd/lanes.h"

typedef struct {
    vector origin;
    matrix rotation;
    twist velocity; /* in the world's axes; the linear part is the origin's */
} body_state;

INLINE body_state state_at_rest(vector origin, matrix rotation) {
    const body_state state = {origin, rotation, {zero_vector(), zero_vector()}};
    return state;
}

INLINE vector velocity_of_point(const body_state *state, vector point) {
    return add(state->velocity.linear,
               cross(state->velocity.angular, subtract(point, state->origin)));
}

/* Each is at least the greatest length of that vector over the motion. */
typedef struct {
    real speed, acceleration; /* of the origin */
    real spin, spin_rate;     /* the angular velocity and acceleration */
} motion_bounds;

INLINE motion_bounds no_motion(void) {
    const motion_bounds none = {REAL(0), REAL(0), REAL(0), REAL(0)};
    return none;
}

/* The same for any point of the body that is within this distance of its origin. */
INLINE motion_bounds bounds_at_reach(motion_bounds bounds, real reach) {
    bounds.speed += bounds.spin * reach;
    bounds.acceleration += (square(bounds.spin) + bounds.spin_rate) * reach;
    return bounds;
}

/* A bound on a point's acceleration as another body sees it, from Coriolis's formula. `distance` is
 * one on how far the point is from that body's origin. */
INLINE real acceleration_seen_by(const motion_bounds *viewer, const motion_bounds *point,
                                 real distance) {
    return point->acceleration + viewer->acceleration +
           REAL(2) * viewer->spin * (point->speed + viewer->speed) +
           (square(viewer->spin) + viewer->spin_rate) * distance;
}

#endif

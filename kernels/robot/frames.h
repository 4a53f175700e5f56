/* Forward kinematics: the frame of each of a robot's bodies, for one vector of items. A segment's
 * are at its middle. */
#ifndef ABUT_ROBOT_FRAMES_H
#define ABUT_ROBOT_FRAMES_H

#include "abi/motion_jobs.h"
#include "abi/robot_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "motion/body_state.h"
#include "motion/joint_motion.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

typedef struct {
    vector origin;
    matrix rotation;
    /* For a segment: two of its motion_bounds, and the sum of its links' lengths from the world. */
    real speed, spin, length;
} body_frame;

#define MOST_OF_body_frame MAX_BODIES

INLINE body_state state_of_frame(const body_frame *frame) {
    return state_at_rest(frame->origin, frame->rotation);
}

/* `frames` is in the columns of simd/scratch.h. Returns the lanes whose coordinates are good. */
OUTLINED mask find_frames(const robot_lanes *lanes, body_frame *frames) {
    const robot_table *robot = &lanes->job->robot;
    const body_frame world = {zero_vector(), identity(), REAL(0), REAL(0), REAL(0)};
    frames[in_column(WORLD_BODY)] = world;
    mask is_good = all_lanes();
    ROLLED for (int body = WORLD_BODY + 1; body < robot->body_count; body++) {
        const body_frame *parent = &frames[in_column(robot->bodies[body].parent)];
        joint_reading middle;
        read_joint(lanes, body, REAL(0.5), &middle);
        is_good &= is_good_reading(robot->bodies[body].joint, &middle);
        body_state state = state_of_frame(parent);
        follow_joint(robot, body, &middle, &state);
        motion_bounds bounds = {parent->speed, REAL(0), parent->spin, REAL(0)};
        bounds = bound_joint(robot, body, &middle, bounds);
        const body_frame own = {state.origin, state.rotation, bounds.speed, bounds.spin,
                                parent->length + length_of_link(robot, body, &middle)};
        frames[in_column(body)] = own;
    }
    return is_good;
}

#endif

/* The poses of a robot's links, and their Jacobians. */
#ifndef ABUT_ROBOT_LINK_POSES_H
#define ABUT_ROBOT_LINK_POSES_H

#include "abi/field.h"
#include "abi/motion_jobs.h"
#include "abi/pair_fields.h"
#include "abi/robot_table.h"
#include "io/fields.h"
#include "io/quantities.h"
#include "math/rotation.h"
#include "math/vector3.h"
#include "motion/body_state.h"
#include "motion/joint_motion.h"
#include "robot/coordinates.h"
#include "robot/frames.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

/* A link's Jacobian is [6][coordinate]: its angular velocity, and then its origin's velocity, in
 * the world's axes. */
INLINE void add_link_jacobian(const robot_lanes *lanes, int link, vector origin, unsigned good) {
    const robot_job *job = lanes->job;
    const long long columns = job->robot.coordinate_count;
    coordinate_cursor cursor;
    start_coordinates(lanes, job->robot.link_bodies[link], 0, 0, REAL(0), &cursor);
    ROLLED while (next_coordinate(&cursor)) {
        real column[TWIST_SIZE];
        set_vector(column, cursor.unit.angular);
        set_vector(column + 3, rate_of_point(&cursor, origin));
        ROLLED for (int row = 0; row < TWIST_SIZE; row++) {
            add_to_output(&job->link_jacobians, lanes->items, good,
                          ((long long)TWIST_SIZE * link + row) * columns + cursor.coordinate,
                          column[row]);
        }
    }
}

/* `distinct` has the lanes that do not repeat another. */
OUTLINED void write_link_poses(const robot_lanes *lanes, unsigned distinct) {
    const robot_job *job = lanes->job;
    const robot_table *robot = &job->robot;
    BORROW_FIRST_OF(body_frame, frames, robot->body_count * SCRATCH_COLUMNS, job->scratch);
    const mask ok = find_frames(lanes, frames);
    write_integers(&job->status, lanes->items, failure_flags(ok, all_lanes(), ok));
    fill_output(&job->link_jacobians, lanes->items, distinct,
                (long long)TWIST_SIZE * robot->link_count * robot->coordinate_count, 0);
    ROLLED for (int link = 0; link < robot->link_count; link++) {
        body_state state = state_of_frame(&frames[in_column(robot->link_bodies[link])]);
        follow_mount((const scalar *)robot->link_mounts + (long long)link * MOUNT_VALUES, &state);
        real values[4];
        if (job->link_positions.data) {
            set_vector(values, state.origin);
            write_reals(&job->link_positions, lanes->items, 3 * link, 1, 3, values, ok,
                        not_a_number());
        }
        if (job->link_rotations.data) {
            const quaternion q = quaternion_of(&state.rotation);
            values[0] = q.w;
            set_vector(values + 1, q.v);
            write_reals(&job->link_rotations, lanes->items, 4 * link, 1, 4, values, ok,
                        not_a_number());
        }
        if (job->link_jacobians.data) {
            add_link_jacobian(lanes, link, state.origin, distinct & lane_bits(ok));
        }
    }
    RETURN_SCRATCH(frames);
}

#endif

/* Goes through the coordinates that move one body, from the root down, with the twist that each
 * gives it. */
#ifndef ABUT_ROBOT_COORDINATES_H
#define ABUT_ROBOT_COORDINATES_H

#include "abi/field.h"
#include "abi/motion_jobs.h"
#include "abi/robot_table.h"
#include "io/fields.h"
#include "math/matrix3.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "motion/body_state.h"
#include "motion/joint_motion.h"
#include "simd/bits.h"
#include "simd/lanes.h"

typedef struct {
    const robot_lanes *lanes;
    int body, first_depth; /* the joints above that depth are followed, but not visited */
    real time;

    int depth, part; /* of the next joint, and of the coordinate within the last */
    body_state state;
    joint_reading reading;

    /* Of the coordinate that is being visited. The twist is about the state's origin. */
    int joint_body, coordinate;
    twist unit;
} coordinate_cursor;

/* The twists are in the frame of the body at depth `skipped`. */
INLINE void start_coordinates(const robot_lanes *lanes, int body, int skipped, int first_depth,
                              real time, coordinate_cursor *cursor) {
    cursor->lanes = lanes;
    cursor->body = body;
    cursor->first_depth = first_depth;
    cursor->time = time;
    cursor->depth = skipped;
    cursor->part = 0;
    cursor->joint_body = WORLD_BODY;
    cursor->state = state_at_rest(zero_vector(), identity());
}

INLINE bool is_at_ball(const coordinate_cursor *cursor) {
    return cursor->joint_body != WORLD_BODY &&
           cursor->lanes->job->robot.bodies[cursor->joint_body].joint == JOINT_BALL;
}

/* Returns false once there are no more. A coordinate that several joints share is visited for each.
 */
OUTLINED bool next_coordinate(coordinate_cursor *cursor) {
    const robot_table *robot = &cursor->lanes->job->robot;
    if (is_at_ball(cursor) && cursor->part < 3) {
        cursor->part++;
    } else {
        ROLLED do {
            if (cursor->depth >= robot->bodies[cursor->body].depth) {
                return false;
            }
            cursor->joint_body = body_on_chain(robot, cursor->body, cursor->depth++);
            read_joint(cursor->lanes, cursor->joint_body, cursor->time, &cursor->reading);
            follow_joint(robot, cursor->joint_body, &cursor->reading, &cursor->state);
        }
        while (cursor->depth <= cursor->first_depth)
            ;
        cursor->part = 0;
    }
    const body_record *record = &robot->bodies[cursor->joint_body];
    cursor->coordinate = record->coordinate + cursor->part;
    const vector axis = scale(splat(values_of_body(robot, cursor->joint_body)[BODY_MULTIPLIER]),
                              joint_axis(&cursor->state));
    cursor->unit.angular = record->joint == JOINT_REVOLUTE ? axis : zero_vector();
    cursor->unit.linear = record->joint == JOINT_PRISMATIC ? axis : zero_vector();
    if (record->joint == JOINT_BALL) {
        real rate[4];
        UNROLLED for (int k = 0; k < 4; k++) { rate[k] = one_if(all_if(k == cursor->part)); }
        cursor->unit.angular =
            apply(&cursor->state.rotation, spin_of_ball(cursor->reading.at, rate));
    }
    return true;
}

/* The velocity of a point of the body, for a unit rate of the coordinate. */
INLINE vector rate_of_point(const coordinate_cursor *cursor, vector point) {
    return add(cursor->unit.linear,
               cross(cursor->unit.angular, subtract(point, cursor->state.origin)));
}

INLINE scalar *component_of(const field *f, const lane_items *items, int lane,
                            long long component) {
    return (scalar *)f->data + offset_of(f, items, lane) + component * f->component_stride;
}

/* Adds to one component of an output, in these lanes, of which no two have the same item. */
INLINE void add_to_output(const field *f, const lane_items *items, unsigned lanes,
                          long long component, real value) {
    FOR_EACH_BIT (lane, f->data ? lanes : 0) {
        *component_of(f, items, lane, component) += LANE(value, lane);
    }
}

/* Sets the first `count` components of an output. */
OUTLINED void fill_output(const field *f, const lane_items *items, unsigned lanes, long long count,
                          scalar value) {
    FOR_EACH_BIT (lane, f->data ? lanes : 0) {
        ROLLED for (long long k = 0; k < count; k++) { *component_of(f, items, lane, k) = value; }
    }
}

#endif

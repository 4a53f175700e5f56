/* Finds which of a robot's pairs may be within a limit, from their oriented boxes. A segment's
 * boxes are at its middle, and are widened by as far as they can move from there. */
#ifndef ABUT_ROBOT_CULLING_H
#define ABUT_ROBOT_CULLING_H

#include "abi/field.h"
#include "abi/motion_jobs.h"
#include "abi/robot_table.h"
#include "abi/scene_records.h"
#include "math/matrix3.h"
#include "math/scalars.h"
#include "math/vector3.h"
#include "motion/body_state.h"
#include "motion/joint_motion.h"
#include "motion/pair_motion.h"
#include "robot/frames.h"
#include "scene/common/placing.h"
#include "scene/common/world_box.h"
#include "scene/mid/separating_axes.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

typedef struct {
    int geom;
    oriented_box box;
    real ball_radius; /* of the core, about the box's centre */
    real length;      /* the sum of its links' lengths from the world, to its farthest point */
    real speed;       /* a bound on that of its points */
    bool is_plane;
} placed_geom;

/* Returns the lanes in which its pose is good. */
OUTLINED_ON_CPU mask place_robot_geom(const robot_lanes *lanes, const body_frame *frames, int geom,
                                      placed_geom *placed) {
    const robot_table *robot = &lanes->job->robot;
    const scalar *values = values_of_geom(robot, geom);
    const scalar *local = values + GEOM_BOX;
    const body_frame *frame = &frames[in_column(robot->geoms[geom].body)];
    body_state state = state_of_frame(frame);
    follow_mount(values, &state);
    mask is_good = all_lanes();
    if (is_given_obstacle(lanes->job, geom)) {
        body_state given = state;
        is_good = read_obstacle(lanes, geom, &given);
        state = given;
    }

    const matrix columns = transpose(&state.rotation);
    const vector half = splat_vector(local + LOCAL_HALF_EXTENTS);
    const real reach = splat(values[MOUNT_DISTANCE] + values[GEOM_REACH]);
    oriented_box box = {
        add(state.origin, apply(&state.rotation, splat_vector(local + LOCAL_CENTER))),
        splat(local[LOCAL_CONVEX_RADIUS]),
        {{columns.x, half.x}, {columns.y, half.y}, {columns.z, half.z}}};
    placed->geom = geom;
    placed->is_plane = local[LOCAL_IS_PLANE] > 0;
    placed->ball_radius = length_of(half);
    placed->length = frame->length + reach;
    placed->speed = frame->speed + frame->spin * reach;
    if (placed->is_plane) {
        box.axes[0].half = REAL(PLANE_MARK);
        box.axes[2].direction = apply(&state.rotation, half);
    }
    box.radius += REAL(POSITION_ROUNDING) * largest(magnitudes(box.center)) +
                  REAL(BOX_ROUNDING) * (placed->length + placed->speed + box.radius);
    placed->box = box;
    return is_good;
}

/* The speed of a geom's points as one of the bodies above it sees them. The world sees that body's
 * own speed too, and its spin over the links between. */
INLINE real speed_seen_from(const body_frame *viewer, const placed_geom *geom) {
    return maximum(geom->speed - viewer->speed - viewer->spin * (geom->length - viewer->length),
                   REAL(0));
}

/* Whether the ball round a is within `reach` of b's box. It costs far less than the test of two
 * boxes. */
INLINE mask is_ball_near(const placed_geom *a, const placed_geom *b, real reach) {
    const vector offset = subtract(a->box.center, b->box.center);
    real span = REAL(0);
    UNROLLED for (int k = 0; k < 3; k++) {
        const box_axis *axis = &b->box.axes[k];
        span += square(maximum(absolute(dot(offset, axis->direction)) - axis->half, REAL(0)));
    }
    return mask_not(greater(span, square(reach + a->ball_radius + a->box.radius + b->box.radius)));
}

/* Writes the lanes in which each pair from `first` up to `end` may be near, `stride` apart in
 * `near`. Returns the lanes whose coordinates and obstacles are good. */
OUTLINED mask cull_pairs(const robot_lanes *lanes, int first, int end, unsigned short *near,
                         int stride) {
    const robot_job *job = lanes->job;
    BORROW_FIRST_OF(body_frame, frames, job->robot.body_count * SCRATCH_COLUMNS, job->scratch);
    mask is_good = find_frames(lanes, frames);
    const real limit = splat(clamp_scalar((scalar)job->limit, 0, SCALAR(MAX_LENGTH)));
    placed_geom a;
    placed_geom b;
    ROLLED for (int k = first; k < end; k++, near += stride) {
        const robot_pair *pair = &job->robot.pairs[k];
        if (k == first || a.geom != pair->geoms[SIDE_A]) {
            is_good &= place_robot_geom(lanes, frames, pair->geoms[SIDE_A], &a);
        }
        if (k == first || b.geom != pair->geoms[SIDE_B]) {
            is_good &= place_robot_geom(lanes, frames, pair->geoms[SIDE_B], &b);
        }
        const body_frame *common = &frames[in_column(pair->common)];
        const real reach =
            limit + REAL(0.5) * (speed_seen_from(common, &a) + speed_seen_from(common, &b));
        mask is_near = a.is_plane || b.is_plane ? all_lanes() : is_ball_near(&a, &b, reach);
        if (any_lane(is_near)) {
            const real radius = b.box.radius;
            b.box.radius += reach;
            is_near = boxes_are_near(&a.box, &b.box, is_near);
            b.box.radius = radius;
        }
        *near = (unsigned short)lane_bits(is_near);
    }
    RETURN_SCRATCH(frames);
    return is_good;
}

#endif

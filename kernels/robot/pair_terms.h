/* What one pair adds to a configuration's or a segment's freedom, clearance or cost, and to their
 * gradients. */
#ifndef ABUT_ROBOT_PAIR_TERMS_H
#define ABUT_ROBOT_PAIR_TERMS_H

#include "abi/field.h"
#include "abi/motion_jobs.h"
#include "abi/pair_fields.h"
#include "abi/robot_table.h"
#include "io/pose_gradients.h"
#include "math/matrix3.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "motion/approach.h"
#include "motion/body_state.h"
#include "motion/composite_approach.h"
#include "motion/joint_motion.h"
#include "motion/least_distance.h"
#include "motion/moving_pair.h"
#include "motion/pair_motion.h"
#include "robot/block.h"
#include "robot/coordinates.h"
#include "simd/bits.h"
#include "simd/lanes.h"

INLINE bool wants_gradients(const robot_job *job) {
    return job->gradients[AT_START].data || job->gradients[AT_END].data ||
           job->obstacle_gradients.data;
}

INLINE void clear_gradients(const robot_block *block, unsigned lanes) {
    const robot_job *job = block->job;
    ROLLED for (int end = 0; end < 2; end++) {
        fill_output(&job->gradients[end], &block->items, lanes, job->robot.coordinate_count, 0);
    }
    fill_output(&job->obstacle_gradients, &block->items, lanes,
                (long long)TWIST_SIZE * job->robot.obstacle_count, 0);
}

/* A force at a point of an obstacle, as a gradient by its body twist. */
INLINE void find_obstacle_gradient(const pair_motion_plan *plan, int side, vector point,
                                   vector force, real *row) {
    body_state state;
    find_geom_state(plan, plan->geoms[side], REAL(0), &state);
    set_vector(row, apply_transposed(&state.rotation, cross(subtract(point, state.origin), force)));
    set_vector(row + 3, apply_transposed(&state.rotation, force));
}

/* Adds `weight` times the gradient of a probe's distance. The configuration at its time is a blend
 * of the segment's ends. */
OUTLINED void add_term_gradient(const robot_block *block, const probe *at, real weight,
                                unsigned lanes) {
    const robot_job *job = block->job;
    const pair_motion_plan *plan = &block->search.plan;
    ROLLED for (int side = 0; side < 2; side++) {
        const robot_geom *geom = &job->robot.geoms[plan->geoms[side]];
        const vector force = scale(weight * side_sign(side), at->normal);
        coordinate_cursor cursor;
        start_coordinates(&plan->robot, geom->body, plan->skipped, plan->skipped, at->time,
                          &cursor);
        ROLLED while (next_coordinate(&cursor)) {
            const real rate = dot(force, rate_of_point(&cursor, at->witnesses[side]));
            add_to_output(&job->gradients[AT_START], &block->items, lanes, cursor.coordinate,
                          (REAL(1) - at->time) * rate);
            add_to_output(&job->gradients[AT_END], &block->items, lanes, cursor.coordinate,
                          at->time * rate);
        }
        if (geom->obstacle != NO_OBSTACLE && job->obstacle_gradients.data) {
            real row[TWIST_SIZE];
            find_obstacle_gradient(plan, side, at->witnesses[side], force, row);
            ROLLED for (int k = 0; k < TWIST_SIZE; k++) {
                add_to_output(&job->obstacle_gradients, &block->items, lanes,
                              (long long)TWIST_SIZE * geom->obstacle + k, row[k]);
            }
        }
    }
}

INLINE void add_least_gradient(const robot_block *block, real weight, unsigned lanes) {
    const least_distance *least = &block->search.found.least;
    const unsigned blended = lanes & lane_bits(greater(least->second_share, REAL(0)));
    add_term_gradient(block, &least->terms[0], weight * (REAL(1) - least->second_share), lanes);
    if (blended) {
        add_term_gradient(block, &least->terms[1], weight * least->second_share, blended);
    }
}

/* A clearance need look only below the least so far. But a segment that overlaps is given its
 * hull's depth, so any overlap may be the deepest. */
INLINE approach_request request_of_block(robot_block *block) {
    const robot_job *job = block->job;
    const bool is_test = job->query == ROBOT_IS_FREE;
    approach_request request = {!has_segments(job), is_test, !is_test, REAL(0),
                                splat((scalar)job->limit)};
    if (job->query == ROBOT_CLEARANCE) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            LANE(request.cutoff, lane) = progress_of(block, lane)->value;
        }
        request.cutoff = request.is_still ? request.cutoff : maximum(request.cutoff, REAL(0));
    }
    return request;
}

OUTLINED void add_pair_term(robot_block *block, int pair) {
    const robot_job *job = block->job;
    approach_search *s = &block->search;
    open_robot_pair(block, pair, common_depth(&job->robot, pair));
    s->request = request_of_block(block);
    (void)find_approach(s, job->scratch, mask_of_lanes(block->distinct));
    fail_lanes(block, s->found.failed, STATUS_NOT_CONVERGED);

    const real distance = s->found.least.nearest.distance;
    const real shortfall = s->request.cutoff - distance;
    const mask counts =
        job->query == ROBOT_IS_FREE ? has_impact(&s->found) : greater(shortfall, REAL(0));
    unsigned lanes = 0;
    FOR_EACH_BIT (lane, block->distinct & lane_bits(counts & mask_not(s->found.failed))) {
        item_progress *progress = progress_of(block, lane);
        if (job->query == ROBOT_COST) {
            progress->value += LANE(shortfall, lane) * LANE(shortfall, lane);
        } else if (job->query == ROBOT_IS_FREE || LANE(distance, lane) < progress->value) {
            progress->value = LANE(distance, lane);
            progress->pair = pair;
        } else {
            continue;
        }
        lanes |= 1U << lane;
    }
    if (lanes && wants_gradients(job)) {
        clear_gradients(block, job->query == ROBOT_CLEARANCE ? lanes : 0);
        add_least_gradient(block, job->query == ROBOT_COST ? REAL(-2) * shortfall : REAL(1), lanes);
    }
}

#endif

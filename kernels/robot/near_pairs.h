/* The list of a configuration's near pairs, each with its distance's gradient and Hessian by the
 * coordinates.
 *
 * A coordinate's entry of the gradient is f·v(p): the force at its body's witness, times that
 * point's velocity for a unit rate. A coordinate that is no nearer the root leaves the first one's
 * twist as it is, so the Hessian's entry has only the rates of f and of p. The four coordinates of
 * one ball joint do change each other's twists, by -(qₖ Sₗ + qₗ Sₖ)/|q|² in the symmetric part. */
#ifndef ABUT_ROBOT_NEAR_PAIRS_H
#define ABUT_ROBOT_NEAR_PAIRS_H

#include "abi/field.h"
#include "abi/motion_jobs.h"
#include "abi/pair_fields.h"
#include "abi/queries.h"
#include "abi/robot_table.h"
#include "composite/composite_pair.h"
#include "convex/pair.h"
#include "convex/quantities.h"
#include "convex/solution.h"
#include "convex/warm_state.h"
#include "convex/world_contact.h"
#include "io/fields.h"
#include "io/pose_gradients.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "motion/approach.h"
#include "motion/body_state.h"
#include "motion/composite_approach.h"
#include "motion/composite_probe.h"
#include "motion/joint_motion.h"
#include "motion/moving_pair.h"
#include "motion/pair_motion.h"
#include "queries/distance.h"
#include "robot/block.h"
#include "robot/coordinates.h"
#include "robot/pair_terms.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* One pair, solved for the lanes that have room for it. */
typedef struct {
    robot_block *block;
    int pair;
    unsigned lanes;
    int slots[LANES];
    world_contact contact;
} near_pair;

/* Adds to one of the `width` components that each lane's own slot has. */
OUTLINED void add_to_slots(const near_pair *near, const field *f, long long width,
                           long long component, real value) {
    FOR_EACH_BIT (lane, f->data ? near->lanes : 0) {
        *component_of(f, &near->block->items, lane, near->slots[lane] * width + component) +=
            LANE(value, lane);
    }
}

INLINE void add_vector_to_slots(const near_pair *near, const field *f, vector v) {
    add_to_slots(near, f, 3, 0, v.x);
    add_to_slots(near, f, 3, 1, v.y);
    add_to_slots(near, f, 3, 2, v.z);
}

INLINE vector near_witness(const near_pair *near, int side) {
    return add(near->contact.centers[side], near->contact.arm[side]);
}

INLINE vector near_force(const near_pair *near, int side) {
    return scale(side_sign(side), near->contact.force);
}

/* The joints that carry both geoms are left out, since they do not change the distance. */
INLINE void start_side(const near_pair *near, int side, coordinate_cursor *cursor) {
    const robot_table *robot = &near->block->job->robot;
    const pair_motion_plan *plan = &near->block->search.plan;
    start_coordinates(&plan->robot, robot->geoms[plan->geoms[side]].body, 0,
                      common_depth(robot, near->pair), REAL(0), cursor);
}

INLINE real gradient_entry(const near_pair *near, int side, const coordinate_cursor *cursor) {
    return dot(near_force(near, side), rate_of_point(cursor, near_witness(near, side)));
}

/* The entries of one coordinate of side `moved` with all those before it, where a's come before
 * b's. */
OUTLINED void add_hessian_entries(const near_pair *near, int moved,
                                  const coordinate_cursor *later) {
    const robot_job *job = near->block->job;
    const long long count = job->robot.coordinate_count;
    const twist own = {later->unit.angular, rate_of_point(later, near->contact.centers[moved])};
    const body_motion motion = relative_motion(&near->contact, moved, own);
    contact_rates rates;
    differentiate_contact(&near->contact, &motion, &rates);
    ROLLED for (int side = 0; side <= moved; side++) {
        coordinate_cursor earlier;
        start_side(near, side, &earlier);
        ROLLED while (next_coordinate(&earlier) &&
                      (side < moved || earlier.depth <= later->depth)) {
            real entry =
                side_sign(side) *
                    dot(rates.force, rate_of_point(&earlier, near_witness(near, side))) +
                dot(near_force(near, side), cross(earlier.unit.angular, rates.lever[side]));
            if (side == moved && earlier.depth == later->depth) {
                /* Two coordinates of one joint are visited in both orders. */
                entry *= REAL(0.5);
                if (is_at_ball(later)) {
                    const real *q = later->reading.at;
                    entry -= q[later->part] * gradient_entry(near, side, &earlier) *
                             reciprocal(quaternion_dot(q, q));
                }
            }
            add_to_slots(near, &job->near_hessians, count * count,
                         earlier.coordinate * count + later->coordinate, entry);
            add_to_slots(near, &job->near_hessians, count * count,
                         later->coordinate * count + earlier.coordinate, entry);
        }
    }
}

OUTLINED void write_near_pair(const near_pair *near) {
    const robot_job *job = near->block->job;
    const pair_motion_plan *plan = &near->block->search.plan;
    FOR_EACH_BIT (lane, job->near_pairs.data ? near->lanes : 0) {
        ((int *)job->near_pairs.data)[offset_of(&job->near_pairs, &near->block->items, lane) +
                                      near->slots[lane] * job->near_pairs.component_stride] =
            near->pair;
    }
    FOR_EACH_BIT (lane, job->near_distances.data ? near->lanes : 0) {
        *component_of(&job->near_distances, &near->block->items, lane, near->slots[lane]) =
            LANE(near->contact.gap, lane);
    }
    add_vector_to_slots(near, &job->near_normals, near->contact.normal);
    ROLLED for (int side = 0; side < 2; side++) {
        add_vector_to_slots(near, &job->near_witnesses[side], near_witness(near, side));
        coordinate_cursor cursor;
        start_side(near, side, &cursor);
        ROLLED while ((job->near_gradients.data || job->near_hessians.data) &&
                      next_coordinate(&cursor)) {
            add_to_slots(near, &job->near_gradients, job->robot.coordinate_count, cursor.coordinate,
                         gradient_entry(near, side, &cursor));
            if (job->near_hessians.data) {
                add_hessian_entries(near, side, &cursor);
            }
        }
        if (job->robot.geoms[plan->geoms[side]].obstacle != NO_OBSTACLE &&
            job->near_obstacle_gradients.data) {
            real row[TWIST_SIZE];
            find_obstacle_gradient(plan, side, near_witness(near, side), near_force(near, side),
                                   row);
            ROLLED for (int k = 0; k < TWIST_SIZE; k++) {
                add_to_slots(near, &job->near_obstacle_gradients, TWIST_SIZE, k, row[k]);
            }
        }
    }
}

OUTLINED_ON_GPU mask solve_near_pair(const convex_pair *pair, mask wanted, world_contact *contact) {
    const warm_state cold = cold_state();
    convex_solution solution;
    solve_distance(pair, wanted, no_lanes(), &cold, true, DETAIL_RATES, &solution);
    place_contact(pair, &solution, contact);
    return solution.converged & is_finite(contact->gap + contact->compliance.by_mismatch.xx);
}

/* The search's convex pair has been placed. */
OUTLINED void list_placed_pair(robot_block *block, int pair, mask wanted) {
    near_pair near;
    near.block = block;
    near.pair = pair;
    near.lanes = 0;
    const mask solved = solve_near_pair(pair_of_search(&block->search), wanted, &near.contact);
    fail_lanes(block, wanted & mask_not(solved), STATUS_NOT_CONVERGED);
    FOR_EACH_BIT (lane, lane_bits(wanted & solved &
                                  less(near.contact.gap, splat((scalar)block->job->limit)))) {
        near.slots[lane] = progress_of(block, lane)->near_count++;
        near.lanes |= (unsigned)(near.slots[lane] < block->job->max_pairs) << lane;
    }
    if (near.lanes) {
        write_near_pair(&near);
    }
}

OUTLINED void list_near_pair(robot_block *block, int pair) {
    const real cutoff = splat((scalar)block->job->limit);
    const mask wanted = mask_of_lanes(block->distinct);
    approach_search *s = &block->search;
    composite_pair *c = &s->nearest.geoms;
    open_robot_pair(block, pair, 0);
    c->scratch = c->pair.scratch = block->job->scratch;
    if (search_has_composite(s)) {
        begin_composite_pair(s->rows, c);
        s->found.failed = no_lanes();
        ROLLED for (unsigned waiting = find_pieces_at_rest(s, REAL(0), cutoff, wanted); waiting;) {
            const unsigned due = load_next_pieces(s, waiting);
            list_placed_pair(block, pair, mask_of_lanes(due));
            waiting &= ~due;
        }
        fail_lanes(block, s->found.failed, STATUS_NOT_CONVERGED);
        return;
    }
    body_state states[2];
    place_whole_geoms(s, REAL(0), states);
    /* To screen an implicit shape is to solve it. */
    probe unused = blank_probe(REAL(0), REAL(0));
    const mask is_near = has_implicit(&c->pair)
                             ? wanted
                             : screen_placed_pair(&c->pair, cutoff, wanted, &unused).is_near;
    if (any_lane(is_near)) {
        list_placed_pair(block, pair, is_near);
    }
}

/* Gives every slot the values of one that is not in use. */
OUTLINED void clear_near_pairs(const robot_block *block, unsigned lanes, scalar distance) {
    const robot_job *job = block->job;
    const long long slots = job->max_pairs;
    const long long count = job->robot.coordinate_count;
    FOR_EACH_BIT (lane, job->near_pairs.data ? lanes : 0) {
        int *pairs = (int *)job->near_pairs.data + offset_of(&job->near_pairs, &block->items, lane);
        ROLLED for (long long k = 0; k < slots; k++) {
            pairs[k * job->near_pairs.component_stride] = NO_PAIR;
        }
    }
    fill_output(&job->near_distances, &block->items, lanes, slots, distance);
    fill_output(&job->near_normals, &block->items, lanes, 3 * slots, 0);
    fill_output(&job->near_witnesses[SIDE_A], &block->items, lanes, 3 * slots, 0);
    fill_output(&job->near_witnesses[SIDE_B], &block->items, lanes, 3 * slots, 0);
    fill_output(&job->near_gradients, &block->items, lanes, slots * count, 0);
    fill_output(&job->near_hessians, &block->items, lanes, slots * count * count, 0);
    fill_output(&job->near_obstacle_gradients, &block->items, lanes, TWIST_SIZE * slots, 0);
}

#endif

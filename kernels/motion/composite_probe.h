/* Measures a composite and another geom at single times.
 *
 * A height field is solid below, so a body can be deeper in it than in any one of its triangles.
 * That depth has no plane to advance by, and it jumps where the body crosses a ridge. So it is
 * sampled at fixed times, which keeps its gradient exact. */
#ifndef ABUT_MOTION_COMPOSITE_PROBE_H
#define ABUT_MOTION_COMPOSITE_PROBE_H

#include "abi/queries.h"
#include "composite/composite_pair.h"
#include "motion/approach.h"
#include "motion/body_state.h"
#include "motion/least_distance.h"
#include "motion/moving_pair.h"
#include "motion/pair_motion.h"
#include "queries/nearest_pieces.h"
#include "simd/bits.h"
#include "simd/lanes.h"

INLINE void aim_at_states(composite_pair *c, const body_state *states) {
    UNROLLED for (int side = 0; side < 2; side++) {
        c->origins[side] = states[side].origin;
        c->rotations[side] = states[side].rotation;
    }
    aim_walks(c);
}

/* Finds each lane's nearest pieces at one time, and returns the lanes that have any within the
 * limit. */
OUTLINED unsigned find_pieces_at_rest(approach_search *s, real time, real limit, mask wanted) {
    const query_descriptor distance = DISTANCE_QUERY;
    nearest_search *nearest = &s->nearest;
    body_state states[2];
    find_states(&s->plan, time, states);
    aim_at_states(&nearest->geoms, states);
    find_nearest_pieces(nearest, distance, limit, wanted);
    s->found.failed |= nearest->failed;
    unsigned near = 0;
    FOR_EACH_BIT (lane, lane_bits(wanted & mask_not(nearest->failed))) {
        if (nearest->best[lane].measure < SCALAR(LARGEST)) {
            nearest->keys[lane] = describe_items(&nearest->geoms, lane, &nearest->best[lane]);
            near |= 1U << lane;
        }
    }
    return near;
}

/* Loads those of the `waiting` lanes' pieces that can share a vector, and returns their lanes. */
INLINE unsigned load_next_pieces(approach_search *s, unsigned waiting) {
    const query_descriptor distance = DISTANCE_QUERY;
    const unsigned due = choose_due_lanes(s->nearest.keys, waiting);
    load_due_pieces(&s->nearest.geoms, due, distance);
    start_moving_pair(pair_of_search(s), &s->plan, &s->moving);
    return due;
}

/* A lane that has nothing within the limit gets the greatest distance. */
OUTLINED void probe_composite(approach_search *s, real time, real limit, mask wanted,
                              probe *result) {
    *result = blank_probe(time, REAL(LARGEST));
    ROLLED for (unsigned waiting = find_pieces_at_rest(s, time, limit, wanted); waiting;) {
        const unsigned due = load_next_pieces(s, waiting);
        probe at;
        take_probe(&s->moving, time, mask_of_lanes(due), &at);
        keep_probe(mask_of_lanes(due), &at, result);
        s->found.failed |= s->moving.failed;
        waiting &= ~due;
    }
}

OUTLINED void measure_composite_at(approach_search *s, real time, mask wanted) {
    /* A contact at the very margin counts, and the search takes only what is below its limit. */
    const real limit = limit_of_interest(s, time);
    const real allowance = REAL(ROUNDING) * absolute(minimum(limit, REAL(MAX_LENGTH))) + REAL(TINY);
    probe at;
    probe_composite(s, time, limit + allowance, wanted, &at);
    offer_probe(s, &at, wanted & less(at.distance, REAL(LARGEST)));
}

/* The `sunk` lanes overlap a height field at some time. Their samples are `step` apart. */
OUTLINED void deepen_in_field(approach_search *s, real step, mask sunk) {
    real time = step;
    ROLLED for (mask active = sunk; any_lane(active); active &= less(time, REAL(1))) {
        probe at;
        probe_composite(s, time, s->found.least.nearest.distance, active, &at);
        least_distance only;
        set_least(&at, &only);
        keep_least(active & less(at.distance, s->found.least.nearest.distance), &only,
                   &s->found.least);
        time += step;
    }
}

#endif

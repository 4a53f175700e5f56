/* The least signed distance of a moving pair.
 *
 *   1. Advance until the distance comes down to the least so far.
 *   2. From there, descend to a local minimum, between two probes whose slopes have opposite signs.
 *   3. Lower the level to a tolerance below that minimum, and go to 1.
 *
 * The advance covers all of the time, so no deeper minimum can be missed. */
#ifndef ABUT_MOTION_LEAST_DISTANCE_H
#define ABUT_MOTION_LEAST_DISTANCE_H

#include "math/vector3.h"
#include "motion/advance.h"
#include "motion/moving_pair.h"
#include "simd/lanes.h"

/* A minimum that is not found is less than the one that is by at most these shares of the pair's
 * bound on acceleration and of an overlap's depth, and by this many of its slack. The first keeps a
 * flat minimum to 35 steps. */
#define MINIMUM_ACCELERATION_SHARE 1e-4
#define MINIMUM_DEPTH_SHARE 1e-2
#define MINIMUM_SLACKS 4

/* A body that spins many times has a large acceleration, so the first is held to this share of the
 * pair's unit. */
#define MINIMUM_UNIT_SHARE 1e-3

INLINE real tolerance_of_minimum(const moving_pair *moving) {
    return minimum(REAL(MINIMUM_ACCELERATION_SHARE) * moving->acceleration,
                   REAL(MINIMUM_UNIT_SHARE) * moving->pair->unit);
}

#define MAX_DESCENT_STEPS 60
#define MAX_MINIMA 256

/* A descent ends once it could gain less than this share of the slack. */
#define DESCENT_SLACK_SHARE 0.05

/* If a step leaves more than this share of the gain, the slope is not nearly linear, and the next
 * step goes to where the two tangents meet. No step is nearer to an end than the second share of
 * the bracket. */
#define SLOW_GAIN_SHARE 0.25
#define LEAST_STEP_SHARE 1e-3

/* A distance, and its gradient as a blend of two probes'. At a kink the two slopes differ, and the
 * shares are those that cancel them. At a smooth minimum the same shares make up for the error in
 * its time. */
typedef struct {
    probe nearest;
    probe terms[2];
    real second_share;
} least_distance;

INLINE void keep_least(mask m, const least_distance *from, least_distance *to) {
    keep_probe(m, &from->nearest, &to->nearest);
    UNROLLED for (int k = 0; k < 2; k++) { keep_probe(m, &from->terms[k], &to->terms[k]); }
    to->second_share = choose(m, from->second_share, to->second_share);
}

INLINE void set_least(const probe *only, least_distance *least) {
    least->nearest = least->terms[0] = least->terms[1] = *only;
    least->second_share = REAL(0);
}

/* Step 2, from a probe on. The bracket is the result's two terms. */
OUTLINED void descend_in_time(moving_pair *moving, const probe *from, mask wanted,
                              least_distance *found) {
    set_least(from, found);
    probe *early = &found->terms[0];
    probe *late = &found->terms[1];
    const real tolerance = REAL(DESCENT_SLACK_SHARE) * moving->slack;
    mask active = wanted & less(early->slope, -tolerance) & less(early->time, REAL(1));
    real time = REAL(1);
    real last_gain = REAL(LARGEST);
    ROLLED for (int step = 0; step < MAX_DESCENT_STEPS && any_lane(active); step++) {
        probe next;
        take_probe(moving, time, active, &next);
        const mask falls_on =
            less(next.slope, REAL(0)) & less(next.distance, early->distance + moving->slack);
        keep_probe(active & falls_on, &next, early);
        keep_probe(active & (mask_not(falls_on) | all_if(step == 0)), &next, late);

        /* If the distance is convex in the bracket, it is above both tangents. */
        const real width = late->time - early->time;
        const mask is_bracketed = mask_not(less(late->slope, REAL(0)));
        const real inverse = reciprocal(late->slope - early->slope);
        const real to_meeting = (early->distance - late->distance + late->slope * width) * inverse;
        const real to_zero_slope = -early->slope * width * inverse;
        const real gain = choose(is_bracketed, to_zero_slope * late->slope, -early->slope * width);
        real stride =
            choose(less(gain, REAL(SLOW_GAIN_SHARE) * last_gain), to_zero_slope, to_meeting);
        stride = choose(is_bracketed & greater(stride, REAL(0)) & less(stride, width), stride,
                        REAL(0.5) * width);
        const real kink_gain =
            minimum(early->distance, late->distance) - early->distance - early->slope * to_meeting;
        const mask is_at_kink = is_bracketed & less(width, REAL(LEAST_STEP_SHARE)) &
                                less(absolute(kink_gain), tolerance);
        active &= greater(gain, tolerance) & mask_not(is_at_kink | moving->failed) &
                  greater(width, REAL(4 * ROUNDING));
        last_gain = gain;
        time = choose(active,
                      early->time + clamp(stride, REAL(LEAST_STEP_SHARE) * width,
                                          REAL(1 - LEAST_STEP_SHARE) * width),
                      time);
    }
    found->second_share =
        zero_unless(less(early->slope, REAL(0)) & mask_not(less(late->slope, REAL(0))),
                    -early->slope * reciprocal(late->slope - early->slope));
    found->nearest = *early;
    keep_probe(greater(found->second_share, REAL(0)) & less(late->distance, early->distance), late,
               &found->nearest);
}

/* An advance to the very distance of a minimum would creep up to it. So the first one stops above
 * the least so far, and leaves the rest to a descent, and later ones pass below. */
INLINE real level_above(const moving_pair *moving, real distance) {
    return distance + tolerance_of_minimum(moving);
}

INLINE real level_below(const moving_pair *moving, real distance) {
    return distance - REAL(MINIMUM_SLACKS) * moving->slack - tolerance_of_minimum(moving) -
           REAL(MINIMUM_DEPTH_SHARE) * maximum(-distance, REAL(0));
}

/* Lowers `least` to any distance that is below the level, from the probe's time up to `end`. It may
 * go on past that to a minimum. Returns the lanes in which it did. */
OUTLINED mask lower_least_distance(moving_pair *moving, probe *at, real level, real end,
                                   mask wanted, least_distance *least) {
    mask lowered = no_lanes();
    mask active = wanted;
    ROLLED for (int round = 0; round < MAX_MINIMA; round++) {
        active = advance(moving, level, end, active, at);
        if (!any_lane(active)) {
            return lowered;
        }
        least_distance found;
        descend_in_time(moving, at, active, &found);
        const mask is_less = active & less(found.nearest.distance, least->nearest.distance);
        keep_least(is_less, &found, least);
        lowered |= is_less;
        level = level_below(moving, minimum(level, least->nearest.distance));
    }
    moving->failed |= active;
    return lowered;
}

#endif

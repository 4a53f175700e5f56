/* Conservative advancement, with a bound of the second order: takes a moving pair forward in time
 * for as long as its distance is proved to stay above a level.
 *
 * The gap along any fixed direction is a lower bound on the distance. It is the least of n·(b - a)
 * over all pairs of the bodies' points, and none of those accelerates by more than A. So over a
 * span h from t, at the share s of it,
 *
 *   gap(t + s h) ≥ (1 - s) gap(t) + s gap(t + h) - A h² s (1 - s)/2.
 *
 * Each step solves the pair, takes the gap along that normal a span later, and goes on to where
 * this bound comes down to the level. With no rotation that is Newton's method. A body that grazes
 * at a clearance c takes steps of about √(8 c/A), where the usual bound on speeds would take steps
 * of c/V.
 *
 * A face that turns soon dips through a fixed plane, and then those steps are short. So a step that
 * falls short is tried again, with a direction that goes linearly to the pair's own normal a span
 * later. If that changes by Δn, it adds 2 |Δn| V/h to A. */
#ifndef ABUT_MOTION_ADVANCE_H
#define ABUT_MOTION_ADVANCE_H

#include "abi/field.h"
#include "convex/pair.h"
#include "math/vector3.h"
#include "motion/moving_pair.h"
#include "simd/lanes.h"

/* A span is this share of the one whose sag would use up all the clearance. A receding pair may
 * look further, by its slope over A. */
#define LOOKAHEAD_SHARE 0.8

/* After this many steps, a pair that is within this share of A of the level has reached it. That
 * bounds the steps of a body that spins while it barely clears. */
#define STEPS_BEFORE_WIDENING 64
#define WIDENED_SHARE 1e-7
#define MAX_ADVANCE_STEPS 4096

/* A step that is less than this share of what the distance's own slope allows has fallen short. */
#define SHORT_STEP_SHARE 0.4

INLINE real choose_span(const probe *at, real room, real acceleration, real end) {
    const real inverse = reciprocal(acceleration + REAL(TINY));
    const real most = REAL(LOOKAHEAD_SHARE) * square_root(REAL(8) * room * inverse) +
                      maximum(at->slope, REAL(0)) * inverse;
    return choose(less(most, end - at->time), most, end - at->time);
}

/* The share of a span for which room - drop s - sag s (1 - s) stays positive. */
INLINE real safe_share(real room, real drop, real sag) {
    const real fall = drop + sag;
    const real discriminant = square(fall) - REAL(4) * sag * room;
    const mask is_clear = less(fall, REAL(0)) | less(discriminant, REAL(0));
    const real share = REAL(2) * room *
                       reciprocal(fall + square_root(maximum(discriminant, REAL(0))) + REAL(TINY));
    return choose(is_clear | greater(share, REAL(1)), REAL(1), share);
}

/* The blend of the two normals is shorter than a unit vector, by at most s (1 - s) |Δn|². That
 * matters only if the cores overlap at the level. */
OUTLINED real step_with_turning_normal(moving_pair *moving, const probe *at, real room, real end,
                                       mask wanted) {
    const real spin = moving->plan->bounds[SIDE_A].spin + moving->plan->bounds[SIDE_B].spin;
    const real span =
        choose_span(at, room, moving->acceleration + REAL(2) * spin * moving->speed, end);
    probe later;
    take_probe(moving, choose(wanted, at->time + span, at->time), wanted, &later);
    const real turn = length_of(subtract(later.normal, at->normal));
    const real overlap =
        maximum(room - at->distance - moving->pair->unit * moving->pair->convex_radius, REAL(0));
    const real sag = span * (REAL(0.5) * moving->acceleration * span + turn * moving->speed) +
                     overlap * square(turn);
    return span * safe_share(room, at->distance - later.distance, sag);
}

/* How far the bounds let a pair go, from a probe that has this much room above the level. */
INLINE real safe_step(moving_pair *moving, const probe *at, real room, real end, mask wanted) {
    const real span = choose_span(at, room, moving->acceleration, end);
    const real drop = at->distance - gap_along_normal(moving, at->time + span, at->normal, wanted);
    const real share = safe_share(room, drop, REAL(0.5) * moving->acceleration * square(span));
    const real stride = share * span;
    const mask falls_short = wanted & less(share, REAL(SHORT_STEP_SHARE)) &
                             less(-at->slope * stride, REAL(SHORT_STEP_SHARE) * room);
    if (moving->pair->half_space != NO_SIDE || !any_lane(falls_short)) {
        return stride;
    }
    const real turning = step_with_turning_normal(moving, at, room, end, falls_short);
    return choose(falls_short & greater(turning, stride), turning, stride);
}

/* Returns those of the `wanted` lanes that reach the level by the time `end`, and moves their
 * probes to the first time that they may. The other lanes' probes become arbitrary. */
OUTLINED mask advance(moving_pair *moving, real level, real end, mask wanted, probe *at) {
    mask reached = no_lanes();
    mask active = wanted;
    ROLLED for (int step = 0; step < MAX_ADVANCE_STEPS; step++) {
        const real widening =
            step < STEPS_BEFORE_WIDENING ? REAL(0) : REAL(WIDENED_SHARE) * moving->acceleration;
        const real room = at->distance - level - moving->slack;
        active &= mask_not(moving->failed);
        reached |= active & mask_not(greater(room, moving->slack + widening));
        active &= mask_not(reached) & less(at->time, end);
        if (!any_lane(active)) {
            return reached;
        }
        const real stride = safe_step(moving, at, room, end, active);
        moving->failed |= active & mask_not(is_finite(stride));
        active &= less(stride, end - at->time);
        if (any_lane(active)) {
            probe next;
            take_probe(moving, choose(active, at->time + stride, at->time), active, &next);
            keep_probe(active, &next, at);
        }
    }
    moving->failed |= active;
    return reached;
}

#endif

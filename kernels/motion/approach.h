/* What is asked of two geoms as they approach each other, and the search of two convex pieces for
 * it. */
#ifndef ABUT_MOTION_APPROACH_H
#define ABUT_MOTION_APPROACH_H

#include "abi/field.h"
#include "abi/queries.h"
#include "composite/composite_pair.h"
#include "convex/pair.h"
#include "motion/advance.h"
#include "motion/body_state.h"
#include "motion/least_distance.h"
#include "motion/moving_pair.h"
#include "motion/pair_motion.h"
#include "motion/swept_depth.h"
#include "queries/nearest_pieces.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

#define NO_IMPACT LARGEST /* as a time */

typedef struct {
    bool is_still;     /* only time 0 is looked at */
    bool wants_impact; /* the first time at which the distance is at most the margin */
    bool wants_least;  /* the least distance, if that is below the cutoff */
    real margin, cutoff;
} approach_request;

typedef struct {
    probe impact;
    least_distance least; /* its distance is the cutoff if there is none below that */
    least_distance swept; /* the same for swept_depth.h */
    mask failed;
} approach;

/* One vector of pairs of geoms. */
typedef struct {
    /* The caller loads both bodies into this one's pair, from these rows, and sets the next two. */
    nearest_search nearest;
    shape_rows rows[2];
    pair_motion_plan plan;
    approach_request request;

    moving_pair moving;
    approach found;
    int walls_left[LANES]; /* a bit for each wall of the lane's triangle that is still to be tried
                            */
    bool is_wall[LANES];
} approach_search;

INLINE convex_pair *pair_of_search(approach_search *s) { return &s->nearest.geoms.pair; }

INLINE mask has_impact(const approach *found) { return less(found->impact.time, REAL(NO_IMPACT)); }

INLINE void start_approach(approach_search *s) {
    const probe none = blank_probe(REAL(0), s->request.cutoff);
    s->found.impact = blank_probe(REAL(NO_IMPACT), REAL(0));
    set_least(&none, &s->found.least);
    s->found.swept = s->found.least;
    s->found.swept.nearest.distance = REAL(0);
    s->found.failed = no_lanes();
}

/* Nothing that is farther than this from time `start` on can change what has been found. */
INLINE real limit_of_interest(const approach_search *s, real start) {
    const mask may_hit = all_if(s->request.wants_impact) & greater(s->found.impact.time, start);
    return maximum(choose(may_hit, s->request.margin, REAL(-LARGEST)),
                   s->request.wants_least ? s->found.least.nearest.distance : REAL(-LARGEST));
}

/* Takes a measure of the two geoms at one time. */
INLINE void offer_probe(approach_search *s, const probe *at, mask wanted) {
    approach *found = &s->found;
    keep_probe(wanted & mask_not(greater(at->distance, s->request.margin)) &
                   less(at->time, found->impact.time),
               at, &found->impact);
    least_distance only;
    set_least(at, &only);
    keep_least(wanted & less(at->distance, found->least.nearest.distance), &only, &found->least);
}

/* Searches the moving pair from time `start` to `end`. Nothing above the `ceiling` counts. */
OUTLINED void approach_in_window(approach_search *s, real start, real end, real ceiling,
                                 mask wanted) {
    moving_pair *moving = &s->moving;
    approach *found = &s->found;
    probe first;
    take_probe(moving, start, wanted, &first);
    least_distance least = found->least;
    least.nearest.distance = minimum(least.nearest.distance, ceiling);
    mask lowered = no_lanes();
    if (s->request.wants_impact) {
        probe at = first;
        mask hits = wanted & less(start, found->impact.time);
        hits = advance(moving, minimum(s->request.margin, ceiling),
                       minimum(end, found->impact.time), hits, &at);
        keep_probe(hits & less(at.time, found->impact.time), &at, &found->impact);
        if (s->request.wants_least && any_lane(hits)) {
            /* However shallow an impact is, the least distance must not be above it. */
            lowered =
                lower_least_distance(moving, &at, least.nearest.distance, at.time, hits, &least);
        }
    }
    if (s->request.wants_least) {
        const real so_far = least.nearest.distance;
        const real level =
            choose(lowered, level_below(moving, so_far), level_above(moving, so_far));
        lowered |= lower_least_distance(moving, &first, level, end, wanted, &least);
        keep_least(lowered, &least, &found->least);
    }
    found->failed |= moving->failed;
}

/* Takes the depth of the moving pair's hull, where it is greater than that of any pieces so far. */
INLINE void approach_through(approach_search *s, mask overlapping) {
    if (s->request.wants_least && s->moving.pair->half_space == NO_SIDE && any_lane(overlapping)) {
        deepen_by_hull(&s->moving, overlapping, &s->found.swept);
    }
}

/* The hull's depth stands for the least distance only if it is deeper by more than rounding. */
INLINE void finish_approach(approach *found, real slack) {
    const real least = found->least.nearest.distance;
    const real depth = found->swept.nearest.distance;
    found->swept.nearest = found->least.nearest;
    found->swept.nearest.distance = depth;
    keep_least(less(least, REAL(0)) & less(depth, least - slack), &found->swept, &found->least);
}

/* Two convex geoms at time 0. */
OUTLINED void approach_at_rest(approach_search *s, mask wanted) {
    moving_pair *moving = &s->moving;
    probe at = blank_probe(REAL(0), REAL(0));
    const screening shown =
        screen_placed_pair(moving->pair, limit_of_interest(s, REAL(0)), wanted, &at);
    mask unmeasured = shown.is_near & mask_not(shown.is_measured);
    if (!s->request.wants_least) {
        /* Cores that overlap are within any margin that is not negative, so their depth is not
         * needed. */
        unmeasured &= mask_not(shown.is_enclosed) | less(s->request.margin, REAL(0));
    }
    if (any_lane(unmeasured)) {
        probe solved = at;
        measure_placed_pair(moving, unmeasured, &solved);
        keep_probe(unmeasured, &solved, &at);
    }
    offer_probe(s, &at, shown.is_near);
    s->found.failed |= moving->failed;
}

/* Makes a moving pair of two convex geoms that have been loaded, and places it at one time. */
INLINE void place_whole_geoms(approach_search *s, real time, body_state *states) {
    const query_descriptor distance = DISTANCE_QUERY;
    join_bodies(pair_of_search(s), distance);
    start_moving_pair(pair_of_search(s), &s->plan, &s->moving);
    find_states(&s->plan, time, states);
    place_moving_pair(&s->moving, states);
}

/* Returns the lanes that may come within the limit. The pair is placed at time 0.5. Most are too
 * far for their speed. Of the rest, most stay apart along the normal there, by the bound of
 * advance.h over each half of the time. */
INLINE mask screen_motion(moving_pair *moving, real limit, mask wanted) {
    probe middle = blank_probe(REAL(0.5), REAL(0));
    const screening shown =
        screen_placed_pair(moving->pair, limit + REAL(0.5) * moving->speed, wanted, &middle);
    const real level = limit + REAL(1.0 / 32) * moving->acceleration;
    mask is_clear = shown.is_measured & greater(middle.distance, level);
    ROLLED for (int end = 0; end < 2; end++) {
        if (any_lane(is_clear)) {
            is_clear &= greater(
                gap_along_normal(moving, splat((scalar)end), middle.normal, is_clear), level);
        }
    }
    return shown.is_near & mask_not(is_clear);
}

OUTLINED void approach_convex(approach_search *s, mask wanted) {
    moving_pair *moving = &s->moving;
    body_state states[2];
    place_whole_geoms(s, s->request.is_still ? REAL(0) : REAL(0.5), states);
    if (s->request.is_still) {
        approach_at_rest(s, wanted);
        return;
    }
    bound_moving_pair(moving, states);
    const real limit = limit_of_interest(s, REAL(0));
    if (any_lane(wanted & less(limit, REAL(LARGEST)))) {
        wanted = screen_motion(moving, limit + moving->slack, wanted);
    }
    if (any_lane(wanted)) {
        approach_in_window(s, REAL(0), REAL(1), REAL(LARGEST), wanted);
        approach_through(s, wanted & less(s->found.least.nearest.distance, REAL(0)));
        finish_approach(&s->found, moving->slack);
    }
}

#endif

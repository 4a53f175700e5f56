/* Bringing the main contact into a manifold whose points are all less deep.
 *
 * It takes the place of one of them. That would be enough for a query, but a body at rest would
 * rock for ever: the new point pushes the deep side up, another side becomes the deepest, and so
 * on. So in a scene a second point moves the other way, until springs at the points would give the
 * same force and torque as before. It then makes no difference to a solver which point is the
 * deepest. */
#ifndef ABUT_CONVEX_DEEPEST_POINT_H
#define ABUT_CONVEX_DEEPEST_POINT_H

#include "abi/pair_fields.h"
#include "convex/clipping.h"
#include "convex/manifold_points.h"
#include "convex/reduction.h"
#include "math/vector2.h"
#include "simd/lanes.h"

/* The index of the second point, which is no vertex of the overlap. */
#define COUNTERWEIGHT_INDEX MAX_OVERLAP_VERTICES

/* A manifold's points, of which any may be absent, and what they are to hold up. */
typedef struct {
    manifold_point points[MAX_POINTS];
    int slots;
    vector2 center;
    real distinct; /* as in reduced_overlap */
    mask on_line;  /* a face is only an edge */
} point_set;

typedef struct {
    real count;
    real least_gap, greatest_gap; /* beyond the main contact's */
    vector2 mean;
} point_summary;

INLINE point_summary summarise_points(const point_set *set) {
    point_summary s = {REAL(0), REAL(LARGEST), REAL(0), {REAL(0), REAL(0)}};
    ROLLED for (int k = 0; k < set->slots; k++) {
        const manifold_point *point = &set->points[k];
        mask present = is_present(point->at);
        s.count += one_if(present);
        s.least_gap = choose(present, minimum(s.least_gap, extra_gap(point)), s.least_gap);
        s.greatest_gap = choose(present, maximum(s.greatest_gap, extra_gap(point)), s.greatest_gap);
        s.mean = choose_vector2(present, add2(s.mean, point->at), s.mean);
    }
    s.mean = scale2(reciprocal(s.count), s.mean);
    return s;
}

/* The bracket of the set's points. Its indices are slots. */
OUTLINED_ON_CPU center_bracket bracket_of(const point_set *set, vector2 anchor, vector2 center) {
    center_bracket bracket = open_bracket(anchor, center);
    ROLLED for (int k = 0; k < set->slots; k++) {
        offer_to_bracket(&bracket, set->points[k].at, k);
    }
    return bracket;
}

INLINE void put_point_in(point_set *set, real slot, const manifold_point *point, mask wanted) {
    ROLLED for (int k = 0; k < set->slots; k++) {
        set->points[k] =
            choose_point(wanted & equal(slot, splat((scalar)k)), point, &set->points[k]);
    }
}

/* Whether the main contact is off the line through a set of two points. */
INLINE mask widens_line(const point_set *set, vector2 mean) {
    vector2 half = {REAL(0), REAL(0)};
    ROLLED for (int k = 0; k < set->slots; k++) {
        half =
            choose_vector2(is_present(set->points[k].at), from_to(mean, set->points[k].at), half);
    }
    return mask_not(set->on_line) &
           greater(square(cross2(half, mean)), set->distinct * dot2(half, half));
}

/* Puts the main contact in a free slot if it widens the manifold, and otherwise in that of the
 * nearest point which is not needed to hold the centre. */
OUTLINED_ON_CPU void add_main_contact(point_set *set, const point_summary *summary, mask wanted) {
    const manifold_point main = main_point();
    center_bracket bracket = bracket_of(set, main.at, set->center);
    mask guards_center = greater(summary->count, REAL(2)) & holds_center(&bracket);
    mask may_add = mask_not(equal(summary->count, REAL(2))) | widens_line(set, summary->mean);
    real slot = REAL(0);
    real least_cost = REAL(LARGEST);
    ROLLED for (int k = 0; k < set->slots; k++) {
        const vector2 at = set->points[k].at;
        real number = splat((scalar)k);
        mask needed = guards_center & (equal(number, bracket.vertices[0].index) |
                                       equal(number, bracket.vertices[1].index));
        /* The cost is the squared distance. A repeat of the main contact goes before a free slot.
         */
        real cost = choose(needed, REAL(LARGEST), dot2(at, at));
        cost = choose(may_add & mask_not(is_present(at)), REAL(-1), cost);
        cost = choose(less(dot2(at, at), set->distinct), REAL(-2), cost);
        mask better = less(cost, least_cost);
        slot = choose(better, number, slot);
        least_cost = choose(better, cost, least_cost);
    }
    put_point_in(set, slot, &main, wanted);
}

/* The two ends of the edge that the main contact lies beyond give way to it and its counterweight.
 */
typedef struct {
    real slots[2];
    manifold_point point; /* whose heights are left to the caller */
    mask found;
} counterweight;

/* A spring's force is taken to be its depth within the margin, which at the main contact is
 * `main_depth`. */
OUTLINED_ON_CPU counterweight find_counterweight(const point_set *set, const point_summary *summary,
                                                 real main_depth) {
    const manifold_point main = main_point();
    const center_bracket edge = bracket_of(set, scale2(REAL(2), summary->mean), summary->mean);
    const real slots[2] = {edge.vertices[0].index, edge.vertices[1].index};

    /* Torques are taken about the main contact, which so has none. */
    real force = -main_depth;
    vector2 torque = {REAL(0), REAL(0)};
    ROLLED for (int k = 0; k < set->slots; k++) {
        const manifold_point *point = &set->points[k];
        mask is_end = equal(slots[0], splat((scalar)k)) | equal(slots[1], splat((scalar)k));
        real depth = main_depth - extra_gap(point);
        force = choose(is_end, force + depth, force);
        torque = choose_vector2(is_end, add_scaled2(torque, depth, point->at), torque);
    }
    const vector2 at = scale2(reciprocal(force), torque);

    /* It must lie among the points, which makes it a point of the overlap. */
    center_bracket round = bracket_of(set, main.at, at);
    mask found = greater(minimum(slots[0], slots[1]), REAL(NO_VERTEX)) & greater(force, REAL(0)) &
                 holds_center(&round) & greater(dot2(at, at), set->distinct);

    /* A centre that the points held must still be held. */
    center_bracket before = bracket_of(set, main.at, set->center);
    center_bracket after = open_bracket(main.at, set->center);
    ROLLED for (int k = 0; k < set->slots; k++) {
        mask is_end = equal(slots[0], splat((scalar)k)) | equal(slots[1], splat((scalar)k));
        offer_to_bracket(&after, choose_vector2(is_end, at, set->points[k].at), k);
    }
    found &= holds_center(&after) | mask_not(holds_center(&before));
    counterweight result = {
        {slots[0], slots[1]}, {at, {REAL(0), REAL(0)}, REAL(COUNTERWEIGHT_INDEX)}, found};
    return result;
}

#endif

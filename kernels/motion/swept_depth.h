/* How deep a motion passes through a body.
 *
 * A ball that goes right through a board is never deeper in it than its radius and half the board,
 * wherever it crosses. So the least signed distance has no gradient that leads out. This finds the
 * least translation that parts the bodies at both ends of the motion, and at all that lies straight
 * between: the depth of the convex hull of the two Minkowski differences (Schulman and others,
 * "Motion planning with sequential convex optimization and convex collision checking", 2014). */
#ifndef ABUT_MOTION_SWEPT_DEPTH_H
#define ABUT_MOTION_SWEPT_DEPTH_H

#include "abi/field.h"
#include "convex/epa.h"
#include "convex/gjk.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/tolerances.h"
#include "convex/triangle.h"
#include "io/center_line.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "motion/body_state.h"
#include "motion/least_distance.h"
#include "motion/moving_pair.h"
#include "motion/pair_motion.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

#define MAX_HULL_DESCENTS 24

OUTLINED void expand_swept_hull(const convex_pair *pair, mask enclosed, search_result *found) {
    BORROW_SCRATCH(epa_scratch, scratch, pair->scratch);
    (void)epa(pair, enclosed, scratch, found);
    RETURN_SCRATCH(scratch);
}

/* EPA need not end on a face. So this parts the hull along the best normal, and runs GJK from
 * there, until the depth stops falling. Returns the point of the hull that the last simplex is
 * nearest to, as `r` less its gap. */
INLINE vector descend_swept_hull(const convex_pair *pair, mask enclosed, search_result *found,
                                 vector foot) {
    const real tolerance = search_tolerance(pair);
    mask active = enclosed;
    ROLLED for (int round = 0; round < MAX_HULL_DESCENTS && any_lane(active); round++) {
        const real parting = REAL(DESCENT_CLEARANCE) * distance_tolerance(pair) -
                             REAL(DESCENT_OVERSHOOT) * found->bound;
        const vector parted = add_scaled(pair->offset, parting, found->at.normal);
        search_result next;
        (void)gjk(pair, parted, found->at.normal, 0, tolerance, active, &next);
        const real bound = next.bound - parting * dot(next.at.normal, found->at.normal);
        const mask gains = greater(bound, found->bound + tolerance);
        foot = choose_vector(active, add_scaled(parted, -next.bound, next.at.normal), foot);
        found->at.normal = choose_vector(active, next.at.normal, found->at.normal);
        found->bound = choose(active, bound, found->bound);
        choose_triangle(active, next.simplex, found->simplex);
        active &= gains;
    }
    return foot;
}

/* One end's term of the gradient, from the simplex's vertices that are at that end. Returns their
 * share. */
INLINE real describe_end(const convex_pair *pair, const search_result *found, triangle_point at,
                         int end, const placement *a, vector normal, probe *term) {
    const real weights[3] = {REAL(1) - at.along - at.up, at.along, at.up};
    real share = REAL(0);
    vector core = zero_vector();
    vector w = zero_vector();
    UNROLLED for (int k = 0; k < 3; k++) {
        const minkowski_vertex *vertex = &found->simplex[k];
        const real weight =
            zero_unless(equal(vertex->indices[SIDE_B], splat((scalar)end)), weights[k]);
        share += weight;
        core = add_scaled(core, weight, vertex->points.a);
        w = add_scaled(w, weight, vertex->w);
    }
    const real mean = pair->unit * reciprocal(share + REAL(TINY));
    term->time = splat((scalar)end);
    term->distance = term->slope = REAL(0);
    term->normal = normal;
    term->witnesses[SIDE_A] = add(a->origin, add_scaled(a->offset, mean, apply(&a->frame, core)));
    const vector between = combine(pair->unit, pair->offset, -mean, w);
    term->witnesses[SIDE_B] =
        add(term->witnesses[SIDE_A], apply(&place_of(pair, SIDE_A)->frame, between));
    return share;
}

/* The `wanted` lanes overlap at some time. Where the hull is deeper than `least`, this gives that
 * the depth and its two terms. */
OUTLINED void deepen_by_hull(moving_pair *moving, mask wanted, least_distance *least) {
    convex_pair *pair = moving->pair;
    body_state states[2];
    find_states(moving->plan, REAL(1), states);
    place_moving_pair(moving, states);
    const placement later_a = *place_of(pair, SIDE_A);
    const matrix later_axes[2] = {transpose(&later_a.frame),
                                  transpose(&place_of(pair, SIDE_B)->frame)};
    const vector later_offset = apply(&later_a.frame, pair->offset);
    find_states(moving->plan, REAL(0), states);
    place_moving_pair(moving, states);
    const placement *a = place_of(pair, SIDE_A);
    const later_pose later = {product_of(&later_axes[SIDE_A], &a->frame),
                              product_of(&later_axes[SIDE_B], &a->frame),
                              subtract(pair->offset, apply_transposed(&a->frame, later_offset))};

    pair->later = &later;
    search_result found;
    const mask enclosed = wanted & gjk(pair, pair->offset, pair->direction, 0,
                                       search_tolerance(pair), wanted, &found);
    vector foot = add_scaled(pair->offset, -found.bound, found.at.normal);
    if (any_lane(enclosed)) {
        expand_swept_hull(pair, enclosed, &found);
        foot = descend_swept_hull(pair, enclosed, &found, foot);
    }
    pair->later = 0;

    const real depth = pair->unit * (found.bound - pair->convex_radius);
    const mask is_deeper = wanted & less(depth, least->nearest.distance);
    const triangle_point at = locate_on_triangle(found.simplex, foot);
    const vector normal = apply(&a->frame, found.at.normal);
    probe term;
    (void)describe_end(pair, &found, at, 0, a, normal, &term);
    keep_probe(is_deeper, &term, &least->terms[0]);
    const real share = describe_end(pair, &found, at, 1, &later_a, normal, &term);
    keep_probe(is_deeper, &term, &least->terms[1]);
    least->second_share = choose(is_deeper, share, least->second_share);
    least->nearest.distance = choose(is_deeper, depth, least->nearest.distance);
}

#endif

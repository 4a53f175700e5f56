/* The signed distance of two boxes that overlap or nearly touch, with no search.
 *
 *   1. The normal is the best of the 15 axes that can part two boxes.
 *   2. Moving b by that distance makes them touch, so the witness is a point of both. It is sought
 *      among the few places where it can be.
 *
 * A witness proves the distance. Boxes that are apart may have none along any of those axes, as
 * when their vertices are closest, and are then left to the general solver. */
#ifndef ABUT_SCENE_NARROW_TWO_BOXES_H
#define ABUT_SCENE_NARROW_TWO_BOXES_H

#include "abi/field.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/tolerances.h"
#include "math/matrix3.h"
#include "math/segments.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* A later axis must beat an earlier one by more than rounding, so that faces win ties. */
#define AXIS_PREFERENCE LENGTH_NOISE
/* A witness may miss the other box by this many of the search's tolerances. */
#define BOX_WITNESS_TOLERANCES 4
/* In the pair's unit, no box reaches this far. */
#define BEYOND_BOXES 4

typedef struct {
    real distance;
    vector normal;   /* of any length and either sign, until the last axis has been tried */
    vector edges[2]; /* for two edges, the coordinate axis of each in its own box; or else zero */
    vector face_normal; /* the best of the faces' axes, as a coordinate axis of its own box */
    mask face_is_of_b;
} box_axes;

INLINE vector half_extents_of(const convex_pair *pair, int side) {
    return vector_at(shape_of(pair, side)->parameters);
}

INLINE vector row_of_matrix(const matrix *m, int row) {
    return row == 0 ? m->x : row == 1 ? m->y : m->z;
}

/* e × v for coordinate axis e. Its components are v's own, so it is exact however short it is. */
INLINE vector across_axis(int axis, vector v) {
    return axis == 0   ? make_vector(REAL(0), -v.z, v.y)
           : axis == 1 ? make_vector(v.z, REAL(0), -v.x)
                       : make_vector(-v.y, v.x, REAL(0));
}

/* Step 1. */
INLINE box_axes find_best_axis(const convex_pair *pair) {
    const vector half_a = half_extents_of(pair, SIDE_A);
    const vector half_b = half_extents_of(pair, SIDE_B);
    const matrix from_b = transpose(&pair->to_b);
    box_axes best = {
        REAL(-LARGEST), zero_vector(), {zero_vector(), zero_vector()}, zero_vector(), no_lanes()};
    UNROLLED for (int k = 0; k < 6; k++) {
        const bool of_b = k >= 3;
        const vector own = coordinate_axis(k % 3);
        const vector other = row_of_matrix(of_b ? &pair->to_b : &from_b, k % 3);
        const vector n = of_b ? other : own;
        real distance = absolute(dot(n, pair->offset)) - dot(own, of_b ? half_b : half_a) -
                        dot(magnitudes(other), of_b ? half_a : half_b);
        mask better = greater(distance, best.distance + REAL(AXIS_PREFERENCE));
        best.distance = choose(better, distance, best.distance);
        best.normal = choose_vector(better, n, best.normal);
        best.face_normal = choose_vector(better, own, best.face_normal);
        best.face_is_of_b |= better & all_if(of_b);
    }
    UNROLLED for (int k = 0; k < 9; k++) {
        const vector n = across_axis(k / 3, row_of_matrix(&pair->to_b, k % 3));
        const real span = length_squared(n);
        real distance = absolute(dot(n, pair->offset)) - dot(magnitudes(n), half_a) -
                        dot(magnitudes(apply(&pair->to_b, n)), half_b);
        distance *= reciprocal_root(span + REAL(TINY));
        mask better = greater(distance, best.distance + REAL(AXIS_PREFERENCE)) &
                      greater(span, REAL(LENGTH_NOISE * LENGTH_NOISE));
        best.distance = choose(better, distance, best.distance);
        best.normal = choose_vector(better, n, best.normal);
        best.edges[SIDE_A] = choose_vector(better, coordinate_axis(k / 3), best.edges[SIDE_A]);
        best.edges[SIDE_B] = choose_vector(better, coordinate_axis(k % 3), best.edges[SIDE_B]);
    }
    best.normal =
        scale(with_sign_of(dot(best.normal, pair->offset), REAL(1)), unit_vector(best.normal));
    return best;
}

INLINE vector clamp_to_box(vector p, vector half) {
    return make_vector(clamp(p.x, -half.x, half.x), clamp(p.y, -half.y, half.y),
                       clamp(p.z, -half.z, half.z));
}

INLINE vector farthest_vertex(vector n, vector half) {
    return make_vector(with_sign_of(n.x, half.x), with_sign_of(n.y, half.y),
                       with_sign_of(n.z, half.z));
}

/* The two boxes once they touch, in the axes of the one whose face was the best: the reference. */
typedef struct {
    vector half, other_half;
    matrix to_other;
    vector other_center;
    vector outward; /* the contact's normal, from the reference */
    vector best;    /* the point of the other box that has come nearest to the reference */
    real miss_squared;
} touching_boxes;

INLINE void offer_point(touching_boxes *boxes, vector p) {
    real miss_squared = length_squared(subtract(p, clamp_to_box(p, boxes->half)));
    boxes->best = choose_vector(less(miss_squared, boxes->miss_squared), p, boxes->best);
    boxes->miss_squared = minimum(miss_squared, boxes->miss_squared);
}

/* Offers both ends of the part of middle ± along that lies within `sides`. `inverse` is one over
 * each of along's components. */
INLINE void offer_clipped_edge(touching_boxes *boxes, vector middle, vector along, vector inverse,
                               vector sides) {
    const vector centers = opposite(multiply(middle, inverse));
    const vector reaches = multiply(sides, magnitudes(inverse));
    const real enter = clamp(largest(subtract(centers, reaches)), REAL(-1), REAL(1));
    const real leave = clamp(smallest(add(centers, reaches)), REAL(-1), REAL(1));
    offer_point(boxes, add_scaled(middle, enter, along));
    offer_point(boxes, add_scaled(middle, leave, along));
}

/* Offers the vertices of the overlap between the reference face and the other's most nearly
 * parallel face, but for the reference's own. */
INLINE void offer_incident_face(touching_boxes *boxes, vector face_normal) {
    const vector inward = opposite(apply(&boxes->to_other, boxes->outward));
    const vector slopes = magnitudes(inward);
    const mask by_z = greater(slopes.z, maximum(slopes.x, slopes.y));
    const mask by_x = mask_not(by_z) & mask_not(greater(slopes.y, slopes.x));
    const vector corner = farthest_vertex(inward, boxes->other_half);
    const vector x = scale(corner.x, boxes->to_other.x);
    const vector y = scale(corner.y, boxes->to_other.y);
    const vector z = scale(corner.z, boxes->to_other.z);
    const vector center =
        add(boxes->other_center, choose_vector(by_z, z, choose_vector(by_x, x, y)));
    const vector spans[2] = {choose_vector(by_x, y, x), choose_vector(by_z, y, z)};
    const vector sides = add_scaled(boxes->half, REAL(BEYOND_BOXES), face_normal);
    UNROLLED for (int k = 0; k < 2; k++) {
        const vector along = spans[k];
        const vector nudge = farthest_vertex(along, all_three(REAL(LENGTH_NOISE * LENGTH_NOISE)));
        const vector inverse = reciprocals(add(along, nudge));
        offer_clipped_edge(boxes, add(center, spans[1 - k]), along, inverse, sides);
        offer_clipped_edge(boxes, subtract(center, spans[1 - k]), along, inverse, sides);
    }
}

/* Offers the other box's nearest point to a point of the reference. */
INLINE void offer_nearest(touching_boxes *boxes, vector p) {
    const vector local = apply(&boxes->to_other, subtract(p, boxes->other_center));
    offer_point(boxes,
                add(boxes->other_center,
                    apply_transposed(&boxes->to_other, clamp_to_box(local, boxes->other_half))));
}

/* Offers the crossing of two edges, which lie along these coordinate axes of their own boxes. */
INLINE void offer_crossing(touching_boxes *boxes, vector own_axis, vector other_axis) {
    const vector own = farthest_vertex(boxes->outward, boxes->half);
    const vector other =
        farthest_vertex(opposite(apply(&boxes->to_other, boxes->outward)), boxes->other_half);
    const vector own_span = multiply(own, own_axis);
    const vector other_span = apply_transposed(&boxes->to_other, multiply(other, other_axis));
    const vector other_middle =
        subtract(add(boxes->other_center, apply_transposed(&boxes->to_other, other)), other_span);
    real s;
    real t;
    (void)closest_on_segments(own_span, other_span, subtract(other_middle, subtract(own, own_span)),
                              &s, &t);
    offer_point(boxes, add_scaled(other_middle, t, other_span));
}

INLINE touching_boxes bring_together(const convex_pair *pair, const box_axes *axes) {
    const mask swapped = axes->face_is_of_b;
    const vector half_a = half_extents_of(pair, SIDE_A);
    const vector half_b = half_extents_of(pair, SIDE_B);
    const matrix from_b = transpose(&pair->to_b);
    const vector center_b = add_scaled(pair->offset, -axes->distance, axes->normal);
    touching_boxes boxes;
    boxes.half = choose_vector(swapped, half_b, half_a);
    boxes.other_half = choose_vector(swapped, half_a, half_b);
    boxes.to_other = make_matrix(choose_vector(swapped, from_b.x, pair->to_b.x),
                                 choose_vector(swapped, from_b.y, pair->to_b.y),
                                 choose_vector(swapped, from_b.z, pair->to_b.z));
    boxes.other_center = choose_vector(swapped, opposite(apply(&pair->to_b, center_b)), center_b);
    boxes.outward = choose_vector(swapped, normal_of_b(pair, axes->normal), axes->normal);
    boxes.best = boxes.other_center;
    boxes.miss_squared = REAL(LARGEST);
    return boxes;
}

/* Returns the lanes in which `at` is the contact. In all lanes `distance` is at most the signed
 * distance, and in those it is that distance. */
OUTLINED mask solve_two_boxes(const convex_pair *pair, contact_estimate *at, real *distance) {
    const box_axes axes = find_best_axis(pair);
    const mask swapped = axes.face_is_of_b;

    /* Step 2. */
    touching_boxes boxes = bring_together(pair, &axes);
    offer_incident_face(&boxes, axes.face_normal);
    offer_nearest(&boxes, farthest_vertex(boxes.outward, boxes.half));
    offer_crossing(&boxes, choose_vector(swapped, axes.edges[SIDE_B], axes.edges[SIDE_A]),
                   choose_vector(swapped, axes.edges[SIDE_A], axes.edges[SIDE_B]));

    const vector own = clamp_to_box(boxes.best, boxes.half);
    const vector other = apply(&boxes.to_other, subtract(boxes.best, boxes.other_center));
    at->points.a = choose_vector(swapped, other, own);
    at->points.b = choose_vector(swapped, own, other);
    at->normal = axes.normal;
    *distance = axes.distance;
    return less(boxes.miss_squared, square(REAL(BOX_WITNESS_TOLERANCES) * search_tolerance(pair)));
}

#endif

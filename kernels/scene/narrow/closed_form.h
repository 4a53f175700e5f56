/* Spheres, capsules and planes in closed form, from their oriented boxes. They are
 * most of a robot's contacts, and any of them can share a vector: a sphere is a capsule of no
 * length. */
#ifndef ABUT_SCENE_NARROW_CLOSED_FORM_H
#define ABUT_SCENE_NARROW_CLOSED_FORM_H

#include "abi/field.h"
#include "abi/scene_records.h"
#include "convex/manifold.h"
#include "convex/tolerances.h"
#include "math/segments.h"
#include "math/vector3.h"
#include "scene/common/world_box.h"
#include "scene/narrow/convex_contact.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* Two cores that are nearer than this meet, and a shared length below the second is only a point.
 */
#define CORES_MEET POINT_NOISE
#define MIN_SHARED_LENGTH MANIFOLD_NOISE

#define CLOSED_FORM_POINTS 2

typedef struct {
    vector center;
    vector axis; /* the core is center ± axis; a plane's is its normal */
    real radius;
    mask plane;
} simple_body;

INLINE simple_body simple_body_of(const oriented_box *box) {
    const box_axis *z = &box->axes[2];
    mask plane = is_plane_box(box);
    simple_body body = {box->center, scale(choose(plane, REAL(1), z->half), z->direction),
                        box->radius, plane};
    return body;
}

/* Two points of each core, from a's centre. They are the same unless the pair touches along a line.
 */
typedef struct {
    vector normal, a[2], b[2];
    mask line;
    /* For the derivatives: the multiples of each side's axis at which its closest point is, and its
     * two points. A plane's are zero. */
    real closest[2], shares[2][2];
} core_contact;

/* The length that a pair's tolerances are shares of. */
INLINE real closed_form_size(const simple_body *a, const simple_body *b) {
    return a->radius + b->radius + largest(magnitudes(a->axis)) + largest(magnitudes(b->axis));
}

/* The segments are s·first and offset + t·second, and `apart` joins their closest points. */
INLINE vector segments_normal(vector first, vector second, real s, real t, vector apart) {
    /* Where the cores meet, the normal is across both, or across the longer if they are parallel.
     */
    vector longer =
        choose_vector(less(length_squared(first), length_squared(second)), second, first);
    vector across = stable_cross(longer, subtract(add(first, second), longer));
    real rounding = REAL(STABLE_CROSS_SCALE * STABLE_CROSS_SCALE * LENGTH_NOISE * LENGTH_NOISE) *
                    length_squared(longer);
    across = choose_vector(greater(length_squared(across), rounding), across,
                           perpendicular(unit_vector(longer)));

    /* Rounding must not tilt the normal along a segment whose closest point is between its ends. */
    mask inside_a = less(absolute(s), REAL(1));
    mask inside_b = less(absolute(t), REAL(1));
    apart = reject_from(choose_vector(inside_a, first, scale(one_if(inside_b), second)), apart);
    return unit_vector(choose_vector(greater(length_squared(apart), REAL(CORES_MEET * CORES_MEET)),
                                     apart, across));
}

INLINE core_contact segments_contact(const simple_body *a, const simple_body *b, real sine) {
    vector r = subtract(b->center, a->center);
    real shrink = reciprocal(closed_form_size(a, b));
    vector first = scale(shrink, a->axis);
    vector second = scale(shrink, b->axis);
    vector offset = scale(shrink, r);

    real s;
    real t;
    vector apart = closest_on_segments(first, second, offset, &s, &t);
    core_contact c;
    c.normal = segments_normal(first, second, s, t, apart);
    c.closest[SIDE_A] = s;
    c.closest[SIDE_B] = t;

    /* Seen along the normal, b covers a from s = ends[0] to ends[1]. */
    vector flat_a = add_scaled(first, -dot(first, c.normal), c.normal);
    vector flat_b = add_scaled(second, -dot(second, c.normal), c.normal);
    real span_a = length_squared(flat_a);
    real span_b = length_squared(flat_b);
    real middle = dot(offset, flat_a) * reciprocal(span_a);
    real half = absolute(dot(flat_b, flat_a)) * reciprocal(span_a);
    real ends[2] = {maximum(middle - half, REAL(-1)), minimum(middle + half, REAL(1))};

    /* They touch along that line by the rules of convex/manifold.h, here in squares and half
     * lengths. */
    real cosine_squared = REAL(1) - square(sine);
    mask level = greater(span_a, cosine_squared * length_squared(first)) &
                 greater(span_b, cosine_squared * length_squared(second));
    real thinner = minimum(a->radius, b->radius);
    /* The edge of a sheet has no radius, and takes the other's. */
    thinner = choose(greater(thinner, REAL(0)), thinner, a->radius + b->radius);
    real width = REAL(0.5 * MAX_EDGES_APART) * shrink * thinner;
    real max_skew =
        minimum(square(sine) * span_a * span_b, square(width) * maximum(span_a, span_b));
    mask parallel = less(length_squared(cross(flat_a, flat_b)), max_skew);
    mask shared = greater(ends[1], ends[0]) & greater(square(ends[1] - ends[0]) * span_a,
                                                      REAL(MIN_SHARED_LENGTH * MIN_SHARED_LENGTH));
    c.line = level & parallel & shared;
    UNROLLED for (int k = 0; k < 2; k++) {
        real opposite_end = share_along(flat_b, add_scaled(opposite(offset), ends[k], first));
        c.shares[k][SIDE_A] = choose(c.line, ends[k], s);
        c.shares[k][SIDE_B] = choose(c.line, opposite_end, t);
        c.a[k] = scale(c.shares[k][SIDE_A], a->axis);
        c.b[k] = add_scaled(r, c.shares[k][SIDE_B], b->axis);
    }
    return c;
}

/* In the lanes where one body is a plane, takes the other's two ends and their feet instead. */
INLINE void plane_contact(const simple_body *a, const simple_body *b, core_contact *c) {
    mask plane = a->plane | b->plane;
    vector r = subtract(b->center, a->center);
    vector axis = choose_vector(a->plane, b->axis, a->axis);
    c->normal =
        choose_vector(plane, choose_vector(a->plane, a->axis, opposite(b->axis)), c->normal);
    c->line = choose_mask(plane, greater(length_squared(axis), REAL(0)), c->line);
    UNROLLED for (int k = 0; k < 2; k++) {
        vector end = k ? axis : opposite(axis);
        vector from_a = add(r, end);
        vector foot_a = add_scaled(from_a, -dot(from_a, c->normal), c->normal);
        vector foot_b = add_scaled(end, dot(subtract(r, end), c->normal), c->normal);
        c->a[k] = choose_vector(plane, choose_vector(a->plane, foot_a, end), c->a[k]);
        c->b[k] = choose_vector(plane, choose_vector(a->plane, from_a, foot_b), c->b[k]);
        const real share = k ? REAL(1) : REAL(-1);
        c->shares[k][SIDE_A] = choose(plane, zero_unless(b->plane, share), c->shares[k][SIDE_A]);
        c->shares[k][SIDE_B] = choose(plane, zero_unless(a->plane, share), c->shares[k][SIDE_B]);
    }
}

/* Between parallel segments rounding picks the closest points. So a step and its derivatives share
 * one compiled copy of this. */
OUTLINED_ON_CPU void find_core_contact(const simple_body *a, const simple_body *b,
                                       float manifold_angle, core_contact *result) {
    core_contact c = segments_contact(a, b, manifold_sine(manifold_angle));
    plane_contact(a, b, &c);
    *result = c;
}

/* Midway between the two surfaces. `sum` is that of the two cores' points. */
INLINE vector contact_position(const simple_body *a, const simple_body *b, vector normal,
                               vector sum) {
    return add_scaled(a->center, REAL(0.5), add_scaled(sum, a->radius - b->radius, normal));
}

/* Finds the one or two contacts within `margin`, and returns the lanes whose numbers are finite. */
INLINE mask collide_closed_form(const simple_body *a, const simple_body *b, real margin,
                                manifold_options options, pair_contacts *result) {
    core_contact c;
    find_core_contact(a, b, options.manifold_angle, &c);

    /* The deeper point goes first. */
    real gaps[2] = {dot(c.normal, subtract(c.b[0], c.a[0])),
                    dot(c.normal, subtract(c.b[1], c.a[1]))};
    mask swapped = less(gaps[1], gaps[0]);
    mask within[2];
    UNROLLED for (int k = 0; k < 2; k++) {
        real *point = result->points[k];
        vector sum = choose_vector(swapped, add(c.a[1 - k], c.b[1 - k]), add(c.a[k], c.b[k]));
        set_vector(point, contact_position(a, b, c.normal, sum));
        point[CONTACT_GAP] = choose(swapped, gaps[1 - k], gaps[k]) - a->radius - b->radius;
        within[k] = mask_not(greater(point[CONTACT_GAP], margin));
    }
    result->normal = c.normal;
    result->max_count = options.max_points > 1 ? CLOSED_FORM_POINTS : 1;
    result->count = zero_unless(
        within[0], REAL(1) + one_if(c.line & within[1] & all_if(options.max_points > 1)));
    return is_finite(result->points[0][0] + result->points[0][CONTACT_GAP]);
}

#endif

/* Spheres, capsules and planes in closed form, from the cores that the bounds phase left. They are
 * most of a robot's contacts, and any of them can share a vector. */
#ifndef ABUT_SCENE_NARROW_CLOSED_FORM_H
#define ABUT_SCENE_NARROW_CLOSED_FORM_H

#include "abi/field.h"
#include "abi/scene_job.h"
#include "convex/manifold.h"
#include "io/fields.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

typedef struct {
    vector center, axis;
    real radius;
    mask plane;
} round_body;

INLINE round_body load_round(const scene_job *job, const lane_items *geoms) {
    real parts[8];
    read_reals(&job->center, geoms, 8, parts);
    round_body b = {vector_at(parts), vector_at(parts + 4), parts[7],
                    greater(parts[3], REAL(LARGEST))};
    return b;
}

/* How many times `axis` is nearest to v, from -1 to 1. */
INLINE real share_along(vector axis, vector v) {
    return clamp(dot(axis, v) * reciprocal(length_squared(axis) + REAL(TINY)), REAL(-1), REAL(1));
}

/* Two points of each core, from a's centre. They are the same unless the pair touches on a line. */
typedef struct {
    vector normal, a[2], b[2];
    mask line;
} round_contact;

INLINE round_contact segments_contact(const round_body *a, const round_body *b, real sine) {
    vector r = subtract(b->center, a->center);
    real shrink = reciprocal(a->radius + b->radius + largest(magnitudes(a->axis)) +
                             largest(magnitudes(b->axis)));
    vector first = scale(shrink, a->axis);
    vector second = scale(shrink, b->axis);
    vector offset = scale(shrink, r);
    real s = share_along(reject_from(second, first), offset);
    real t = share_along(second, add_scaled(opposite(offset), s, first));
    s = share_along(first, add_scaled(offset, t, second));
    vector apart = add(offset, mix(t, second, -s, first));

    /* Where the cores meet, the normal is across both; and rounding must not tilt it along either.
     */
    vector longer =
        choose_vector(less(length_squared(first), length_squared(second)), second, first);
    vector across = stable_cross(longer, subtract(add(first, second), longer));
    across =
        choose_vector(greater(length_squared(across),
                              REAL(1e12 * LENGTH_NOISE * LENGTH_NOISE) * length_squared(longer)),
                      across, perpendicular(unit_vector(longer)));
    mask inner_a = less(absolute(s), REAL(1));
    mask inner_b = less(absolute(t), REAL(1));
    apart = reject_from(choose_vector(inner_a, first, scale(one_if(inner_b), second)), apart);
    round_contact c;
    c.normal = unit_vector(choose_vector(
        greater(length_squared(apart), REAL(16 * LENGTH_NOISE * LENGTH_NOISE)), apart, across));

    vector flat_a = add_scaled(first, -dot(first, c.normal), c.normal);
    vector flat_b = add_scaled(second, -dot(second, c.normal), c.normal);
    real span_a = length_squared(flat_a);
    real span_b = length_squared(flat_b);
    real skew = length_squared(cross(flat_a, flat_b));
    real middle = dot(offset, flat_a) * reciprocal(span_a);
    real half = absolute(dot(flat_b, flat_a)) * reciprocal(span_a);
    real ends[2] = {maximum(middle - half, REAL(-1)), minimum(middle + half, REAL(1))};
    real width = REAL(0.5 * SEGMENTS_APART) * shrink * minimum(a->radius, b->radius);
    real level = REAL(1) - square(sine);
    c.line = greater(span_a, level * length_squared(first)) &
             greater(span_b, level * length_squared(second)) &
             less(skew, minimum(square(sine) * span_a * span_b,
                                square(width) * maximum(span_a, span_b))) &
             greater(square(ends[1] - ends[0]) * span_a, REAL(256 * LENGTH_NOISE * LENGTH_NOISE)) &
             greater(ends[1], ends[0]);
    UNROLLED for (int k = 0; k < 2; k++) {
        c.a[k] = scale(choose(c.line, ends[k], s), a->axis);
        c.b[k] = add_scaled(
            r, choose(c.line, share_along(flat_b, add_scaled(opposite(offset), ends[k], first)), t),
            b->axis);
    }
    return c;
}

/* Where one is a plane, the other's two ends and their feet. */
INLINE void take_planes(const round_body *a, const round_body *b, round_contact *c) {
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
    }
}

/* Gives the normal, and each point's position and signed distance. Returns the count of points. */
INLINE real collide_round(const scene_job *job, const lane_items *geoms, real sine, vector *normal,
                          real (*points)[4]) {
    round_body a = load_round(job, &geoms[SIDE_A]);
    round_body b = load_round(job, &geoms[SIDE_B]);
    round_contact c = segments_contact(&a, &b, sine);
    take_planes(&a, &b, &c);
    real gaps[2] = {dot(c.normal, subtract(c.b[0], c.a[0])),
                    dot(c.normal, subtract(c.b[1], c.a[1]))};
    mask swapped = less(gaps[1], gaps[0]);
    UNROLLED for (int k = 0; k < 2; k++) {
        vector sum = choose_vector(swapped, add(c.a[1 - k], c.b[1 - k]), add(c.a[k], c.b[k]));
        set_vector(points[k],
                   add_scaled(a.center, REAL(0.5), add_scaled(sum, a.radius - b.radius, c.normal)));
        points[k][3] = choose(swapped, gaps[1 - k], gaps[k]) - a.radius - b.radius;
    }
    *normal = c.normal;
    return REAL(1) + one_if(c.line & all_if(job->max_points > 1));
}

#endif

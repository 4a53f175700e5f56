/* The rates of the contacts of scene/narrow/closed_form.h.
 *
 * The cores are s·A and r + t·B, and their closest points are d·n apart. With G the velocity of b's
 * point past a's while s and t are held,
 *
 *   d δn + n δd = G + B δt - A δs.
 *
 * A closest point that is between its segment's ends slides, so as to keep n across that segment.
 */
#ifndef ABUT_SCENE_DERIVATIVES_CLOSED_FORM_RATES_H
#define ABUT_SCENE_DERIVATIVES_CLOSED_FORM_RATES_H

#include "abi/field.h"
#include "abi/scene_records.h"
#include "convex/manifold.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "scene/derivatives/pair_motion.h"
#include "scene/narrow/closed_form.h"
#include "scene/narrow/convex_contact.h"
#include "shapes/common/feature.h"
#include "shapes/convex/capsule.h"
#include "simd/lanes.h"

/* A sphere's radius is its first size too. */
#define CLOSED_FORM_SIZES 2

/* One contact. Its points are from a's centre, and are at these multiples of the two axes. */
typedef struct {
    vector points[2];
    real shares[2];
    real side_of_middle; /* on a line, -1 for the end that is nearer a's lower end, or else 1 */
} closed_form_point;

typedef struct {
    simple_body bodies[2];
    vector levers[2];     /* from each geom's origin to its centre */
    vector directions[2]; /* the unit vector along each axis, or zero for a sphere */
    core_contact contact;
    closed_form_point points[2];
    int count;

    /* For two segments. A point `slides` unless it is at an end, or is held since they are
     * parallel.
     */
    mask slides[2];
    real distance, inverse_distance; /* of the cores */
} closed_form_model;

INLINE mask has_plane(const closed_form_model *model) {
    return model->bodies[SIDE_A].plane | model->bodies[SIDE_B].plane;
}

INLINE void choose_sliding_points(closed_form_model *model) {
    const core_contact *c = &model->contact;
    const simple_body *a = &model->bodies[SIDE_A];
    const simple_body *b = &model->bodies[SIDE_B];
    UNROLLED for (int side = 0; side < 2; side++) {
        model->slides[side] = less(absolute(c->closest[side]), REAL(1)) &
                              greater(length_squared(model->directions[side]), REAL(0));
    }
    const real sine = dot(c->normal, cross(model->directions[SIDE_A], model->directions[SIDE_B]));
    model->slides[SIDE_B] &=
        mask_not(model->slides[SIDE_A]) | greater(absolute(sine), REAL(MIN_MANIFOLD_SINE));

    const vector apart = add(subtract(b->center, a->center),
                             combine(c->closest[SIDE_B], b->axis, -c->closest[SIDE_A], a->axis));
    model->distance = dot(c->normal, apart);
    /* Where the cores meet the normal is one of many, and it is made to turn as if they touched. */
    const mask meet = less(model->distance, REAL(CORES_MEET) * closed_form_size(a, b));
    model->inverse_distance = reciprocal(choose(meet, a->radius + b->radius, model->distance));
}

/* The caller has set the bodies. This solves the pair again, and takes each written contact to be
 * the nearer of its two points. It returns the lanes in which they are all as they were written. */
OUTLINED_ON_CPU mask linearise_closed_form(const written_contacts *written, float manifold_angle,
                                           closed_form_model *model) {
    const simple_body *a = &model->bodies[SIDE_A];
    const simple_body *b = &model->bodies[SIDE_B];
    const core_contact *c = &model->contact;
    find_core_contact(a, b, manifold_angle, &model->contact);
    UNROLLED for (int side = 0; side < 2; side++) {
        model->directions[side] = unit_vector(model->bodies[side].axis);
    }
    choose_sliding_points(model);

    const vector places[2] = {contact_position(a, b, c->normal, add(c->a[0], c->b[0])),
                              contact_position(a, b, c->normal, add(c->a[1], c->b[1]))};
    /* Far from the origin, the rounding of a core's position turns the normal. */
    const real rounding = REAL(CONTACT_ROUNDING) * largest(magnitudes(written->points[0]));
    const real turn = zero_unless(mask_not(has_plane(model)), rounding * model->inverse_distance);
    mask same =
        is_as_written(c->normal, written->normal, REAL(1) + turn * REAL(1 / CONTACT_TOLERANCE));
    model->count = written->max_count;
    ROLLED for (int k = 0; k < model->count; k++) {
        const vector wanted = written->points[k];
        const mask second = less(length_squared(subtract(places[1], wanted)),
                                 length_squared(subtract(places[0], wanted)));
        closed_form_point *point = &model->points[k];
        point->points[SIDE_A] = choose_vector(second, c->a[1], c->a[0]);
        point->points[SIDE_B] = choose_vector(second, c->b[1], c->b[0]);
        point->side_of_middle = choose(second, REAL(1), REAL(-1));
        UNROLLED for (int side = 0; side < 2; side++) {
            point->shares[side] = choose(second, c->shares[1][side], c->shares[0][side]);
        }
        same &= is_as_written(choose_vector(second, places[1], places[0]), wanted,
                              closed_form_size(a, b));
    }
    return same;
}

/* The rates of a simple_body's members. */
typedef struct {
    vector center, axis;
    real radius;
} body_rates;

INLINE body_rates move_simple_body(const closed_form_model *model, const pair_motion *motion,
                                   int side) {
    const simple_body *body = &model->bodies[side];
    const twist *own = &motion->of[side];
    body_rates rates = {add(own->linear, cross(own->angular, model->levers[side])),
                        cross(own->angular, body->axis), REAL(0)};
    if (motion->resizes) {
        const mask sized = mask_not(body->plane);
        const real *sizes = motion->sizes[side];
        rates.radius = zero_unless(sized, sizes[CAPSULE_RADIUS]);
        rates.axis = add_scaled(rates.axis, zero_unless(sized, sizes[CAPSULE_HALF_LENGTH]),
                                model->directions[side]);
    }
    return rates;
}

/* The rates of the normal, and of each contact's shares of the two axes. */
typedef struct {
    vector normal;
    real shares[2][2];
} share_rates;

/* δn, δs and δt at the closest points. They go to both contacts. */
INLINE share_rates move_closest_points(const closed_form_model *model, const body_rates *rates) {
    const vector n = model->contact.normal;
    const vector first = model->bodies[SIDE_A].axis;
    const vector second = model->bodies[SIDE_B].axis;
    const real *closest = model->contact.closest;
    const vector passing =
        add(subtract(rates[SIDE_B].center, rates[SIDE_A].center),
            combine(closest[SIDE_B], rates[SIDE_B].axis, -closest[SIDE_A], rates[SIDE_A].axis));
    const real tilt_a = dot(n, rates[SIDE_A].axis);
    const real tilt_b = dot(n, rates[SIDE_B].axis);
    const mask a_slides = model->slides[SIDE_A];
    const mask b_slides = model->slides[SIDE_B];

    /* With at most one point that slides, that one's segment fixes δn along itself. */
    const vector edge = choose_vector(a_slides, first, scale(one_if(b_slides), second));
    const real inverse_span = zero_unless(a_slides | b_slides, reciprocal(length_squared(edge)));
    const real edge_tilt = choose(a_slides, tilt_a, tilt_b);
    const real along = dot(edge, passing) * inverse_span;
    const real slide = along + model->distance * edge_tilt * inverse_span;
    share_rates result;
    result.normal =
        combine(model->inverse_distance, add_scaled(across_normal(n, passing), -along, edge),
                -edge_tilt * inverse_span, edge);
    real slide_a = zero_unless(a_slides, slide);
    real slide_b = zero_unless(b_slides, -slide);

    /* Two segments that cross fix all of δn, and their points slide to make up what is left. */
    const mask crossed = a_slides & b_slides;
    if (any_lane(crossed)) {
        const real inverse_area = reciprocal(dot(n, cross(first, second)));
        const vector by_first = scale(inverse_area, cross(second, n));
        const vector by_second = scale(inverse_area, cross(n, first));
        const vector turn = combine(-tilt_a, by_first, -tilt_b, by_second);
        const vector left = add_scaled(passing, -model->distance, turn);
        result.normal = choose_vector(crossed, turn, result.normal);
        slide_a = choose(crossed, dot(by_first, left), slide_a);
        slide_b = choose(crossed, -dot(by_second, left), slide_b);
    }
    UNROLLED for (int k = 0; k < 2; k++) {
        result.shares[k][SIDE_A] = slide_a;
        result.shares[k][SIDE_B] = slide_b;
    }
    return result;
}

/* On a line, each contact is at an end of what the two segments share as seen along the normal.
 * A share that is at its segment's end stays there. */
INLINE void move_line_ends(const closed_form_model *model, const body_rates *rates,
                           share_rates *result) {
    const vector n = model->contact.normal;
    vector flat[2];
    vector flat_rates[2];
    real inverse_spans[2];
    UNROLLED for (int side = 0; side < 2; side++) {
        const vector axis = model->bodies[side].axis;
        flat[side] = across_normal(n, axis);
        flat_rates[side] =
            subtract(across_normal(n, rates[side].axis),
                     combine(dot(axis, result->normal), n, dot(axis, n), result->normal));
        inverse_spans[side] = reciprocal(length_squared(flat[side]));
    }
    const vector r = subtract(model->bodies[SIDE_B].center, model->bodies[SIDE_A].center);
    const vector r_rate = subtract(rates[SIDE_B].center, rates[SIDE_A].center);
    const real middle_rate = dot(r_rate, flat[SIDE_A]) + dot(r, flat_rates[SIDE_A]);
    const real half_rate =
        with_sign_of(dot(flat[SIDE_A], flat[SIDE_B]),
                     dot(flat_rates[SIDE_A], flat[SIDE_B]) + dot(flat[SIDE_A], flat_rates[SIDE_B]));
    ROLLED for (int k = 0; k < model->count; k++) {
        const closed_form_point *point = &model->points[k];
        const real s = point->shares[SIDE_A];
        const real t = point->shares[SIDE_B];
        real s_rate = middle_rate + point->side_of_middle * half_rate -
                      REAL(2) * s * dot(flat[SIDE_A], flat_rates[SIDE_A]);
        s_rate = zero_unless(less(absolute(s), REAL(1)), s_rate * inverse_spans[SIDE_A]);
        const vector end_rate =
            subtract(combine(s_rate, model->bodies[SIDE_A].axis, s, rates[SIDE_A].axis), r_rate);
        real t_rate = dot(flat_rates[SIDE_B], subtract(point->points[SIDE_A], r)) +
                      dot(flat[SIDE_B], end_rate) -
                      REAL(2) * t * dot(flat[SIDE_B], flat_rates[SIDE_B]);
        t_rate = zero_unless(less(absolute(t), REAL(1)), t_rate * inverse_spans[SIDE_B]);
        real *shares = result->shares[k];
        shares[SIDE_A] = choose(model->contact.line, s_rate, shares[SIDE_A]);
        shares[SIDE_B] = choose(model->contact.line, t_rate, shares[SIDE_B]);
    }
}

INLINE share_rates move_shares(const closed_form_model *model, const body_rates *rates) {
    const mask plane = has_plane(model);
    share_rates result = {zero_vector(), {{REAL(0), REAL(0)}, {REAL(0), REAL(0)}}};
    if (any_lane(mask_not(plane))) {
        result = move_closest_points(model, rates);
        if (any_lane(model->contact.line & mask_not(plane))) {
            move_line_ends(model, rates, &result);
        }
    }
    const vector plane_turn = choose_vector(model->bodies[SIDE_A].plane, rates[SIDE_A].axis,
                                            opposite(rates[SIDE_B].axis));
    result.normal = choose_vector(plane, plane_turn, result.normal);
    UNROLLED for (int k = 0; k < 4; k++) {
        result.shares[k / 2][k % 2] = zero_unless(mask_not(plane), result.shares[k / 2][k % 2]);
    }
    return result;
}

OUTLINED void find_closed_form_rates(const closed_form_model *model, const pair_motion *motion,
                                     pair_contacts *result) {
    const simple_body *bodies = model->bodies;
    const body_rates rates[2] = {move_simple_body(model, motion, SIDE_A),
                                 move_simple_body(model, motion, SIDE_B)};
    const share_rates shares = move_shares(model, rates);
    const vector n = model->contact.normal;
    const vector turn = shares.normal;
    const vector plane_center =
        choose_vector(bodies[SIDE_A].plane, zero_vector(),
                      subtract(bodies[SIDE_B].center, bodies[SIDE_A].center));
    result->normal = turn;
    ROLLED for (int k = 0; k < model->count; k++) {
        const closed_form_point *point = &model->points[k];
        vector velocities[2];
        UNROLLED for (int side = 0; side < 2; side++) {
            velocities[side] =
                add(rates[side].center, combine(point->shares[side], rates[side].axis,
                                                shares.shares[k][side], bodies[side].axis));
        }

        /* A plane's share is zero, so its velocity so far is its centre's. The gap is measured from
         * there, and the plane's point is the other's foot. */
        const vector apart = subtract(point->points[SIDE_B], point->points[SIDE_A]);
        const vector lever =
            subtract(choose_vector(bodies[SIDE_B].plane, plane_center, point->points[SIDE_B]),
                     choose_vector(bodies[SIDE_A].plane, plane_center, point->points[SIDE_A]));
        const real rise =
            dot(turn, lever) + dot(n, subtract(velocities[SIDE_B], velocities[SIDE_A]));
        const vector parting = combine(rise, n, dot(n, apart), turn);
        const vector a = choose_vector(bodies[SIDE_A].plane, subtract(velocities[SIDE_B], parting),
                                       velocities[SIDE_A]);
        const vector b = choose_vector(bodies[SIDE_B].plane, add(a, parting), velocities[SIDE_B]);

        const vector shift = combine(rates[SIDE_A].radius - rates[SIDE_B].radius, n,
                                     bodies[SIDE_A].radius - bodies[SIDE_B].radius, turn);
        set_vector(result->points[k], scale(REAL(0.5), add(add(a, b), shift)));
        result->points[k][CONTACT_GAP] = rise - rates[SIDE_A].radius - rates[SIDE_B].radius;
    }
}

#endif

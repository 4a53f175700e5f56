/* A solved pair in world axes and lengths: its quantities, and their rates as b moves.
 *
 * Let b turn at Ω about its centre, which moves at v, and let q be its core's arm. With k = 1/α for
 * growth and 1 otherwise, b's point moves past a's at c = k v + Ω × q. Its part along the normal
 * changes α or the distance; the rest is refine.h's mismatch g, and Ω × n is its ω. */
#ifndef ABUT_CONVEX_WORLD_CONTACT_H
#define ABUT_CONVEX_WORLD_CONTACT_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/manifold.h"
#include "convex/minkowski.h"
#include "convex/refine.h"
#include "convex/solution.h"
#include "io/load_body.h"
#include "io/pose_gradients.h"
#include "io/quantities.h"
#include "math/matrix3.h"
#include "math/twist.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "newton/solution.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

typedef struct {
    bool growth;    /* the query */
    bool scaled[2]; /* whether each body grows */
    real unit;      /* the pair's */
    vector centers[2], offset, direction;
    real inverse_length; /* of r */
    vector normal, axes[2];
    vector core[2], arm[2]; /* from each centre to its core's point, and to its witness */
    vector lever[2];        /* from each centre to where the force acts */
    vector force;           /* the gradient of α or the distance by b's position */
    vector ray;             /* along which the bodies close, with a normal part of 1 */
    real margin[2];
    real alpha, shrink; /* α and k, or 1 */
    real gap, reach;
    real spacing; /* of the witnesses along the normal, where that is the gap; otherwise 0 */
    real inverse_support, height[2], slope[2];
    vector slope_gradient[2];
    normal_compliance yield;
} world_contact;

INLINE bool both_grow(const world_contact *t) { return t->scaled[SIDE_A] && t->scaled[SIDE_B]; }

STAGE void place_touch(const convex_pair *pair, const placement *place, const center_line *line,
                       real unit, const convex_solution *found, world_contact *t) {
    const matrix *frame = &place[SIDE_A].frame;
    t->growth = pair->growth;
    t->unit = unit;
    t->direction = line->direction;
    t->offset = scale(line->distance, line->direction);
    t->inverse_length = where(negate(line->coincident), reciprocal(line->distance));
    t->normal = apply(frame, found->at.normal);
    t->axes[0] = apply(frame, found->model.axes[0]);
    t->axes[1] = apply(frame, found->model.axes[1]);
    t->yield = found->model.yield;
    real support = REAL(0);
    UNROLLED for (int side = 0; side < 2; side++) {
        const matrix *own = &place[side].frame;
        t->scaled[side] = pair->growth && pair->plane != side;
        t->centers[side] = add(place[side].origin, place[side].offset);
        t->margin[side] = unit * pair->size[side].convex_radius;
        t->core[side] =
            scale(unit, apply(own, side == SIDE_A ? found->at.points.a : found->at.points.b));
        t->arm[side] = t->lever[side] =
            add_scaled(t->core[side], -side_sign(side) * t->margin[side], t->normal);
        t->height[side] =
            where(all_if(t->scaled[side]), -side_sign(side) * dot(t->normal, t->arm[side]));
        const feature *local = &found->model.of[side];
        vector step =
            subtract(side == SIDE_A ? found->at.points.a : found->at.points.b, local->point);
        t->slope[side] = local->slope * (REAL(1) + dot(local->slope_gradient, step));
        t->slope_gradient[side] = scale(reciprocal(unit), apply(own, local->slope_gradient));
        support += t->height[side];
    }
    t->inverse_support = pair->growth ? reciprocal(support) : REAL(1);
    t->force = scale(t->inverse_support, t->normal);
    t->ray = t->normal;
    t->alpha = t->shrink = REAL(1);
    t->reach = REAL(0);
    t->gap = t->spacing = unit * (found->value - pair->margin);
    if (both_grow(t)) {
        t->reach = unit * found->value;
        t->spacing = REAL(0);
        t->alpha = line->distance * reciprocal(t->reach);
        t->shrink = t->reach * t->inverse_length;
        t->gap = line->distance - t->reach;
        t->ray = scale(t->reach * t->inverse_support, t->direction);
        t->lever[SIDE_A] = scale(t->alpha, t->arm[SIDE_A]);
        t->lever[SIDE_B] = scale(t->alpha, t->arm[SIDE_B]);
    } else if (pair->growth) {
        t->alpha = dot(t->normal, t->offset) * t->inverse_support;
        vector lever = scale(t->alpha, pair->plane == SIDE_A ? t->arm[SIDE_B] : t->arm[SIDE_A]);
        t->lever[SIDE_A] = pair->plane == SIDE_A ? add(lever, t->offset) : lever;
        t->lever[SIDE_B] = pair->plane == SIDE_A ? lever : subtract(lever, t->offset);
    }
}

/* A manifold point's arms, or the main contact's. */
typedef struct {
    vector core[2], arm[2];
    real rise; /* how much farther apart than the main contact's they are, along the normal */
} arms;

INLINE arms main_arms(const world_contact *t) {
    arms at = {{t->core[SIDE_A], t->core[SIDE_B]}, {t->arm[SIDE_A], t->arm[SIDE_B]}, REAL(0)};
    return at;
}

/* For growth the point is on a scaled body, and for the distance midway between the witnesses. */
INLINE void set_point_values(const world_contact *t, const arms *at, quantities *q) {
    vector a = add(t->centers[SIDE_A], at->arm[SIDE_A]);
    vector b = add(t->centers[SIDE_B], at->arm[SIDE_B]);
    set_vector(q->of[QUANTITY_WITNESS_A], a);
    set_vector(q->of[QUANTITY_WITNESS_B], b);
    set_vector(q->of[QUANTITY_POINT],
               t->scaled[SIDE_A]   ? add_scaled(t->centers[SIDE_A], t->alpha, at->arm[SIDE_A])
               : t->scaled[SIDE_B] ? add_scaled(t->centers[SIDE_B], t->alpha, at->arm[SIDE_B])
                                   : mix(REAL(0.5), a, REAL(0.5), b));
    q->of[QUANTITY_GAP][0] =
        t->gap + at->rise * (both_grow(t) ? t->reach * t->inverse_support : REAL(1));
}

STAGE quantities touch_values(const world_contact *t) {
    quantities q;
    arms at = main_arms(t);
    set_point_values(t, &at, &q);
    set_vector(q.of[QUANTITY_NORMAL], t->normal);
    q.of[QUANTITY_MEASURE][0] = t->growth ? t->alpha : t->gap;
    q.of[QUANTITY_SEPARATION][0] = both_grow(t) ? t->gap * dot(t->direction, t->normal) : t->gap;
    UNROLLED for (int side = 0; side < 2; side++) {
        q.of[QUANTITY_MULTIPLIERS][side] =
            t->alpha * t->height[side] * t->inverse_support * reciprocal(t->slope[side]);
    }
    return q;
}

/* One body's motion, as b's motion with a held still and then a rigid motion of both. */
typedef struct {
    bool carried;          /* a is the one that moves */
    vector turn, velocity; /* relative */
    twist own;             /* about the moving body's centre */
} body_motion;

INLINE body_motion relative_motion(const world_contact *t, int side, twist own) {
    body_motion m = {side == SIDE_A, own.angular, own.linear, own};
    if (m.carried) {
        m.turn = opposite(own.angular);
        m.velocity = opposite(add(own.linear, cross(own.angular, t->offset)));
    }
    return m;
}

/* `from_a` leads from a's centre to the point. */
INLINE vector carry_point(const body_motion *m, vector from_a, vector rate) {
    return m->carried ? add(rate, add(m->own.linear, cross(m->own.angular, from_a))) : rate;
}
INLINE vector carry_direction(const body_motion *m, vector direction, vector rate) {
    return m->carried ? add(rate, cross(m->own.angular, direction)) : rate;
}

typedef struct {
    quantities rates;
    vector force, lever[2]; /* the last: of the points where the force acts */
    vector normal,
        closing;        /* δn, and the motion of b's centre in the touching pose; a held still */
    real alpha, cosine; /* the rates of α and of n·u */
} touch_rates;

/* `a` and `b` are the witnesses' velocities with a held still. */
INLINE void set_point_rates(const world_contact *t, const body_motion *m, const arms *at,
                            real alpha_rate, vector a, vector b, quantities *q) {
    vector to_b = add(t->offset, at->arm[SIDE_B]);
    vector point = mix(REAL(0.5), a, REAL(0.5), b);
    vector to_point = mix(REAL(0.5), at->arm[SIDE_A], REAL(0.5), to_b);
    if (t->scaled[SIDE_A]) {
        point = mix(alpha_rate, at->arm[SIDE_A], t->alpha, a);
        to_point = scale(t->alpha, at->arm[SIDE_A]);
    } else if (t->scaled[SIDE_B]) {
        point =
            add(m->velocity, mix(alpha_rate, at->arm[SIDE_B], t->alpha, subtract(b, m->velocity)));
        to_point = add_scaled(t->offset, t->alpha, at->arm[SIDE_B]);
    }
    set_vector(q->of[QUANTITY_POINT], carry_point(m, to_point, point));
    set_vector(q->of[QUANTITY_WITNESS_A], carry_point(m, at->arm[SIDE_A], a));
    set_vector(q->of[QUANTITY_WITNESS_B], carry_point(m, to_b, b));
}

STAGE void push_touch(const world_contact *t, const body_motion *m, touch_rates *r) {
    const vector n = t->normal;
    const vector v = m->velocity;
    vector swing = cross(m->turn, t->core[SIDE_B]);
    vector tilt = cross(m->turn, n);
    vector c = add_scaled(swing, t->shrink, v);
    real rise = dot(n, c);
    real lift = dot(n, swing);
    vector mismatch = scale(reciprocal(t->unit), add_scaled(c, -rise, t->ray));
    vector2 turn = normal_turn(&t->yield, to_plane(t->axes, mismatch), to_plane(t->axes, tilt));
    vector2 slide = {t->unit * t->yield.radius[0] * turn.x, t->unit * t->yield.radius[1] * turn.y};
    r->normal = from_plane(t->axes, turn);
    r->closing = both_grow(t) ? mix(t->shrink, v, -rise, t->ray) : v;
    vector a = add_scaled(from_plane(t->axes, slide), t->margin[SIDE_A], r->normal);
    vector b = add(mix(rise, t->ray, REAL(1) - t->shrink, v), add_scaled(a, t->spacing, r->normal));
    r->alpha = dot(t->force, add(v, cross(m->turn, t->lever[SIDE_B])));

    quantities *q = &r->rates;
    arms at = main_arms(t);
    set_point_rates(t, m, &at, r->alpha, a, b, q);
    set_vector(q->of[QUANTITY_NORMAL], carry_direction(m, n, r->normal));
    q->of[QUANTITY_MEASURE][0] = r->alpha;
    q->of[QUANTITY_GAP][0] = q->of[QUANTITY_SEPARATION][0] = rise;
    if (both_grow(t)) {
        real stretch = dot(t->direction, v);
        q->of[QUANTITY_GAP][0] =
            stretch * (REAL(1) - t->shrink) + t->reach * t->inverse_support * rise;
        q->of[QUANTITY_SEPARATION][0] = t->gap * dot(t->direction, r->normal) + dot(n, v) + lift;
        r->cosine = dot(t->direction, r->normal) +
                    t->inverse_length * (dot(n, v) - stretch * dot(n, t->direction));
    }

    /* Each growing body's height along the normal, and each witness over its own surface. */
    real heights[2] = {where(all_if(t->scaled[SIDE_A]), dot(r->normal, t->arm[SIDE_A])),
                       where(all_if(t->scaled[SIDE_B]), -dot(r->normal, t->arm[SIDE_B]) - lift)};
    real swelling = (heights[SIDE_A] + heights[SIDE_B]) * t->inverse_support;
    vector slides[2] = {a, subtract(subtract(b, v), cross(m->turn, t->arm[SIDE_B]))};
    r->force =
        carry_direction(m, t->force, mix(t->inverse_support, r->normal, -swelling, t->force));
    UNROLLED for (int side = 0; side < 2; side++) {
        real common = r->alpha - t->alpha * (swelling + dot(t->slope_gradient[side], slides[side]));
        q->of[QUANTITY_MULTIPLIERS][side] = t->inverse_support * reciprocal(t->slope[side]) *
                                            (t->height[side] * common + t->alpha * heights[side]);
        r->lever[side] = vector_at(q->of[t->growth ? QUANTITY_POINT : QUANTITY_WITNESS_A + side]);
    }
}

/* The manifold's axes are the world's by now. */
INLINE arms point_arms(const world_contact *t, const manifold *patches,
                       const manifold_point *point) {
    arms at;
    real heights[2];
    UNROLLED for (int side = 0; side < 2; side++) {
        heights[side] = where(negate(point->main), height_at(&patches->of[side], point->at));
        vector shift = scale(
            t->unit, add_scaled(from_plane(patches->axes, point->at), heights[side], t->normal));
        at.core[side] = add(t->core[side], shift);
        at.arm[side] = add(t->arm[side], shift);
    }
    at.rise = t->unit * (heights[SIDE_B] - heights[SIDE_A]);
    return at;
}

/* Both points stay on one line along the normal, each on its own facet. */
STAGE quantities push_point(const world_contact *t, const manifold *patches,
                            const manifold_point *point, const body_motion *m,
                            const touch_rates *main) {
    const vector n = t->normal;
    const vector *axes = patches->axes;
    const outline *of = patches->of;
    arms at = point_arms(t, patches, point);
    vector2 turns[2] = {to_plane(axes, main->normal),
                        to_plane(axes, subtract(cross(m->turn, n), main->normal))};
    vector rolls[2];
    UNROLLED for (int side = 0; side < 2; side++) {
        real roll = t->unit * roll_at(&of[side], point->at) * dot2(of[side].across, turns[side]);
        rolls[side] = scale(roll, from_plane(axes, of[side].across));
    }
    real apart = t->spacing + t->margin[SIDE_A] + t->margin[SIDE_B] + at.rise;
    vector swing = add(cross(m->turn, at.core[SIDE_B]), rolls[SIDE_B]);
    vector c = subtract(add(main->closing, swing), rolls[SIDE_A]);
    vector2 mismatch = to_plane(axes, add_scaled(c, -apart, main->normal));
    vector2 slide_a = apply2(&point->share, mismatch);
    vector2 slide_b = from_to(mismatch, slide_a);
    real climb_a = dot2(of[SIDE_A].slope, slide_a);
    real climb_b = dot2(of[SIDE_B].slope, slide_b);
    vector a = add(add(rolls[SIDE_A], from_plane(axes, slide_a)),
                   mix(climb_a, n, t->margin[SIDE_A], main->normal));
    vector b = add(add(add(m->velocity, swing), from_plane(axes, slide_b)),
                   mix(climb_b, n, -t->margin[SIDE_B], main->normal));

    quantities q;
    set_point_rates(t, m, &at, main->alpha, a, b, &q);
    real gap = dot(n, c) + climb_b - climb_a;
    real secant = t->reach * t->inverse_support;
    q.of[QUANTITY_GAP][0] = both_grow(t) ? main->rates.of[QUANTITY_GAP][0] +
                                               secant * (gap - at.rise * secant * main->cosine)
                                         : gap;
/* Adding zero clears the sign of a zero, which could tell of the other lanes. */
#define KEEP_MAIN(NAME, name, components)                                                       \
    UNROLLED for (int k = 0; k < (components); k++) {                                           \
        q.of[QUANTITY_##NAME][k] =                                                              \
            choose(point->main, main->rates.of[QUANTITY_##NAME][k], q.of[QUANTITY_##NAME][k]) + \
            REAL(0);                                                                            \
    }
    MANIFOLD_QUANTITIES(KEEP_MAIN)
#undef KEEP_MAIN
    return q;
}

#endif

/* The convex solver's outputs that have derivatives: their values, and their rates as a body moves.
 *
 * Let b turn at Ω about its centre, which moves at v, and let q be its core's arm. With k = 1/α if
 * both bodies grow and 1 otherwise, b's point moves past a's at k v + Ω × q. The part of that along
 * the normal changes the measure. The rest is the mismatch g of compliance.h, and Ω × n is its ω.
 *
 * A change of sizes adds each point's own velocity to that, and each normal's own turn θ. The
 * system is then solved for δn - θa, with g - s θa and ω - θa on its right. */
#ifndef ABUT_CONVEX_QUANTITIES_H
#define ABUT_CONVEX_QUANTITIES_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/compliance.h"
#include "convex/strain.h"
#include "convex/world_contact.h"
#include "io/quantities.h"
#include "math/twist.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* A manifold point's arms, or the main contact's. */
typedef struct {
    vector core[2], arm[2];
    real rise; /* how much farther apart than the main contact's they are, along the normal */
} contact_arms;

INLINE contact_arms main_arms(const world_contact *c) {
    contact_arms at = {
        {c->core[SIDE_A], c->core[SIDE_B]}, {c->arm[SIDE_A], c->arm[SIDE_B]}, REAL(0)};
    return at;
}

/* For growth the point is on a scaled body, and for the distance midway between the witnesses. */
INLINE void set_point_values(const world_contact *c, const contact_arms *at, quantities *q) {
    vector a = add(c->centers[SIDE_A], at->arm[SIDE_A]);
    vector b = add(c->centers[SIDE_B], at->arm[SIDE_B]);
    set_vector(q->of[QUANTITY_WITNESS_A], a);
    set_vector(q->of[QUANTITY_WITNESS_B], b);
    set_vector(q->of[QUANTITY_POINT],
               c->grows[SIDE_A]   ? add_scaled(c->centers[SIDE_A], c->alpha, at->arm[SIDE_A])
               : c->grows[SIDE_B] ? add_scaled(c->centers[SIDE_B], c->alpha, at->arm[SIDE_B])
                                  : combine(REAL(0.5), a, REAL(0.5), b));
    q->of[QUANTITY_GAP][0] =
        c->gap + at->rise * (both_grow(c) ? c->reach * c->inverse_height : REAL(1));
}

OUTLINED_ON_CPU quantities contact_quantities(const world_contact *c) {
    quantities q;
    contact_arms at = main_arms(c);
    set_point_values(c, &at, &q);
    set_vector(q.of[QUANTITY_NORMAL], c->normal);
    q.of[QUANTITY_MEASURE][0] = c->scales_bodies ? c->alpha : c->gap;
    q.of[QUANTITY_SEPARATION][0] = both_grow(c) ? c->gap * dot(c->direction, c->normal) : c->gap;
    UNROLLED for (int side = 0; side < 2; side++) {
        q.of[QUANTITY_MULTIPLIERS][side] =
            c->alpha * c->height[side] * c->inverse_height * reciprocal(c->radial_derivative[side]);
    }
    return q;
}

/* One body's motion, as b's motion with a held still and then a rigid motion of both. */
typedef struct {
    bool carried;                 /* a is the one that moves */
    vector turn, velocity;        /* relative */
    twist own;                    /* about the moving body's centre */
    const contact_strain *strain; /* or null if no size changes */
} body_motion;

INLINE body_motion relative_motion(const world_contact *c, int side, twist own) {
    body_motion motion = {side == SIDE_A, own.angular, own.linear, own, 0};
    if (motion.carried) {
        motion.turn = opposite(own.angular);
        motion.velocity = opposite(add(own.linear, cross(own.angular, c->offset)));
    }
    return motion;
}

/* These add the rigid motion of both bodies to a rate that was found with a held still. `from_a`
 * leads from a's centre to the point. */
INLINE vector carry_point(const body_motion *motion, vector from_a, vector rate) {
    return motion->carried ? add(rate, add(motion->own.linear, cross(motion->own.angular, from_a)))
                           : rate;
}
INLINE vector carry_direction(const body_motion *motion, vector direction, vector rate) {
    return motion->carried ? add(rate, cross(motion->own.angular, direction)) : rate;
}

/* The rates of the main contact, with a held still. */
typedef struct {
    vector normal;  /* δn */
    vector slide;   /* the velocity of a's core point */
    vector witness; /* and of a's witness */
    vector closing; /* the velocity of b's centre in the touching pose */
    real rise;      /* of b's witness from a's, along the normal */
    real lift;      /* the part of that which is not from the velocity of b's centre */
    real shrinking; /* and the part of that which is from the sizes */
} held_rates;

/* The normal turns by the compliance, and each witness slides to follow. */
INLINE held_rates move_main_contact(const world_contact *c, const body_motion *motion) {
    const vector n = c->normal;
    const contact_strain *strain = motion->strain;
    held_rates r;
    vector swing = cross(motion->turn, c->core[SIDE_B]);
    vector tilt = cross(motion->turn, n);
    r.shrinking = REAL(0);
    if (strain) {
        const size_rate *a = &strain->main[SIDE_A];
        const size_rate *b = &strain->main[SIDE_B];
        const real apart = c->spacing + c->convex_radius[SIDE_A] + c->convex_radius[SIDE_B];
        const vector parting =
            add_scaled(subtract(b->velocity, a->velocity), -(a->radius + b->radius), n);
        r.shrinking = dot(n, parting);
        swing = add_scaled(add(swing, parting), -apart, a->turn);
        tilt = subtract(tilt, add(a->turn, b->turn));
    }
    const vector passing = add_scaled(swing, c->inverse_alpha, motion->velocity);
    r.rise = dot(n, passing);
    r.lift = dot(n, swing);
    const vector mismatch = scale(reciprocal(c->unit), add_scaled(passing, -r.rise, c->approach));
    const vector2 turn =
        normal_turn(&c->compliance, to_plane(c->axes, mismatch), to_plane(c->axes, tilt));
    const vector2 slide = {c->unit * c->compliance.radius[0] * turn.x,
                           c->unit * c->compliance.radius[1] * turn.y};
    r.normal = from_plane(c->axes, turn);
    r.slide = from_plane(c->axes, slide);
    if (strain) {
        r.normal = add(r.normal, strain->main[SIDE_A].turn);
        r.slide = add(r.slide, strain->main[SIDE_A].velocity);
    }
    r.witness = add_scaled(r.slide, c->convex_radius[SIDE_A], r.normal);
    if (strain) {
        r.witness = add_scaled(r.witness, strain->main[SIDE_A].radius, n);
    }
    r.closing = both_grow(c) ? combine(c->inverse_alpha, motion->velocity, -r.rise, c->approach)
                             : motion->velocity;
    return r;
}

/* The force's rate and the multipliers' are only for a motion that has no strain. */
typedef struct {
    quantities rates;
    vector force;
    vector lever[2]; /* the velocities of the points where the force acts */
    held_rates held;
    real alpha, cosine; /* the rates of α and of n·u */
} contact_rates;

/* `a` and `b` are the witnesses' velocities with a held still. */
INLINE void set_point_rates(const world_contact *c, const body_motion *motion,
                            const contact_arms *at, real alpha_rate, vector a, vector b,
                            quantities *q) {
    vector to_b = add(c->offset, at->arm[SIDE_B]);
    vector point = combine(REAL(0.5), a, REAL(0.5), b);
    vector to_point = combine(REAL(0.5), at->arm[SIDE_A], REAL(0.5), to_b);
    if (c->grows[SIDE_A]) {
        point = combine(alpha_rate, at->arm[SIDE_A], c->alpha, a);
        to_point = scale(c->alpha, at->arm[SIDE_A]);
    } else if (c->grows[SIDE_B]) {
        point = add(motion->velocity,
                    combine(alpha_rate, at->arm[SIDE_B], c->alpha, subtract(b, motion->velocity)));
        to_point = add_scaled(c->offset, c->alpha, at->arm[SIDE_B]);
    }
    set_vector(q->of[QUANTITY_POINT], carry_point(motion, to_point, point));
    set_vector(q->of[QUANTITY_WITNESS_A], carry_point(motion, at->arm[SIDE_A], a));
    set_vector(q->of[QUANTITY_WITNESS_B], carry_point(motion, to_b, b));
}

OUTLINED_ON_CPU void differentiate_contact(const world_contact *c, const body_motion *motion,
                                           contact_rates *r) {
    const vector n = c->normal;
    const vector v = motion->velocity;

    r->held = move_main_contact(c, motion);
    const vector turn = r->held.normal;
    const real rise = r->held.rise;
    const real lift = r->held.lift;
    const vector a = r->held.witness;
    const vector b = add(combine(rise, c->approach, REAL(1) - c->inverse_alpha, v),
                         add_scaled(a, c->spacing, turn));
    r->alpha = dot(c->force, add(v, cross(motion->turn, c->lever[SIDE_B])));
    if (motion->strain) {
        r->alpha += c->alpha * c->inverse_height * r->held.shrinking;
    }

    /* The outputs, carried along with a if that is the body that moves. */
    quantities *q = &r->rates;
    contact_arms at = main_arms(c);
    set_point_rates(c, motion, &at, r->alpha, a, b, q);
    set_vector(q->of[QUANTITY_NORMAL], carry_direction(motion, n, turn));
    q->of[QUANTITY_MEASURE][0] = r->alpha;
    q->of[QUANTITY_GAP][0] = q->of[QUANTITY_SEPARATION][0] = rise;
    if (both_grow(c)) {
        real stretch = dot(c->direction, v);
        q->of[QUANTITY_GAP][0] =
            stretch * (REAL(1) - c->inverse_alpha) + c->reach * c->inverse_height * rise;
        q->of[QUANTITY_SEPARATION][0] = c->gap * dot(c->direction, turn) + dot(n, v) + lift;
        r->cosine = dot(c->direction, turn) +
                    c->inverse_length * (dot(n, v) - stretch * dot(n, c->direction));
    }

    /* The force and the multipliers follow each growing body's height along the normal, and each
     * witness's slide over its own surface. */
    real heights[2] = {zero_unless(all_if(c->grows[SIDE_A]), dot(turn, c->arm[SIDE_A])),
                       zero_unless(all_if(c->grows[SIDE_B]), -dot(turn, c->arm[SIDE_B]) - lift)};
    real swelling = (heights[SIDE_A] + heights[SIDE_B]) * c->inverse_height;
    vector slides[2] = {a, subtract(subtract(b, v), cross(motion->turn, c->arm[SIDE_B]))};
    r->force =
        carry_direction(motion, c->force, combine(c->inverse_height, turn, -swelling, c->force));
    UNROLLED for (int side = 0; side < 2; side++) {
        real common =
            r->alpha - c->alpha * (swelling + dot(c->log_radial_gradient[side], slides[side]));
        q->of[QUANTITY_MULTIPLIERS][side] = c->inverse_height *
                                            reciprocal(c->radial_derivative[side]) *
                                            (c->height[side] * common + c->alpha * heights[side]);

        /* An index that varies would put all the rates on a GPU's stack. */
        r->lever[side] = choose_vector(all_if(c->scales_bodies), vector_at(q->of[QUANTITY_POINT]),
                                       vector_at(q->of[QUANTITY_WITNESS_A + side]));
    }
}

#endif

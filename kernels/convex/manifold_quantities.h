/* The values and rates of each point of a manifold, as quantities.h has them for the main contact.
 */
#ifndef ABUT_CONVEX_MANIFOLD_QUANTITIES_H
#define ABUT_CONVEX_MANIFOLD_QUANTITIES_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/manifold.h"
#include "convex/manifold_points.h"
#include "convex/pair.h"
#include "convex/point_motion.h"
#include "convex/quantities.h"
#include "convex/strain.h"
#include "convex/world_contact.h"
#include "io/quantities.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* Takes a manifold's axes to the world's, as the rest of this file expects. */
INLINE void place_manifold(const convex_pair *pair, manifold *m) {
    UNROLLED for (int k = 0; k < 2; k++) {
        m->axes[k] = apply(&place_of(pair, SIDE_A)->frame, m->axes[k]);
    }
}

/* A manifold point's arms are the main contact's, shifted over each body's supporting face. */
INLINE contact_arms point_arms(const world_contact *c, const manifold *m,
                               const manifold_point *point) {
    contact_arms at;
    UNROLLED for (int side = 0; side < 2; side++) {
        real along_normal = side == SIDE_A ? point->height[side] : -point->height[side];
        vector shift =
            scale(c->unit, add_scaled(from_plane(m->axes, point->at), along_normal, c->normal));
        at.core[side] = add(c->core[side], shift);
        at.arm[side] = add(c->arm[side], shift);
    }
    at.rise = c->unit * extra_gap(point);
    return at;
}

/* A manifold that has no faces gets motions of zero. */
INLINE void find_point_motions(const moving_faces *from, const manifold *m, int count,
                               point_motion *motions) {
    const point_motion still = {{{REAL(0)}},
                                {{{REAL(0), REAL(0)}}, {{REAL(0), REAL(0)}}, {{REAL(0)}}}};
    ROLLED for (int k = 0; k < count; k++) {
        if (m->has_faces) {
            find_vertex_motion(from, &m->points[k], &motions[k]);
        } else {
            motions[k] = still;
        }
    }
}

/* Describes a motion as point_motion.h does, given the main contact's rates. */
INLINE face_motion move_faces(const world_contact *c, const manifold *m, const body_motion *motion,
                              const held_rates *main) {
    const vector n = c->normal;
    const real shrink = reciprocal(c->unit);
    const real apart = c->spacing + c->convex_radius[SIDE_A] + c->convex_radius[SIDE_B];
    const vector passing = add(main->closing, cross(motion->turn, c->core[SIDE_B]));
    const vector2 slide = to_plane(m->axes, add_scaled(passing, -apart, main->normal));
    const vector2 turns[2] = {to_plane(m->axes, main->normal),
                              to_plane(m->axes, subtract(cross(motion->turn, n), main->normal))};
    const contact_strain *strain = motion->strain;
    face_motion result;
    result.has_sizes = strain != 0;
    result.terms[MOTION_SLIDE] = shrink * slide.x;
    result.terms[MOTION_SLIDE + 1] = shrink * slide.y;
    result.terms[MOTION_SPIN] = dot(motion->turn, n);
    real rise = dot(n, passing);
    UNROLLED for (int side = 0; side < 2; side++) {
        result.terms[MOTION_TURNS + 2 * side] = turns[side].x;
        result.terms[MOTION_TURNS + 2 * side + 1] = turns[side].y;
        UNROLLED for (int k = 0; k < FACE_SIZES; k++) {
            result.terms[MOTION_SIZES + FACE_SIZES * side + k] =
                strain ? strain->sizes[side][k] : REAL(0);
        }
        rise -= strain ? strain->main[side].radius : REAL(0);
    }
    result.rise = shrink * rise;
    return result;
}

/* The velocity of one side's witness of a point, relative to its own body. */
INLINE vector witness_slide(const world_contact *c, const manifold *m, const body_motion *motion,
                            const held_rates *main, const point_slides *slides, int side) {
    const real outward = side == SIDE_A ? REAL(1) : REAL(-1);
    real climb = c->unit * slides->climb[side];
    if (motion->strain) {
        climb += motion->strain->main[side].radius;
    }
    return add(from_plane(m->axes, scale2(c->unit, slides->slide[side])),
               combine(outward * climb, c->normal, outward * c->convex_radius[side], main->normal));
}

OUTLINED_ON_CPU quantities differentiate_point(const world_contact *c, const manifold *m, int index,
                                               const point_motion *own, const body_motion *motion,
                                               const contact_rates *main) {
    const manifold_point *point = &m->points[index];
    const contact_arms at = point_arms(c, m, point);
    const face_motion faces = move_faces(c, m, motion, &main->held);
    const point_slides slides =
        slide_point(point, &own->surfaces, &faces, line_velocity(own, &faces));
    const vector a = witness_slide(c, m, motion, &main->held, &slides, SIDE_A);
    const vector b = add(add(motion->velocity, cross(motion->turn, at.core[SIDE_B])),
                         witness_slide(c, m, motion, &main->held, &slides, SIDE_B));

    quantities q;
    set_point_rates(c, motion, &at, main->alpha, a, b, &q);
    real gap = c->unit * slides.rise;
    real secant = c->reach * c->inverse_height;
    q.of[QUANTITY_GAP][0] = both_grow(c) ? main->rates.of[QUANTITY_GAP][0] +
                                               secant * (gap - at.rise * secant * main->cosine)
                                         : gap;

/* A point that is the main contact has its rates. Adding zero clears the sign of a zero, which
 * could depend on the other lanes. */
#define KEEP_MAIN(NAME, name, components)                                      \
    UNROLLED for (int k = 0; k < (components); k++) {                          \
        q.of[QUANTITY_##NAME][k] =                                             \
            choose(is_main_contact(point), main->rates.of[QUANTITY_##NAME][k], \
                   q.of[QUANTITY_##NAME][k]) +                                 \
            REAL(0);                                                           \
    }
    MANIFOLD_QUANTITIES(KEEP_MAIN)
#undef KEEP_MAIN
    return q;
}

#endif

/* The values and rates of each point of a manifold, as quantities.h has them for the main contact.
 */
#ifndef ABUT_CONVEX_MANIFOLD_QUANTITIES_H
#define ABUT_CONVEX_MANIFOLD_QUANTITIES_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/clipping.h"
#include "convex/manifold.h"
#include "convex/pair.h"
#include "convex/quantities.h"
#include "convex/world_contact.h"
#include "io/quantities.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* Takes a manifold's axes to the world's, as the rest of this file expects. */
INLINE void place_manifold(const convex_pair *pair, manifold *motion) {
    UNROLLED for (int k = 0; k < 2; k++) {
        motion->axes[k] = apply(&place_of(pair, SIDE_A)->frame, motion->axes[k]);
    }
}

/* A manifold point's arms are the main contact's, shifted over each body's supporting face. */
INLINE contact_arms point_arms(const world_contact *c, const manifold *m,
                               const manifold_point *point) {
    contact_arms at;
    real heights[2];
    UNROLLED for (int side = 0; side < 2; side++) {
        heights[side] = zero_unless(mask_not(point->main), height_at(&m->faces[side], point->at));
        vector shift =
            scale(c->unit, add_scaled(from_plane(m->axes, point->at), heights[side], c->normal));
        at.core[side] = add(c->core[side], shift);
        at.arm[side] = add(c->arm[side], shift);
    }
    at.rise = c->unit * (heights[SIDE_B] - heights[SIDE_A]);
    return at;
}

/* Both points stay on one line along the normal, each on its own supporting face. */
OUTLINED_ON_CPU quantities differentiate_point(const world_contact *c, const manifold *m,
                                               const manifold_point *point,
                                               const body_motion *motion,
                                               const contact_rates *main) {
    const vector n = c->normal;
    const vector *axes = m->axes;
    const projected_face *faces = m->faces;
    contact_arms at = point_arms(c, m, point);
    vector2 turns[2] = {to_plane(axes, main->normal),
                        to_plane(axes, subtract(cross(motion->turn, n), main->normal))};

    /* An edge on a curved side rolls round it as the normal turns. */
    vector rolls[2];
    UNROLLED for (int side = 0; side < 2; side++) {
        real roll =
            c->unit * roll_at(&faces[side], point->at) * dot2(faces[side].across, turns[side]);
        rolls[side] = scale(roll, from_plane(axes, faces[side].across));
    }

    /* The two points slide to close their mismatch, and each climbs its own face as it does. */
    real apart = c->spacing + c->convex_radius[SIDE_A] + c->convex_radius[SIDE_B] + at.rise;
    vector swing = add(cross(motion->turn, at.core[SIDE_B]), rolls[SIDE_B]);
    vector passing = subtract(add(main->closing, swing), rolls[SIDE_A]);
    vector2 mismatch = to_plane(axes, add_scaled(passing, -apart, main->normal));
    vector2 slide_a = apply2(&point->share, mismatch);
    vector2 slide_b = from_to(mismatch, slide_a);
    real climb_a = dot2(faces[SIDE_A].slope, slide_a);
    real climb_b = dot2(faces[SIDE_B].slope, slide_b);
    vector a = add(add(rolls[SIDE_A], from_plane(axes, slide_a)),
                   combine(climb_a, n, c->convex_radius[SIDE_A], main->normal));
    vector b = add(add(add(motion->velocity, swing), from_plane(axes, slide_b)),
                   combine(climb_b, n, -c->convex_radius[SIDE_B], main->normal));

    quantities q;
    set_point_rates(c, motion, &at, main->alpha, a, b, &q);
    real gap = dot(n, passing) + climb_b - climb_a;
    real secant = c->reach * c->inverse_height;
    q.of[QUANTITY_GAP][0] = both_grow(c) ? main->rates.of[QUANTITY_GAP][0] +
                                               secant * (gap - at.rise * secant * main->cosine)
                                         : gap;

/* A point that is the main contact has its rates. Adding zero clears the sign of a zero, which
 * could depend on the other lanes. */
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

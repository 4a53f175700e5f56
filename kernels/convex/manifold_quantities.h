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

/* The velocity u of point_motion.h, in the world's lengths. `slide` is its g, and `turns` its τ. */
INLINE vector2 line_velocity(const world_contact *c, const point_motion *own, vector2 slide,
                             real spin, const vector2 *turns) {
    real velocity[2];
    UNROLLED for (int k = 0; k < 2; k++) {
        const real *terms = own->velocity[k];
        real turning = terms[MOTION_SPIN] * spin;
        UNROLLED for (int side = 0; side < 2; side++) {
            const real *by_turn = &terms[MOTION_TURNS + 2 * side];
            turning += by_turn[0] * turns[side].x + by_turn[1] * turns[side].y;
        }
        velocity[k] =
            terms[MOTION_SLIDE] * slide.x + terms[MOTION_SLIDE + 1] * slide.y + c->unit * turning;
    }
    return make_vector2(velocity[0], velocity[1]);
}

/* Both points stay on one line along the normal, each on its own supporting face. */
OUTLINED_ON_CPU quantities differentiate_point(const world_contact *c, const manifold *m, int index,
                                               const body_motion *motion,
                                               const contact_rates *main) {
    const manifold_point *point = &m->points[index];
    const point_motion *own = &m->motions[index];
    const vector n = c->normal;
    const vector *axes = m->axes;
    contact_arms at = point_arms(c, m, point);
    vector2 turns[2] = {to_plane(axes, main->normal),
                        to_plane(axes, subtract(cross(motion->turn, n), main->normal))};

    /* How b's face passes a's, at the main contact and at this point. */
    real apart = c->spacing + c->convex_radius[SIDE_A] + c->convex_radius[SIDE_B];
    vector main_passing = add(main->closing, cross(motion->turn, c->core[SIDE_B]));
    vector swing = cross(motion->turn, at.core[SIDE_B]);
    vector passing = add(main->closing, swing);
    vector2 main_mismatch = to_plane(axes, add_scaled(main_passing, -apart, main->normal));
    vector2 mismatch = to_plane(axes, add_scaled(passing, -(apart + at.rise), main->normal));

    /* The two points slide to close their mismatch, and each climbs its own face as it does. */
    vector2 velocity = line_velocity(c, own, main_mismatch, dot(motion->turn, n), turns);
    vector2 slide_a = add_scaled2(velocity, c->unit * point->height[SIDE_A], turns[SIDE_A]);
    vector2 slide_b = from_to(mismatch, slide_a);
    real climb_a =
        dot2(own->slope[SIDE_A], slide_a) + c->unit * dot2(own->lean[SIDE_A], turns[SIDE_A]);
    real climb_b =
        dot2(own->slope[SIDE_B], slide_b) + c->unit * dot2(own->lean[SIDE_B], turns[SIDE_B]);
    vector a =
        add(from_plane(axes, slide_a), combine(climb_a, n, c->convex_radius[SIDE_A], main->normal));
    vector b = add(add(add(motion->velocity, swing), from_plane(axes, slide_b)),
                   combine(-climb_b, n, -c->convex_radius[SIDE_B], main->normal));

    quantities q;
    set_point_rates(c, motion, &at, main->alpha, a, b, &q);
    real gap = dot(n, passing) - climb_b - climb_a;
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

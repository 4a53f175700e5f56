/* The rates of a convex_model's contacts, along one motion. */
#ifndef ABUT_SCENE_DERIVATIVES_CONVEX_RATES_H
#define ABUT_SCENE_DERIVATIVES_CONVEX_RATES_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_records.h"
#include "convex/balance_motion.h"
#include "convex/deepest_point.h"
#include "convex/manifold.h"
#include "convex/manifold_points.h"
#include "convex/manifold_quantities.h"
#include "convex/pair.h"
#include "convex/point_motion.h"
#include "convex/quantities.h"
#include "convex/strain.h"
#include "convex/world_contact.h"
#include "io/load_body.h"
#include "math/twist.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "scene/derivatives/convex_model.h"
#include "scene/derivatives/pair_motion.h"
#include "scene/narrow/convex_contact.h"
#include "simd/lanes.h"

/* Takes a motion to the bodies' centres, as b's with a held still and then that of both. */
INLINE body_motion motion_of_bodies(const convex_model *model, const pair_motion *motion,
                                    contact_strain *strain) {
    twist own[2];
    UNROLLED for (int side = 0; side < 2; side++) {
        const placement *place = place_of(model->pair, side);
        own[side] = motion->of[side];
        own[side].linear = add(own[side].linear, cross(own[side].angular, place->offset));
        if (motion->resizes) {
            own[side].linear =
                add_scaled(own[side].linear, motion->sizes[side][0], center_size_rate(place));
        }
    }
    body_motion result = relative_motion(&model->contact, SIDE_A, own[SIDE_A]);
    result.turn = add(result.turn, own[SIDE_B].angular);
    result.velocity = add(result.velocity, own[SIDE_B].linear);
    if (motion->resizes) {
        clear_strain(strain);
        UNROLLED for (int side = 0; side < 2; side++) {
            ROLLED for (int k = 0; k < size_count(shape_of(model->pair, side)->family); k++) {
                add_strain(strain, side, k, motion->sizes[side][k], &model->by_size[side][k]);
            }
        }
        result.strain = strain;
    }
    return result;
}

/* In the lanes whose point was moved by a balance, takes that one's velocity in place of `u`. */
INLINE vector2 choose_balanced(const convex_model *model, const manifold_point *point,
                               const vector2 *velocities, vector2 u) {
    ROLLED for (int slot = 0; slot < model->balance.start.vertices.slots; slot++) {
        u = choose_vector2(equal(point->index, splat((scalar)(MOVED_INDEX + slot))),
                           velocities[slot], u);
    }
    return u;
}

/* A contact's position is this far beyond a's witness, along the normal. */
INLINE real half_gap_at(const world_contact *c, const manifold_point *point) {
    return REAL(0.5) * (c->gap + c->unit * extra_gap(point));
}

OUTLINED void find_convex_rates(const convex_model *model, const pair_motion *given,
                                pair_contacts *result) {
    const world_contact *c = &model->contact;
    const manifold *m = &model->found;
    contact_strain strain;
    const body_motion motion = motion_of_bodies(model, given, &strain);
    const held_rates main = move_main_contact(c, &motion);
    result->normal = carry_direction(&motion, c->normal, main.normal);

    face_motion faces;
    vector2 balanced[MAX_POINTS];
    if (m->has_faces) {
        faces = move_faces(c, m, &motion, &main);
    }
    if (m->has_faces && model->has_balance) {
        const real shrink = reciprocal(c->unit);
        move_balanced_points(&model->balance, &faces, scale2(shrink, to_plane(m->axes, main.slide)),
                             shrink * main.rise, balanced);
    }
    ROLLED for (int k = 0; k < model->count; k++) {
        const manifold_point *point = &m->points[k];
        vector witness = main.witness;
        real rise = main.rise;
        if (m->has_faces) {
            vector2 u = line_velocity(&model->motions[k], &faces);
            if (model->has_balance) {
                u = choose_balanced(model, point, balanced, u);
            }
            const point_slides slides = slide_point(point, &model->motions[k].surfaces, &faces, u);
            witness = choose_vector(is_main_contact(point), witness,
                                    witness_slide(c, m, &motion, &main, &slides, SIDE_A));
            rise = choose(is_main_contact(point), rise, c->unit * slides.rise);
        }

        const real half_gap = half_gap_at(c, point);
        const vector velocity =
            add(witness, combine(REAL(0.5) * rise, c->normal, half_gap, main.normal));
        const vector from_a = add_scaled(point_arms(c, m, point).arm[SIDE_A], half_gap, c->normal);
        set_vector(result->points[k], carry_point(&motion, from_a, velocity));
        result->points[k][CONTACT_GAP] = rise;
    }
}

#endif

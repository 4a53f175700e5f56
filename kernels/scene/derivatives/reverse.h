/* Reverse mode: each pair's gradients by its two geoms, from the cotangents of its contacts.
 *
 * They go to the candidate's own reals, and environment.h then adds them up in a fixed order. */
#ifndef ABUT_SCENE_DERIVATIVES_REVERSE_H
#define ABUT_SCENE_DERIVATIVES_REVERSE_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "convex/pair.h"
#include "convex/strain.h"
#include "io/fields.h"
#include "io/pose_gradients.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "scene/derivatives/closed_form_rates.h"
#include "scene/derivatives/convex_gradients.h"
#include "scene/derivatives/linear_pair.h"
#include "scene/derivatives/pair_motion.h"
#include "scene/narrow/candidates.h"
#include "scene/narrow/convex_contact.h"
#include "simd/lanes.h"

/* By the normal from a to b, which the contacts share, and by each one's position and gap. */
INLINE void read_contact_cotangents(const scene_job *job, const linear_pair *pair,
                                    pair_contacts *result) {
    const contact_fields *from = &job->contact_rates;
    result->normal = zero_vector();
    result->max_count = pair->written.max_count;
    ROLLED for (int k = 0; k < result->max_count; k++) {
        const lane_items *items = &pair->contacts[k];
        const mask own = greater(pair->count, splat((scalar)k));
        real by_penetration = REAL(0);
        if (from->penetration.data) {
            read_reals(&from->penetration, items, 1, &by_penetration);
        }
        set_vector(result->points[k],
                   choose_vector(own, read_vector(&from->position, items), zero_vector()));
        result->points[k][CONTACT_GAP] = zero_unless(own, output_sign(job) * by_penetration);
        const vector by_normal = scale(output_sign(job), read_vector(&from->normal, items));
        result->normal = choose_vector(own, add(result->normal, by_normal), result->normal);
    }
}

/* The rate of the loss along one motion. */
OUTLINED_ON_CPU real rate_of_loss(const closed_form_model *model, const pair_contacts *cotangents,
                                  const pair_motion *motion) {
    pair_contacts rates;
    find_closed_form_rates(model, motion, &rates);
    real sum = dot(cotangents->normal, rates.normal);
    ROLLED for (int k = 0; k < cotangents->max_count; k++) {
        const real *weights = cotangents->points[k];
        sum += dot(vector_at(weights), vector_at(rates.points[k])) +
               weights[CONTACT_GAP] * rates.points[k][CONTACT_GAP];
    }
    return sum;
}

/* As find_convex_gradients. A closed form's rates are cheap, so this takes each column in turn. */
OUTLINED void find_closed_form_gradients(const linear_pair *pair, const pair_contacts *cotangents,
                                         twist *of_b, real (*by_sizes)[MAX_SIZES]) {
    real columns[TWIST_SIZE];
    pair_motion motion;
    hold_still(&motion);
    ROLLED for (int column = 0; column < TWIST_SIZE; column++) {
        motion.of[SIDE_B].angular = coordinate_axis(column);
        motion.of[SIDE_B].linear = coordinate_axis(column - 3);
        columns[column] = rate_of_loss(pair->closed_form, cotangents, &motion);
    }
    of_b->angular = vector_at(columns);
    of_b->linear = vector_at(columns + 3);
    hold_still(&motion);
    motion.resizes = true;
    ROLLED for (int side = 0; side < 2; side++) {
        const bool is_sized = any_lane(mask_not(pair->closed_form->bodies[side].plane));
        ROLLED for (int k = 0; k < pair->size_counts[side]; k++) {
            motion.sizes[side][k] = REAL(1);
            by_sizes[side][k] =
                is_sized ? rate_of_loss(pair->closed_form, cotangents, &motion) : REAL(0);
            motion.sizes[side][k] = REAL(0);
        }
    }
}

/* The gradient by a's twist, in the world's axes and about its origin. If both geoms move as one,
 * the contacts move with them. So it is the gradient by such a motion, less b's. */
INLINE twist wrench_on_a(const linear_pair *pair, const pair_contacts *cotangents, twist of_b) {
    twist a = wrench(subtract(pair->origins[SIDE_B], pair->origins[SIDE_A]), opposite(of_b.linear));
    a.angular =
        add(a.angular, subtract(cross(pair->written.normal, cotangents->normal), of_b.angular));
    ROLLED for (int k = 0; k < cotangents->max_count; k++) {
        const twist own = wrench(subtract(pair->written.points[k], pair->origins[SIDE_A]),
                                 vector_at(cotangents->points[k]));
        a.angular = add(a.angular, own.angular);
        a.linear = add(a.linear, own.linear);
    }
    return a;
}

OUTLINED void store_gradient(const scene_job *job, const linear_pair *pair, int side,
                             twist by_twist, const real *by_sizes) {
    real gradient[GRADIENT_VALUES];
    UNROLLED for (int k = 0; k < GRADIENT_VALUES; k++) { gradient[k] = REAL(0); }
    set_vector(gradient + GRADIENT_POSITION, by_twist.linear);
    if (job->geom_rates.rotation.data) {
        find_rotation_gradient(&job->geoms.rotation, job->rotation_format, &pair->lanes.geoms[side],
                               &pair->rotations[side], by_twist.angular,
                               gradient + GRADIENT_ROTATION);
    }
    UNROLLED for (int k = 0; k < MAX_SIZES; k++) {
        if (k < pair->size_counts[side]) {
            gradient[GRADIENT_SIZE + k] = by_sizes[k];
        }
    }
    if (pair->convex && pair->size_counts[side] > 0) {
        gradient[GRADIENT_SIZE] +=
            dot(by_twist.linear, center_size_rate(place_of(pair->convex->pair, side)));
    }
    UNROLLED for (int k = 0; k < GRADIENT_VALUES; k++) {
        gradient[k] = choose(pair->ok, gradient[k], not_a_number());
    }
    UNROLLED for (int k = 0; k < GRADIENT_VALUES; k += 4) {
        if (pair->adds) {
            real earlier[4];
            read_four(&pair->lanes, GRADIENT_VALUES * side + k, earlier);
            UNROLLED for (int part = 0; part < 4; part++) { gradient[k + part] += earlier[part]; }
        }
        write_four(&pair->lanes, GRADIENT_VALUES * side + k, gradient + k);
    }
}

OUTLINED void store_gradients(const scene_job *job, const linear_pair *pair) {
    pair_contacts cotangents;
    read_contact_cotangents(job, pair, &cotangents);
    twist of_b;
    real by_sizes[2][MAX_SIZES];
    if (pair->closed_form) {
        find_closed_form_gradients(pair, &cotangents, &of_b, by_sizes);
    } else {
        find_convex_gradients(pair->convex, &cotangents, job->geom_rates.size.data != 0, &of_b,
                              by_sizes);
    }
    if (!is_static_side(job, pair, SIDE_A)) {
        store_gradient(job, pair, SIDE_A, wrench_on_a(pair, &cotangents, of_b), by_sizes[SIDE_A]);
    }
    if (!is_static_side(job, pair, SIDE_B)) {
        store_gradient(job, pair, SIDE_B, of_b, by_sizes[SIDE_B]);
    }
}

#endif

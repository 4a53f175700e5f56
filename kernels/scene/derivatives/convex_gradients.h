/* The transpose of convex_rates.h: a loss's gradient by a pair's motion, in one pass.
 *
 * Each function here undoes one of forward mode's, from the last to the first. Its result has the
 * type of that one's argument, and holds the loss's gradient by each member. */
#ifndef ABUT_SCENE_DERIVATIVES_CONVEX_GRADIENTS_H
#define ABUT_SCENE_DERIVATIVES_CONVEX_GRADIENTS_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_records.h"
#include "convex/balance_motion.h"
#include "convex/deepest_point.h"
#include "convex/manifold.h"
#include "convex/manifold_points.h"
#include "convex/pair.h"
#include "convex/point_motion.h"
#include "convex/strain.h"
#include "convex/world_contact.h"
#include "math/twist.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "scene/derivatives/convex_model.h"
#include "scene/derivatives/convex_rates.h"
#include "scene/narrow/convex_contact.h"
#include "shapes/common/size_rate.h"
#include "simd/lanes.h"

/* The gradients by the rates that all of a pair's points are found from. */
typedef struct {
    face_motion faces;
    vector normal, slide, witness; /* as in held_rates, and so is the next */
    real rise;
    real radius;                  /* by the rate of a's convex radius */
    vector2 balanced[MAX_POINTS]; /* by the velocity u of each slot's moved point */
} shared_gradients;

INLINE void add_to_terms(face_motion *faces, int first, vector2 amount) {
    faces->terms[first] += amount.x;
    faces->terms[first + 1] += amount.y;
}

/* Of slide_point. `by_slide` and `by_climb` are for a's point. Returns the gradient by u. */
INLINE vector2 pull_back_slides(const manifold_point *point, const point_surfaces *surfaces,
                                vector2 by_slide, real by_climb, real by_rise, face_motion *faces) {
    vector2 by_line = {REAL(0), REAL(0)};
    faces->rise += by_rise;
    UNROLLED for (int side = 0; side < 2; side++) {
        const real climb = side == SIDE_A ? by_climb - by_rise : -by_rise;
        vector2 slide = scale2(climb, surfaces->slope[side]);
        if (side == SIDE_A) {
            slide = add2(slide, by_slide);
        } else {
            add_to_terms(faces, MOTION_SLIDE, scale2(REAL(-1), slide));
            faces->terms[MOTION_SPIN] -= cross2(point->at, slide);
        }
        const vector2 turn = add_scaled2(scale2(climb, surfaces->lean[side]), -by_rise, point->at);
        add_to_terms(faces, MOTION_TURNS + 2 * side, add_scaled2(turn, point->height[side], slide));
        UNROLLED for (int k = 0; k < FACE_SIZES; k++) {
            if (faces->has_sizes) {
                faces->terms[MOTION_SIZES + FACE_SIZES * side + k] +=
                    climb * surfaces->lift[side][k];
            }
        }
        by_line = add2(by_line, slide);
    }
    return by_line;
}

/* Of a point that is on the faces, in the lanes of `own`. */
INLINE void pull_back_face_point(const convex_model *model, int k, vector by_witness, real by_rise,
                                 mask own, shared_gradients *sums) {
    const world_contact *c = &model->contact;
    const manifold_point *point = &model->found.points[k];
    const point_motion *motion = &model->motions[k];
    const real by_climb = dot(by_witness, c->normal);
    face_motion faces = sums->faces;
    vector2 by_line = pull_back_slides(point, &motion->surfaces,
                                       scale2(c->unit, to_plane(model->found.axes, by_witness)),
                                       c->unit * by_climb, c->unit * by_rise, &faces);
    const mask is_moved = was_moved(point);
    ROLLED for (int slot = 0; model->has_balance && slot < model->balance.start.vertices.slots;
                slot++) {
        const mask same = own & equal(point->index, splat((scalar)(MOVED_INDEX + slot)));
        sums->balanced[slot] =
            choose_vector2(same, add2(sums->balanced[slot], by_line), sums->balanced[slot]);
    }
    UNROLLED for (int j = 0; j < MOTION_TERMS; j++) {
        if (j == MOTION_SIZES && !faces.has_sizes) {
            break;
        }
        const real by_term =
            by_line.x * motion->velocity[0][j] + by_line.y * motion->velocity[1][j];
        sums->faces.terms[j] = choose(
            own, faces.terms[j] + zero_unless(mask_not(is_moved), by_term), sums->faces.terms[j]);
    }
    sums->faces.rise = choose(own, faces.rise, sums->faces.rise);
    sums->radius += zero_unless(own, by_climb);
    sums->normal = add(sums->normal, choose_vector(own, scale(c->convex_radius[SIDE_A], by_witness),
                                                   zero_vector()));
}

/* The numbers that move_balanced_points is linear in. A face_motion's terms come first. */
enum {
    BALANCE_FACE_RISE = MOTION_TERMS,
    BALANCE_MAIN_VELOCITY,
    BALANCE_MAIN_RISE = BALANCE_MAIN_VELOCITY + 2,
    BALANCE_INPUTS
};

/* The loss's rate through the moved points alone, along one of a balance's inputs. */
OUTLINED_ON_CPU real rate_through_balance(const convex_model *model, const shared_gradients *sums,
                                          int input) {
    face_motion faces;
    faces.has_sizes = sums->faces.has_sizes;
    UNROLLED for (int j = 0; j < MOTION_TERMS; j++) {
        faces.terms[j] = splat((scalar)(j == input));
    }
    faces.rise = splat((scalar)(input == BALANCE_FACE_RISE));
    const vector2 main_velocity = {splat((scalar)(input == BALANCE_MAIN_VELOCITY)),
                                   splat((scalar)(input == BALANCE_MAIN_VELOCITY + 1))};
    vector2 velocities[MAX_POINTS];
    move_balanced_points(&model->balance, &faces, main_velocity,
                         splat((scalar)(input == BALANCE_MAIN_RISE)), velocities);
    real sum = REAL(0);
    ROLLED for (int slot = 0; slot < model->balance.start.vertices.slots; slot++) {
        const vector2 weight = sums->balanced[slot];
        sum += zero_unless(mask_not(less(sum_of_magnitudes(weight), REAL(TINY))),
                           dot2(weight, velocities[slot]));
    }
    return sum;
}

/* Few pairs have a balance, so it has no transpose of its own. It is run for each of its inputs. */
OUTLINED void pull_back_balance(const convex_model *model, shared_gradients *sums) {
    real rates[BALANCE_INPUTS];
    ROLLED for (int input = 0; input < BALANCE_INPUTS; input++) {
        const bool is_size = input >= MOTION_SIZES && input < MOTION_TERMS;
        rates[input] =
            is_size && !sums->faces.has_sizes ? REAL(0) : rate_through_balance(model, sums, input);
    }
    UNROLLED for (int j = 0; j < MOTION_TERMS; j++) { sums->faces.terms[j] += rates[j]; }
    const real shrink = reciprocal(model->contact.unit);
    const vector2 by_velocity = {rates[BALANCE_MAIN_VELOCITY], rates[BALANCE_MAIN_VELOCITY + 1]};
    sums->faces.rise += rates[BALANCE_FACE_RISE];
    sums->slide = from_plane(model->found.axes, scale2(shrink, by_velocity));
    sums->rise += shrink * rates[BALANCE_MAIN_RISE];
}

/* Of the loop over the points in find_convex_rates. */
OUTLINED void pull_back_points(const convex_model *model, const pair_contacts *cotangents,
                               bool has_sizes, shared_gradients *sums) {
    const world_contact *c = &model->contact;
    UNROLLED for (int j = 0; j < MOTION_TERMS; j++) { sums->faces.terms[j] = REAL(0); }
    ROLLED for (int slot = 0; slot < MAX_POINTS && model->has_balance; slot++) {
        sums->balanced[slot] = make_vector2(REAL(0), REAL(0));
    }
    sums->faces.has_sizes = has_sizes;
    sums->faces.rise = sums->rise = sums->radius = REAL(0);
    sums->slide = sums->witness = zero_vector();
    sums->normal = cotangents->normal;
    ROLLED for (int k = 0; k < model->count; k++) {
        const manifold_point *point = &model->found.points[k];
        const vector by_witness = vector_at(cotangents->points[k]);
        const real by_rise =
            cotangents->points[k][CONTACT_GAP] + REAL(0.5) * dot(by_witness, c->normal);
        const mask is_main = is_main_contact(point);
        sums->normal = add_scaled(sums->normal, half_gap_at(c, point), by_witness);
        sums->witness = choose_vector(is_main, add(sums->witness, by_witness), sums->witness);
        sums->rise += zero_unless(is_main, by_rise);
        if (any_lane(mask_not(is_main))) {
            pull_back_face_point(model, k, by_witness, by_rise, mask_not(is_main), sums);
        }
    }
    if (model->has_balance) {
        pull_back_balance(model, sums);
    }
}

/* With a held still. */
typedef struct {
    twist of_b; /* about its centre */
    size_rate main[2];
} motion_gradients;

/* Of move_faces, and then of move_main_contact. */
INLINE motion_gradients pull_back_motion(const convex_model *model, const shared_gradients *sums) {
    const world_contact *c = &model->contact;
    const vector n = c->normal;
    const vector *axes = model->found.axes;
    const real *terms = sums->faces.terms;
    const real shrink = reciprocal(c->unit);
    const real apart = c->spacing + c->convex_radius[SIDE_A] + c->convex_radius[SIDE_B];
    const vector by_face_slide =
        scale(shrink, from_plane(axes, make_vector2(terms[MOTION_SLIDE], terms[MOTION_SLIDE + 1])));
    const vector by_face_tilt = from_plane(axes, turn_of(&sums->faces, SIDE_B));
    const real by_face_rise = shrink * sums->faces.rise;
    vector by_normal = add_scaled(sums->normal, c->convex_radius[SIDE_A], sums->witness);
    by_normal = add(add_scaled(by_normal, -apart, by_face_slide),
                    subtract(from_plane(axes, turn_of(&sums->faces, SIDE_A)), by_face_tilt));

    const vector by_slide = add(sums->slide, sums->witness);
    const vector2 along = scale2(c->unit, to_plane(c->axes, by_slide));
    const vector2 by_turn =
        add2(to_plane(c->axes, by_normal),
             make_vector2(c->compliance.radius[0] * along.x, c->compliance.radius[1] * along.y));
    const vector by_tilt = from_plane(c->axes, apply_transposed2(&c->compliance.by_turn, by_turn));
    const vector by_passing =
        combine(shrink, from_plane(c->axes, apply_transposed2(&c->compliance.by_mismatch, by_turn)),
                sums->rise, n);

    motion_gradients result;
    result.of_b =
        wrench(c->core[SIDE_B], add(by_passing, add_scaled(by_face_slide, by_face_rise, n)));
    result.of_b.angular = add(add_scaled(result.of_b.angular, terms[MOTION_SPIN], n),
                              cross(n, add(by_tilt, by_face_tilt)));
    const size_rate b = {by_passing, opposite(by_tilt), -(sums->rise + by_face_rise)};
    const size_rate a = {subtract(by_slide, by_passing),
                         subtract(add_scaled(by_normal, -apart, by_passing), by_tilt),
                         b.radius + sums->radius + dot(n, sums->witness)};
    result.main[SIDE_A] = a;
    result.main[SIDE_B] = b;
    return result;
}

/* Gives the gradient by b's twist about its origin, with a held still. If the model `has_sizes`, it
 * also gives those by the sizes, with both centres held still. */
OUTLINED void find_convex_gradients(const convex_model *model, const pair_contacts *cotangents,
                                    bool has_sizes, twist *of_b, real (*by_sizes)[MAX_SIZES]) {
    shared_gradients sums;
    pull_back_points(model, cotangents, has_sizes, &sums);
    const motion_gradients motion = pull_back_motion(model, &sums);
    *of_b = motion.of_b;
    of_b->angular = add(of_b->angular, cross(place_of(model->pair, SIDE_B)->offset, of_b->linear));
    if (!has_sizes) {
        return;
    }
    UNROLLED for (int side = 0; side < 2; side++) {
        const size_rate *weights = &motion.main[side];
        UNROLLED for (int k = 0; k < MAX_SIZES; k++) {
            const size_rate *rate = &model->by_size[side][k];
            const real through_faces =
                k < FACE_SIZES ? sums.faces.terms[MOTION_SIZES + FACE_SIZES * side + k] : REAL(0);
            by_sizes[side][k] = dot(weights->velocity, rate->velocity) +
                                dot(weights->turn, rate->turn) + weights->radius * rate->radius +
                                through_faces;
        }
    }
}

#endif

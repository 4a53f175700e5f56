/* The derivatives of one vector of touching pairs that have a composite.
 *
 * Each contact is one of a pair of pieces, which its tape names. Those are solved again, and the
 * contact is then linearised as that of two convex geoms would be. A piece is fixed in its geom. */
#ifndef ABUT_SCENE_DERIVATIVES_COMPOSITE_DERIVATIVES_H
#define ABUT_SCENE_DERIVATIVES_COMPOSITE_DERIVATIVES_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "composite/composite_pair.h"
#include "composite/pair_walk.h"
#include "composite/sheet_triangle.h"
#include "composite/view.h"
#include "convex/pair.h"
#include "io/fields.h"
#include "math/vector3.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/derivatives/closed_form_rates.h"
#include "scene/derivatives/convex_model.h"
#include "scene/derivatives/differentiate.h"
#include "scene/derivatives/linear_pair.h"
#include "scene/derivatives/pair_motion.h"
#include "scene/derivatives/touching_pairs.h"
#include "scene/narrow/candidates.h"
#include "scene/narrow/tape.h"
#include "scene/pieces/piece_contacts.h"
#include "scene/pieces/piece_names.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

typedef struct {
    composite_pair geoms;
    piece_solution solution;
    linear_pair pair;
    lane_items which; /* of the lanes that are due */
    piece_key keys[LANES];
    unsigned well_named; /* the lanes whose tapes name pieces that exist */
} composite_derivative;

typedef struct {
    composite_derivative columns[SCRATCH_COLUMNS];
} composite_derivative_scratch;

/* Gives a lane the pieces of one of its contacts. */
OUTLINED void recall_pieces(const scene_job *job, composite_derivative *s, int lane, long long env,
                            int contact) {
    pair_walk *walk = &s->geoms.lanes[lane].walk;
    scalar values[PIECE_TAPE_VALUES];
    UNROLLED for (int k = 0; k < PIECE_TAPE_VALUES; k++) {
        values[k] = get_real(&job->tape, env, contact, k, 0);
    }
    bool is_good = true;
    const piece_name name = read_name(walk, values, &is_good);
    s->well_named |= (unsigned)is_good << lane;
    take_outer_item(walk, name.outer_item);
    sheet_triangle triangle;
    if (is_sheet(walk->search.view.family)) {
        open_triangle(&walk->search, name.inner_item, name.is_flipped, &triangle);
    }
    s->keys[lane] = describe_pieces(&s->geoms, lane, name, &triangle);
}

/* The pieces have been loaded. */
INLINE void place_linear_pair(const scene_job *job, const composite_pair *c, linear_pair *pair) {
    const int outer_family = c->lanes[0].walk.outer.family;
    ROLLED for (int side = 0; side < 2; side++) {
        pair->origins[side] = place_of(&c->pair, side)->origin;
        pair->rotations[side] = place_of(&c->pair, side)->rotation;
        pair->size_counts[side] =
            side == c->outer ? count_family_sizes(job, pair, side, outer_family) : 0;
    }
}

OUTLINED void differentiate_simple_pieces(const scene_job *job, composite_derivative *s,
                                          unsigned due) {
    closed_form_model model;
    ROLLED for (int side = 0; side < 2; side++) {
        load_simple_pieces(&s->geoms, due, side, &model.bodies[side]);
        model.levers[side] =
            subtract(model.bodies[side].center, place_of(&s->geoms.pair, side)->origin);
    }
    place_linear_pair(job, &s->geoms, &s->pair);
    s->pair.ok &= linearise_closed_form(&s->pair.written, job->manifold_angle, &model);
    s->pair.closed_form = &model;
    take_product(job, &s->pair);
    s->pair.closed_form = 0;
}

/* Makes the tape that the written contact would have had between two convex geoms. Returns the
 * lanes in which the solve has found it again. */
INLINE mask tape_solution(const composite_derivative *s, taped_contact *taped) {
    const pair_contacts *contacts = &s->solution.contacts;
    const vector written = s->pair.written.points[0];
    taped->at = s->solution.cores.next.at;
    taped->distance = s->solution.cores.distance;
    taped->fingerprint = pose_fingerprint(&s->geoms.pair);
    taped->provenances[0] = REAL(0);
    vector nearest = zero_vector();
    real least = REAL(LARGEST);
    ROLLED for (int k = 0; k < contacts->max_count; k++) {
        const vector place = vector_at(contacts->points[k]);
        const real span = length_squared(subtract(place, written));
        const mask nearer = greater(contacts->count, splat((scalar)k)) & less(span, least);
        nearest = choose_vector(nearer, place, nearest);
        least = choose(nearer, span, least);
        taped->provenances[0] = choose(nearer, s->solution.provenances[k], taped->provenances[0]);
    }
    return is_finite(least) & is_as_written(nearest, written, s->geoms.pair.unit);
}

OUTLINED void differentiate_solved_pieces(const scene_job *job, composite_derivative *s) {
    BORROW_SCRATCH(derivative_scratch, scratch, job->pool);
    convex_model *model = &scratch->models[own_column()];
    taped_contact taped;
    s->pair.ok &= tape_solution(s, &taped);
    const manifold_options options = {job->max_points, job->manifold_angle};
    model->pair = &s->geoms.pair;
    s->pair.ok &= linearise_convex(&taped, &s->pair.written, s->pair.lanes.margin, options,
                                   job->geom_rates.size.data != 0, &scratch->finding, model);
    s->pair.convex = model;
    take_product(job, &s->pair);
    s->pair.convex = 0;
    RETURN_SCRATCH(scratch);
}

/* Takes the product for contact number `point` of each lane that is due. */
INLINE void differentiate_due(const scene_job *job, composite_derivative *s, unsigned due,
                              int point) {
    composite_pair *c = &s->geoms;
    open_one_contact(job, &s->which, point, &s->pair);
    const mask is_good = mask_of_lanes(s->well_named) & c->good_poses & c->good_shapes;
    s->pair.ok = repeat_due_mask(due, is_good);
    if (s->keys[lowest_bit(due)] == CLOSED_FORM_KEY) {
        differentiate_simple_pieces(job, s, due);
        return;
    }
    const manifold_options options = {job->max_points, job->manifold_angle};
    collide_convex_pieces(c, due, s->pair.ok, s->pair.lanes.margin, options, &s->solution);
    place_linear_pair(job, c, &s->pair);
    differentiate_solved_pieces(job, s);
}

/* The lanes share their groups. */
OUTLINED void differentiate_composite(const scene_job *job, const lane_items *which) {
    BORROW_OUTER_SCRATCH(composite_derivative_scratch, scratch, job->pool);
    composite_derivative *s = &scratch->columns[own_column()];
    open_candidates(job, which, &s->pair.lanes);
    open_composite_candidates(job, &s->pair.lanes, &s->geoms);
    ROLLED for (int point = 0; point < MAX_POINTS; point++) {
        unsigned waiting = 0;
        s->well_named = 0;
        ROLLED for (int lane = 0; lane < LANES; lane++) {
            const long long env = which->inner[lane];
            const long long slot = which->outer[lane];
            if (point < count_own_contacts(job, env, slot)) {
                recall_pieces(job, s, lane, env, outcomes_of(job, env)[slot] + point);
                waiting |= 1U << lane;
            }
        }
        ROLLED while (waiting) {
            const unsigned due = choose_due_lanes(s->keys, waiting);
            s->which = repeat_due_items(due, which);
            differentiate_due(job, s, due, point);
            waiting &= ~due;
        }
    }
    RETURN_SCRATCH(scratch);
}

#endif

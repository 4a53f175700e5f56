/* The narrow phase of one vector of candidates that have a composite.
 *
 *   1. Walk to the pieces that are within the margin (next_pieces.h, piece_names.h).
 *   2. Solve each pair of them as two convex geoms (piece_contacts.h).
 *   3. Keep the contacts that are really on a sheet (solved_pieces.h, claims.h).
 *   4. Drop those on buried faces (ghosts.h), and reduce the rest to a few (thinning.h).
 *
 * Each contact has a normal of its own. Pieces keep no warm state. */
#ifndef ABUT_SCENE_PIECES_COMPOSITE_CONTACTS_H
#define ABUT_SCENE_PIECES_COMPOSITE_CONTACTS_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "composite/composite_pair.h"
#include "convex/manifold.h"
#include "io/fields.h"
#include "math/triple.h"
#include "scene/common/workspace.h"
#include "scene/narrow/candidates.h"
#include "scene/narrow/convex_contact.h"
#include "scene/pieces/capsule_sweep.h"
#include "scene/pieces/contact_search.h"
#include "scene/pieces/found_contacts.h"
#include "scene/pieces/next_pieces.h"
#include "scene/pieces/piece_contacts.h"
#include "scene/pieces/piece_names.h"
#include "scene/pieces/solved_pieces.h"
#include "scene/pieces/thinning.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

typedef struct {
    composite_pair geoms;
    candidate_lanes lanes;
    piece_solution solution;
    capsule_sweep sweep;
    contact_search searches[LANES];
    contact_set found[LANES];
    piece_key keys[LANES];
} composite_narrow_phase;

typedef struct {
    composite_narrow_phase columns[SCRATCH_COLUMNS];
} composite_scratch;

/* A normal from a to b is this multiple of one from the inner geom to the outer. */
INLINE scalar inner_sign(const composite_pair *c) { return c->inner == SIDE_A ? 1 : -1; }

OUTLINED void hand_back(const scene_job *job, composite_narrow_phase *s, int lane) {
    const composite_pair *c = &s->geoms;
    const pair_contacts *contacts = &s->solution.contacts;
    solved_pieces solved;
    solved.name = s->searches[lane].due;
    solved.count = (int)LANE(contacts->count, lane);
    solved.normal = make_triple(0, 0, 0);
    if (solved.count > 0) {
        solved.normal = triple_scale(inner_sign(c), triple_of_lane(&contacts->normal, lane));
    }
    ROLLED for (int k = 0; k < solved.count; k++) {
        const real *point = contacts->points[k];
        solved.positions[k] =
            make_triple(LANE(point[0], lane), LANE(point[1], lane), LANE(point[2], lane));
        solved.gaps[k] = LANE(point[CONTACT_GAP], lane);
    }
    const real sine = manifold_sine(job->manifold_angle);
    take_solved_pieces(&c->lanes[lane].walk, &s->searches[lane], &solved,
                       c->lanes[lane].pieces[c->outer].family, LANE(sine, 0));
}

/* Steps 1 to 3. Returns those of the `wanted` lanes in which a solve failed. */
INLINE unsigned gather_contacts(const scene_job *job, composite_narrow_phase *s, unsigned wanted) {
    composite_pair *c = &s->geoms;
    const manifold_options options = {job->max_points, job->manifold_angle};
    unsigned failed = 0;
    unsigned waiting = 0;
    ROLLED for (unsigned walking = wanted;;) {
        FOR_EACH_BIT (lane, walking) {
            contact_search *search = &s->searches[lane];
            if (find_next_pieces(&c->lanes[lane].walk, search)) {
                s->keys[lane] = describe_pieces(c, lane, search->due, &search->triangle);
                waiting |= 1U << lane;
            }
        }
        if (!waiting) {
            return failed;
        }
        const unsigned due = choose_due_lanes(s->keys, waiting);
        waiting &= ~due;
        /* Only a screening has a triangle as its piece, so the due lanes are all at one or all at
         * none. */
        if (s->searches[lowest_bit(due)].purpose == SOLVE_TO_SCREEN) {
            screen_pieces(c, due);
            FOR_EACH_BIT (lane, due) {
                take_screening(&c->lanes[lane].walk, &s->searches[lane]);
            }
            walking = due;
            continue;
        }
        if (s->keys[lowest_bit(due)] == CLOSED_FORM_KEY) {
            collide_simple_pieces(c, due, s->lanes.margin, options, &s->solution);
        } else {
            collide_convex_pieces(c, due, mask_of_lanes(due), s->lanes.margin, options,
                                  &s->solution);
        }
        walking = due & lane_bits(s->solution.solved);
        failed |= due & ~walking;
        FOR_EACH_BIT (lane, walking) {
            hand_back(job, s, lane);
        }
    }
}

/* Stores a lane's contacts from the deepest on, and returns its outcome. `sign` is `inner_sign`. */
OUTLINED int store_found(const scene_job *job, const contact_set *set, scalar sign, scalar *reals) {
    unsigned left = all_contacts(set);
    ROLLED for (long long point = 0; point < set->count; point++) {
        const int next = deepest_of(set, left);
        const found_contact *contact = &set->contacts[next];
        left &= ~(1U << next);
        scalar *to = reals + CANDIDATE_POINTS + CONTACT_POINT_VALUES * point;
        set_triple(to, contact->position);
        to[CONTACT_GAP] = contact->gap;
        set_triple(reals + CANDIDATE_OWN_NORMALS + 4 * point, triple_scale(sign, contact->normal));
        if (job->tape.data) {
            tape_name(contact->name, reals + first_tape_value(job) + PIECE_TAPE_VALUES * point);
        }
    }
    return set->count | OUTCOME_HAS_OWN_NORMALS;
}

/* A spare lane repeats the first, and is neither walked nor stored. */
INLINE unsigned distinct_lanes(const lane_items *which) {
    unsigned distinct = 1;
    UNROLLED for (int lane = 1; lane < LANES; lane++) {
        const bool differs =
            which->inner[lane] != which->inner[0] || which->outer[lane] != which->outer[0];
        distinct |= (unsigned)differs << lane;
    }
    return distinct;
}

/* All four steps, for the `wanted` lanes. */
OUTLINED void walk_candidates(const scene_job *job, composite_narrow_phase *s, unsigned wanted) {
    composite_pair *c = &s->geoms;
    open_composite_candidates(job, &s->lanes, c);
    const unsigned good = wanted & lane_bits(c->good_poses & c->good_shapes);
    FOR_EACH_BIT (lane, good) {
        start_contact_search(&c->lanes[lane].walk, LANE(s->lanes.margin, lane), &s->found[lane],
                             &s->searches[lane]);
    }
    const unsigned solved = good & ~gather_contacts(job, s, good);
    FOR_EACH_BIT (lane, wanted) {
        int *outcome = &outcomes_of(job, s->lanes.which->inner[lane])[s->lanes.which->outer[lane]];
        contact_set *set = &s->found[lane];
        *outcome = OUTCOME_FAILED;
        if (solved >> lane & 1) {
            if (set->count > 1) {
                thin_contacts(&c->lanes[lane].walk, set, job->max_points, MAX_POINTS);
            }
            *outcome = store_found(job, set, inner_sign(c), s->lanes.reals[lane]);
        }
    }
}

/* Returns the lanes whose poses and sizes are good. `origin` and the rows of `axes` get the
 * field's. */
INLINE mask load_capsules(const scene_job *job, const candidate_lanes *lanes, int field_side,
                          capsule_sweep *sweep, vector *origin, matrix *axes) {
    const body_fields *ground = lanes->sources[field_side];
    mask is_good;
    const matrix rotation =
        load_rotation(&ground->rotation, job->rotation_format, &lanes->geoms[field_side], &is_good);
    *origin = read_vector(&ground->position, &lanes->geoms[field_side]);
    *axes = transpose(&rotation);
    oriented_box box;
    const box_quality quality =
        find_oriented_box(job, lanes->sources[1 - field_side], &lanes->geoms[1 - field_side], &box);
    core_lanes *cores = &sweep->cores;
    sweep->directions = apply(axes, box.axes[2].direction);
    cores->center = apply(axes, subtract(box.center, *origin));
    cores->axis = scale(box.axes[2].half, sweep->directions);
    cores->radius = box.radius;
    cores->reach = box.radius + lanes->margin;
    cores->noise =
        REAL(WALK_ROUNDING) * (largest(magnitudes(cores->center)) + largest(magnitudes(*origin)) +
                               box.axes[2].half + box.radius);
    return is_good & quality.good_pose & quality.good_shape;
}

INLINE unsigned lanes_of_row(const body_fields *from, const lane_items *geoms, int row) {
    unsigned same = 0;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const bool has_row = !from->index.data || ELEMENT(int, from->index, geoms->inner[lane],
                                                          geoms->outer[lane]) == row;
        same |= (unsigned)has_row << lane;
    }
    return same;
}

/* Takes the short way of capsule_sweep.h, and returns those of the `wanted` lanes that it leaves.
 */
OUTLINED unsigned sweep_candidates(const scene_job *job, composite_narrow_phase *s, int field_side,
                                   int family, unsigned wanted) {
    const candidate_lanes *lanes = &s->lanes;
    const real sine = manifold_sine(job->manifold_angle);
    capsule_sweep *sweep = &s->sweep;
    sweep->family = family;
    sweep->sine = LANE(sine, 0);
    sweep->search = &s->geoms.lanes[0].walk.search;
    sweep->max_points = job->max_points;
    sweep->touching = 0;
    sweep->sets = s->found;
    const body_fields *ground = lanes->sources[field_side];
    const lane_items *fields = &lanes->geoms[field_side];
    vector origin;
    matrix axes;
    unsigned waiting =
        wanted & lane_bits(load_capsules(job, lanes, field_side, sweep, &origin, &axes));
    unsigned left = wanted & ~waiting;
    ROLLED while (waiting) {
        sweep->search->view = view_geom(ground, fields, lowest_bit(waiting));
        const unsigned due = waiting & (lanes_of_row(ground, fields, sweep->search->view.row) |
                                        1U << lowest_bit(waiting));
        left |= sweep_capsules(sweep, due);
        waiting &= ~due;
    }

    write_outcomes(job, lanes->which, REAL(0));
    FOR_EACH_BIT (lane, sweep->touching & ~left) {
        contact_set *set = &s->found[lane];
        const rigid_frame frame = frame_of_lane(&origin, &axes, lane);
        ROLLED for (int k = 0; k < set->count; k++) {
            set->contacts[k].position = point_from(&frame, set->contacts[k].position);
            set->contacts[k].normal = direction_from(&frame, set->contacts[k].normal);
        }
        outcomes_of(job, lanes->which->inner[lane])[lanes->which->outer[lane]] =
            store_found(job, set, field_side == SIDE_A ? 1 : -1, lanes->reals[lane]);
    }
    return left;
}

/* The lanes share their groups. */
OUTLINED void solve_composite_candidates(const scene_job *job, const lane_items *which) {
    BORROW_OUTER_SCRATCH(composite_scratch, scratch, job->pool);
    composite_narrow_phase *s = &scratch->columns[own_column()];
    open_candidates(job, which, &s->lanes);
    unsigned wanted = distinct_lanes(which);
    int families[2];
    UNROLLED for (int side = 0; side < 2; side++) {
        families[side] = view_geom(s->lanes.sources[side], &s->lanes.geoms[side], 0).family;
    }
    const int field_side = is_height_field(families[SIDE_A]) ? SIDE_A : SIDE_B;
    if (is_height_field(families[field_side]) &&
        has_trait(families[1 - field_side], TRAIT_SEGMENT_CORE)) {
        wanted = sweep_candidates(job, s, field_side, families[1 - field_side], wanted);
    }
    if (wanted) {
        walk_candidates(job, s, wanted);
    }
    RETURN_SCRATCH(scratch);
}

#endif

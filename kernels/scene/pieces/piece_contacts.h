/* The contacts of one vector of pairs of pieces, by the narrow phase that whole geoms have. */
#ifndef ABUT_SCENE_PIECES_PIECE_CONTACTS_H
#define ABUT_SCENE_PIECES_PIECE_CONTACTS_H

#include "abi/composite_table.h"
#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/queries.h"
#include "abi/scene_job.h"
#include "composite/composite_pair.h"
#include "composite/pieces.h"
#include "composite/support_planes.h"
#include "convex/gjk.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/warm_state.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "scene/narrow/candidates.h"
#include "scene/narrow/closed_form.h"
#include "scene/narrow/convex_contact.h"
#include "simd/lanes.h"

/* The lanes share their groups. */
INLINE void open_composite_candidates(const scene_job *job, const candidate_lanes *lanes,
                                      composite_pair *c) {
    const geom_sources sources = {{lanes->sources[SIDE_A], lanes->sources[SIDE_B]},
                                  {&lanes->geoms[SIDE_A], &lanes->geoms[SIDE_B]},
                                  job->rotation_format,
                                  job->own_frames_keep_sizes != 0};
    c->scratch = job->pool;
    open_composite_pair(&sources, c);
}

/* One side's due pieces, which are spheres, capsules or planes. */
OUTLINED void load_simple_pieces(composite_pair *c, unsigned due, int side, simple_body *body) {
    const piece *pieces[LANES];
    list_due_pieces(c, due, side, pieces);
    real center[4];
    real second_axis[4];
    real last_axis[4];
    real half[4];
    gather_part_values(pieces, PART_CENTER, center);
    gather_part_values(pieces, PART_AXES + 4, second_axis);
    gather_part_values(pieces, PART_AXES + 8, last_axis);
    gather_part_values(pieces, PART_HALF_EXTENTS, half);
    const placement *geom = place_of(&c->pair, side);
    body->plane = greater(last_axis[PART_IS_PLANE % 4], REAL(0));
    body->radius = second_axis[PART_CONVEX_RADIUS % 4];
    body->center = add(geom->origin, apply(&geom->rotation, vector_at(center)));
    body->axis =
        scale(choose(body->plane, REAL(1), half[2]), apply(&geom->rotation, vector_at(last_axis)));
}

typedef struct {
    pair_contacts contacts;
    mask solved;
    /* These are for the derivatives, and a closed form has neither. */
    core_distance cores;
    real provenances[MAX_POINTS];
} piece_solution;

OUTLINED void collide_simple_pieces(composite_pair *c, unsigned due, real margin,
                                    manifold_options options, piece_solution *result) {
    simple_body bodies[2];
    ROLLED for (int side = 0; side < 2; side++) { load_simple_pieces(c, due, side, &bodies[side]); }
    result->solved =
        collide_closed_form(&bodies[SIDE_A], &bodies[SIDE_B], margin, options, &result->contacts);
}

OUTLINED void search_piece_cores(const convex_pair *pair, mask wanted, core_distance *kept) {
    const core_distance found = solve_cores(pair, wanted, true, no_lanes(), cold_state());
    kept->next.at = choose_estimate(wanted, &found.next.at, &kept->next.at);
    kept->distance = choose(wanted, found.distance, kept->distance);
    kept->solved |= wanted & found.solved;
}

/* A screening needs a direction that parts the two pieces, and not their very distance. */
#define SCREENING_TOLERANCE 1e-3

/* Gives each due lane's box the supporting plane that faces its inner piece. */
OUTLINED void screen_pieces(composite_pair *c, unsigned due) {
    const convex_pair *pair = &c->pair;
    const query_descriptor distance = DISTANCE_QUERY;
    load_due_pieces(c, due, distance);
    search_result found;
    (void)gjk(pair, pair->offset, pair->direction, 0, REAL(SCREENING_TOLERANCE), mask_of_lanes(due),
              &found);
    add_support_planes(c, due, outward_normal(pair, found.at.normal, c->outer));
}

/* The lanes that are not `wanted` get no contacts. */
OUTLINED void collide_convex_pieces(composite_pair *c, unsigned due, mask wanted, real margin,
                                    manifold_options options, piece_solution *result) {
    convex_pair *pair = &c->pair;
    const query_descriptor distance = DISTANCE_QUERY;
    load_due_pieces(c, due, distance);
    if (is_sheet(c->lanes[0].walk.search.view.family)) {
        /* A line has no width of its own, by which to tell whether an edge lies along it. */
        pair->size[c->inner].inner_radius = pair->size[c->outer].inner_radius;
    }
    core_distance *cores = &result->cores;
    cores->next = cold_state();
    cores->distance = REAL(0);
    cores->solved = no_lanes();
    if (are_two_boxes(pair)) {
        *cores = part_boxes(pair, margin, cores->next);
    }
    if (any_lane(wanted & mask_not(cores->solved))) {
        search_piece_cores(pair, wanted & mask_not(cores->solved), cores);
    }
    result->solved = cores->solved;

    const mask touching = wanted & is_within_margin(pair, cores, margin);
    result->contacts.count = REAL(0);
    result->contacts.max_count = 0;
    UNROLLED for (int k = 0; k < MAX_POINTS; k++) { result->provenances[k] = REAL(0); }
    if (any_lane(touching) && has_manifold(pair)) {
        add_manifold_points(pair, cores->next.at, cores->distance, touching, margin, options,
                            &result->contacts, result->provenances);
    } else if (any_lane(touching)) {
        add_main_point(pair, &cores->next.at, cores->distance, touching, &result->contacts);
    }
}

#endif

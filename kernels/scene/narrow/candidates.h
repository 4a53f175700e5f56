/* Takes the broad phase's candidates through the narrow phase, and stores their contacts.
 *
 * A vector runs as long as its slowest pair, so each candidate goes only as far as it must. Each
 * stage is a phase of its own, which packs its vectors afresh.
 *
 *   cull   one support point along its last normal, or the closed form if it has one
 *   warm   refinement from its last contact
 *   cold   GJK and EPA */
#ifndef ABUT_SCENE_NARROW_CANDIDATES_H
#define ABUT_SCENE_NARROW_CANDIDATES_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/queries.h"
#include "abi/scene_job.h"
#include "convex/pair.h"
#include "convex/warm_state.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "math/vector3.h"
#include "scene/common/workspace.h"
#include "scene/narrow/closed_form.h"
#include "scene/narrow/convex_contact.h"
#include "simd/lanes.h"

/* One candidate in each lane. */
typedef struct {
    candidate_header *headers[LANES];
    lane_items geoms[2];
    real margin;
} candidate_lanes;

/* In `which`, the inner axis is the environment and the outer is the candidate's slot. */
INLINE void open_candidates(const scene_job *job, const lane_items *which, candidate_lanes *c) {
    c->margin = REAL(0);
    c->geoms[SIDE_A].consecutive = c->geoms[SIDE_B].consecutive = LANES == 1;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        candidate_header *header = candidate_at(job, which->inner[lane], which->outer[lane]);
        c->headers[lane] = header;
        c->geoms[SIDE_A].inner[lane] = c->geoms[SIDE_B].inner[lane] = which->inner[lane];
        c->geoms[SIDE_A].outer[lane] = header->a;
        c->geoms[SIDE_B].outer[lane] = header->b;
        LANE(c->margin, lane) = reals_after(header)[CANDIDATE_MARGIN];
    }
}

/* Four of each candidate's reals, from `first` on. */
INLINE void read_four(const candidate_lanes *c, int first, real *values) {
    const scalar *from[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        from[lane] = reals_after(c->headers[lane]) + first;
    }
    gather_fours(from, values);
}

INLINE void write_four(const candidate_lanes *c, int first, const real *values) {
    scalar *to[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        to[lane] = reals_after(c->headers[lane]) + first;
    }
    scatter_fours(to, values);
}

INLINE void write_stages(const candidate_lanes *c, real stage, real point_count) {
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        c->headers[lane]->stage = (short)(int)LANE(stage, lane);
        c->headers[lane]->point_count = (short)(int)LANE(point_count, lane);
    }
}

/* The lanes that are not `solved` go on to the stage `otherwise`. */
INLINE void store_contacts(const candidate_lanes *c, const pair_contacts *contacts, mask solved,
                           int otherwise) {
    if (contacts->max_count > 0) {
        real normal_and_margin[4] = {contacts->normal.x, contacts->normal.y, contacts->normal.z,
                                     c->margin};
        write_four(c, CANDIDATE_NORMAL, normal_and_margin);
    }
    for (int point = 0; point < contacts->max_count; point++) {
        write_four(c, CANDIDATE_POINTS + CONTACT_POINT_VALUES * point, contacts->points[point]);
    }
    write_stages(c, choose(solved, REAL(CANDIDATE_DONE), splat((scalar)otherwise)),
                 zero_unless(solved, contacts->count));
}

/* The lanes may be of any families that have a closed form. */
OUTLINED void solve_closed_form(const scene_job *job, const lane_items *which) {
    candidate_lanes c;
    open_candidates(job, which, &c);
    simple_body a = load_simple_body(job, &c.geoms[SIDE_A]);
    simple_body b = load_simple_body(job, &c.geoms[SIDE_B]);
    manifold_options options = {job->max_points, job->manifold_angle};
    pair_contacts contacts;
    mask solved = collide_closed_form(&a, &b, c.margin, options, &contacts);
    store_contacts(&c, &contacts, solved, CANDIDATE_FAILED);
}

/* The lanes share their families and their stage. */
OUTLINED void solve_candidates(const scene_job *job, const lane_items *which, int stage) {
    candidate_lanes c;
    open_candidates(job, which, &c);
    convex_pair pair;
    ROLLED for (int side = 0; side < 2; side++) {
        load_body(&job->geoms, job->rotation_format, job->own_frames_keep_sizes, &c.geoms[side],
                  &pair.body[side].shape, &pair.body[side].place);
    }
    const query_descriptor distance = DISTANCE_QUERY;
    join_bodies(&pair, distance);

    real state[WARM_VALUES];
    UNROLLED for (int k = 0; k < WARM_VALUES; k += 4) {
        read_four(&c, CANDIDATE_WARM_STATE + k, state + k);
    }
    mask warm;
    warm_state last = unpack_warm_state(&pair, state, &warm);
    if (stage == CANDIDATE_CULL) {
        mask apart = is_separating_axis(&pair, choose_vector(warm, last.at.normal, pair.direction),
                                        c.margin);
        real next = choose(warm, REAL(CANDIDATE_WARM), REAL(CANDIDATE_COLD));
        write_stages(&c, choose(apart, REAL(CANDIDATE_DONE), next), REAL(0));
        return;
    }

    bool cold = stage == CANDIDATE_COLD;
    manifold_options options = {job->max_points, job->manifold_angle};
    pair_contacts contacts;
    mask solved =
        collide_convex(&pair, c.margin, options, cold, warm & all_if(!cold), &last, &contacts);
    if (any_lane(solved)) {
        pack_warm_state(&pair, &last, state);
        UNROLLED for (int k = 0; k < WARM_VALUES; k += 4) {
            write_four(&c, CANDIDATE_WARM_STATE + k, state + k);
        }
    }
    store_contacts(&c, &contacts, solved, cold ? CANDIDATE_FAILED : CANDIDATE_COLD);
}

#endif

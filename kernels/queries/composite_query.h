/* One vector of a job's pairs that have a composite. It finds each one's nearest two pieces, and
 * then solves and writes those as convex_query.h does any convex pair. There is no warm start. */
#ifndef ABUT_QUERIES_COMPOSITE_QUERY_H
#define ABUT_QUERIES_COMPOSITE_QUERY_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"
#include "composite/composite_pair.h"
#include "composite/pair_walk.h"
#include "composite/view.h"
#include "convex/jacobians.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "math/scalars.h"
#include "queries/convex_query.h"
#include "queries/nearest_pieces.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

typedef struct {
    nearest_search searches[SCRATCH_COLUMNS];
    convex_lanes finals[SCRATCH_COLUMNS];
} composite_query_scratch;

/* A triangle's number may be too large for float32, so these do not pass through reals. */
INLINE void write_parts(const pair_job *job, const nearest_search *search, unsigned due,
                        const convex_lanes *s) {
    const composite_pair *c = &search->geoms;
    FOR_EACH_BIT (lane, due) {
        const pair_walk *walk = &c->lanes[lane].walk;
        const nearest_items *best = &search->best[lane];
        UNROLLED for (int side = 0; side < 2; side++) {
            const field *f = &job->reports[REPORT_PART_A + side];
            const int number = side == c->inner
                                   ? number_of_item(&walk->search.view, best->inner_item)
                                   : number_of_item(&walk->outer, best->outer_item);
            if (f->data) {
                ((int *)f->data)[offset_of(f, &s->items, lane)] =
                    lane_bits(s->ok) >> lane & 1 ? number : NO_ITEM;
            }
        }
    }
}

/* Solves the due lanes' nearest pieces again, for every output. */
INLINE void write_nearest(const pair_job *job, nearest_search *search, unsigned due, mask found,
                          convex_lanes *s) {
    composite_pair *c = &search->geoms;
    load_due_pieces(c, due, job->query);
    s->pair = c->pair;
    const mask good_shapes = repeat_due_mask(due, c->good_shapes);
    const mask good_poses =
        repeat_due_mask(due, c->good_poses) & (s->pair.line.finite | mask_not(good_shapes));
    run_driver(job, good_poses & repeat_due_mask(due, found), no_lanes(), s);
    s->solution.evaluations += repeat_due(due, mask_of_lanes(due), search->evaluations);
    write_convex_outputs(job, s, good_poses, good_shapes,
                         s->pair.line.coincident & all_if(s->pair.both_grow));
    write_parts(job, search, due, s);
}

/* The lanes share their groups. A sheet does not grow, so it is a bad shape for growth. */
OUTLINED void solve_composite_query(const pair_job *job, const lane_items *items) {
    BORROW_OUTER_SCRATCH(composite_query_scratch, scratch, job->scratch);
    nearest_search *search = &scratch->searches[own_column()];
    convex_lanes *s = &scratch->finals[own_column()];
    composite_pair *c = &search->geoms;
    const geom_sources sources = {
        {&job->sides[SIDE_A], &job->sides[SIDE_B]}, {items, items}, job->rotation_format, false};
    c->scratch = job->scratch;
    open_composite_pair(&sources, c);
    c->good_shapes &=
        all_if(!job->query.scales_bodies || !is_sheet(c->lanes[0].walk.search.view.family));
    find_nearest_pieces(search, job->query, REAL(LARGEST), c->good_poses & c->good_shapes);

    scalar measures[LANES];
    ROLLED for (int lane = 0; lane < LANES; lane++) {
        search->keys[lane] = describe_items(c, lane, &search->best[lane]);
        measures[lane] = search->best[lane].measure;
    }
    const mask found = is_finite(load_lanes(measures)) & mask_not(search->failed);
    ROLLED for (unsigned waiting = lane_bits(all_lanes()); waiting;) {
        const unsigned due = choose_due_lanes(search->keys, waiting);
        s->items = repeat_due_items(due, items);
        write_nearest(job, search, due, found, s);
        waiting &= ~due;
    }
    RETURN_SCRATCH(scratch);
}

#endif

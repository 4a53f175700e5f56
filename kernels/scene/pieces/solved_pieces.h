/* What a pair of geoms keeps of the contacts that two of their pieces gave. */
#ifndef ABUT_SCENE_PIECES_SOLVED_PIECES_H
#define ABUT_SCENE_PIECES_SOLVED_PIECES_H

#include "abi/composite_table.h"
#include "composite/item_search.h"
#include "composite/pair_walk.h"
#include "composite/query_box.h"
#include "composite/sheet_triangle.h"
#include "composite/view.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "scene/pieces/claims.h"
#include "scene/pieces/contact_search.h"
#include "scene/pieces/piece_names.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* A line's contact is taken on trust while it is within this share of the body's radius of its
 * core. A deeper one stands if the bare feature has this share of its depth. */
#define TRUSTED_DEPTH_SHARE 0.003
#define CONFIRMING_SHARE 0.5

/* A line's contact may be a stray if it is within this many times its depth of the feature. */
#define STRAY_REACH 8

/* A plane may take a stray's place if it is at most this many times as deep. */
#define NEAR_MISS_RATIO 3

/* Keeps those of the plane's contacts that the open triangle claims. */
OUTLINED void claim_plane(const pair_walk *walk, contact_search *s) {
    const item_search *search = &walk->search;
    const oriented_part *body = &search->query.body;
    const solved_pieces *solved = &s->plane.solved;
    bool claims_deepest = false;
    ROLLED for (int k = 0; k < solved->count; k++) {
        const scalar height = solved->gaps[k] + body->radius;
        triple first_normal;
        if (face_claims(search, &s->triangle, s->plane.cores[k], height)) {
            keep_point(walk, s, solved, k, 0);
            claims_deepest |= k == 0;
        } else if (height < 0 && may_be_in_groove(search, &s->triangle, s->plane.cores[k], -height,
                                                  &first_normal)) {
            keep_point(walk, s, solved, k, &first_normal);
        }
    }
    if (claims_deepest || solved->count == 0 || !(solved->gaps[0] < 0)) {
        return;
    }
    const triple deepest = triple_add_scaled(s->plane.cores[0], -body->radius, s->plane.normal);
    if (is_shallower(&s->near_miss, solved) &&
        is_over_triangle(&s->triangle, deepest, -solved->gaps[0])) {
        hold(&s->near_miss, solved);
    }
    const bool has_sunk =
        is_height_field(search->view.family) &&
        triple_dot(s->plane.normal, triple_subtract(body->center, s->plane.point)) < 0;
    const bool has_passed = has_sunk
                                ? is_in_column(s->triangle.vertices, body->center, search->noise)
                                : is_pierced(search, &s->triangle, deepest, -solved->gaps[0]);
    if (has_passed && is_shallower(&s->rescue, solved)) {
        hold(&s->rescue, solved);
        s->has_sunk |= has_sunk;
    }
}

INLINE void take_plane(const pair_walk *walk, contact_search *s, const solved_pieces *solved) {
    solved_plane *plane = &s->plane;
    plane->solved = *solved;
    plane->point = s->triangle.vertices[0];
    plane->normal = s->triangle.normal;
    ROLLED for (int k = 0; k < solved->count; k++) {
        const scalar rise = SCALAR(0.5) * solved->gaps[k] + walk->search.query.body.radius;
        plane->cores[k] = triple_add_scaled(point_in(&walk->inner_frame, solved->positions[k]),
                                            rise, plane->normal);
    }
    claim_plane(walk, s);
}

INLINE void keep_line(const pair_walk *walk, contact_search *s) {
    FOR_EACH_BIT (k, s->line.claimed) {
        keep_point(walk, s, &s->line.solved, k, 0);
    }
    if (s->line.is_stray && s->line.solved.gaps[0] < s->stray.gap) {
        hold(&s->stray, &s->line.solved);
    }
}

/* `family` is the outer piece's, and `sine` is that of the manifold's angle. */
INLINE void claim_line(const pair_walk *walk, contact_search *s, int family, scalar sine) {
    const item_search *search = &walk->search;
    solved_line *line = &s->line;
    const solved_pieces *solved = &line->solved;
    const triple normal = direction_in(&walk->inner_frame, solved->normal);
    const scalar lean = allowed_lean(search, family, normal, sine);
    const int corner = s->due.feature - FEATURE_FIRST_PEAK;
    line->claimed = 0;
    line->is_stray = false;
    ROLLED for (int k = 0; k < solved->count; k++) {
        const triple point = triple_add_scaled(point_in(&walk->inner_frame, solved->positions[k]),
                                               SCALAR(-0.5) * solved->gaps[k], normal);
        const scalar reach = -STRAY_REACH * (solved->gaps[k] + search->query.body.radius);
        if (corner >= 0) {
            line->claimed |=
                (unsigned)peak_claims(search, &s->triangle, corner, point, normal, lean) << k;
            line->is_stray |= triple_distance(point, s->triangle.vertices[corner]) < reach;
        } else {
            const scalar beyond = beyond_ends(&s->edge, point);
            const bool is_own =
                beyond <= search->noise && edge_has_normal(search, &s->edge, normal, lean);
            line->claimed |= (unsigned)is_own << k;
            line->is_stray |= greater_of(beyond, 0) < reach;
        }
    }
    line->is_stray &= !line->claimed && !is_on_field_border(search, &s->triangle, s->due.feature);
}

/* The least gap of the line's contacts that are claimed, or else the line's own. */
INLINE scalar gap_at_stake(const solved_line *line) {
    scalar least = line->claimed ? SCALAR(LARGEST) : line->solved.gaps[0];
    FOR_EACH_BIT (k, line->claimed) {
        least = lesser_of(least, line->solved.gaps[k]);
    }
    return least;
}

INLINE bool needs_confirming(const pair_walk *walk, const solved_line *line) {
    const oriented_part *body = &walk->search.query.body;
    const scalar trusted = body->radius + SCALAR(TRUSTED_DEPTH_SHARE) * bounding_radius(body);
    return (line->claimed || line->is_stray) && !body->is_plane && gap_at_stake(line) < -trusted;
}

INLINE void take_line(const pair_walk *walk, contact_search *s, const solved_pieces *solved,
                      int family, scalar sine) {
    bool is_kept = solved->count > 0;
    if (s->purpose == SOLVE_TO_CONFIRM) {
        s->purpose = SOLVE_FEATURE;
        const bool overlaps = is_kept && solved->gaps[0] < 0;
        is_kept = is_kept && solved->gaps[0] < SCALAR(CONFIRMING_SHARE) * gap_at_stake(&s->line);
        s->is_known_to_overlap |= overlaps;
        if (overlaps && !is_kept && s->line.claimed &&
            is_shallower(&s->near_miss, &s->line.solved)) {
            hold(&s->near_miss, &s->line.solved);
        }
    } else if (is_kept) {
        s->line.solved = *solved;
        claim_line(walk, s, family, sine);
        is_kept = !needs_confirming(walk, &s->line);
        s->purpose = is_kept ? SOLVE_FEATURE : SOLVE_TO_CONFIRM;
    }
    if (is_kept) {
        keep_line(walk, s);
    }
}

/* Whether the sheet has a bare feature's normal at its deepest point, which may be an edge's end.
 */
INLINE bool has_normal_of(const pair_walk *walk, contact_search *s, const solved_pieces *solved,
                          scalar lean) {
    const item_search *search = &walk->search;
    const triple normal = direction_in(&walk->inner_frame, solved->normal);
    const triple point = triple_add_scaled(point_in(&walk->inner_frame, solved->positions[0]),
                                           SCALAR(-0.5) * solved->gaps[0], normal);
    ROLLED for (int corner = 0; corner < 3; corner++) {
        if (has_known_edges(search, &s->triangle, corner) &&
            peak_claims(search, &s->triangle, corner, point, normal, lean)) {
            return true;
        }
    }
    if (!is_edge_feature(s->due.feature)) {
        return steepest_rise(search, &s->triangle, s->due.feature - FEATURE_FIRST_PEAK, normal) <=
               lean;
    }
    open_edge(search, &s->triangle, s->due.feature - FEATURE_FIRST_EDGE, &s->edge);
    return edge_has_normal(search, &s->edge, normal, lean);
}

/* A stray or a rescue gives its deepest point. */
INLINE void take_held(const pair_walk *walk, contact_search *s, const solved_pieces *solved,
                      scalar sine) {
    if (solved->count == 0 || !is_deepest_gap(s->found, solved->gaps[0])) {
        return;
    }
    s->is_known_to_overlap |= solved->gaps[0] < 0;
    const triple normal = direction_in(&walk->inner_frame, solved->normal);
    const scalar deepest =
        NEAR_MISS_RATIO * solved->gaps[0] - SCALAR(TRUSTED_DEPTH_SHARE) * s->found->size;
    s->has_sideways_stray = s->purpose == SOLVE_STRAY && is_held(&s->near_miss) &&
                            s->near_miss.gap > deepest && !has_normal_of(walk, s, solved, sine);
    if (!s->has_sideways_stray && is_upward_if_needed(&walk->search, normal)) {
        keep_point(walk, s, solved, 0, 0);
    }
}

/* Keeps what belongs to the geoms of the contacts that the due pieces gave. */
OUTLINED void take_solved_pieces(const pair_walk *walk, contact_search *s,
                                 const solved_pieces *solved, int outer_family, scalar sine) {
    if (!is_sheet(walk->search.view.family)) {
        ROLLED for (int k = 0; k < solved->count; k++) { keep_point(walk, s, solved, k, 0); }
    } else if (s->purpose == SOLVE_STRAY || s->purpose == SOLVE_RESCUE) {
        take_held(walk, s, solved, sine);
    } else if (s->due.feature == FEATURE_FACE) {
        take_plane(walk, s, solved);
    } else {
        take_line(walk, s, solved, outer_family, sine);
    }
}

#endif

/* Which contacts with a plane or a line are contacts with the sheet that it came from. All is in
 * the sheet's own axes, and normals lead from it to the body. */
#ifndef ABUT_SCENE_PIECES_CLAIMS_H
#define ABUT_SCENE_PIECES_CLAIMS_H

#include "abi/composite_table.h"
#include "abi/families.h"
#include "composite/item_search.h"
#include "composite/query_box.h"
#include "composite/sheet_triangle.h"
#include "composite/view.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "simd/lanes.h"

/* Neighbouring features' claims overlap by this angle, so that nothing falls between them. */
#define CLAIM_ANGLE 1e-4

/* In a right-angled groove, each face holds a corner that is this far past it, as a share of the
 * body's least half width. */
#define GROOVE_SHARE 0.25

/* An edge that bends by a greater sine than this is steep. */
#define STEEP_BEND 0.7

/* Whether the body may come within the limit of a line, judged along one axis across that line. */
INLINE bool may_reach_line(const item_search *search, triple point, triple axis) {
    const oriented_part *body = &search->query.body;
    const scalar apart = triple_dot(axis, triple_subtract(body->frame.origin, point));
    return magnitude_of(apart) - reach_along(body, axis) < core_limit(search);
}

/* How far a point of an edge's line is past the nearer end. It is negative between them. */
INLINE scalar beyond_ends(const sheet_edge *edge, triple point) {
    const scalar along = triple_dot(edge->along, triple_subtract(point, edge->start));
    return greater_of(-along, along - edge->length);
}

/* Whether an edge is worth solving. One that is concave is hidden by its two faces. */
INLINE bool may_touch_edge(const item_search *search, const sheet_edge *edge) {
    const oriented_part *body = &search->query.body;
    const scalar beyond = beyond_ends(edge, body->frame.origin) - reach_along(body, edge->along);
    return beyond - body->radius <= search->noise && !is_concave(search, edge) &&
           may_reach_line(search, edge->start, edge->into_own) &&
           may_reach_line(search, edge->start, edge->other_normal) &&
           may_reach_line(search, edge->start, edge->into_other);
}

INLINE bool may_touch_peak(const item_search *search, triple peak) {
    const oriented_part *body = &search->query.body;
    const triple local = point_in(&body->frame, peak);
    if (body->is_plane) {
        return local.z < search->limit;
    }
    return triple_length(excess_of(body, local)) <= greater_of(core_limit(search), search->noise);
}

/* How far a point is outside edge k, seen along the triangle's normal. */
INLINE scalar beyond_edge(const sheet_triangle *triangle, int k, triple point) {
    const triple edge = triple_subtract(triangle->vertices[(k + 1) % 3], triangle->vertices[k]);
    const triple outward = triple_unit(triple_cross(edge, triangle->normal));
    const scalar beyond = triple_dot(outward, triple_subtract(point, triangle->vertices[k]));
    return triangle->is_flipped ? -beyond : beyond;
}

INLINE bool is_over_triangle(const sheet_triangle *triangle, triple point, scalar slack) {
    return beyond_edge(triangle, 0, point) <= slack && beyond_edge(triangle, 1, point) <= slack &&
           beyond_edge(triangle, 2, point) <= slack;
}

/* Whether the triangle lies between the body's centre and one of its points that is `depth` behind
 * the plane. If so, the two surely overlap. */
INLINE bool is_pierced(const item_search *search, const sheet_triangle *triangle, triple point,
                       scalar depth) {
    const triple center = search->query.body.center;
    const scalar height =
        triple_dot(triangle->normal, triple_subtract(center, triangle->vertices[0]));
    const scalar share = depth * inverse_of(greater_of(height, 0) + depth + SCALAR(TINY));
    return is_over_triangle(
        triangle, triple_add_scaled(point, share, triple_subtract(center, point)), search->noise);
}

/* A corner that has sunk in a groove is past both faces' edges, and both must hold it. One of them
 * claims it as its own. Returns whether this may be the second, and gives the normal of the first.
 */
OUTLINED bool may_be_in_groove(const item_search *search, const sheet_triangle *triangle,
                               triple point, scalar depth, triple *other_normal) {
    const oriented_part *body = &search->query.body;
    const scalar width = body->radius - triple_largest(triple_opposite(body->half));
    const scalar most = depth + SCALAR(GROOVE_SHARE) * width;
    scalar beyond[3];
    UNROLLED for (int k = 0; k < 3; k++) { beyond[k] = beyond_edge(triangle, k, point); }
    const scalar farthest = greater_of(greater_of(beyond[0], beyond[1]), beyond[2]);
    if (farthest > most || depth > 2 * width) {
        return false;
    }
    sheet_edge edge;
    open_edge(search, triangle, beyond[0] == farthest ? 0 : beyond[1] == farthest ? 1 : 2, &edge);
    *other_normal = edge.other_normal;
    const bool is_acute = triple_dot(edge.into_own, edge.into_other) > 0;
    return is_concave(search, &edge) && farthest <= most * (is_acute ? 1 : edge.lift);
}

/* A heel that has sunk a little into a stair's tread is far behind its riser, which must let it go.
 * A corner that has gone through a ridge and out at its other face belongs to that ridge's edge. */
INLINE bool has_nearer_exit(const item_search *search, const sheet_triangle *triangle, triple point,
                            scalar depth) {
    ROLLED for (int k = 0; k < 3; k++) {
        if (triangle_of(&search->view, triangle->item)->opposite[k] >= 0) {
            sheet_edge edge;
            open_edge(search, triangle, k, &edge);
            const scalar other = triple_dot(edge.other_normal, triple_subtract(edge.start, point));
            const bool has_come_out = edge.lift < SCALAR(-MIN_BEND) && other < -search->noise;
            if (has_come_out || (edge.lift < SCALAR(-STEEP_BEND) && 2 * other < depth)) {
                return true;
            }
        }
    }
    return false;
}

/* `point` is of the body's core, and is this high above the triangle's plane. A point that has sunk
 * belongs to the triangle straight above it in a height field. In a mesh it belongs to the one that
 * it went in through, as seen from the body's centre. */
OUTLINED bool face_claims(const item_search *search, const sheet_triangle *triangle, triple point,
                          scalar height) {
    if (height >= 0) {
        return is_over_triangle(triangle, point, search->noise + SCALAR(CLAIM_ANGLE) * height);
    }
    return is_height_field(search->view.family)
               ? is_in_column(triangle->vertices, point, search->noise)
               : is_pierced(search, triangle, point, -height) &&
                     !has_nearer_exit(search, triangle, point, -height);
}

/* By how much a normal may lean over an edge's or a peak's own faces, as a sine. A flat side of the
 * body that is nearly level there bears on it, as on any point of a manifold. A round end does not.
 */
INLINE scalar allowed_lean(const item_search *search, int family, triple normal, scalar sine) {
    const oriented_part *body = &search->query.body;
    const scalar tight =
        SCALAR(CLAIM_ANGLE) + search->noise * inverse_of(body->radius + SCALAR(TINY));
    const bool is_at_end =
        has_trait(family, TRAIT_SEGMENT_CORE) &&
        magnitude_of(triple_dot(normal, body->frame.axes[2])) > greater_of(tight, sine);
    return is_exact(family) && !is_at_end ? sine : lesser_of(tight, sine);
}

INLINE bool is_upward_if_needed(const item_search *search, triple normal) {
    return normal.z > 0 || !is_height_field(search->view.family);
}

INLINE bool edge_has_normal(const item_search *search, const sheet_edge *edge, triple normal,
                            scalar lean) {
    return is_upward_if_needed(search, normal) && triple_dot(normal, edge->into_own) <= lean &&
           triple_dot(normal, edge->into_other) <= lean;
}

/* `point` is on the peak's half-line, and must be its very end. */
INLINE bool peak_claims(const item_search *search, const sheet_triangle *triangle, int corner,
                        triple point, triple normal, scalar lean) {
    const scalar slack =
        2 * search->noise + SCALAR(CLAIM_ANGLE) * bounding_radius(&search->query.body);
    return triple_distance(point, triangle->vertices[corner]) <= slack &&
           is_upward_if_needed(search, normal) &&
           steepest_rise(search, triangle, corner, normal) <= lean;
}

#endif

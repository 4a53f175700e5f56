/* Clipping: the overlap of two supporting faces, seen along the normal.
 *
 * Sutherland-Hodgman would build a polygon whose size differs from lane to lane. So instead each
 * edge of each face is clipped against the other face on its own, as Cyrus and Beck clip a line.
 * Every vertex of the overlap is where one of those clipped edges starts.
 *
 * A disc clips by its true rim. An arc of that rim has no vertices, so it gives its two ends, the
 * octagon's vertices that lie on it, and its apex, which is the point in its middle. */
#ifndef ABUT_CONVEX_CLIPPING_H
#define ABUT_CONVEX_CLIPPING_H

#include "abi/field.h"
#include "convex/projected_face.h"
#include "convex/tolerances.h"
#include "math/vector2.h"
#include "shapes/common/feature.h"
#include "simd/assertions.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

/* An outline's edges may each cross a rim twice. The disc adds its octagon and an apex. */
#define MAX_OVERLAP_VERTICES (2 * MAX_FACE_VERTICES + DISC_VERTICES + 1)

/* Where on one face a vertex of the overlap lies. Edge k is ON_EDGE + k, and likewise a vertex. */
enum { AT_APEX = -3, ON_RIM, ON_FACE, ON_EDGE, AT_VERTEX = ON_EDGE + MAX_FACE_VERTICES };

/* The parts of a vertex of the overlap. Its x is NaN in the lanes that lack it, so that no
 * comparison picks it. Then come its places on a's face and on b's. Beside an apex, the other face
 * has the edge that cuts the arc off, or ON_FACE for a rim. */
enum { OVERLAP_X, OVERLAP_Y, OVERLAP_ON, OVERLAP_PARTS = OVERLAP_ON + 2 };

/* In no order, and perhaps with repeats. */
typedef struct {
    SCRATCH_LIST(vertices, MAX_OVERLAP_VERTICES, OVERLAP_PARTS);
    int count;
} face_overlap;

INLINE vector2 overlap_vertex(const face_overlap *overlap, int k) {
    return make_vector2(overlap->vertices[k][OVERLAP_X][own_column()],
                        overlap->vertices[k][OVERLAP_Y][own_column()]);
}

/* Where vertex k is on the face of `side`. */
INLINE real place_on_face(const face_overlap *overlap, int k, int side) {
    return overlap->vertices[k][OVERLAP_ON + side][own_column()];
}

INLINE void drop_overlap_vertex(face_overlap *overlap, int k, mask dropped) {
    real *x = &overlap->vertices[k][OVERLAP_X][own_column()];
    *x = choose(dropped, not_a_number(), *x);
}

INLINE mask is_at_vertex(real on) { return greater(on, REAL(AT_VERTEX - 0.5)); }

/* `own` says where it is on the face of `side`, and `other` where on the other face. */
INLINE void add_overlap_vertex(face_overlap *overlap, mask wanted, vector2 at, int side, real own,
                               real other) {
    if (any_lane(wanted)) {
        ASSERT(overlap->count < MAX_OVERLAP_VERTICES);
        real(*parts)[SCRATCH_COLUMNS] = overlap->vertices[overlap->count++];
        parts[OVERLAP_X][own_column()] = choose(wanted, at.x, not_a_number());
        parts[OVERLAP_Y][own_column()] = at.y;
        parts[OVERLAP_ON + side][own_column()] = own;
        parts[OVERLAP_ON + 1 - side][own_column()] = other;
    }
}

/* The part from + t·edge with enter <= t <= leave is inside a face, or within POINT_NOISE of it. */
typedef struct {
    real enter, leave;
    real entered_by; /* ON_FACE if the edge starts inside */
} clipped_edge;

/* A face that is only an edge clips by its two ends alone. */
INLINE clipped_edge clip_by_polygon(const projected_face *face, vector2 from, vector2 edge) {
    clipped_edge part = {REAL(0), REAL(1), REAL(ON_FACE)};
    mask by_ends = is_edge(face);
    ROLLED for (int j = 0; j < face->max_count; j++) {
        vector2 along = edge_of(face, j);
        vector2 inward = choose_vector2(by_ends, along, left_of(along));
        real inside = dot2(inward, from_to(vertex_of(face, j), from));
        real rate = dot2(inward, edge);
        real slack = REAL(POINT_NOISE) * sum_of_magnitudes(along);
        real crossing = -inside * reciprocal(rate);
        mask start_out = less(inside, -slack);
        mask end_out = less(inside + rate, -slack);
        mask enters_later = start_out & greater(crossing, part.enter);
        part.enter = choose(enters_later, crossing, part.enter);
        part.entered_by = choose(enters_later, splat((scalar)(ON_EDGE + j)), part.entered_by);
        real leaving = choose(start_out, REAL(-1), minimum(part.leave, maximum(crossing, REAL(0))));
        part.leave = choose(end_out, leaving, part.leave);
    }
    return part;
}

/* Whether a place is in a polygon or a whole plane. Of a disc, it must be in the octagon. */
OUTLINED_ON_CPU mask covers(const projected_face *face, vector2 at) {
    clipped_edge part = clip_by_polygon(face, at, make_vector2(REAL(0), REAL(0)));
    return greater(part.leave, REAL(0)) & mask_not(is_edge(face));
}

INLINE clipped_edge clip_by_rim(const projected_face *disc, vector2 from, vector2 edge) {
    vector2 start = on_circle(disc, from);
    vector2 step = apply2(&disc->to_circle, edge);
    vector2 end = add2(start, step);
    real bound = square(REAL(1) + REAL(POINT_NOISE) * reciprocal(disc->radius));
    mask start_out = greater(dot2(start, start), bound);
    mask end_out = greater(dot2(end, end), bound);

    /* The line's chord lies evenly about its nearest point to the centre. */
    real inverse = reciprocal(dot2(step, step) + REAL(TINY));
    real middle = -dot2(start, step) * inverse;
    vector2 nearest = add_scaled2(start, middle, step);
    real room = REAL(1) - dot2(nearest, nearest);
    real half = square_root(maximum(room, REAL(0)) * inverse);
    mask dips_in = greater(room, REAL(0)) & greater(middle, REAL(0)) & less(middle, REAL(1));
    clipped_edge part = {zero_unless(start_out, clamp(middle - half, REAL(0), REAL(1))),
                         choose(end_out, clamp(middle + half, REAL(0), REAL(1)), REAL(1)),
                         choose(start_out, REAL(ON_RIM), REAL(ON_FACE))};
    part.leave = choose(start_out & end_out & mask_not(dips_in), REAL(-1), part.leave);
    return part;
}

/* Clips each edge of one side's face against the other's, and adds what is left of it. */
INLINE void clip_edges(const projected_face *faces, int side, mask wanted, face_overlap *overlap) {
    const projected_face *own = &faces[side];
    const projected_face *other = &faces[1 - side];
    /* Only an edge is clipped by an edge. Then a clipped end is the other's own vertex, which that
     * side adds. A polygon likewise adds its own crossings of a rim. */
    wanted &= mask_not(is_edge(other)) | is_edge(own);
    mask vertices_only = is_edge(other) | (own->disc & mask_not(other->disc));
    ROLLED for (int i = 0; i < own->max_count && any_lane(wanted); i++) {
        vector2 from = vertex_of(own, i);
        vector2 edge = edge_of(own, i);
        clipped_edge part = clip_by_polygon(other, from, edge);
        if (any_lane(other->disc)) {
            clipped_edge round = clip_by_rim(other, from, edge);
            part.enter = choose(other->disc, round.enter, part.enter);
            part.leave = choose(other->disc, round.leave, part.leave);
            part.entered_by = choose(other->disc, round.entered_by, part.entered_by);
        }
        real number = splat((scalar)i);
        mask kept = wanted & less(number, own->count) & mask_not(greater(part.enter, part.leave));
        mask starts_inside = equal(part.entered_by, REAL(ON_FACE));
        add_overlap_vertex(overlap, kept & (starts_inside | mask_not(vertices_only)),
                           add_scaled2(from, part.enter, edge), side,
                           number + choose(starts_inside, REAL(AT_VERTEX), REAL(ON_EDGE)),
                           part.entered_by);
        add_overlap_vertex(overlap, kept & other->disc & less(part.leave, REAL(1)),
                           add_scaled2(from, part.leave, edge), side, number + REAL(ON_EDGE),
                           REAL(ON_RIM));
    }
}

/* The point of a disc's rim that lies along a direction from its centre. */
INLINE vector2 rim_point(const projected_face *disc, vector2 direction) {
    vector2 step = apply2(&disc->to_circle, direction);
    return add_scaled2(disc->center, reciprocal_root(dot2(step, step)), direction);
}

/* Adds the apex of the arc that is left by the polygon's edge that cuts the most off a disc. */
INLINE void add_apex(const projected_face *faces, int side, mask wanted, face_overlap *overlap) {
    const projected_face *disc = &faces[side];
    const projected_face *polygon = &faces[1 - side];
    real least_room = REAL(APEX_MAX_ROOM) * disc->radius;
    real cut_by = REAL(ON_FACE);
    vector2 towards = {REAL(1), REAL(0)};
    ROLLED for (int j = 0; j < polygon->max_count; j++) {
        vector2 inward = left_of(unit_vector2(edge_of(polygon, j)));
        real room = dot2(inward, from_to(vertex_of(polygon, j), disc->center));
        mask cuts_more = less(splat((scalar)j), polygon->count) &
                         less(room + REAL(TIE_SHARE) * disc->radius, least_room);
        least_room = choose(cuts_more, room, least_room);
        cut_by = choose(cuts_more, splat((scalar)(ON_EDGE + j)), cut_by);
        towards = choose_vector2(cuts_more, inward, towards);
    }
    vector2 apex = rim_point(disc, towards);
    wanted &= greater(cut_by, REAL(ON_FACE)) & covers(polygon, apex);
    add_overlap_vertex(overlap, wanted, apex, side, REAL(AT_APEX), cut_by);
}

/* Half the gradient of the squared distance from a disc's centre, in the unit circle's lengths. */
INLINE vector2 rim_normal(const projected_face *disc, vector2 at) {
    return apply_transposed2(&disc->to_circle, on_circle(disc, at));
}

/* Newton's method for a crossing of two ellipses, from that of two circles that resemble them. */
INLINE void add_rims_crossing(const projected_face *faces, mask wanted, vector2 at,
                              face_overlap *overlap) {
    real excess[2];
    ROLLED for (int step = 0;; step++) {
        vector2 normal[2];
        UNROLLED for (int side = 0; side < 2; side++) {
            vector2 v = on_circle(&faces[side], at);
            excess[side] = REAL(0.5) * (dot2(v, v) - REAL(1));
            normal[side] = rim_normal(&faces[side], at);
        }
        if (step == RIM_CROSSING_STEPS) {
            break;
        }
        vector2 across =
            from_to(scale2(excess[SIDE_B], normal[SIDE_A]), scale2(excess[SIDE_A], normal[SIDE_B]));
        at = add_scaled2(at, reciprocal(cross2(normal[SIDE_A], normal[SIDE_B])), left_of(across));
    }
    UNROLLED for (int side = 0; side < 2; side++) {
        wanted &= less(absolute(excess[side]) * faces[side].radius, REAL(MANIFOLD_NOISE));
    }
    add_overlap_vertex(overlap, wanted, at, SIDE_A, REAL(ON_RIM), REAL(ON_RIM));
}

/* Adds the two tips and the two apexes of the lens that two discs share, if their rims cross. */
INLINE void add_lens(const projected_face *faces, mask wanted, face_overlap *overlap) {
    vector2 apart = from_to(faces[SIDE_A].center, faces[SIDE_B].center);
    vector2 direction = unit_vector2(apart);
    real distance = dot2(apart, direction);
    vector2 apex[2] = {rim_point(&faces[SIDE_A], direction),
                       rim_point(&faces[SIDE_B], scale2(REAL(-1), direction))};
    real a = dot2(direction, from_to(faces[SIDE_A].center, apex[SIDE_A]));
    real b = dot2(direction, from_to(apex[SIDE_B], faces[SIDE_B].center));
    real cosine = (a * a + b * b - distance * distance) * reciprocal(REAL(2) * a * b);
    wanted &= less(distance, a + b) & less(cosine, REAL(MAX_RIMS_COSINE));
    if (!any_lane(wanted)) {
        return;
    }
    real along = a * (a - b * cosine) * reciprocal(distance);
    real half_chord = square_root(maximum(a * a - along * along, REAL(0)));
    vector2 middle = add_scaled2(faces[SIDE_A].center, along, direction);
    ROLLED for (int side = 0; side < 2; side++) {
        add_overlap_vertex(overlap, wanted, apex[side], side, REAL(AT_APEX), REAL(ON_FACE));
        add_rims_crossing(faces, wanted, add_scaled2(middle, half_chord, left_of(direction)),
                          overlap);
        half_chord = -half_chord;
    }
}

OUTLINED_ON_CPU void clip_faces(const projected_face *faces, mask wanted, face_overlap *overlap) {
    /* Of two discs only the smaller gives its octagon. With both, rims that nearly coincide would
     * swap their points at every rounding. */
    mask two_discs = faces[SIDE_A].disc & faces[SIDE_B].disc;
    mask a_smaller = less(faces[SIDE_A].radius, REAL(1 - TIE_SHARE) * faces[SIDE_B].radius);
    overlap->count = 0;
    ROLLED for (int side = 0; side < 2; side++) {
        mask smaller = side == SIDE_A ? a_smaller : mask_not(a_smaller);
        clip_edges(faces, side, wanted & (smaller | mask_not(two_discs)), overlap);
        mask on_polygon = wanted & faces[side].disc & mask_not(two_discs) &
                          greater(faces[1 - side].count, REAL(2));
        if (any_lane(on_polygon)) {
            add_apex(faces, side, on_polygon, overlap);
        }
    }
    if (any_lane(wanted & two_discs)) {
        add_lens(faces, wanted & two_discs, overlap);
    }
}

#endif

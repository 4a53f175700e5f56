/* How a manifold point moves over the two faces as the bodies move.
 *
 * The point's witnesses share a line along the normal. Hold a still, and let u be that line's
 * velocity where it passes a's witness of the main contact. A point of a body at the height z would
 * drag the line along at
 *
 *   drift of a = -z τa + roll,   drift of b = g + s left_of(x) - z τb + roll,
 *
 * where g and s are how b's face slides and spins in the tangent plane, and τ is the turn of a
 * body's outward normal relative to that body. Each face constrains u by one equation, or by two at
 * a vertex. Their solution is linear in (g, s, τa, τb), so it is found once for every column. */
#ifndef ABUT_CONVEX_POINT_MOTION_H
#define ABUT_CONVEX_POINT_MOTION_H

#include "abi/field.h"
#include "convex/clipping.h"
#include "convex/manifold_points.h"
#include "convex/projected_face.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* The numbers that describe a motion: g, s, τa and τb. */
enum { MOTION_SLIDE = 0, MOTION_SPIN = 2, MOTION_TURNS = 3, MOTION_TERMS = 7 };

typedef struct {
    real velocity[2][MOTION_TERMS]; /* the coefficients of u's x and y */
    /* A witness climbs by its face's slope times its slide, and by `lean` times its body's τ. */
    vector2 slope[2], lean[2];
} point_motion;

/* normal·u = terms·motion */
typedef struct {
    vector2 normal;
    real terms[MOTION_TERMS];
} line_constraint;

/* Adds `weight` times the drift of a point of one side's face, in the `wanted` lanes. */
OUTLINED_ON_CPU void add_drift(line_constraint *constraint, const projected_face *faces, int side,
                               vector point, vector2 weight, mask wanted) {
    const projected_face *face = &faces[side];
    real *terms = constraint->terms;
    vector2 at = without_height(point);
    vector2 by_turn = add_scaled2(scale2(-point.z, weight),
                                  roll_at(face, at) * dot2(weight, face->across), face->across);
    terms[MOTION_TURNS + 2 * side] += zero_unless(wanted, by_turn.x);
    terms[MOTION_TURNS + 2 * side + 1] += zero_unless(wanted, by_turn.y);
    if (side == SIDE_B) {
        terms[MOTION_SLIDE] += zero_unless(wanted, weight.x);
        terms[MOTION_SLIDE + 1] += zero_unless(wanted, weight.y);
        terms[MOTION_SPIN] += zero_unless(wanted, cross2(at, weight));
    }
}

/* Makes the constraint that the line keeps pace with a point of a face, along `normal`. */
INLINE void follow_point(line_constraint *constraint, const projected_face *faces, int side,
                         vector point, vector2 normal, mask wanted) {
    constraint->normal = choose_vector2(wanted, normal, constraint->normal);
    add_drift(constraint, faces, side, point, normal, wanted);
}

INLINE vector disc_center(const projected_face *disc) {
    return with_height(disc->center, height_at(disc, disc->center));
}

/* An apex of the other side's disc stays on a line from that disc's centre. The line is at right
 * angles to this side's edge from `ends[0]` to `ends[1]`, or else leads to this side's centre. */
INLINE void follow_apex(line_constraint *constraint, const projected_face *faces, int side,
                        vector2 at, const vector *ends, mask by_edge, mask by_rim) {
    const vector center = disc_center(&faces[1 - side]);
    const vector2 spoke = from_to(without_height(center), at);
    vector2 edge = without_height(subtract(ends[1], ends[0]));
    follow_point(constraint, faces, 1 - side, center, edge, by_edge);
    add_drift(constraint, faces, side, ends[0], spoke, by_edge);
    add_drift(constraint, faces, side, ends[1], scale2(REAL(-1), spoke), by_edge);

    vector2 apart = from_to(without_height(center), faces[side].center);
    vector2 across = left_of(apart);
    real share = dot2(edge_gradient(apart), spoke);
    constraint->normal = choose_vector2(by_rim, across, constraint->normal);
    add_drift(constraint, faces, 1 - side, center, scale2(REAL(1) - share, across), by_rim);
    add_drift(constraint, faces, side, disc_center(&faces[side]), scale2(share, across), by_rim);
}

/* The constraint of one side's edge or rim, in the `wanted` lanes. */
INLINE void follow_boundary(line_constraint *constraint, const projected_face *faces, int side,
                            const manifold_point *point, const real *on, mask wanted) {
    const projected_face *face = &faces[side];
    mask beside_apex = wanted & equal(on[1 - side], REAL(AT_APEX));
    mask on_edge = wanted & greater(on[side], REAL(ON_FACE));
    mask on_rim = wanted & less(on[side], REAL(ON_FACE));
    vector ends[2] = {find_vertex(face, on[side]), find_vertex(face, on[side] + REAL(1))};

    /* An outline's edge may pass under the surface, and it is the edge that is followed. */
    vector edge = subtract(ends[1], ends[0]);
    real height = ends[0].z + dot2(edge_slope(edge), from_to(without_height(ends[0]), point->at));
    vector followed = with_height(point->at, choose(on_rim, point->height[side], height));
    vector2 normal =
        choose_vector2(on_rim, rim_normal(face, point->at), left_of(without_height(edge)));
    follow_point(constraint, faces, side, followed, normal, wanted & mask_not(beside_apex));
    if (any_lane(beside_apex)) {
        follow_apex(constraint, faces, side, point->at, ends, beside_apex & on_edge,
                    beside_apex & mask_not(on_edge));
    }
}

/* Solves both constraints for u. Where they are parallel the point has no derivative, and gets the
 * velocity of a's side. */
INLINE void solve_constraints(const line_constraint *c, point_motion *motion) {
    const vector2 a = c[0].normal;
    const vector2 b = c[1].normal;
    real sine = cross2(a, b);
    mask askew = greater(absolute(sine),
                         REAL(0.5 * LEVEL_SLOPE) * sum_of_magnitudes(a) * sum_of_magnitudes(b));
    real inverse = reciprocal(sine);
    UNROLLED for (int k = 0; k < MOTION_TERMS; k++) {
        motion->velocity[0][k] =
            zero_unless(askew, (b.y * c[0].terms[k] - a.y * c[1].terms[k]) * inverse);
        motion->velocity[1][k] =
            zero_unless(askew, (a.x * c[1].terms[k] - b.x * c[0].terms[k]) * inverse);
    }
}

/* A witness on an edge lies on the strip that holds the edge and is level across it. That strip
 * turns with the normal and not with the body, which lifts a witness that is to one side. */
INLINE vector2 strip_lean(const projected_face *face, vector2 at, vector2 slope) {
    real aside = dot2(face->across, from_to(vertex_of(face, 0), at));
    real factor = REAL(1) + dot2(slope, from_to(face->roll_slope, slope));
    return scale2(zero_unless(is_edge(face), -aside * factor), face->across);
}

/* `on` says where the point is on each face. The caller has set the motion's slopes. */
OUTLINED void find_point_motion(const projected_face *faces, const manifold_point *point,
                                const real *on, point_motion *motion) {
    line_constraint c[2];
    UNROLLED for (int row = 0; row < 2; row++) {
        c[row].normal = make_vector2(REAL(0), REAL(0));
        UNROLLED for (int k = 0; k < MOTION_TERMS; k++) { c[row].terms[k] = REAL(0); }
    }
    mask crossing =
        mask_not(is_at_vertex(on[SIDE_A]) | is_at_vertex(on[SIDE_B]) | is_main_contact(point));
    ROLLED for (int side = 0; side < 2; side++) {
        mask own = is_at_vertex(on[side]);
        vector vertex = with_height(point->at, point->height[side]);
        follow_point(&c[0], faces, side, vertex, make_vector2(REAL(1), REAL(0)), own);
        follow_point(&c[1], faces, side, vertex, make_vector2(REAL(0), REAL(1)), own);
        if (any_lane(crossing)) {
            follow_boundary(&c[side], faces, side, point, on, crossing);
        }
        motion->lean[side] = strip_lean(&faces[side], point->at, motion->slope[side]);
    }
    solve_constraints(c, motion);
}

#endif

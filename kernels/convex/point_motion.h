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
 * a vertex. Their solution is linear in (g, s, τa, τb), so it is found once for every column.
 *
 * A change of size adds the point's own velocity to its drift, which is linear in the sizes' rates.
 * All is in the coordinates of projected_face.h, and in the pair's unit. */
#ifndef ABUT_CONVEX_POINT_MOTION_H
#define ABUT_CONVEX_POINT_MOTION_H

#include "abi/families.h"
#include "abi/field.h"
#include "convex/clipping.h"
#include "convex/facing_pair.h"
#include "convex/manifold_points.h"
#include "convex/pair.h"
#include "convex/projected_face.h"
#include "convex/strain.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/size_rate.h"
#include "simd/lanes.h"

/* No shape that has faces or edges has more sizes than this. */
#define FACE_SIZES 3

/* The numbers that describe a motion: g, s, τa and τb, and then the rates of each side's sizes. */
enum {
    MOTION_SLIDE = 0,
    MOTION_SPIN = 2,
    MOTION_TURNS = 3,
    MOTION_SIZES = 7,
    MOTION_TERMS = MOTION_SIZES + 2 * FACE_SIZES
};

/* The two faces under a point. A witness climbs by its face's slope times its slide, by `lean`
 * times its body's τ, and by `lift` times the rates of its body's sizes. */
typedef struct {
    vector2 slope[2], lean[2];
    real lift[2][FACE_SIZES];
} point_surfaces;

typedef struct {
    real velocity[2][MOTION_TERMS]; /* the coefficients of u's x and y */
    point_surfaces surfaces;
} point_motion;

/* What the motions of a pair's points are found from. */
typedef struct {
    const convex_pair *pair;
    const facing_pair *facing;
    bool has_sizes; /* if not, nothing by the sizes is found, and none of it may be read */
} moving_faces;

/* A point of one side's face, and its velocity by each of that side's sizes. */
typedef struct {
    int side;
    vector at;
    vector by_size[FACE_SIZES];
} face_point;

OUTLINED void find_size_velocities(const moving_faces *from, face_point *point) {
    const face_frame *frame = &from->facing->frames[point->side];
    const vector p = add(add_scaled(frame->origin, point->at.z, frame->outward),
                         from_plane(frame->axes, without_height(point->at)));
    size_rate rates[MAX_SIZES];
    find_size_rates(from->pair, point->side, p, frame->outward, rates);
    const real shrink = reciprocal(from->pair->unit);
    UNROLLED for (int k = 0; k < FACE_SIZES; k++) {
        point->by_size[k] = scale(shrink, direction_in_frame(frame, rates[k].velocity));
    }
}

INLINE void open_face_point(const moving_faces *from, int side, vector at, face_point *point) {
    point->side = side;
    point->at = at;
    if (from->has_sizes) {
        find_size_velocities(from, point);
    }
}

/* normal·u = terms·motion */
typedef struct {
    vector2 normal;
    real terms[MOTION_TERMS];
} line_constraint;

/* Adds `weight` times the drift of a point, in the `wanted` lanes. */
INLINE void add_drift(line_constraint *constraint, const moving_faces *from,
                      const face_point *point, vector2 weight, mask wanted) {
    const int side = point->side;
    const projected_face *face = &from->facing->faces[side];
    real *terms = constraint->terms;
    vector2 at = without_height(point->at);
    vector2 by_turn = add_scaled2(scale2(-point->at.z, weight),
                                  roll_at(face, at) * dot2(weight, face->across), face->across);
    terms[MOTION_TURNS + 2 * side] += zero_unless(wanted, by_turn.x);
    terms[MOTION_TURNS + 2 * side + 1] += zero_unless(wanted, by_turn.y);
    if (side == SIDE_B) {
        terms[MOTION_SLIDE] += zero_unless(wanted, weight.x);
        terms[MOTION_SLIDE + 1] += zero_unless(wanted, weight.y);
        terms[MOTION_SPIN] += zero_unless(wanted, cross2(at, weight));
    }
    if (!from->has_sizes) {
        return;
    }
    UNROLLED for (int k = 0; k < FACE_SIZES; k++) {
        terms[MOTION_SIZES + FACE_SIZES * side + k] +=
            zero_unless(wanted, dot2(weight, without_height(point->by_size[k])));
    }
}

/* Makes the constraint that the line keeps pace with a point of a face, along `normal`. */
INLINE void follow_point(line_constraint *constraint, const moving_faces *from,
                         const face_point *point, vector2 normal, mask wanted) {
    constraint->normal = choose_vector2(wanted, normal, constraint->normal);
    add_drift(constraint, from, point, normal, wanted);
}

INLINE vector disc_center(const projected_face *disc) {
    return with_height(disc->center, height_at(disc, disc->center));
}

/* An apex of the other side's disc stays on a line from that disc's centre. The line is at right
 * angles to this side's edge from `start` to `end`, or else leads to this side's centre. */
OUTLINED void follow_apex(line_constraint *constraint, const moving_faces *from, int side,
                          vector2 at, vector start, vector end, mask by_edge, mask by_rim) {
    const projected_face *faces = from->facing->faces;
    const vector2 other_center = faces[1 - side].center;
    const vector2 spoke = from_to(other_center, at);
    const vector2 apart = from_to(other_center, faces[side].center);
    const vector2 across = left_of(apart);
    const real share = dot2(edge_gradient(apart), spoke);
    constraint->normal = choose_vector2(by_rim, across, constraint->normal);

    /* One point at a time is open, which keeps a GPU's stack small. */
    face_point point;
    open_face_point(from, 1 - side, disc_center(&faces[1 - side]), &point);
    follow_point(constraint, from, &point, without_height(subtract(end, start)), by_edge);
    add_drift(constraint, from, &point, scale2(REAL(1) - share, across), by_rim);
    ROLLED for (int k = 0; k < 2; k++) {
        open_face_point(from, side, k == 0 ? start : end, &point);
        add_drift(constraint, from, &point, scale2(k == 0 ? REAL(1) : REAL(-1), spoke), by_edge);
    }
    open_face_point(from, side, disc_center(&faces[side]), &point);
    add_drift(constraint, from, &point, scale2(share, across), by_rim);
}

/* The constraint of the edge or the rim that a witness is on, in the `wanted` lanes. */
INLINE void follow_boundary(line_constraint *constraint, const moving_faces *from,
                            face_point witness, const real *on, mask wanted) {
    const int side = witness.side;
    const projected_face *face = &from->facing->faces[side];
    const vector2 at = without_height(witness.at);
    mask beside_apex = wanted & equal(on[1 - side], REAL(AT_APEX));
    mask on_edge = wanted & greater(on[side], REAL(ON_FACE));
    mask on_rim = wanted & less(on[side], REAL(ON_FACE));
    vector ends[2] = {find_vertex(face, on[side]), find_vertex(face, on[side] + REAL(1))};

    /* An outline's edge may pass under the surface, and it is the edge that is followed. A hull's
     * size moves both alike, as seen along the normal. */
    vector edge = subtract(ends[1], ends[0]);
    real height = ends[0].z + dot2(edge_slope(edge), from_to(without_height(ends[0]), at));
    witness.at.z = choose(on_rim, witness.at.z, height);
    vector2 normal = choose_vector2(on_rim, rim_normal(face, at), left_of(without_height(edge)));
    follow_point(constraint, from, &witness, normal, wanted & mask_not(beside_apex));
    if (any_lane(beside_apex)) {
        follow_apex(constraint, from, side, at, ends[0], ends[1], beside_apex & on_edge,
                    beside_apex & mask_not(on_edge));
    }
}

/* Solves both constraints for u. Where they are parallel the point has no derivative, and gets the
 * velocity of a's side. */
INLINE void solve_constraints(const line_constraint *c, bool has_sizes, point_motion *motion) {
    const vector2 a = c[0].normal;
    const vector2 b = c[1].normal;
    real sine = cross2(a, b);
    mask askew = greater(absolute(sine),
                         REAL(0.5 * LEVEL_SLOPE) * sum_of_magnitudes(a) * sum_of_magnitudes(b));
    real inverse = reciprocal(sine);
    UNROLLED for (int k = 0; k < MOTION_TERMS; k++) {
        if (k == MOTION_SIZES && !has_sizes) {
            break;
        }
        motion->velocity[0][k] =
            zero_unless(askew, (b.y * c[0].terms[k] - a.y * c[1].terms[k]) * inverse);
        motion->velocity[1][k] =
            zero_unless(askew, (a.x * c[1].terms[k] - b.x * c[0].terms[k]) * inverse);
    }
}

/* Finds one side's witness of a point, and that side's part of `surfaces`, given the slope there.
 *
 * A witness on an edge lies on the strip that holds the edge and is level across it. That strip
 * turns with the normal and not with the body, which lifts a witness that is to one side. The sizes
 * move it as they move the edge beside it. */
INLINE void open_witness(const moving_faces *from, int side, const manifold_point *point,
                         vector2 slope, face_point *witness, point_surfaces *surfaces) {
    const projected_face *face = &from->facing->faces[side];
    const real aside =
        zero_unless(is_edge(face), dot2(face->across, from_to(vertex_of(face, 0), point->at)));
    const real factor = REAL(1) + dot2(slope, from_to(face->roll_slope, slope));
    surfaces->slope[side] = slope;
    surfaces->lean[side] = scale2(zero_unless(is_edge(face), -aside * factor), face->across);
    const vector2 foot = add_scaled2(point->at, -aside, face->across);
    open_face_point(from, side, with_height(foot, point->height[side]), witness);
    witness->at = with_height(point->at, point->height[side]);
    if (!from->has_sizes) {
        return;
    }
    UNROLLED for (int k = 0; k < FACE_SIZES; k++) {
        const vector velocity = witness->by_size[k];
        surfaces->lift[side][k] = velocity.z - dot2(slope, without_height(velocity));
    }
}

/* `on` says where the point is on each face, and `slopes` are the faces' there. The velocity of a
 * point that is no vertex of the overlap means nothing. */
OUTLINED void find_point_motion(const moving_faces *from, const manifold_point *point,
                                const real *on, const vector2 *slopes, point_motion *motion) {
    line_constraint c[2];
    UNROLLED for (int row = 0; row < 2; row++) {
        c[row].normal = make_vector2(REAL(0), REAL(0));
        UNROLLED for (int k = 0; k < MOTION_TERMS; k++) { c[row].terms[k] = REAL(0); }
    }
    mask crossing =
        mask_not(is_at_vertex(on[SIDE_A]) | is_at_vertex(on[SIDE_B]) | is_main_contact(point));
    UNROLLED for (int side = 0; side < 2; side++) {
        face_point witness;
        open_witness(from, side, point, slopes[side], &witness, &motion->surfaces);
        mask own = is_at_vertex(on[side]);
        if (any_lane(own)) {
            follow_point(&c[0], from, &witness, make_vector2(REAL(1), REAL(0)), own);
            follow_point(&c[1], from, &witness, make_vector2(REAL(0), REAL(1)), own);
        }
        if (any_lane(crossing)) {
            follow_boundary(&c[side], from, witness, on, crossing);
        }
    }
    solve_constraints(c, from->has_sizes, motion);
}

/* The same for a point of the manifold that has just been found. Its slopes are found again, since
 * a manifold with no derivatives has no room for them. */
OUTLINED_ON_GPU void find_vertex_motion(const moving_faces *from, const manifold_point *point,
                                        point_motion *motion) {
    real on[2];
    vector2 slopes[2];
    find_places(&from->facing->overlap, point->index, on);
    ROLLED for (int side = 0; side < 2; side++) {
        slopes[side] =
            sample_surface(from->pair, from->facing, side, point->at, point->index).slope;
    }
    find_point_motion(from, point, on, slopes, motion);
}

/* One motion of the two faces. */
typedef struct {
    real terms[MOTION_TERMS];
    bool has_sizes;
    real rise; /* the rate of the gap between the two bodies' level planes at the main contact */
} face_motion;

INLINE vector2 turn_of(const face_motion *motion, int side) {
    const real *turn = &motion->terms[MOTION_TURNS + 2 * side];
    return make_vector2(turn[0], turn[1]);
}

/* u */
INLINE vector2 line_velocity(const point_motion *own, const face_motion *motion) {
    vector2 u = {REAL(0), REAL(0)};
    UNROLLED for (int k = 0; k < MOTION_TERMS; k++) {
        if (k == MOTION_SIZES && !motion->has_sizes) {
            break;
        }
        u = add_scaled2(u, motion->terms[k],
                        make_vector2(own->velocity[0][k], own->velocity[1][k]));
    }
    return u;
}

/* How each of a point's two core points moves relative to its own body. */
typedef struct {
    vector2 slide[2];
    real climb[2]; /* along that body's outward normal */
    real rise;     /* the rate of the point's gap */
} point_slides;

/* Both points stay on the line, whose velocity is u, and each climbs its own face as it slides. */
INLINE point_slides slide_point(const manifold_point *point, const point_surfaces *surfaces,
                                const face_motion *motion, vector2 u) {
    const real *terms = motion->terms;
    const vector2 passing = add_scaled2(make_vector2(terms[MOTION_SLIDE], terms[MOTION_SLIDE + 1]),
                                        terms[MOTION_SPIN], left_of(point->at));
    point_slides result;
    result.rise = motion->rise;
    UNROLLED for (int side = 0; side < 2; side++) {
        const vector2 turn = turn_of(motion, side);
        result.slide[side] =
            add_scaled2(side == SIDE_A ? u : from_to(passing, u), point->height[side], turn);
        real climb =
            dot2(surfaces->slope[side], result.slide[side]) + dot2(surfaces->lean[side], turn);
        if (motion->has_sizes) {
            climb += dot(vector_at(surfaces->lift[side]),
                         vector_at(&terms[MOTION_SIZES + FACE_SIZES * side]));
        }
        result.climb[side] = climb;
        result.rise -= dot2(point->at, turn) + climb;
    }
    return result;
}

#endif

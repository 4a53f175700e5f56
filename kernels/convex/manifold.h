/* The contact manifold: a few points that span the region where two bodies touch.
 *
 *   1. Find each body's supporting face at the main contact, and project it along the normal
 *      (projected_face.h). A hull's is the outline of all that is nearly level (outline.h).
 *   2. Clip the two against each other (clipping.h).
 *   3. Reduce the overlap's vertices to a few (reduction.h). A line keeps only its two ends.
 *   4. Find each one's true height on both bodies (hull_height.h).
 *   5. Bring in the main contact if it is deeper (deepest_point.h), and put the points in order.
 *   6. For the derivatives, find how each point moves (point_motion.h). */
#ifndef ABUT_CONVEX_MANIFOLD_H
#define ABUT_CONVEX_MANIFOLD_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/clipping.h"
#include "convex/deepest_point.h"
#include "convex/hull_height.h"
#include "convex/manifold_points.h"
#include "convex/minkowski.h"
#include "convex/outline.h"
#include "convex/pair.h"
#include "convex/point_motion.h"
#include "convex/projected_face.h"
#include "convex/reduction.h"
#include "convex/support.h"
#include "convex/tolerances.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

/* A direction in a body that is far from every angle at which a regular polygon has a tie. */
#define TIE_BREAKER_X 0.83
#define TIE_BREAKER_Y 0.26
#define TIE_BREAKER_Z 0.49
/* Less than this much of it across the normal is too little to give an axis. */
#define MIN_TIE_BREAKER 0.01

typedef struct {
    real sine;          /* a face or an edge takes part if it is level to within this */
    real max_extra_gap; /* points that are this much farther apart than the main one are left out */
    bool for_solver;    /* the points are to be springs, whose force begins at that gap */
    int max_points;     /* from 1 to MAX_POINTS */
} manifold_request;

typedef struct {
    vector axes[2];                    /* of the tangent plane */
    manifold_point points[MAX_POINTS]; /* padded by repeating the first */
    real count;
    real dimension;        /* 0 for a point, 1 for a line and 2 for an area */
    point_motion *motions; /* the caller's room for one for each point, or null for none */
} manifold;

/* The two faces, and what is known of them on the way to a manifold. */
typedef struct {
    face_frame frames[2];
    projected_face faces[2];
    mask b_leads;   /* b is the smaller body, and so the one that is taken to be held up */
    vector2 center; /* of that body */
} facing_pair;

/* The sine of a manifold's angle, which is at most 0.5, from two terms of its series. */
INLINE real manifold_sine(float angle) {
    real x = splat((scalar)angle);
    return maximum(x - REAL(1.0 / 6) * x * x * x, REAL(MIN_MANIFOLD_SINE));
}

/* What a query asks for: every point whatever its gap, and always the deepest. */
INLINE manifold_request whole_manifold(real sine, int max_points) {
    manifold_request request = {sine, REAL(LARGEST), false, max_points};
    return request;
}

/* The outer radius of the smaller body, which is never a half-space. */
INLINE real held_radius(const convex_pair *pair) {
    return pair->half_space == NO_SIDE ? smaller_radius(pair) : REAL(1);
}

/* The x axis is fixed in the smaller body, so that its points stay put as it slides and spins. */
INLINE void set_frames(const convex_pair *pair, const contact_estimate *at, facing_pair *facing) {
    face_frame *a = &facing->frames[SIDE_A];
    face_frame *b = &facing->frames[SIDE_B];
    facing->b_leads = pair->half_space == NO_SIDE
                          ? less(REAL(1 - TIE_SHARE) * pair->size[SIDE_B].outer_radius,
                                 pair->size[SIDE_A].outer_radius)
                          : all_if(pair->half_space == SIDE_A);
    const vector n = at->normal;
    vector x = make_vector(REAL(TIE_BREAKER_X), REAL(TIE_BREAKER_Y), REAL(TIE_BREAKER_Z));
    x = choose_vector(facing->b_leads, apply_transposed(&pair->to_b, x), x);
    x = choose_vector(greater(length_squared(cross(n, x)), REAL(MIN_TIE_BREAKER * MIN_TIE_BREAKER)),
                      x, perpendicular(n));
    a->origin = at->points.a;
    a->outward = n;
    a->axes[1] = unit_vector(cross(n, x));
    a->axes[0] = cross(a->axes[1], n);
    b->origin = at->points.b;
    b->outward = normal_of_b(pair, n);
    UNROLLED for (int k = 0; k < 2; k++) { b->axes[k] = apply(&pair->to_b, a->axes[k]); }
    facing->center = choose_vector2(facing->b_leads, to_plane(b->axes, opposite(b->origin)),
                                    to_plane(a->axes, opposite(a->origin)));
}

/* Traces the outline of each body that is a hull, and returns the lanes in which none is a vertex.
 */
OUTLINED mask trace_outlines(const convex_pair *pair, const manifold_request *request,
                             facing_pair *facing, mask wanted) {
    hull_outline outlines[2];
    ROLLED for (int side = 0; side < 2; side++) {
        hull_outline *outline = &outlines[side];
        if (facing->faces[side].is_outline) {
            outline->shape = shape_of(pair, side);
            outline->frame = &facing->frames[side];
            outline->face = &facing->faces[side];
            outline->max_slope = request->sine * reciprocal_root(REAL(1) - square(request->sine));
            /* A body that is much the smaller, or that meets a half-space, clips nothing. */
            mask may_clip = all_if(pair->half_space == NO_SIDE) &
                            greater(pair->size[side].outer_radius,
                                    REAL(MIN_CLIPPING_SIZE) * pair->size[1 - side].outer_radius);
            real reach = REAL(CLIPPING_REACH) * smaller_radius(pair);
            outline->min_slope = zero_unless(may_clip, request->max_extra_gap * reciprocal(reach));
            trace_outline(outline, request->max_extra_gap, wanted);
            wanted &= greater(outline->face->count, REAL(1));
        }
    }
    ROLLED for (int side = 0; side < 2; side++) {
        if (facing->faces[side].is_outline) {
            refine_outline(&outlines[side], &facing->faces[1 - side], facing->center,
                           side == SIDE_B ? facing->b_leads : mask_not(facing->b_leads), wanted);
        }
    }
    return wanted;
}

/* Two edges touch along a line only if they are nearly parallel, and stay close over the shorter.
 */
INLINE mask edges_line_up(const convex_pair *pair, const projected_face *faces, real sine) {
    real skew = absolute(cross2(faces[SIDE_A].across, faces[SIDE_B].across));
    real shorter = square_root(
        minimum(length_squared(subtract(faces[SIDE_A].vertices[1], faces[SIDE_A].vertices[0])),
                length_squared(subtract(faces[SIDE_B].vertices[1], faces[SIDE_B].vertices[0]))));
    real width = REAL(MAX_EDGES_APART) *
                 minimum(pair->size[SIDE_A].inner_radius, pair->size[SIDE_B].inner_radius);
    return less(skew, sine) & less(skew * shorter, width + REAL(POINT_NOISE));
}

/* Step 1. Returns the lanes whose faces may share more than the main contact. */
INLINE mask find_faces(const convex_pair *pair, const manifold_request *request,
                       facing_pair *facing) {
    supporting_face found[2];
    mask wanted = mask_not(less(request->max_extra_gap, REAL(0)));
    ROLLED for (int side = 0; side < 2; side++) {
        const face_frame *frame = &facing->frames[side];
        found[side] =
            supporting_face_of(shape_of(pair, side), frame->origin, frame->outward, request->sine);
        wanted &= mask_not(equal(found[side].count, REAL(1)));
    }
    if (!any_lane(wanted)) {
        return wanted;
    }
    projected_face *faces = facing->faces;
    ROLLED for (int side = 0; side < 2; side++) {
        project_face(&found[side], &facing->frames[side], wanted, &faces[side]);
    }
    if (faces[SIDE_A].is_outline || faces[SIDE_B].is_outline) {
        wanted = trace_outlines(pair, request, facing, wanted);
    }
    mask two_edges = wanted & is_edge(&faces[SIDE_A]) & is_edge(&faces[SIDE_B]);
    if (any_lane(two_edges)) {
        wanted &= mask_not(two_edges) | edges_line_up(pair, faces, request->sine);
    }
    return wanted;
}

INLINE void drop_distant_vertices(const projected_face *faces, real max_extra_gap,
                                  face_overlap *overlap) {
    ROLLED for (int k = 0; k < overlap->count; k++) {
        vector2 *at = &overlap->vertices[k].at;
        real gap = -(height_at(&faces[SIDE_A], *at) + height_at(&faces[SIDE_B], *at));
        at->x = choose(greater(gap, max_extra_gap), not_a_number(), at->x);
    }
}

/* Where on each face the overlap's vertex of this index is. */
INLINE void find_places(const face_overlap *overlap, real index, real *on) {
    on[SIDE_A] = on[SIDE_B] = REAL(ON_FACE);
    ROLLED for (int k = 0; k < overlap->count; k++) {
        mask same = equal(index, splat((scalar)k));
        on[SIDE_A] = choose(same, overlap->vertices[k].on[SIDE_A], on[SIDE_A]);
        on[SIDE_B] = choose(same, overlap->vertices[k].on[SIDE_B], on[SIDE_B]);
    }
}

/* One body's surface at the overlap's vertex of this index, if there is one. */
OUTLINED_ON_CPU surface_sample sample_surface(const convex_pair *pair, const facing_pair *facing,
                                              const face_overlap *overlap, int side, vector2 at,
                                              real index) {
    const projected_face *face = &facing->faces[side];
    surface_sample sample = {height_at(face, at), face->slope};
    if (face->is_outline) {
        real on[2];
        find_places(overlap, index, on);
        mask own = is_at_vertex(on[side]);
        mask wanted = greater(index, REAL(NO_VERTEX)) & mask_not(own);
        sample = sample_hull(shape_of(pair, side), &facing->frames[side], face, at,
                             distance_tolerance(pair), wanted);
        sample.height = choose(own, find_vertex(face, on[side] - REAL(AT_VERTEX)).z, sample.height);
    }
    return sample;
}

INLINE void lift_point(const convex_pair *pair, const facing_pair *facing,
                       const face_overlap *overlap, manifold_point *point) {
    ROLLED for (int side = 0; side < 2; side++) {
        point->height[side] =
            sample_surface(pair, facing, overlap, side, point->at, point->index).height;
    }
}

/* Step 4. The slots after the chosen vertices are left free. */
INLINE void lift_points(const convex_pair *pair, const facing_pair *facing,
                        const face_overlap *overlap, const reduced_overlap *chosen,
                        real max_extra_gap, point_set *set) {
    ROLLED for (int k = 0; k < set->slots; k++) {
        manifold_point *point = &set->points[k];
        *point = main_point();
        point->at.x = not_a_number();
        if (k < chosen->max_count) {
            point->at = chosen->vertices[k].at;
            point->index = chosen->vertices[k].index;
            lift_point(pair, facing, overlap, point);
            mask distant = greater(extra_gap(point), max_extra_gap);
            point->at.x = choose(distant, not_a_number(), point->at.x);
        }
    }
}

/* Step 5. For a solver, a face that is all but level keeps its points as they are. */
INLINE void include_deepest(const convex_pair *pair, const facing_pair *facing,
                            const face_overlap *overlap, const manifold_request *request,
                            point_set *set) {
    const point_summary summary = summarise_points(set);
    mask wanted = greater(summary.least_gap, REAL(MANIFOLD_NOISE));
    mask has_area = greater(summary.count, REAL(2)) & all_if(request->for_solver);
    wanted &=
        mask_not(has_area & less(summary.greatest_gap, REAL(LEVEL_SPREAD) * held_radius(pair)));
    mask resting = wanted & has_area & all_if(request->max_points > 2) &
                   less(summary.greatest_gap, REAL(RESTING_SPREAD) * held_radius(pair));
    if (any_lane(resting)) {
        counterweight weight = find_counterweight(set, &summary, request->max_extra_gap);
        weight.found &= resting;
        weight.point.index = choose(weight.found, weight.point.index, REAL(NO_VERTEX));
        lift_point(pair, facing, overlap, &weight.point);
        weight.found &= less(extra_gap(&weight.point), request->max_extra_gap);
        const manifold_point main = main_point();
        put_point_in(set, weight.slots[0], &main, weight.found);
        put_point_in(set, weight.slots[1], &weight.point, weight.found);
        wanted &= mask_not(weight.found);
    }
    if (any_lane(wanted)) {
        add_main_contact(set, &summary, wanted);
    }
}

/* Step 6. The slopes are found again, since a manifold with no derivatives has no room for them. */
INLINE void find_motions(const convex_pair *pair, const facing_pair *facing,
                         const face_overlap *overlap, int max_points, manifold *m) {
    ROLLED for (int k = 0; k < max_points; k++) {
        const manifold_point *point = &m->points[k];
        ROLLED for (int side = 0; side < 2; side++) {
            m->motions[k].slope[side] =
                sample_surface(pair, facing, overlap, side, point->at, point->index).slope;
        }
        real on[2];
        find_places(overlap, point->index, on);
        find_point_motion(facing->faces, point, on, &m->motions[k]);
    }
}

INLINE void keep_main_contact(int max_points, manifold *m) {
    const point_motion unused = {{{REAL(0)}}, {{REAL(0), REAL(0)}}, {{REAL(0), REAL(0)}}};
    ROLLED for (int k = 0; k < max_points; k++) {
        m->points[k] = main_point();
        if (m->motions) {
            m->motions[k] = unused;
        }
    }
    m->count = REAL(1);
    m->dimension = REAL(0);
}

/* `at` is the main contact. The caller has set `m->motions`. */
OUTLINED void find_manifold(const convex_pair *pair, const contact_estimate *at,
                            const manifold_request *request, manifold *m) {
    const int max_points = request->max_points;
    ASSERT(max_points >= 1 && max_points <= MAX_POINTS);
    facing_pair facing;
    set_frames(pair, at, &facing);
    m->axes[0] = facing.frames[SIDE_A].axes[0];
    m->axes[1] = facing.frames[SIDE_A].axes[1];
    mask wanted = find_faces(pair, request, &facing);
    if (!any_lane(wanted)) {
        keep_main_contact(max_points, m);
        return;
    }

    face_overlap overlap;
    clip_faces(facing.faces, wanted, &overlap);
    drop_distant_vertices(facing.faces, request->max_extra_gap, &overlap);

    /* It takes three points to tell the dimension, so they are found even if they are not wanted.
     */
    const int room = max_points > 3 ? max_points : 3;
    point_set set;
    set.center = facing.center;
    set.on_line = is_edge(&facing.faces[SIDE_A]) | is_edge(&facing.faces[SIDE_B]);
    reduced_overlap chosen;
    reduce_overlap(&overlap, set.on_line, set.center, room, &chosen);
    set.distinct = chosen.distinct;
    set.slots = chosen.max_count < room ? chosen.max_count + 1 : room;

    lift_points(pair, &facing, &overlap, &chosen, request->max_extra_gap, &set);
    include_deepest(pair, &facing, &overlap, request, &set);
    real count = order_points(set.points, set.slots, max_points, m->points);
    m->count = minimum(count, splat((scalar)max_points));
    m->dimension = minimum(count - REAL(1), REAL(2));
    if (m->motions) {
        find_motions(pair, &facing, &overlap, max_points, m);
    }
}

#endif

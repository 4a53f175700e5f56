/* The contact manifold: a few points that span the region where two bodies touch.
 *
 *   1. Find each body's supporting face at the main contact, and project it along the normal
 *      (facing_pair.h). A hull's is the outline of all that is nearly level (outline.h).
 *   2. Clip the two against each other (clipping.h).
 *   3. Reduce the overlap's vertices to a few (reduction.h). A line keeps only its two ends.
 *   4. Find each one's true height on both bodies (hull_height.h).
 *   5. Bring in the main contact if it is deeper (deepest_point.h), and put the points in order.
 *
 * For the derivatives, point_motion.h then finds how each point moves. */
#ifndef ABUT_CONVEX_MANIFOLD_H
#define ABUT_CONVEX_MANIFOLD_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/clipping.h"
#include "convex/deepest_point.h"
#include "convex/facing_pair.h"
#include "convex/manifold_points.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/projected_face.h"
#include "convex/reduction.h"
#include "convex/tolerances.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "simd/assertions.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

typedef struct {
    vector axes[2];                    /* of the tangent plane */
    manifold_point points[MAX_POINTS]; /* padded by repeating the first */
    real count;
    real dimension; /* 0 for a point, 1 for a line and 2 for an area */
    bool has_faces; /* if not, every lane has only its main contact, and no faces were found */
} manifold;

/* A manifold's working memory, in the columns of simd/scratch.h. */
typedef struct {
    facing_lists lists;
    point_set sets[SCRATCH_COLUMNS];
    manifold found[SCRATCH_COLUMNS];
} manifold_scratch;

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

/* A face's height at a vertex of the overlap, from what is known without a support point.
 * `on` and `other` say where the vertex is on this face and on the other. */
INLINE real known_height(const projected_face *face, vector2 at, real on, real other) {
    real height = height_at(face, at);
    if (any_lane(face->bends)) {
        real index = choose(is_at_vertex(on), on - REAL(AT_VERTEX), on);
        vector start = find_vertex(face, index);
        vector edge = subtract(find_vertex(face, index + REAL(1)), start);
        real on_edge = start.z + dot2(edge_slope(edge), from_to(without_height(start), at));
        height = choose(face->bends & greater(on, REAL(ON_FACE)) & greater(other, REAL(AT_APEX)),
                        on_edge, height);
    }
    return height;
}

INLINE void drop_distant_vertices(facing_pair *facing, real max_extra_gap) {
    face_overlap *overlap = &facing->overlap;
    ROLLED for (int k = 0; k < overlap->count; k++) {
        real gap = REAL(0);
        UNROLLED for (int side = 0; side < 2; side++) {
            gap -=
                known_height(&facing->faces[side], overlap_vertex(overlap, k),
                             place_on_face(overlap, k, side), place_on_face(overlap, k, 1 - side));
        }
        drop_overlap_vertex(overlap, k, greater(gap, max_extra_gap));
    }
}

/* Step 4. The slots after the chosen vertices are left free. */
INLINE void lift_points(const convex_pair *pair, const facing_pair *facing,
                        const reduced_overlap *chosen, real max_extra_gap, point_set *set) {
    ROLLED for (int k = 0; k < set->slots; k++) {
        manifold_point *point = &set->points[k];
        *point = main_point();
        point->at.x = not_a_number();
        if (k < chosen->max_count) {
            point->at = chosen->vertices[k].at;
            point->index = chosen->vertices[k].index;
            lift_point(pair, facing, point);
            mask distant = greater(extra_gap(point), max_extra_gap);
            point->at.x = choose(distant, not_a_number(), point->at.x);
        }
    }
}

/* Steps 3 and 4. */
OUTLINED_ON_GPU void choose_points_of_overlap(const convex_pair *pair, const facing_pair *facing,
                                              const manifold_request *request, point_set *set) {
    /* It takes three points to tell the dimension, so they are found even if they are not wanted.
     */
    const int room = request->max_points > 3 ? request->max_points : 3;
    set->center = facing->center;
    set->on_line = is_edge(&facing->faces[SIDE_A]) | is_edge(&facing->faces[SIDE_B]);
    reduced_overlap chosen;
    reduce_overlap(&facing->overlap, set->on_line, set->center, room, &chosen);
    set->distinct = chosen.distinct;
    set->slots = chosen.max_count < room ? chosen.max_count + 1 : room;

    lift_points(pair, facing, &chosen, request->max_extra_gap, set);
}

INLINE void keep_main_contact(int max_points, manifold *m) {
    ROLLED for (int k = 0; k < max_points; k++) { m->points[k] = main_point(); }
    m->count = REAL(1);
    m->dimension = REAL(0);
}

/* `at` is the main contact. `facing` is room for the faces, which the caller gives since only it
 * knows whether a GPU's stack has any. `start` may be null, and is set only if the manifold has
 * faces. The result is in `scratch`. */
OUTLINED manifold *find_manifold(const convex_pair *pair, const contact_estimate *at,
                                 const manifold_request *request, balance_start *start,
                                 facing_pair *facing, manifold_scratch *scratch) {
    const int max_points = request->max_points;
    ASSERT(max_points >= 1 && max_points <= MAX_POINTS);
    point_set *set = &scratch->sets[own_column()];
    manifold *m = &scratch->found[own_column()];
    attach_lists(&scratch->lists, facing);
    set_frames(pair, at, facing);
    m->axes[0] = facing->frames[SIDE_A].axes[0];
    m->axes[1] = facing->frames[SIDE_A].axes[1];
    mask wanted = find_faces(pair, request, facing);
    m->has_faces = any_lane(wanted);
    if (!m->has_faces) {
        keep_main_contact(max_points, m);
        return m;
    }

    clip_faces(facing->faces, wanted, &facing->overlap);
    if (request->for_solver) {
        drop_distant_vertices(facing, request->max_extra_gap);
    }

    choose_points_of_overlap(pair, facing, request, set);
    if (start) {
        start->vertices = *set;
    }
    const real balanced_slot = include_deepest(pair, facing, request, set);
    if (start) {
        start->slot = balanced_slot;
    }
    real count = order_points(set->points, set->slots, max_points, m->points);
    m->count = minimum(count, splat((scalar)max_points));
    m->dimension = minimum(count - REAL(1), REAL(2));
    return m;
}

#endif

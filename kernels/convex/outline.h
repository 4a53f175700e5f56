/* A hull's supporting face: the outline of the part of its surface that is nearly level.
 *
 * A real flat face is many triangles that differ by a file's rounding, so no single face of the
 * hull will do. Instead, a plane that is hinged on an edge of the outline and tilted outwards by
 * the manifold's angle finds the next vertex as a support point, much as in Quickhull. That takes a
 * few support points however many vertices the hull has.
 *
 * An outline has up to 8 vertices at first, and then gains more only where they matter: where the
 * other face's boundary crosses it, and where the body's centre lies outside it. It starts along
 * the frame's x axis, and nothing in it depends on which of many tied points the main contact is.
 */
#ifndef ABUT_CONVEX_OUTLINE_H
#define ABUT_CONVEX_OUTLINE_H

#include "convex/projected_face.h"
#include "convex/tolerances.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/convex/polytope.h"
#include "shapes/convex/polytope_support.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

typedef struct {
    const loaded_shape *shape;
    face_frame frame;
    projected_face *face;
    mask open[MAX_FACE_VERTICES + 1]; /* a vertex may still lie beyond this edge */
    real max_slope;

    /* A vertex that is barely in the margin, or out of it, would hide those that hold the body up.
     * So one that is too low is passed over, with two exceptions. */
    bool has_margin;
    real max_drop;  /* the room in the margin */
    vector2 middle; /* of the outline, from which levers are measured */
    mask is_flat;   /* it is in the face's plane, which then hides nothing */
    real min_slope; /* it is found at this slope, and may be needed to clip the other face */
} hull_outline;

/* The vertex that a plane of this slope touches. */
OUTLINED_ON_CPU vector touched_vertex(const loaded_shape *shape, const face_frame *frame,
                                      vector2 slope, mask wanted) {
    vector normal = subtract(frame->outward, from_plane(frame->axes, slope));
    vector vertex = find_support_vertex(shape, normal, wanted).point;
    return point_in_frame(frame, scale(shape->parameters[POLYTOPE_OUTER_RADIUS], vertex));
}

/* Whether a point is in the face's plane but for a file's rounding, which the margin hardly feels.
 */
INLINE mask is_in_plane(const hull_outline *outline, vector point) {
    real off = absolute(point.z - height_at(outline->face, without_height(point)));
    real allowed = minimum(REAL(FLAT_DROP_SHARE) * outline->max_drop,
                           REAL(FILE_ROUNDING) * outline->shape->parameters[POLYTOPE_OUTER_RADIUS]);
    return less(off, allowed + REAL(MANIFOLD_NOISE));
}

/* The vertex that is touched by a plane with the slope `along` a hinge, which also falls by `fall`
 * along the unit vector `outward`. While that vertex is too low, the plane is raised. `found` loses
 * the lanes in which it stays too low. */
OUTLINED vector reach_outward(const hull_outline *outline, vector hinge, vector2 along,
                              vector2 outward, real fall, mask *found) {
    const real lever =
        maximum(dot2(outward, from_to(outline->middle, without_height(hinge))), REAL(0));
    vector result = hinge;
    mask too_low = *found;
    ROLLED for (int tries = 0; tries < MAX_OUTLINE_TRIES && any_lane(too_low); tries++) {
        vector vertex = touched_vertex(outline->shape, &outline->frame,
                                       add_scaled2(along, -fall, outward), too_low);
        result = choose_vector(too_low, vertex, result);
        if (!outline->has_margin) {
            return result;
        }
        vector2 offset = without_height(subtract(vertex, hinge));
        real advance = dot2(outward, offset);
        real chord = zero_unless(greater(advance, REAL(MANIFOLD_NOISE)),
                                 (hinge.z + dot2(along, offset) - vertex.z) * reciprocal(advance));

        /* A spring at the vertex must be in the margin, and give more torque than one at the hinge.
         */
        real drop = maximum(chord, REAL(0)) * lever - vertex.z;
        too_low &= greater(drop, outline->max_drop) & greater(fall, outline->min_slope) &
                   mask_not(outline->is_flat & is_in_plane(outline, vertex));
        if (!any_lane(too_low)) {
            break;
        }

        /* A plane that falls less than the chord to this vertex cannot touch it. On a parabola, the
         * root leads straight to the greatest drop that is allowed. */
        fall = choose(greater(chord, REAL(0)) & less(chord, fall), chord, fall);
        real share = REAL(RAISED_ROOT_FACTOR) *
                     square_root(outline->max_drop * reciprocal(absolute(drop) + REAL(TINY)));
        fall = maximum(fall * minimum(share, REAL(MAX_RAISED_SHARE)), outline->min_slope);
    }
    *found &= mask_not(too_low);
    return result;
}

/* The same from the outline's middle. The vertex may be too low. */
INLINE vector reach_from_middle(const hull_outline *outline, vector2 outward, real fall,
                                mask wanted) {
    return reach_outward(outline, with_height(outline->middle, REAL(0)),
                         make_vector2(REAL(0), REAL(0)), outward, fall, &wanted);
}

INLINE real distance_squared_across(vector a, vector b) {
    vector2 apart = without_height(subtract(a, b));
    return dot2(apart, apart);
}

/* The far end of a level edge from `vertex`, or else that vertex. Every direction is within 45° of
 * an axis, so planes that are √2 times as steep along the axes cannot all miss such an edge. */
INLINE vector level_neighbour(hull_outline *outline, vector vertex, mask wanted) {
    const vector2 from = without_height(vertex);
    outline->middle = choose_vector2(wanted, from, outline->middle);
    vector best = vertex;
    real least_steep = REAL(LARGEST);
    vector2 axis = {REAL(1), REAL(0)};
    ROLLED for (int k = 0; k < 4; k++) {
        vector other = reach_from_middle(outline, axis,
                                         REAL(2 * COSINE_45_DEGREES) * outline->max_slope, wanted);
        real span = distance_squared_across(other, vertex);
        real steep = square(other.z - vertex.z) * reciprocal(span);
        mask better = greater(span, square(REAL(MANIFOLD_NOISE))) & less(steep, least_steep);
        best = choose_vector(better, other, best);
        least_steep = choose(better, steep, least_steep);
        axis = left_of(axis);
    }
    wanted &= less(least_steep, REAL(LARGEST));
    vector2 outward = unit_vector2(from_to(from, without_height(best)));
    return choose_vector(wanted, reach_from_middle(outline, outward, outline->max_slope, wanted),
                         vertex);
}

/* Makes the outline an edge, or a vertex if nothing is level, in the `wanted` lanes. */
OUTLINED void start_outline(hull_outline *outline, real fall, mask wanted) {
    projected_face *face = outline->face;
    const real distinct = square(REAL(MANIFOLD_NOISE));
    vector ends[2];
    ROLLED for (int k = 0; k < 2; k++) {
        vector2 outward = {k == 0 ? REAL(1) : REAL(-1), REAL(0)};
        ends[k] = reach_from_middle(outline, outward, fall, wanted);
    }
    mask single = wanted & less(distance_squared_across(ends[0], ends[1]), distinct);
    if (any_lane(single)) {
        ends[1] = choose_vector(single, level_neighbour(outline, ends[0], single), ends[1]);
        single &= less(distance_squared_across(ends[0], ends[1]), distinct);
    }
    ends[1] = choose_vector(single, ends[0], ends[1]);
    vector2 middle = scale2(REAL(0.5), without_height(add(ends[0], ends[1])));
    outline->middle = choose_vector2(wanted, middle, outline->middle);
    face->count = choose(wanted, REAL(2) - one_if(single), face->count);
    ROLLED for (int k = 0; k <= face->max_count; k++) {
        set_face_vertex(face, k, choose_vector(wanted, ends[k == 1], face_vertex(face, k)));
        outline->open[k] = choose_mask(wanted, mask_not(single) & all_if(k < 2), outline->open[k]);
    }
}

/* Splits edge k at a new vertex, in the `wanted` lanes. */
INLINE void insert_vertex(hull_outline *outline, int k, vector vertex, mask wanted) {
    projected_face *face = outline->face;
    face->count += one_if(wanted);
    if (any_lane(greater(face->count, splat((scalar)face->max_count)))) {
        ASSERT(face->max_count < MAX_FACE_VERTICES);
        face->max_count++;
        set_face_vertex(face, face->max_count, face_vertex(face, 0));
        outline->open[face->max_count] = no_lanes();
    }
    ROLLED for (int j = face->max_count - 1; j > k; j--) {
        vector moved = j == k + 1 ? vertex : face_vertex(face, j - 1);
        set_face_vertex(face, j, choose_vector(wanted, moved, face_vertex(face, j)));
        outline->open[j] = choose_mask(wanted, outline->open[j - 1], outline->open[j]);
    }
}

INLINE void remove_vertex(hull_outline *outline, int k, mask wanted) {
    projected_face *face = outline->face;
    face->count -= one_if(wanted);
    ROLLED for (int j = k; j <= face->max_count; j++) {
        int next = j < face->max_count ? j + 1 : j;
        vector moved = choose_vector(less(splat((scalar)j), face->count), face_vertex(face, next),
                                     face_vertex(face, 0));
        set_face_vertex(face, j, choose_vector(wanted, moved, face_vertex(face, j)));
        outline->open[j] = choose_mask(wanted, outline->open[next], outline->open[j]);
    }
}

/* On a surface that bends, a new vertex can leave an older one inside. Clipping needs convexity. */
OUTLINED_ON_CPU void remove_reflex_vertices(hull_outline *outline) {
    projected_face *face = outline->face;
    for (bool removed = true; removed;) {
        removed = false;
        vector2 before = without_height(find_vertex(face, face->count - REAL(1)));
        ROLLED for (int k = 0; k < face->max_count; k++) {
            vector2 here = vertex_of(face, k);
            mask reflex = less(splat((scalar)k), face->count) & greater(face->count, REAL(3)) &
                          less(cross2(from_to(before, here), edge_of(face, k)), REAL(0));
            if (any_lane(reflex)) {
                remove_vertex(outline, k, reflex);
                removed = true;
            }
            before = vertex_of(face, k);
        }
    }
}

/* How a plane looks for a vertex beyond an edge. The hinge takes in every level face at that edge,
 * and the skew decides between vertices that are equally far out. A plane with neither reaches at
 * least as far as any of the deepest vertices. */
typedef struct {
    real slope, skew;
    mask hinged;
} edge_search;

/* Looks for a vertex beyond edge k, and closes the edge if there is none. */
OUTLINED void split_edge(hull_outline *outline, int k, const edge_search *search, mask wanted) {
    projected_face *face = outline->face;
    const vector start = face_vertex(face, k);
    const vector edge = subtract(face_vertex(face, k + 1), start);
    const vector2 direction = unit_vector2(without_height(edge));
    const vector2 outward = scale2(REAL(-1), left_of(direction));
    vector2 along = scale2(one_if(search->hinged), edge_slope(edge));
    real fall = square_root(maximum(square(search->slope) - dot2(along, along), REAL(0)));
    mask found = wanted & less(face->count, REAL(MAX_FACE_VERTICES));
    vector vertex = reach_outward(outline, start, along,
                                  add_scaled2(outward, search->skew, direction), fall, &found);
    found &= greater(dot2(outward, without_height(subtract(vertex, start))), REAL(MANIFOLD_NOISE));
    outline->open[k] = choose_mask(wanted, found, outline->open[k]);
    if (any_lane(found)) {
        insert_vertex(outline, k, vertex, found);
    }
}

/* Edges are taken from the last, so that a new vertex moves none that is still to come. */
OUTLINED_ON_CPU void split_open_edges(hull_outline *outline, real slope, real skew, mask wanted) {
    const edge_search search = {slope, skew, all_lanes()};
    ROLLED for (int k = outline->face->max_count - 1; k >= 0; k--) {
        if (any_lane(wanted & outline->open[k])) {
            split_edge(outline, k, &search, wanted & outline->open[k]);
        }
    }
    if (any_lane(wanted & greater(outline->face->count, REAL(3)))) {
        remove_reflex_vertices(outline);
    }
}

INLINE void open_every_edge(hull_outline *outline, mask wanted) {
    wanted &= greater(outline->face->count, REAL(1));
    ROLLED for (int k = 0; k < outline->face->max_count; k++) {
        outline->open[k] |= wanted & less(splat((scalar)k), outline->face->count);
    }
}

/* Traces up to 4 vertices. */
INLINE void sketch_outline(hull_outline *outline, real slope, mask wanted) {
    start_outline(outline, slope, wanted);
    split_open_edges(outline, slope, REAL(OUTLINE_SKEW), wanted);
}

/* Fits the face's plane by Newell's method, and lifts it until no vertex is above it, nor the point
 * `known` of the surface. */
OUTLINED_ON_CPU void fit_plane(projected_face *face, vector known) {
    const vector first = face_vertex(face, 0);
    const vector edge = subtract(face_vertex(face, 1), first);
    vector normal = zero_vector();
    ROLLED for (int k = 1; k + 1 < face->max_count; k++) {
        normal = add(normal, cross(subtract(face_vertex(face, k), first),
                                   subtract(face_vertex(face, k + 1), first)));
    }
    face->slope = choose_vector2(greater(normal.z, REAL(0)), plane_slope(normal), edge_slope(edge));
    face->across = left_of(unit_vector2(without_height(edge)));
    face->height = known.z - dot2(face->slope, without_height(known));
    ROLLED for (int k = 0; k < face->max_count; k++) {
        face->height =
            maximum(face->height, face_vertex(face, k).z - dot2(face->slope, vertex_of(face, k)));
    }
}

/* Traces the first 8 vertices, with no margin. The caller has set the outline's shape, frame, face
 * and `max_slope`. */
OUTLINED void trace_outline(hull_outline *outline, mask wanted) {
    projected_face *face = outline->face;
    outline->has_margin = false;
    outline->middle = make_vector2(REAL(0), REAL(0));
    face->count = REAL(0);
    face->max_count = 2;
    UNROLLED for (int k = 0; k <= 2; k++) {
        set_face_vertex(face, k, zero_vector());
        outline->open[k] = no_lanes();
    }
    sketch_outline(outline, outline->max_slope, wanted);

    /* The skew hides a face that is very thin, so an edge is tried again without it. */
    mask thin = wanted & is_edge(face);
    open_every_edge(outline, thin);
    split_open_edges(outline, outline->max_slope, REAL(0), thin);
    split_open_edges(outline, outline->max_slope, REAL(OUTLINE_SKEW), wanted);
}

/* Whether the other face's boundary may pass through what lies beyond edge k. A triangle on that
 * edge stands in for it. */
INLINE mask may_cross(const projected_face *face, int k, const projected_face *other) {
    vector2 edge = edge_of(face, k);
    vector2 start = vertex_of(face, k);
    vector2 tip =
        add_scaled2(add_scaled2(start, REAL(0.5), edge), REAL(-BULGE_SHARE), left_of(edge));
    mask some_out = no_lanes();
    mask all_out = no_lanes();
    ROLLED for (int j = 0; j < other->max_count; j++) {
        vector2 along = edge_of(other, j);
        real first = cross2(along, from_to(vertex_of(other, j), start));
        real last = first + cross2(along, edge);
        real middle = cross2(along, from_to(vertex_of(other, j), tip));
        some_out |= less(minimum(minimum(first, last), middle), REAL(0));
        all_out |= less(maximum(maximum(first, last), middle), REAL(0));
    }
    return some_out & mask_not(all_out);
}

/* Adds the vertices that matter to the overlap with the other face, and to holding `center` up.
 * `other` may be null. */
OUTLINED void refine_outline(hull_outline *outline, const projected_face *other, vector2 center,
                             mask is_held, mask wanted) {
    projected_face *face = outline->face;
    wanted &= greater(face->count, REAL(1));
    ROLLED for (int pass = 0; pass < MAX_OUTLINE_PASSES && any_lane(wanted); pass++) {
        real count_before = face->count;
        ROLLED for (int k = face->max_count - 1; k >= 0; k--) {
            const vector2 edge = edge_of(face, k);
            real beyond = cross2(from_to(vertex_of(face, k), center), edge_gradient(edge));
            mask center_beyond = wanted & is_held & less(splat((scalar)k), face->count) &
                                 greater(beyond, REAL(-CENTER_CLEARANCE));
            mask crossed = wanted & outline->open[k] & all_if(other != 0);
            if (any_lane(crossed)) {
                crossed &= may_cross(face, k, other);
            }
            if (any_lane(crossed | center_beyond)) {
                real skew = clamp(REAL(CENTER_SKEW_SHARE) * beyond, REAL(0), REAL(OUTLINE_SKEW));
                mask hinged = mask_not(center_beyond);
                edge_search search = {outline->max_slope, choose(hinged, REAL(OUTLINE_SKEW), skew),
                                      hinged};
                split_edge(outline, k, &search, crossed | center_beyond);
            }
        }
        wanted &= greater(face->count, count_before);
        if (any_lane(wanted)) {
            remove_reflex_vertices(outline);
        }
    }
}

#endif

/* A body's supporting face, seen along the contact's normal.
 *
 * Both bodies' faces share x and y, which lie in the tangent plane and are measured from the main
 * contact. A height z runs along that body's own outward normal, from its own witness. So no height
 * is above 0, and at any place the bodies are -(za + zb) farther apart than at the main contact. */
#ifndef ABUT_CONVEX_PROJECTED_FACE_H
#define ABUT_CONVEX_PROJECTED_FACE_H

#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/assertions.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

#define MAX_FACE_VERTICES 16
#define COSINE_45_DEGREES 0.7071067811865476

/* Those coordinates, in one body's own axes. */
typedef struct {
    vector origin, axes[2], outward;
} face_frame;

typedef struct {
    /* Anticlockwise, and padded with the first. A disc's are an octagon in its rim. */
    SCRATCH_LIST(vertices, MAX_FACE_VERTICES + 1, 3);
    real count;    /* 2 for an edge, and 0 for a whole plane */
    int max_count; /* of any lane */
    /* The face's plane. Of a hull's outline, this is only an estimate. */
    real height; /* at the origin */
    vector2 slope;
    bool is_outline;
    mask bends; /* that estimate is not within the distance's tolerance of the surface */
    /* An edge of a curved side rolls along `across` as the normal turns, with this radius. */
    vector2 across, roll_slope;
    real roll;
    /* A tilted disc is seen as an ellipse. `to_circle` takes that to the unit circle. */
    mask disc;
    vector2 center;
    real radius;
    matrix2 to_circle;
} projected_face;

INLINE vector2 without_height(vector v) { return make_vector2(v.x, v.y); }
INLINE vector with_height(vector2 at, real height) { return make_vector(at.x, at.y, height); }

INLINE vector direction_in_frame(const face_frame *frame, vector v) {
    return with_height(to_plane(frame->axes, v), dot(frame->outward, v));
}
INLINE vector point_in_frame(const face_frame *frame, vector p) {
    return direction_in_frame(frame, subtract(p, frame->origin));
}

INLINE vector face_vertex(const projected_face *face, int k) {
    const int column = own_column();
    return make_vector(face->vertices[k][0][column], face->vertices[k][1][column],
                       face->vertices[k][2][column]);
}
INLINE void set_face_vertex(projected_face *face, int k, vector vertex) {
    const int column = own_column();
    face->vertices[k][0][column] = vertex.x;
    face->vertices[k][1][column] = vertex.y;
    face->vertices[k][2][column] = vertex.z;
}

INLINE mask is_edge(const projected_face *face) { return equal(face->count, REAL(2)); }
INLINE vector2 vertex_of(const projected_face *face, int k) {
    return without_height(face_vertex(face, k));
}
/* From vertex k to the next. In the padding it is zero. */
INLINE vector2 edge_of(const projected_face *face, int k) {
    return from_to(vertex_of(face, k), vertex_of(face, k + 1));
}
INLINE real height_at(const projected_face *face, vector2 at) {
    return face->height + dot2(face->slope, at);
}
INLINE real roll_at(const projected_face *face, vector2 at) {
    return face->roll + dot2(face->roll_slope, at);
}
/* Where a point is in the coordinates in which a disc is the unit circle. */
INLINE vector2 on_circle(const projected_face *face, vector2 at) {
    return apply2(&face->to_circle, from_to(face->center, at));
}

/* Vertex number `which` of each lane, or the first if it has no such vertex. */
INLINE vector find_vertex(const projected_face *face, real which) {
#if LANES == 1
    bool is_listed = greater(which, REAL(0)) && less(which, (scalar)face->max_count);
    return face_vertex(face, is_listed ? (int)which : 0);
#else
    vector result = face_vertex(face, 0);
    ROLLED for (int k = 1; k < face->max_count; k++) {
        result = choose_vector(equal(which, splat((scalar)k)), face_vertex(face, k), result);
    }
    return result;
#endif
}

/* The gradient of the parameter that runs from 0 to 1 along an edge. */
INLINE vector2 edge_gradient(vector2 edge) {
    return scale2(reciprocal(dot2(edge, edge) + REAL(TINY)), edge);
}

/* The slope of the plane that holds an edge, and is level across it. */
INLINE vector2 edge_slope(vector edge) {
    return scale2(edge.z, edge_gradient(without_height(edge)));
}

/* The slope of the plane that has this normal. */
INLINE vector2 plane_slope(vector normal) {
    return scale2(-reciprocal(normal.z), without_height(normal));
}

/* From one vertex to the next, θ turns by 180° on an edge, 90° on a rectangle and 45° on a disc, in
 * whichever sense is anticlockwise here. */
INLINE void list_vertices(vector center, vector first, vector second, projected_face *face) {
    mask edge = is_edge(face);
    real cosine = choose(face->disc, REAL(COSINE_45_DEGREES), -one_if(edge));
    real sine = with_sign_of(cross2(without_height(first), without_height(second)),
                             choose(face->disc, cosine, one_if(mask_not(edge))));
    vector2 angle = {REAL(1), REAL(0)};
    const vector start = add(center, first);
    int k = 0;
    ROLLED for (; any_lane(greater(face->count, splat((scalar)k))); k++) {
        vector vertex = add_scaled(add_scaled(center, angle.x, first), angle.y, second);
        set_face_vertex(face, k, choose_vector(less(splat((scalar)k), face->count), vertex, start));
        angle = make_vector2(cosine * angle.x - sine * angle.y, sine * angle.x + cosine * angle.y);
    }
    ASSERT(k <= MAX_FACE_VERTICES);
    set_face_vertex(face, k, start);
    face->max_count = k;
}

/* Lanes that are not `wanted` get no vertices, and nor does an outline, which outline.h traces. */
OUTLINED_ON_CPU void project_face(const supporting_face *face, const face_frame *frame, mask wanted,
                                  projected_face *result) {
    vector center = point_in_frame(frame, face->center);
    vector first = direction_in_frame(frame, face->first);
    vector second = direction_in_frame(frame, face->second);
    result->is_outline = face->is_outline;
    result->bends = all_if(face->is_outline);
    result->count = zero_unless(wanted, face->count);
    result->center = without_height(center);
    result->slope = choose_vector2(is_edge(result), edge_slope(first),
                                   plane_slope(direction_in_frame(frame, face->normal)));
    result->height = center.z - dot2(result->slope, result->center);

    vector2 along = edge_gradient(without_height(first));
    result->across = left_of(unit_vector2(without_height(first)));
    result->roll_slope = scale2(REAL(0.5) * (face->roll[0] - face->roll[1]), along);
    result->roll =
        REAL(0.5) * (face->roll[0] + face->roll[1]) - dot2(result->roll_slope, result->center);

    result->disc = equal(result->count, REAL(DISC_VERTICES));
    result->radius = length_of(face->first);
    real inverse = zero_unless(result->disc, reciprocal(first.x * second.y - first.y * second.x));
    matrix2 to_circle = {inverse * second.y, -inverse * second.x, -inverse * first.y,
                         inverse * first.x};
    result->to_circle = to_circle;
    list_vertices(center, first, second, result);
}

#endif

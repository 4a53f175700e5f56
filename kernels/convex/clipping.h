/* Clipping: the overlap of two supporting faces, seen along the normal.
 *
 * Sutherland-Hodgman would build a polygon whose size differs from lane to lane. So instead each
 * edge of each face is clipped against the other face on its own, as Cyrus and Beck clip a line.
 * Every vertex of the overlap is where one of those clipped edges starts. */
#ifndef ABUT_CONVEX_CLIPPING_H
#define ABUT_CONVEX_CLIPPING_H

#include "abi/field.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/convex/frustum.h"
#include "shapes/convex/polytope_face.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

#define MAX_FACE_VERTICES 32 /* of a larger face, this many are taken, spread evenly round it */
#define MAX_CLIP_VERTICES (2 * MAX_FACE_VERTICES)
#define NO_EDGE (-1)
/* Keeps an index that is whole but for rounding from being truncated to the one below. */
#define INDEX_ROUNDING 0.25
#define COSINE_45_DEGREES 0.7071067811865476

/* A supporting face over the tangent plane, measured from the main contact's point on that body. */
typedef struct {
    vector2 vertices[MAX_FACE_VERTICES + 1]; /* anticlockwise, and padded with the first */
    real count;                              /* 2 for an edge, and 0 for a whole plane */
    int max_count;                           /* of any lane */
    real height;                             /* along the normal, at the origin */
    vector2 slope;
    /* An edge of a curved side rolls along `across` as the normal turns, with this radius. */
    vector2 across, roll_slope;
    real roll;
} projected_face;

INLINE mask is_edge(const projected_face *face) { return equal(face->count, REAL(2)); }
INLINE real height_at(const projected_face *face, vector2 at) {
    return face->height + dot2(face->slope, at);
}
INLINE real roll_at(const projected_face *face, vector2 at) {
    return face->roll + dot2(face->roll_slope, at);
}

/* `point` is the main contact's, and `axes` and `n` are the tangent plane's, all in this body's
 * axes. */
INLINE void project_face(const loaded_shape *shape, const supporting_face *face, vector point,
                         const vector *axes, vector n, projected_face *result) {
    vector center = subtract(face->center, point);
    vector2 middle = to_plane(axes, center);
    vector2 first = to_plane(axes, face->first);
    vector2 second = to_plane(axes, face->second);
    mask edge = equal(face->count, REAL(2));

    /* An edge slopes only along itself. `along` is the gradient of its parameter, which runs to ±1.
     */
    vector2 along = scale2(reciprocal(dot2(first, first) + REAL(TINY)), first);
    result->slope =
        choose_vector2(edge, scale2(dot(n, face->first), along),
                       scale2(-reciprocal(dot(n, face->normal)), to_plane(axes, face->normal)));
    result->height = dot(n, center) - dot2(result->slope, middle);
    result->across = left_of(scale2(square_root(dot2(first, first)), along));
    result->roll_slope = scale2(REAL(0.5) * (face->roll[0] - face->roll[1]), along);
    result->roll = REAL(0.5) * (face->roll[0] + face->roll[1]) - dot2(result->roll_slope, middle);
    result->count = minimum(face->count, REAL(MAX_FACE_VERTICES));

    /* From one vertex to the next, θ turns by 180° on an edge, 90° on a rectangle and 45° on a
     * disc, in whichever sense is anticlockwise here. A listed face is anticlockwise about its own
     * normal. */
    mask disc = equal(face->count, REAL(DISC_VERTICES));
    real cosine = choose(disc, REAL(COSINE_45_DEGREES), -one_if(edge));
    real sine = with_sign_of(cross2(first, second), choose(disc, cosine, one_if(mask_not(edge))));
    vector2 angle = {REAL(1), REAL(0)};
    mask reversed = less(dot(n, face->normal), REAL(0));
    real stride = face->count * reciprocal(maximum(result->count, REAL(1)));
    int k = 0;
    ROLLED for (; any_lane(greater(result->count, splat((scalar)k))); k++) {
        real number = splat((scalar)k);
        vector2 at = {middle.x + angle.x * first.x + angle.y * second.x,
                      middle.y + angle.x * first.y + angle.y * second.y};
        angle = make_vector2(cosine * angle.x - sine * angle.y, sine * angle.x + cosine * angle.y);
        if (any_lane(face->listed)) {
            real place = choose(reversed, result->count - REAL(1) - number, number);
            real index =
                clamp(place * stride + REAL(INDEX_ROUNDING), REAL(0), face->count - REAL(1));
            vector vertex = subtract(listed_vertex(shape, face, index), point);
            at = choose_vector2(face->listed, to_plane(axes, vertex), at);
        }
        result->vertices[k] =
            k == 0 ? at : choose_vector2(less(number, result->count), at, result->vertices[0]);
    }
    ASSERT(k <= MAX_FACE_VERTICES);
    result->vertices[k] = k > 0 ? result->vertices[0] : middle;
    result->max_count = k;
}

/* A vertex of the overlap. */
typedef struct {
    vector2 at;
    real source;  /* the edge that starts here: twice its number, plus its side */
    real clipper; /* the other face's edge that it crosses here, or NO_EDGE at its own vertex */
    real score; /* -LARGEST in the lanes that lack this vertex, and otherwise free for the caller */
} clip_vertex;

/* Clips each edge of one side's face against the other's, and adds the start of what is left of it
 * to the `count` vertices in `list`. Returns the new count. Points within POINT_NOISE of a face are
 * in it.
 *
 * A face that is only an edge clips by its two ends alone, and clips only another edge. */
INLINE int clip_edges(const projected_face *faces, int side, mask wanted, clip_vertex *list,
                      int count) {
    const projected_face *own = &faces[side];
    const projected_face *other = &faces[1 - side];
    mask by_edge = is_edge(other);
    wanted &= mask_not(by_edge) | is_edge(own);
    ROLLED for (int i = 0; i < own->max_count && any_lane(wanted); i++) {
        vector2 from = own->vertices[i];
        vector2 edge = from_to(from, own->vertices[i + 1]);

        /* The part from + t·edge with enter <= t <= leave is inside all the other's edges so far.
         */
        real enter = REAL(0);
        real leave = REAL(1);
        real clipper = REAL(NO_EDGE);
        ROLLED for (int j = 0; j < other->max_count; j++) {
            vector2 along = from_to(other->vertices[j], other->vertices[j + 1]);
            vector2 inward = choose_vector2(by_edge, along, left_of(along));
            real inside = dot2(inward, from_to(other->vertices[j], from));
            real rate = dot2(inward, edge);
            real slack = REAL(POINT_NOISE) * (absolute(along.x) + absolute(along.y));
            real crossing = -inside * reciprocal(rate);
            mask start_out = less(inside, -slack);
            mask end_out = less(inside + rate, -slack);
            mask enters_later = start_out & greater(crossing, enter);
            enter = choose(enters_later, crossing, enter);
            clipper = choose(enters_later, splat((scalar)j), clipper);
            real leaving = choose(start_out, REAL(-1), minimum(leave, maximum(crossing, REAL(0))));
            leave = choose(end_out, leaving, leave);
        }

        /* Between two edges, a clipped end is the other edge's own vertex, which that side adds. */
        mask kept = wanted & less(splat((scalar)i), own->count) & mask_not(greater(enter, leave)) &
                    mask_not(by_edge & greater(clipper, REAL(NO_EDGE)));
        if (any_lane(kept)) {
            ASSERT(count < MAX_CLIP_VERTICES);
            clip_vertex vertex = {{from.x + enter * edge.x, from.y + enter * edge.y},
                                  splat((scalar)(2 * i + side)),
                                  clipper,
                                  choose(kept, REAL(LARGEST), REAL(-LARGEST))};
            list[count++] = vertex;
        }
    }
    return count;
}

/* Lists the vertices of the two faces' overlap, in no order and perhaps more than once, and returns
 * their count. */
INLINE int clip_faces(const projected_face *faces, mask wanted, clip_vertex *list) {
    int count = clip_edges(faces, SIDE_A, wanted, list, 0);
    return clip_edges(faces, SIDE_B, wanted, list, count);
}

#endif

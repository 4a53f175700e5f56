/* The supporting face of an exact polytope, for a manifold. */
#ifndef ABUT_SHAPES_CONVEX_POLYTOPE_FACE_H
#define ABUT_SHAPES_CONVEX_POLYTOPE_FACE_H

#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/convex/polytope.h"
#include "shapes/convex/polytope_scan.h"
#include "shapes/convex/polytope_support.h"
#include "simd/lanes.h"

/* The face at p if it is level enough, or else the support vertex's most level edge if that is. */
OUTLINED_ON_CPU supporting_face polytope_supporting_face(const loaded_shape *shape, vector p,
                                                         vector n, real sine) {
    real outer = shape->parameters[POLYTOPE_OUTER_RADIUS];
    real slope = REAL(1);
    polytope_face face = face_at(shape, scale(reciprocal(outer), p), n);
    mask level = less(length_of(subtract(n, face.normal)), sine);
    supporting_face result = vertex_face(scale(outer * face.distance, face.normal), face.normal);
    if (any_lane(mask_not(level))) {
        vector vertex = support_vertex(shape, n);
        vector half = scale(REAL(0.5), most_level_edge(shape, vertex, n, &slope));
        result.center = choose_vector(level, result.center, scale(outer, add(vertex, half)));
        result.first = scale(outer, half);
    }
    result.count = choose(level, face.count, REAL(1) + one_if(less(slope, sine)));
    result.listed = level;
    result.first_listed = face.first;
    return result;
}

/* Vertex `index` of a supporting face, in the lanes where that is listed. */
INLINE vector listed_vertex(const loaded_shape *shape, const supporting_face *face, real index) {
    vector vertex = loop_vertex(shape, zero_unless(face->listed, face->first_listed + index));
    return scale(shape->parameters[POLYTOPE_OUTER_RADIUS], vertex);
}

#endif

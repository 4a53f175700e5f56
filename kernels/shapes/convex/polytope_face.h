/* The supporting face of an exact polytope, for a manifold. */
#ifndef ABUT_SHAPES_CONVEX_POLYTOPE_FACE_H
#define ABUT_SHAPES_CONVEX_POLYTOPE_FACE_H

#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

/* What is level may be many of its faces, so convex/outline.h traces it. */
INLINE supporting_face polytope_supporting_face(const loaded_shape *shape, vector p, vector n,
                                                real sine) {
    (void)shape;
    (void)sine;
    supporting_face face = vertex_face(p, n);
    face.count = REAL(0);
    face.is_outline = true;
    return face;
}

#endif

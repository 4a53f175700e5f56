/* The sphere: its core is its centre, and all the rest is convex radius. */
#ifndef ABUT_SHAPES_CONVEX_SPHERE_H
#define ABUT_SHAPES_CONVEX_SPHERE_H

#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

INLINE extent sphere_extent(const loaded_shape *shape) {
    real radius = shape->axes.x;
    extent e = {radius, radius, radius, REAL(2) * radius};
    return e;
}

INLINE vector sphere_support(const loaded_shape *shape, vector n) {
    (void)shape;
    (void)n;
    return zero_vector();
}

INLINE feature sphere_feature(const loaded_shape *shape, vector p, vector n) {
    (void)shape;
    (void)p;
    return vertex_feature(zero_vector(), n);
}

INLINE supporting_face sphere_supporting_face(const loaded_shape *shape, vector p, vector n,
                                              real sine) {
    (void)shape;
    (void)sine;
    return vertex_face(p, n);
}

#endif

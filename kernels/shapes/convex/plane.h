/* The half-space z <= 0. The pair takes its normal, and needs no search. */
#ifndef ABUT_SHAPES_CONVEX_PLANE_H
#define ABUT_SHAPES_CONVEX_PLANE_H

#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "simd/lanes.h"

/* It is straighter than any face, so that a face resting on it is the one held still. */
#define PLANE_RADIUS (2 * STRAIGHT_RADIUS)

INLINE mask plane_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    (void)shape;
    (void)size;
    (void)rows;
    return all_lanes();
}

INLINE extent plane_extent(const loaded_shape *shape) {
    (void)shape;
    extent e = {REAL(0), REAL(0), REAL(0), REAL(0)};
    return e;
}

/* It has no farthest point. Its centre is as high as any along its own normal. */
INLINE vector plane_support(const loaded_shape *shape, vector n) {
    (void)shape;
    (void)n;
    return zero_vector();
}

INLINE feature plane_feature(const loaded_shape *shape, vector p, vector n) {
    (void)shape;
    (void)n;
    feature at = vertex_feature(make_vector(p.x, p.y, REAL(0)), coordinate_axis(2));
    at.radius[0] = at.radius[1] = REAL(PLANE_RADIUS);
    at.room[0] = at.room[1] = at.safe_radius[0] = at.safe_radius[1] = REAL(STRAIGHT_RADIUS);
    return at;
}

INLINE supporting_face plane_supporting_face(const loaded_shape *shape, vector p, vector n,
                                             real sine) {
    (void)shape;
    (void)n;
    (void)sine;
    supporting_face f = vertex_face(make_vector(p.x, p.y, REAL(0)), coordinate_axis(2));
    f.count = REAL(0);
    return f;
}

INLINE void plane_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                             size_rate *rates) {
    (void)shape;
    (void)size;
    (void)p;
    (void)n;
    (void)rates;
}

#endif

/* z <= 0. It has no support function, so the pair takes its normal and does no search. */
#ifndef ABUT_SHAPES_CONVEX_PLANE_H
#define ABUT_SHAPES_CONVEX_PLANE_H

#include "shapes/common/convex_family.h"

INLINE mask plane_prepare(loaded_shape *shape, const real *size, real beta) {
    (void)shape;
    (void)size;
    (void)beta;
    return all_lanes();
}

INLINE extent plane_extent(const loaded_shape *shape) {
    (void)shape;
    extent e = {REAL(0), REAL(0), REAL(0), REAL(0)};
    return e;
}

/* It is straighter than any face, so that a face resting on it is the one held still. */
INLINE feature plane_patch(const loaded_shape *shape, vector p, vector n) {
    (void)shape;
    (void)n;
    feature at = vertex_feature(make_vector(p.x, p.y, REAL(0)), coordinate_axis(2));
    at.radius[0] = at.radius[1] = REAL(2 * STRAIGHT);
    at.room[0] = at.room[1] = at.sure[0] = at.sure[1] = REAL(STRAIGHT);
    return at;
}

INLINE supporting_face plane_facet(const loaded_shape *shape, vector p, vector n, real sine) {
    (void)shape;
    (void)n;
    (void)sine;
    supporting_face f = vertex_face(make_vector(p.x, p.y, REAL(0)), coordinate_axis(2));
    f.count = REAL(0);
    return f;
}

INLINE void plane_growth(const loaded_shape *shape, const real *size, vector p, vector n,
                         real *result) {
    (void)shape;
    (void)size;
    (void)p;
    (void)n;
    result[0] = REAL(0);
}

#endif

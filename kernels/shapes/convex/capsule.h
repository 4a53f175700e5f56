/* The capsule: a segment along z, with a convex radius. */
#ifndef ABUT_SHAPES_CONVEX_CAPSULE_H
#define ABUT_SHAPES_CONVEX_CAPSULE_H

#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "simd/lanes.h"

enum { CAPSULE_RADIUS, CAPSULE_HALF_LENGTH };

INLINE mask capsule_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    (void)rows;
    shape->parameters[CAPSULE_RADIUS] = size[0];
    shape->parameters[CAPSULE_HALF_LENGTH] = size[1];
    return all_lanes();
}

INLINE extent capsule_extent(const loaded_shape *shape) {
    real radius = shape->parameters[CAPSULE_RADIUS];
    extent e = {radius + shape->parameters[CAPSULE_HALF_LENGTH], radius, radius, REAL(2) * radius};
    return e;
}

INLINE vector capsule_support(const loaded_shape *shape, vector n) {
    return make_vector(REAL(0), REAL(0), farthest_end(n.z, shape->parameters[CAPSULE_HALF_LENGTH]));
}

INLINE feature capsule_feature(const loaded_shape *shape, vector p, vector n) {
    real half = shape->parameters[CAPSULE_HALF_LENGTH];
    real room = half - absolute(p.z);
    mask side = is_active(with_sign_of(p.z, n.z), room, reciprocal(half)) &
                less(absolute(n.z), REAL(MAX_BOX_SLOPE));
    real height = choose(side, clamp(p.z, -half, half), with_sign_of(n.z, half));
    feature at =
        vertex_feature(make_vector(REAL(0), REAL(0), height),
                       unit_vector(make_vector(n.x, n.y, zero_unless(mask_not(side), n.z))));
    at.tangent = choose_vector(side, coordinate_axis(2), at.tangent);
    at.inactive_slope = choose(side, REAL(LARGEST), absolute(n.z));
    straighten(&at, 0, side, room);
    return at;
}

INLINE supporting_face capsule_supporting_face(const loaded_shape *shape, vector p, vector n,
                                               real sine) {
    (void)p;
    supporting_face f = vertex_face(zero_vector(), n);
    f.first.z = shape->parameters[CAPSULE_HALF_LENGTH];
    f.count += one_if(less(absolute(n.z), sine));
    return f;
}

INLINE void capsule_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                               size_rate *rates) {
    (void)shape;
    rates[0].radius = REAL(1);
    rates[1] = stretch_rate(coordinate_axis(2), size[1], p, n);
}

#endif

/* The box |yᵢ| <= hᵢ. Its parameters are the half extents h. */
#ifndef ABUT_SHAPES_CONVEX_BOX_H
#define ABUT_SHAPES_CONVEX_BOX_H

#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "simd/lanes.h"

INLINE mask box_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    (void)rows;
    set_vector(shape->parameters, vector_at(size));
    return all_lanes();
}

INLINE extent box_extent(const loaded_shape *shape) {
    vector half = vector_at(shape->parameters);
    real least = smallest(half);
    extent e = {length_of(half), least, REAL(0), REAL(2) * least};
    return e;
}

INLINE vector box_support(const loaded_shape *shape, vector n) {
    const real *half = shape->parameters;
    return make_vector(farthest_end(n.x, half[0]), farthest_end(n.y, half[1]),
                       farthest_end(n.z, half[2]));
}

/* Up to two axes are chosen. These are the first and the second of them, or zero. */
INLINE vector first_axis(const mask *chosen) {
    return make_vector(one_if(chosen[0]), one_if(chosen[1] & mask_not(chosen[0])),
                       one_if(chosen[2] & mask_not(chosen[0] | chosen[1])));
}
INLINE vector other_axis(const mask *chosen) {
    return make_vector(REAL(0), one_if(chosen[1] & chosen[0]),
                       one_if(chosen[2] & (chosen[0] | chosen[1])));
}

/* The point is free along each active axis: none at a vertex, one on an edge and two on a face. */
INLINE feature box_feature(const loaded_shape *shape, vector p, vector n) {
    real point[3];
    real normal[3];
    real room[3];
    mask active[3];
    real inactive_slope = REAL(LARGEST);
    set_vector(point, p);
    set_vector(normal, n);
    UNROLLED for (int k = 0; k < 3; k++) {
        real half = shape->parameters[k];
        room[k] = half - absolute(point[k]);
        active[k] = is_active(with_sign_of(point[k], normal[k]), room[k], reciprocal(half)) &
                    less(absolute(normal[k]), REAL(MAX_BOX_SLOPE));
        point[k] = choose(active[k], clamp(point[k], -half, half), with_sign_of(normal[k], half));
        inactive_slope =
            choose(active[k], inactive_slope, minimum(absolute(normal[k]), inactive_slope));
        normal[k] = zero_unless(mask_not(active[k]), normal[k]);
    }
    feature at = vertex_feature(vector_at(point), unit_vector(vector_at(normal)));
    at.inactive_slope = inactive_slope;
    vector first = first_axis(active);
    vector other = other_axis(active);
    mask edge = active[0] | active[1] | active[2];
    at.tangent = choose_vector(edge, first, at.tangent);
    straighten(&at, 0, edge, dot(first, vector_at(room)));
    straighten(&at, 1, greater(other.y + other.z, REAL(0)), dot(other, vector_at(room)));
    return at;
}

INLINE supporting_face box_supporting_face(const loaded_shape *shape, vector p, vector n,
                                           real sine) {
    (void)p;
    vector half = vector_at(shape->parameters);
    mask level[3] = {less(absolute(n.x), sine), less(absolute(n.y), sine),
                     less(absolute(n.z), sine)};
    n = make_vector(zero_unless(mask_not(level[0]), n.x), zero_unless(mask_not(level[1]), n.y),
                    zero_unless(mask_not(level[2]), n.z));
    supporting_face f = vertex_face(box_support(shape, n), n);
    vector first = multiply(half, first_axis(level));
    vector other = multiply(half, other_axis(level));
    /* For a face these are its half diagonals, and for an edge `other` is zero. */
    f.first = add(first, other);
    f.second = subtract(first, other);
    f.count = choose(greater(other.y + other.z, REAL(0)), REAL(4),
                     REAL(1) + one_if(level[0] | level[1] | level[2]));
    return f;
}

INLINE void box_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                           size_rate *rates) {
    (void)shape;
    axis_size_rates(size, p, n, rates);
}

#endif

/* Cylinders, cones and truncated cones: the hull of two discs, at z = -below and z = +above. */
#ifndef ABUT_SHAPES_CONVEX_FRUSTUM_H
#define ABUT_SHAPES_CONVEX_FRUSTUM_H

#include "shapes/common/convex_family.h"

enum { FRUSTUM_BOTTOM, FRUSTUM_TOP, FRUSTUM_BELOW, FRUSTUM_ABOVE };

#define DISC_CORNERS 8

typedef struct {
    real bottom, top, below, above;
} frustum;

INLINE frustum frustum_of(const loaded_shape *shape) {
    const real *from = shape->parameters;
    frustum f = {from[FRUSTUM_BOTTOM], from[FRUSTUM_TOP], from[FRUSTUM_BELOW], from[FRUSTUM_ABOVE]};
    return f;
}

INLINE mask frustum_prepare(loaded_shape *shape, real bottom, real top, real below, real above) {
    shape->parameters[FRUSTUM_BOTTOM] = bottom;
    shape->parameters[FRUSTUM_TOP] = top;
    shape->parameters[FRUSTUM_BELOW] = below;
    shape->parameters[FRUSTUM_ABOVE] = above;
    return greater(bottom + top, REAL(0));
}

/* Lambert's continued fraction at half the angle, which is at most π/4. */
INLINE real tangent_of(real angle) {
    real half = REAL(0.5) * angle;
    real squared = half * half;
    real over = REAL(1);
    real under = REAL(BY_PRECISION(11, 21));
    UNROLLED for (int odd = BY_PRECISION(9, 19); odd > 0; odd -= 2) {
        real next = splat((scalar)odd) * under - squared * over;
        over = under;
        under = next;
    }
    over *= half;
    return REAL(2) * over * under * reciprocal((under - over) * (under + over));
}

INLINE mask cylinder_prepare(loaded_shape *shape, const real *size, real beta) {
    (void)beta;
    return frustum_prepare(shape, size[0], size[0], size[1], size[1]);
}

/* A wide cone magnifies its angle's rounding, so the table's own tangent is used where it fits. */
INLINE mask cone_prepare(loaded_shape *shape, const real *size, real stored) {
    real tangent = tangent_of(size[1]);
    real doubt = REAL(4 * ROUNDING) * size[1] * (REAL(1) + square(stored));
    tangent = choose(less(absolute(tangent - stored), doubt), stored, tangent);
    return frustum_prepare(shape, size[0] * tangent, REAL(0), REAL(0.25) * size[0],
                           REAL(0.75) * size[0]) &
           less(size[1], REAL(MAX_HALF_ANGLE));
}

INLINE mask truncated_cone_prepare(loaded_shape *shape, const real *size, real beta) {
    (void)beta;
    return frustum_prepare(shape, size[0], size[1], size[2], size[2]);
}

INLINE extent frustum_extent(const loaded_shape *shape) {
    frustum f = frustum_of(shape);
    real side = reciprocal_root(square(f.top - f.bottom) + square(f.below + f.above));
    extent e = {
        square_root(maximum(square(f.bottom) + square(f.below), square(f.top) + square(f.above))),
        minimum(f.below, side * f.bottom * f.above + side * f.top * f.below), REAL(0),
        minimum(f.below + f.above, REAL(2) * maximum(f.bottom, f.top))};
    return e;
}

INLINE vector frustum_support(const loaded_shape *shape, vector n) {
    frustum f = frustum_of(shape);
    real across = square_root(n.x * n.x + n.y * n.y);
    real rise = (f.top - f.bottom) * across + (f.below + f.above) * n.z;
    real share = REAL(0.5) + farthest_end(rise, REAL(0.5));
    real reach = (share * f.top + (REAL(1) - share) * f.bottom) * reciprocal(across + REAL(TINY));
    reach = where(greater(across, REAL(1e-15)), reach);
    return make_vector(reach * n.x, reach * n.y, share * f.above - (REAL(1) - share) * f.below);
}

/* The horizontal unit vector along p, or along `otherwise` if p is on the axis. */
INLINE vector azimuth(vector p, real least, vector otherwise) {
    mask off_axis = greater(p.x * p.x + p.y * p.y, square(least));
    return unit_vector(make_vector(choose(off_axis, p.x, otherwise.x + REAL(1e-12)),
                                   choose(off_axis, p.y, otherwise.y), REAL(0)));
}

INLINE feature frustum_patch(const loaded_shape *shape, vector p, vector n) {
    frustum f = frustum_of(shape);
    real height = f.below + f.above;
    real flare = f.top - f.bottom;
    real inverse_slant = reciprocal_root(square(height) + square(flare));
    real side_out = height * inverse_slant;
    real side_up = -flare * inverse_slant;
    real across = square_root(n.x * n.x + n.y * n.y);
    real distance = square_root(p.x * p.x + p.y * p.y);
    vector out = azimuth(p, REAL(0.1 * NOISE), n);

    /* How far up the side p is, and how the side rises along n. */
    real share = ((p.z + f.below) * side_out - (distance - f.bottom) * side_up) * inverse_slant;
    real rise = n.z * side_out - across * side_up;
    real side_room = minimum(share, REAL(1) - share) * reciprocal(inverse_slant);
    real cap_radius = choose(less(n.z, REAL(0)), f.bottom, f.top);
    real cap_room = cap_radius - distance;
    mask cap = greater(cap_radius, REAL(0)) & less(across, REAL(0.5)) &
               is_active(choose(less(cap_room, REAL(-4 * NOISE)), dot(n, out), across), cap_room,
                         reciprocal(cap_radius));
    mask side = negate(cap) & less(absolute(rise), REAL(0.5)) &
                is_active(with_sign_of(share - REAL(0.5), rise), side_room, inverse_slant);

    share = choose(side, clamp(share, REAL(0), REAL(1)),
                   one_if(greater(choose(cap, n.z, rise), REAL(0))));
    real radius = share * f.top + (REAL(1) - share) * f.bottom;
    mask apex = negate(side | greater(radius, REAL(0)));
    real normal_out = choose(side, side_out, where(negate(cap), maximum(dot(n, out), REAL(1e-15))));
    vector normal = unit_vector(
        make_vector(normal_out * out.x, normal_out * out.y, choose(side, side_up, n.z)));
    real reach = choose(cap, minimum(distance, radius), radius);
    feature at = vertex_feature(
        make_vector(reach * out.x, reach * out.y, share * f.above - (REAL(1) - share) * f.below),
        choose_vector(apex, n, normal));
    at.tangent = choose_vector(apex, at.tangent, make_vector(-out.y, out.x, REAL(0)));
    at.radius[0] =
        minimum(radius * reciprocal(maximum(dot(normal, out), REAL(1e-15))), REAL(STRAIGHT));
    at.room[0] = REAL(SMALL_TURN) * radius;
    at.sure[0] = choose(side, REAL(0.2), REAL(0.4)) * radius;
    straighten(&at, 0, cap, cap_room);
    straighten(&at, 1, cap | side, choose(cap, cap_room, side_room));
    at.sure[1] *= choose(side, REAL(0.5), REAL(1));
    return at;
}

/* A cap is the regular polygon in its rim that has a corner on the x axis. */
INLINE supporting_face frustum_facet(const loaded_shape *shape, vector p, vector n, real sine) {
    frustum f = frustum_of(shape);
    real height = f.below + f.above;
    real flare = f.top - f.bottom;
    real across = square_root(n.x * n.x + n.y * n.y);
    mask lower = less(n.z, REAL(0));
    real radius = choose(lower, f.bottom, f.top);
    real slope =
        absolute(flare * across + height * n.z) * reciprocal_root(square(height) + square(flare));
    mask cap = less(across, minimum(sine, slope + REAL(LEVEL))) & greater(radius, REAL(0));
    mask side = negate(cap) & less(slope, sine);
    vector out = azimuth(n, REAL(0), p);

    supporting_face result =
        vertex_face(scale(where(side, REAL(0.5) * (f.bottom + f.top)), out), coordinate_axis(2));
    result.center.z =
        choose(side, REAL(0.5) * (f.above - f.below), choose(lower, -f.below, f.above));
    result.first =
        choose_vector(side, scale(REAL(0.5), make_vector(flare * out.x, flare * out.y, height)),
                      scale(radius, coordinate_axis(0)));
    result.second.y = radius;
    result.count = choose(cap, REAL(DISC_CORNERS), REAL(1) + one_if(side));
    real inverse = where(side, reciprocal(maximum(across, REAL(LEVEL))));
    result.roll[0] = f.top * inverse;
    result.roll[1] = f.bottom * inverse;
    return result;
}

INLINE void truncated_cone_growth(const loaded_shape *shape, const real *size, vector p, vector n,
                                  real *result) {
    (void)size;
    frustum f = frustum_of(shape);
    real across = square_root(n.x * n.x + n.y * n.y);
    real share = (p.z + f.below) * reciprocal(f.below + f.above);
    result[0] = (REAL(1) - share) * across;
    result[1] = share * across;
    result[2] = n.z * p.z * reciprocal(f.above);
}

INLINE void cylinder_growth(const loaded_shape *shape, const real *size, vector p, vector n,
                            real *result) {
    truncated_cone_growth(shape, size, p, n, result);
    result[0] += result[1];
    result[1] = result[2];
}

INLINE void cone_growth(const loaded_shape *shape, const real *size, vector p, vector n,
                        real *result) {
    truncated_cone_growth(shape, size, p, n, result);
    frustum f = frustum_of(shape);
    real inverse_height = reciprocal(f.below + f.above);
    result[1] = result[0] * size[0] * (REAL(1) + square(f.bottom * inverse_height));
    result[0] = dot(n, p) * inverse_height;
}

#define cylinder_extent frustum_extent
#define cylinder_support frustum_support
#define cylinder_patch frustum_patch
#define cylinder_facet frustum_facet
#define cone_extent frustum_extent
#define cone_support frustum_support
#define cone_patch frustum_patch
#define cone_facet frustum_facet
#define truncated_cone_extent frustum_extent
#define truncated_cone_support frustum_support
#define truncated_cone_patch frustum_patch
#define truncated_cone_facet frustum_facet

#endif

/* Cylinders, cones and truncated cones: all between two discs, at z = -below and z = +above. */
#ifndef ABUT_SHAPES_CONVEX_FRUSTUM_H
#define ABUT_SHAPES_CONVEX_FRUSTUM_H

#include "abi/shape_table.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "simd/lanes.h"

enum { FRUSTUM_BOTTOM, FRUSTUM_TOP, FRUSTUM_BELOW, FRUSTUM_ABOVE };

/* A cone's centre is its centroid, at this share of its height. */
#define CONE_CENTER_HEIGHT 0.25
/* A unit normal with less than this across the axis is along it. */
#define AXIAL_NORMAL 1e-15
/* A point nearer the axis than this has no azimuth of its own. */
#define AXIAL_POINT (0.1 * LENGTH_NOISE)
/* Gives the x axis as the azimuth when nothing else gives one. */
#define AZIMUTH_NUDGE 1e-12
/* The safe radius round the rim or the side, over the radius there. Both are cautious, and the
 * side's more so because it shares each turn with the straight direction up the side. */
#define RIM_SAFETY 0.4
#define SIDE_SAFETY 0.2
#define SLANT_SAFETY 0.5
/* The error of tangent_of, over the angle times the tangent's derivative. */
#define TANGENT_ROUNDING (4 * ROUNDING)

typedef struct {
    real bottom, top; /* the discs' radii */
    real below, above;
} frustum;

INLINE frustum frustum_of(const loaded_shape *shape) {
    const real *from = shape->parameters;
    frustum f = {from[FRUSTUM_BOTTOM], from[FRUSTUM_TOP], from[FRUSTUM_BELOW], from[FRUSTUM_ABOVE]};
    return f;
}

INLINE mask set_frustum(loaded_shape *shape, real bottom, real top, real below, real above) {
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

INLINE mask cylinder_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    (void)rows;
    return set_frustum(shape, size[0], size[0], size[1], size[1]);
}

/* A wide cone magnifies its angle's rounding, so the table's own tangent is used where it fits. */
INLINE mask cone_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    real stored = read_value(rows, VALUE_HALF_ANGLE_TANGENT);
    real tangent = tangent_of(size[1]);
    real doubt = REAL(TANGENT_ROUNDING) * size[1] * (REAL(1) + square(stored));
    tangent = choose(less(absolute(tangent - stored), doubt), stored, tangent);
    return set_frustum(shape, size[0] * tangent, REAL(0), REAL(CONE_CENTER_HEIGHT) * size[0],
                       REAL(1 - CONE_CENTER_HEIGHT) * size[0]) &
           less(size[1], REAL(MAX_HALF_ANGLE));
}

INLINE mask truncated_cone_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    (void)rows;
    return set_frustum(shape, size[0], size[1], size[2], size[2]);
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
    /* `share` is 0 for the bottom rim, 1 for the top, and one half if the side is level. */
    real share = REAL(0.5) + farthest_end(rise, REAL(0.5));
    real radial = (share * f.top + (REAL(1) - share) * f.bottom) * reciprocal(across + REAL(TINY));
    radial = zero_unless(greater(across, REAL(AXIAL_NORMAL)), radial);
    return make_vector(radial * n.x, radial * n.y, share * f.above - (REAL(1) - share) * f.below);
}

/* The horizontal unit vector along p, or along `otherwise` if p is on the axis. */
INLINE vector azimuth(vector p, real least, vector otherwise) {
    mask off_axis = greater(p.x * p.x + p.y * p.y, square(least));
    return unit_vector(make_vector(choose(off_axis, p.x, otherwise.x + REAL(AZIMUTH_NUDGE)),
                                   choose(off_axis, p.y, otherwise.y), REAL(0)));
}

INLINE feature frustum_feature(const loaded_shape *shape, vector p, vector n) {
    frustum f = frustum_of(shape);
    real height = f.below + f.above;
    real flare = f.top - f.bottom;
    real inverse_slant = reciprocal_root(square(height) + square(flare));
    real side_out = height * inverse_slant;
    real side_up = -flare * inverse_slant;
    real across = square_root(n.x * n.x + n.y * n.y);
    real distance = square_root(p.x * p.x + p.y * p.y);
    vector out = azimuth(p, REAL(AXIAL_POINT), n);

    /* How far up the side p is, and how the side rises along n. */
    real share = ((p.z + f.below) * side_out - (distance - f.bottom) * side_up) * inverse_slant;
    real rise = n.z * side_out - across * side_up;
    real side_room = minimum(share, REAL(1) - share) * reciprocal(inverse_slant);
    real cap_radius = choose(less(n.z, REAL(0)), f.bottom, f.top);
    real cap_room = cap_radius - distance;
    mask cap = greater(cap_radius, REAL(0)) & less(across, REAL(MAX_ACTIVE_SLOPE)) &
               is_active(choose(less(cap_room, REAL(-POINT_NOISE)), dot(n, out), across), cap_room,
                         reciprocal(cap_radius));
    mask side = mask_not(cap) & less(absolute(rise), REAL(MAX_ACTIVE_SLOPE)) &
                is_active(with_sign_of(share - REAL(0.5), rise), side_room, inverse_slant);

    /* The point goes onto the cap, the side, a rim or the apex, with a normal that it can have
     * there. */
    share = choose(side, clamp(share, REAL(0), REAL(1)),
                   one_if(greater(choose(cap, n.z, rise), REAL(0))));
    real radius = share * f.top + (REAL(1) - share) * f.bottom;
    mask apex = mask_not(side | greater(radius, REAL(0)));
    real normal_out = choose(side, side_out,
                             zero_unless(mask_not(cap), maximum(dot(n, out), REAL(AXIAL_NORMAL))));
    vector normal = unit_vector(
        make_vector(normal_out * out.x, normal_out * out.y, choose(side, side_up, n.z)));
    real radial = choose(cap, minimum(distance, radius), radius);
    feature at = vertex_feature(
        make_vector(radial * out.x, radial * out.y, share * f.above - (REAL(1) - share) * f.below),
        choose_vector(apex, n, normal));
    at.inactive_slope = choose(cap | side, REAL(LARGEST), minimum(absolute(rise), across));

    /* Direction 0 runs round the axis, and direction 1 up the side or across the cap. */
    at.tangent = choose_vector(apex, at.tangent, make_vector(-out.y, out.x, REAL(0)));
    at.radius[0] = minimum(radius * reciprocal(maximum(dot(normal, out), REAL(AXIAL_NORMAL))),
                           REAL(STRAIGHT_RADIUS));
    at.room[0] = REAL(SMALL_TURN) * radius;
    at.safe_radius[0] = choose(side, REAL(SIDE_SAFETY), REAL(RIM_SAFETY)) * radius;
    straighten(&at, 0, cap, cap_room);
    straighten(&at, 1, cap | side, choose(cap, cap_room, side_room));

    /* Up a tapering side the radius changes, so the curvature holds only for a short slide. */
    real taper = absolute(flare) * inverse_slant;
    mask changes = side & greater(taper * at.room[1], REAL(SMALL_TURN) * radius);
    at.room[1] = choose(changes, REAL(SMALL_TURN) * radius * reciprocal(taper), at.room[1]);
    at.safe_radius[1] *= choose(side, REAL(SLANT_SAFETY), REAL(1));
    return at;
}

/* A cap is a disc, and the side is one edge. */
INLINE supporting_face frustum_supporting_face(const loaded_shape *shape, vector p, vector n,
                                               real sine) {
    frustum f = frustum_of(shape);
    real height = f.below + f.above;
    real flare = f.top - f.bottom;
    real across = square_root(n.x * n.x + n.y * n.y);
    mask lower = less(n.z, REAL(0));
    real radius = choose(lower, f.bottom, f.top);
    real slope =
        absolute(flare * across + height * n.z) * reciprocal_root(square(height) + square(flare));
    mask cap = less(across, minimum(sine, slope + REAL(LEVEL_SLOPE))) & greater(radius, REAL(0));
    mask side = mask_not(cap) & less(slope, sine);
    vector out = azimuth(n, REAL(0), p);

    supporting_face result = vertex_face(
        scale(zero_unless(side, REAL(0.5) * (f.bottom + f.top)), out), coordinate_axis(2));
    result.center.z =
        choose(side, REAL(0.5) * (f.above - f.below), choose(lower, -f.below, f.above));
    result.first =
        choose_vector(side, scale(REAL(0.5), make_vector(flare * out.x, flare * out.y, height)),
                      scale(radius, coordinate_axis(0)));
    result.second.y = radius;
    result.count = choose(cap, REAL(DISC_VERTICES), REAL(1) + one_if(side));
    real inverse = zero_unless(side, reciprocal(maximum(across, REAL(LEVEL_SLOPE))));
    result.roll[0] = f.top * inverse;
    result.roll[1] = f.bottom * inverse;
    return result;
}

INLINE void cylinder_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                                size_rate *rates) {
    (void)shape;
    radial_size_rates(size, p, n, rates);
}

/* The height scales the whole cone, and the half angle stretches it as its tangent does. */
INLINE void cone_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                            size_rate *rates) {
    const frustum f = frustum_of(shape);
    const real tangent = f.bottom * reciprocal(f.below + f.above);
    rates[0] = scale_rate(size[0], p, n);
    rates[1] = stretch_rate(radial_axes(), tangent * reciprocal(REAL(1) + square(tangent)), p, n);
}

/* Each radius moves its own rim outwards, and the side less and less towards the other rim. A rim
 * of no radius opens along the normal. */
INLINE void truncated_cone_size_rates(const loaded_shape *shape, const real *size, vector p,
                                      vector n, size_rate *rates) {
    (void)shape;
    const real inverse_height = reciprocal(REAL(2) * size[2]);
    const real share = clamp(REAL(0.5) + p.z * inverse_height, REAL(0), REAL(1));
    const real radius = share * size[1] + (REAL(1) - share) * size[0];
    const vector level_normal = multiply(radial_axes(), n);
    const vector outward = choose_vector(greater(radius, REAL(POINT_NOISE) * size[2]),
                                         scale(reciprocal(radius), multiply(radial_axes(), p)),
                                         unit_vector(level_normal));
    const real flare = length_of(level_normal) * inverse_height;
    rates[0].velocity = scale(REAL(1) - share, outward);
    rates[0].turn.z = flare;
    rates[1].velocity = scale(share, outward);
    rates[1].turn.z = -flare;
    rates[2] = stretch_rate(coordinate_axis(2), size[2], p, n);
}

#endif

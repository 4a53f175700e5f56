/* One lane's own vectors of three. A walk through a tree takes another path in each lane, so it is
 * written in these. */
#ifndef ABUT_MATH_TRIPLE_H
#define ABUT_MATH_TRIPLE_H

#include "math/scalars.h"
#include "math/vector3.h"
#include "simd/lanes.h"

typedef struct {
    scalar x, y, z;
} triple;

INLINE triple make_triple(scalar x, scalar y, scalar z) {
    triple t = {x, y, z};
    return t;
}

INLINE triple triple_at(const scalar *from) { return make_triple(from[0], from[1], from[2]); }

INLINE void set_triple(scalar *to, triple t) {
    to[0] = t.x;
    to[1] = t.y;
    to[2] = t.z;
}

INLINE triple triple_of_lane(const vector *v, int lane) {
    return make_triple(LANE(v->x, lane), LANE(v->y, lane), LANE(v->z, lane));
}

INLINE vector splat_triple(triple t) { return make_vector(splat(t.x), splat(t.y), splat(t.z)); }

INLINE triple triple_add(triple a, triple b) {
    return make_triple(a.x + b.x, a.y + b.y, a.z + b.z);
}

INLINE triple triple_subtract(triple a, triple b) {
    return make_triple(a.x - b.x, a.y - b.y, a.z - b.z);
}

INLINE triple triple_scale(scalar s, triple t) { return make_triple(s * t.x, s * t.y, s * t.z); }
INLINE triple triple_opposite(triple t) { return make_triple(-t.x, -t.y, -t.z); }

/* a + s b */
INLINE triple triple_add_scaled(triple a, scalar s, triple b) {
    return triple_add(a, triple_scale(s, b));
}

INLINE scalar triple_dot(triple a, triple b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

INLINE triple triple_cross(triple a, triple b) {
    return make_triple(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

INLINE triple triple_magnitudes(triple t) {
    return make_triple(magnitude_of(t.x), magnitude_of(t.y), magnitude_of(t.z));
}

INLINE scalar triple_largest(triple t) { return greater_of(greater_of(t.x, t.y), t.z); }
INLINE scalar triple_length(triple t) { return root_of(triple_dot(t, t)); }
INLINE scalar triple_distance(triple a, triple b) { return triple_length(triple_subtract(a, b)); }

/* Zero stays zero. */
INLINE triple triple_unit(triple t) {
    return triple_scale(inverse_of(root_of(triple_dot(t, t) + SCALAR(TINY))), t);
}

/* What is left of t across the unit vector n. */
INLINE triple triple_across(triple n, triple t) {
    return triple_add_scaled(t, -triple_dot(n, t), n);
}

/* As `perpendicular`. */
INLINE triple triple_perpendicular(triple n) {
    const scalar sign = n.z < 0 ? -1 : 1;
    const scalar a = -inverse_of(sign + n.z);
    return make_triple(1 + sign * n.x * n.x * a, sign * n.x * n.y * a, -sign * n.x);
}

INLINE triple triple_clamp(triple t, triple low, triple high) {
    return make_triple(clamp_scalar(t.x, low.x, high.x), clamp_scalar(t.y, low.y, high.y),
                       clamp_scalar(t.z, low.z, high.z));
}

/* Three unit axes, and the point that they start from. */
typedef struct {
    triple origin, axes[3];
} rigid_frame;

/* From the frame's own coordinates, and to them. */
INLINE triple direction_from(const rigid_frame *frame, triple t) {
    return triple_add_scaled(
        triple_add_scaled(triple_scale(t.x, frame->axes[0]), t.y, frame->axes[1]), t.z,
        frame->axes[2]);
}

INLINE triple point_from(const rigid_frame *frame, triple t) {
    return triple_add(frame->origin, direction_from(frame, t));
}

INLINE triple direction_in(const rigid_frame *frame, triple t) {
    return make_triple(triple_dot(frame->axes[0], t), triple_dot(frame->axes[1], t),
                       triple_dot(frame->axes[2], t));
}

INLINE triple point_in(const rigid_frame *frame, triple t) {
    return direction_in(frame, triple_subtract(t, frame->origin));
}

#endif

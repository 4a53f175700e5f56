/* The closest points of two segments. */
#ifndef ABUT_MATH_SEGMENTS_H
#define ABUT_MATH_SEGMENTS_H

#include "math/vector3.h"
#include "simd/lanes.h"

/* The multiple of `axis`, from -1 to 1, that is nearest to v. */
INLINE real share_along(vector axis, vector v) {
    return clamp(dot(axis, v) * reciprocal(length_squared(axis) + REAL(TINY)), REAL(-1), REAL(1));
}

/* The segments are s·first and offset + t·second, with s and t from -1 to 1. This takes the closest
 * points of the two lines, clamps them to each segment in turn, and returns the vector between
 * them. */
INLINE vector closest_on_segments(vector first, vector second, vector offset, real *s, real *t) {
    *s = share_along(reject_from(second, first), offset);
    *t = share_along(second, add_scaled(opposite(offset), *s, first));
    *s = share_along(first, add_scaled(offset, *t, second));
    return add(offset, combine(*t, second, -*s, first));
}

#endif

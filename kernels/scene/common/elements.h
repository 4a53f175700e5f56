/* Single elements of a scene's fields, whose inner axis is the environment. */
#ifndef ABUT_SCENE_COMMON_ELEMENTS_H
#define ABUT_SCENE_COMMON_ELEMENTS_H

#include "abi/field.h"
#include "io/fields.h"
#include "math/scalars.h"
#include "simd/lanes.h"

#define ELEMENT(type, f, env, item) \
    (((type *)(f).data)[(env) * (f).inner_stride + (item) * (f).outer_stride])

INLINE scalar *reals_of(const field *f, long long env, long long item) {
    return &ELEMENT(scalar, *f, env, item);
}

/* These three accept a field that is absent. */
INLINE void put_integer(const field *f, long long env, int item, int value) {
    if (f->data) {
        ELEMENT(int, *f, env, item) = value;
    }
}

INLINE void put_real(const field *f, long long env, int item, int component, scalar value) {
    if (f->data) {
        reals_of(f, env, item)[component * f->component_stride] = value;
    }
}

INLINE scalar get_real(const field *f, long long env, int item, int component, scalar otherwise) {
    return f->data ? reals_of(f, env, item)[component * f->component_stride] : otherwise;
}

/* As write_reals, inlined for a structure of arrays, with NaN where it is not `good`. */
INLINE void write_or_nan(const field *f, const lane_items *geoms, int count, const real *values,
                         mask good) {
    if (f->data && contiguous(f, geoms)) {
        scalar *to = (scalar *)f->data + offset_of(f, geoms, 0);
        UNROLLED for (int k = 0; k < count; k++) {
            store_lanes(to + k * f->component_stride, choose(good, values[k], not_a_number()));
        }
    } else if (f->data) {
        write_reals(f, geoms, 0, 1, count, values, good, not_a_number());
    }
}

/* One item of each lane's own environment. */
INLINE lane_items same_environments(const lane_items *from, long long item) {
    lane_items other = *from;
    UNROLLED for (int lane = 0; lane < LANES; lane++) { other.outer[lane] = item; }
    return other;
}

/* One item in every lane. */
INLINE lane_items same_item(long long env, long long item) {
    lane_items same;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        same.inner[lane] = env;
        same.outer[lane] = item;
    }
    same.consecutive = LANES == 1;
    return same;
}

#endif

/* The boxes that stand for a geom in the broad and mid phases. */
#ifndef ABUT_SCENE_COMMON_WORLD_BOX_H
#define ABUT_SCENE_COMMON_WORLD_BOX_H

#include "abi/scene_records.h"
#include "math/vector3.h"
#include "simd/lanes.h"

typedef struct {
    vector direction;
    real half; /* the half extent along it */
} box_axis;

/* A geom lies within `radius` of this box. A sphere's or a capsule's box is its core, and has no
 * width. A plane passes through the centre, and the last axis is its normal. */
typedef struct WIDE_ALIGNED {
    vector center;
    real radius;
    box_axis axes[3];
} oriented_box;

/* A plane has this for its first half extent. */
#define PLANE_MARK (-1)

/* That of a geom which is absent or has failed is inside out, and so overlaps nothing. */
typedef struct WIDE_ALIGNED {
    vector lower;
    real lower_padding;
    vector upper;
    real upper_padding;
} aabb;

/* A plane's AABB reaches this far, so that it still misses one that is inside out. */
#define PLANE_REACH (LARGEST / 2)

/* It has WORLD_BOX_VALUES reals. */
typedef struct {
    aabb bounds;
    oriented_box oriented;
} world_box;

INLINE mask is_plane_box(const oriented_box *box) { return less(box->axes[0].half, REAL(0)); }

INLINE mask is_segment_box(const oriented_box *box) {
    return less(absolute(box->axes[0].half) + box->axes[1].half, REAL(TINY));
}

INLINE mask aabbs_overlap(const aabb *a, const aabb *b) {
    return less(a->lower.x, b->upper.x) & less(b->lower.x, a->upper.x) &
           less(a->lower.y, b->upper.y) & less(b->lower.y, a->upper.y) &
           less(a->lower.z, b->upper.z) & less(b->lower.z, a->upper.z);
}

/* Where one geom's world_box is in one environment: its reals are `stride` apart. */
typedef struct {
    const scalar *first;
    int stride;
} box_address;

INLINE box_address box_in_rows(const void *boxes, int slot) {
    box_address address = {(const scalar *)boxes + (long long)slot * WORLD_BOX_VALUES, 1};
    return address;
}

INLINE scalar box_value(box_address at, int which) {
    return at.first[(long long)which * at.stride];
}

/* Puts `count` of a box's reals, from `first` on, in every lane. */
INLINE void splat_box_values(box_address at, int first, int count, real *values) {
    UNROLLED for (int k = 0; k < count; k++) { values[k] = splat(box_value(at, first + k)); }
}

INLINE aabb splat_aabb(box_address at) {
#if LANES == 1
    return ((const world_box *)at.first)->bounds;
#else
    aabb bounds;
    splat_box_values(at, 0, PADDED_AABB_VALUES, (real *)&bounds);
    return bounds;
#endif
}

INLINE oriented_box splat_oriented_box(box_address at) {
#if LANES == 1
    return ((const world_box *)at.first)->oriented;
#else
    oriented_box box;
    splat_box_values(at, PADDED_AABB_VALUES, WORLD_BOX_VALUES - PADDED_AABB_VALUES, (real *)&box);
    return box;
#endif
}

#endif

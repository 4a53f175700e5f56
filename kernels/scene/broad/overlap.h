/* The broad phase's test of two geoms: their AABBs, and then their bounding spheres or a plane. */
#ifndef ABUT_SCENE_BROAD_OVERLAP_H
#define ABUT_SCENE_BROAD_OVERLAP_H

#include "abi/scene_job.h"
#include "math/vector3.h"
#include "scene/broad/bounds.h"
#include "simd/lanes.h"

/* A test that needs only the first few of these may leave the rest unset. */
typedef struct {
    real of[BOUND_VALUES];
} geom_bounds;

INLINE mask is_plane(const geom_bounds *b) { return greater(b->of[BOUND_RADIUS], REAL(LARGEST)); }

INLINE mask aabbs_overlap(const real *a, const real *b) {
    real apart = maximum(a[BOUND_LOWER] - b[BOUND_UPPER], b[BOUND_LOWER] - a[BOUND_UPPER]);
    UNROLLED for (int k = 1; k < 3; k++) {
        apart = maximum(apart, maximum(a[BOUND_LOWER + k] - b[BOUND_UPPER + k],
                                       b[BOUND_LOWER + k] - a[BOUND_UPPER + k]));
    }
    return less(apart, REAL(0));
}

/* Whether both the other's AABB and its sphere reach the plane. */
INLINE mask reaches_plane(const geom_bounds *plane, const geom_bounds *other, real margin) {
    vector n = vector_at(plane->of + BOUND_AXIS);
    vector point = vector_at(plane->of + BOUND_CENTER);
    real lowest[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        lowest[k] = choose(less(plane->of[BOUND_AXIS + k], REAL(0)), other->of[BOUND_UPPER + k],
                           other->of[BOUND_LOWER + k]);
    }
    margin += REAL(POSITION_ROUNDING) * largest(magnitudes(point));
    return mask_not(is_plane(other)) & less(dot(n, subtract(vector_at(lowest), point)), margin) &
           less(dot(n, subtract(vector_at(other->of + BOUND_CENTER), point)) -
                    other->of[BOUND_RADIUS],
                margin);
}

/* The rest of the broad phase's test, for geoms whose AABBs overlap. NaN fails it. */
INLINE mask bounds_overlap(const scene_job *job, int first, int second, const geom_bounds *a,
                           const geom_bounds *b) {
    vector apart = subtract(vector_at(a->of + BOUND_CENTER), vector_at(b->of + BOUND_CENTER));
    mask meet = less(length_squared(apart), square(a->of[BOUND_RADIUS] + b->of[BOUND_RADIUS]));
    if (any_lane(is_plane(a) | is_plane(b))) {
        meet = choose_mask(
            is_plane(a), reaches_plane(a, b, splat((scalar)job->geom_records[first].bounds_margin)),
            meet);
        meet = choose_mask(
            is_plane(b),
            reaches_plane(b, a, splat((scalar)job->geom_records[second].bounds_margin)), meet);
    }
    return meet;
}

#endif

/* The mid phase's test of two geoms whose AABBs overlap: whether some axis parts their oriented
 * boxes by more than their radii. It costs far less than loading the two bodies.
 *
 * Any axis gives a true answer, however badly rounding has chosen it. */
#ifndef ABUT_SCENE_MID_SEPARATING_AXES_H
#define ABUT_SCENE_MID_SEPARATING_AXES_H

#include "math/segments.h"
#include "math/vector3.h"
#include "scene/common/world_box.h"
#include "simd/lanes.h"

/* `offset` is from the plane's centre to the other's. Two planes never collide. */
INLINE mask is_above_plane(const oriented_box *plane, const oriented_box *other, vector offset,
                           real reach) {
    const vector n = plane->axes[2].direction;
    real height = dot(n, offset);
    UNROLLED for (int k = 0; k < 3; k++) {
        height -= other->axes[k].half * absolute(dot(n, other->axes[k].direction));
    }
    return greater(height, reach) | is_plane_box(other);
}

/* For spheres and capsules the axis joins their closest points, so the test is exact. */
INLINE mask segments_are_apart(const oriented_box *a, const oriented_box *b, vector offset,
                               real reach) {
    const vector first = scale(a->axes[2].half, a->axes[2].direction);
    const vector second = scale(b->axes[2].half, b->axes[2].direction);
    real s;
    real t;
    const vector axis = closest_on_segments(first, second, offset, &s, &t);
    real gap = dot(axis, offset) - absolute(dot(axis, first)) - absolute(dot(axis, second));
    return greater(gap, reach * length_of(axis));
}

/* The 15 axes of Gottschalk, Lin and Manocha, "OBBTree", 1996. An axis across two edges is no
 * longer than 1, so it needs no normalising for a gap along it to be a lower bound. */
INLINE mask boxes_are_apart(const oriented_box *a, const oriented_box *b, vector offset, real reach,
                            mask wanted) {
    real cosines[3][3];
    real along_a[3];
    real gap = REAL(0);
    UNROLLED for (int i = 0; i < 3; i++) {
        along_a[i] = dot(offset, a->axes[i].direction);
        real widths = a->axes[i].half;
        UNROLLED for (int j = 0; j < 3; j++) {
            cosines[i][j] = dot(a->axes[i].direction, b->axes[j].direction);
            widths += b->axes[j].half * absolute(cosines[i][j]);
        }
        gap = maximum(gap, absolute(along_a[i]) - widths);
    }
    UNROLLED for (int j = 0; j < 3; j++) {
        real widths = b->axes[j].half;
        UNROLLED for (int i = 0; i < 3; i++) {
            widths += a->axes[i].half * absolute(cosines[i][j]);
        }
        gap = maximum(gap, absolute(dot(offset, b->axes[j].direction)) - widths);
    }
    if (!any_lane(wanted & mask_not(greater(gap, reach)))) {
        return wanted;
    }
    UNROLLED for (int i = 0; i < 3; i++) {
        const int i1 = (i + 1) % 3;
        const int i2 = (i + 2) % 3;
        UNROLLED for (int j = 0; j < 3; j++) {
            const int j1 = (j + 1) % 3;
            const int j2 = (j + 2) % 3;
            real widths = a->axes[i1].half * absolute(cosines[i2][j]) +
                          a->axes[i2].half * absolute(cosines[i1][j]) +
                          b->axes[j1].half * absolute(cosines[i][j2]) +
                          b->axes[j2].half * absolute(cosines[i][j1]);
            real apart = along_a[i2] * cosines[i1][j] - along_a[i1] * cosines[i2][j];
            gap = maximum(gap, absolute(apart) - widths);
        }
    }
    return wanted & greater(gap, reach);
}

/* Returns those of the `wanted` lanes that no axis parts. a is the geom of the lesser number. */
OUTLINED_ON_CPU mask boxes_are_near(const oriented_box *a, const oriented_box *b, mask wanted) {
    const vector offset = subtract(b->center, a->center);
    const real reach = a->radius + b->radius;
    const mask planes = wanted & (is_plane_box(a) | is_plane_box(b));
    const mask segments = wanted & is_segment_box(a) & is_segment_box(b);
    const mask others = wanted & mask_not(planes | segments);
    mask apart = no_lanes();
    if (any_lane(planes & is_plane_box(a))) {
        apart |= is_plane_box(a) & is_above_plane(a, b, offset, reach);
    }
    if (any_lane(planes & is_plane_box(b))) {
        apart |= is_plane_box(b) & is_above_plane(b, a, opposite(offset), reach);
    }
    if (any_lane(segments)) {
        apart |= segments & segments_are_apart(a, b, offset, reach);
    }
    if (any_lane(others)) {
        apart |= boxes_are_apart(a, b, offset, reach, others);
    }
    return wanted & mask_not(apart);
}

#endif

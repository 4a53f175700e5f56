/* World boxes and spheres, from support points. */
#ifndef ABUT_SCENE_BROAD_BOUNDS_H
#define ABUT_SCENE_BROAD_BOUNDS_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/scene_job.h"
#include "convex/support.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "io/quantities.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "scene/common/workspace.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/convex/capsule.h"
#include "simd/lanes.h"

INLINE bool has_closed_form(int family) {
    return has_trait(family, TRAIT_SEGMENT_CORE | TRAIT_HALF_SPACE);
}

INLINE void write_bound(const field *f, const lane_items *geoms, int count, const real *values,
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

/* The core's reach both ways along each of the world's axes. */
INLINE void find_reaches(const loaded_shape *shape, const matrix *frame, mask wanted, real *lower,
                         real *upper) {
    bool symmetric_body = has_trait(shape->family, TRAIT_SYMMETRIC);
    if (has_trait(shape->family, TRAIT_SEGMENT_CORE)) {
        set_vector(upper, scale(shape->parameters[CAPSULE_HALF_LENGTH],
                                magnitudes(make_vector(frame->x.z, frame->y.z, frame->z.z))));
        set_vector(lower, vector_at(upper));
        return;
    }
    ROLLED for (int k = 0; k < 3; k++) {
        vector n = k == 0 ? frame->x : k == 1 ? frame->y : frame->z;
        upper[k] = lower[k] = dot(n, support_of(shape, n, wanted));
        if (!symmetric_body) {
            lower[k] = -dot(n, support_of(shape, opposite(n), wanted));
        }
    }
}

/* The lanes share a family. */
OUTLINED void find_bounds(const scene_job *job, const lane_items *geoms) {
    loaded_shape shape;
    placement place;
    load_body(&job->geoms, job->rotation_format, job->own_frames_keep_sizes, geoms, &shape, &place);
    extent size = extent_of(&shape);
    shape.convex_radius = size.convex_radius;
    real margin = REAL(0);
    if (job->geom_records) {
        margin = splat((scalar)job->geom_records[geoms->outer[0]].reach);
        for (int lane = 1; lane < LANES && !geoms->consecutive; lane++) {
            LANE(margin, lane) = (scalar)job->geom_records[geoms->outer[lane]].reach;
        }
    }
    vector center = add(place.origin, place.offset);
    vector sizes = magnitudes(center);
    mask posed = place.good_pose & is_finite(sizes.x + sizes.y + sizes.z);
    mask good = posed & place.good_shape;

    real below[3];
    real above[3];
    real middle[3];
    real radius = size.outer_radius;
    find_reaches(&shape, &place.frame, good, below, above);
    if (is_implicit(&shape)) {
        radius = length_of(make_vector(maximum(below[0], above[0]), maximum(below[1], above[1]),
                                       maximum(below[2], above[2])));
        good &= is_finite(below[0] + below[1] + below[2] + above[0] + above[1] + above[2]);
    }
    margin +=
        REAL(4 * ROUNDING) * largest(sizes) +
        splat((scalar)(is_implicit(&shape) ? BY_PRECISION(2e-5, 1e-9) : 8 * ROUNDING)) * radius;
    margin +=
        where(all_if(has_trait(shape.family, TRAIT_HALF_SPACE)), REAL(LARGEST) * REAL(LARGEST));
    set_vector(middle, center);
    UNROLLED for (int k = 0; k < 3; k++) {
        below[k] = middle[k] - (below[k] + size.convex_radius + margin);
        above[k] = middle[k] + (above[k] + size.convex_radius + margin);
    }
    radius += margin;
    write_bound(&job->lower, geoms, 3, below, good);
    write_bound(&job->upper, geoms, 3, above, good);
    write_bound(&job->center, geoms, 3, middle, good);
    write_bound(&job->radius, geoms, 1, &radius, good);
    real status = REAL(0);
    if (any_lane(negate(good))) { /* an absent geom is no failure */
        const field *index = &job->geoms.index;
        status = failure_flags(posed, place.good_shape, good);
        for (int lane = 0; lane < LANES && index->data; lane++) {
            LANE(status, lane) *=
                ELEMENT(int, *index, geoms->inner[lane], geoms->outer[lane]) != -1;
        }
    }
    write_integers(&job->geom_status, geoms, status);
    if (has_closed_form(shape.family)) {
        real core[4];
        real half = has_trait(shape.family, TRAIT_HALF_SPACE)
                        ? REAL(1)
                        : shape.parameters[CAPSULE_HALF_LENGTH];
        set_vector(core,
                   scale(half, make_vector(place.frame.x.z, place.frame.y.z, place.frame.z.z)));
        core[3] = size.convex_radius;
        write_bound(&job->axis, geoms, 4, core, good);
    }
}

/* The first BOUND_VALUES of a geom, or fewer if there is no need for the rest. */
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

/* Whether both the other's box and its sphere reach the plane. */
INLINE mask reaches_plane(const geom_bounds *plane, const geom_bounds *other, real margin) {
    vector n = vector_at(plane->of + BOUND_AXIS);
    vector point = vector_at(plane->of + BOUND_CENTER);
    real lowest[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        lowest[k] = choose(less(plane->of[BOUND_AXIS + k], REAL(0)), other->of[BOUND_UPPER + k],
                           other->of[BOUND_LOWER + k]);
    }
    margin += REAL(4 * ROUNDING) * largest(magnitudes(point));
    return negate(is_plane(other)) & less(dot(n, subtract(vector_at(lowest), point)), margin) &
           less(dot(n, subtract(vector_at(other->of + BOUND_CENTER), point)) -
                    other->of[BOUND_RADIUS],
                margin);
}

/* The rest of the broad phase's test, for geoms whose boxes meet. NaN fails it. */
INLINE mask bounds_overlap(const scene_job *job, int first, int second, const geom_bounds *a,
                           const geom_bounds *b) {
    vector apart = subtract(vector_at(a->of + BOUND_CENTER), vector_at(b->of + BOUND_CENTER));
    mask meet = less(length_squared(apart), square(a->of[BOUND_RADIUS] + b->of[BOUND_RADIUS]));
    if (any_lane(is_plane(a) | is_plane(b))) {
        meet = choose_mask(
            is_plane(a), reaches_plane(a, b, splat((scalar)job->geom_records[first].reach)), meet);
        meet = choose_mask(
            is_plane(b), reaches_plane(b, a, splat((scalar)job->geom_records[second].reach)), meet);
    }
    return meet;
}

#endif

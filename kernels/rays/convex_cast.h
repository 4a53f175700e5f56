/* Rays against one convex body, which all the lanes share but for its sizes and its pose. */
#ifndef ABUT_RAYS_CONVEX_CAST_H
#define ABUT_RAYS_CONVEX_CAST_H

#include "abi/families.h"
#include "convex/support.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "rays/polytope_span.h"
#include "rays/primitive_spans.h"
#include "rays/span.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* Where rays first cross a surface, in the axes that they were given in. */
typedef struct {
    real distance; /* in a lane that has no hit, this is the limit */
    vector normal; /* a unit vector */
    int parts[LANES];
    mask hit, failed;
} ray_crossing;

/* Nothing beyond `limit` will count. */
INLINE void start_crossing(ray_crossing *crossing, real limit) {
    crossing->distance = limit;
    crossing->normal = zero_vector();
    UNROLLED for (int lane = 0; lane < LANES; lane++) { crossing->parts[lane] = -1; }
    crossing->hit = crossing->failed = no_lanes();
}

/* The ball round a body is widened by this share, for rounding. */
#define RAY_BALL_SLACK (1 + 64 * ROUNDING)

/* `crossing` has been started. Each line is first moved to start from its point that is nearest to
 * the centre, so that a far origin costs no more digits than it must. */
OUTLINED void cast_at_convex(const loaded_body *body, const ray *given, mask wanted,
                             ray_crossing *crossing) {
    const loaded_shape *shape = &body->shape;
    const placement *place = &body->place;
    const vector origin = subtract(subtract(given->origin, place->origin), place->offset);
    const bool is_bounded = !has_trait(shape->family, TRAIT_HALF_SPACE);
    const real shift = is_bounded ? -dot(origin, given->direction) : REAL(0);
    const vector nearest = add_scaled(origin, shift, given->direction);
    if (is_bounded) {
        const real radius = extent_of(shape).outer_radius *
                            (is_implicit(shape) ? REAL(IMPLICIT_RAY_START) : REAL(RAY_BALL_SLACK));
        wanted &= less(length_squared(nearest), square(radius)) & greater(shift + radius, REAL(0)) &
                  less(shift - radius, crossing->distance);
    }
    if (!any_lane(wanted)) {
        return;
    }

    const ray line = {apply_transposed(&place->frame, nearest),
                      apply_transposed(&place->frame, given->direction)};
    line_span span;
    switch (shape->geometry) {
#define SPAN(NAME, name)                  \
    case GEOMETRY_##NAME:                 \
        span = name##_span(shape, &line); \
        break;
        EXPLICIT_GEOMETRIES(SPAN)
#undef SPAN
    default:
        span = implicit_span(shape, &line, -shift, wanted, &crossing->failed);
    }
    const mask is_past_entry = less(span.enter + shift, REAL(0));
    const real distance = shift + choose(is_past_entry, span.leave, span.enter);
    const vector normal = choose_vector(is_past_entry, span.leave_normal, span.enter_normal);
    const real size = largest(magnitudes(normal));
    crossing->hit = wanted & mask_not(greater(span.enter, span.leave)) & greater(size, REAL(0)) &
                    mask_not(less(distance, REAL(0)) | greater(distance, crossing->distance));
    crossing->distance = choose(crossing->hit, distance, crossing->distance);
    crossing->normal = apply(&place->frame, unit_vector(scale(reciprocal(size), normal)));
}

#endif

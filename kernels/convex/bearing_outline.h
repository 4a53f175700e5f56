/* For a solver: the part of a hull's outline that bears the load.
 *
 * A scene's angle is wide, so on a hull that is not flat the outline lies far out of the margin,
 * and hides the vertices that touch. It is then traced again, with a limit on how low a vertex may
 * be.
 *
 * If that limit were the margin, vertices would come and go as the body tilts, each would push it
 * back, and it would never be still. So where the face under the held body's centre is in the
 * margin, heights are measured from that face's plane, and the limit is fixed. The outline then
 * depends on the body alone, and not on its pose. */
#ifndef ABUT_CONVEX_BEARING_OUTLINE_H
#define ABUT_CONVEX_BEARING_OUTLINE_H

#include "convex/clipping.h"
#include "convex/hull_height.h"
#include "convex/outline.h"
#include "convex/projected_face.h"
#include "convex/tolerances.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/convex/polytope.h"
#include "simd/lanes.h"

INLINE vector2 mean_vertex(const projected_face *face) {
    vector2 sum = {REAL(0), REAL(0)};
    ROLLED for (int k = 0; k < face->max_count; k++) {
        mask counted = less(splat((scalar)k), face->count);
        sum = choose_vector2(counted, add2(sum, vertex_of(face, k)), sum);
    }
    return scale2(reciprocal(maximum(face->count, REAL(1))), sum);
}

/* Whether the outline and the point `known` are in one plane, with no vertex above it. */
OUTLINED mask is_flat_outline(hull_outline *outline, vector known, mask wanted) {
    projected_face *face = outline->face;
    fit_plane(face, known);
    wanted &= is_in_plane(outline, known);
    mask too_low = no_lanes();
    ROLLED for (int k = 0; k < face->max_count; k++) {
        wanted &= is_in_plane(outline, face_vertex(face, k));
        too_low |= less(face_vertex(face, k).z, -outline->max_drop);
    }
    /* What may be above matters only if the outline would hide it. */
    too_low &= wanted;
    if (any_lane(too_low)) {
        vector top = touched_vertex(outline->shape, &outline->frame, face->slope, too_low);
        wanted &= mask_not(too_low) | is_in_plane(outline, top);
    }
    return wanted;
}

/* Starts again, at a slope that keeps to the limit over the whole of the outline so far. That gives
 * the vertices that surely bear the load. */
INLINE void sketch_within_limit(hull_outline *outline, mask wanted) {
    const projected_face *face = outline->face;
    real span = REAL(0);
    ROLLED for (int k = 0; k < face->max_count; k++) {
        span = maximum(span, distance_squared_across(face_vertex(face, 0), face_vertex(face, k)));
    }
    real slope =
        maximum(outline->max_drop * reciprocal_root(span + REAL(TINY)), outline->min_slope);
    sketch_outline(outline, minimum(slope, outline->max_slope), wanted);
    open_every_edge(outline, wanted);
}

/* Measures heights from the plane that passes through `under` at this slope, and sets the limits
 * that go with that. `depth` is how far in the margin that point is. */
INLINE void rest_on_plane(hull_outline *outline, vector under, vector2 slope, real depth,
                          mask wanted) {
    face_frame *frame = &outline->frame;
    real height = under.z - dot2(slope, without_height(under));
    frame->origin =
        choose_vector(wanted, add_scaled(frame->origin, height, frame->outward), frame->origin);
    frame->outward = choose_vector(wanted, subtract(frame->outward, from_plane(frame->axes, slope)),
                                   frame->outward);

    const real radius = outline->shape->parameters[POLYTOPE_OUTER_RADIUS];
    real limit = clamp(REAL(BEARING_DROP) * radius, REAL(MIN_BEARING_SHARE) * depth,
                       REAL(MAX_BEARING_SHARE) * depth);
    real steepest = maximum(REAL(BEARING_SLOPE), limit * reciprocal(radius));
    outline->max_drop = choose(wanted, limit, outline->max_drop);
    outline->max_slope = choose(wanted, minimum(steepest, outline->max_slope), outline->max_slope);
    outline->min_slope = zero_unless(mask_not(wanted), outline->min_slope);
    outline->middle = choose_vector2(wanted, without_height(under), outline->middle);
}

/* Replaces a traced outline with one that keeps to the margin, unless it is flat. The caller has
 * set `max_drop` and `min_slope`. `may_rest` says whether the other face lies under `center`. */
OUTLINED void find_bearing_outline(hull_outline *outline, vector2 center, mask may_rest,
                                   real tolerance, mask wanted) {
    projected_face *face = outline->face;
    outline->is_flat = is_flat_outline(outline, zero_vector(), wanted);
    wanted &= mask_not(outline->is_flat);
    mask resting = wanted & may_rest;
    if (any_lane(resting)) {
        refine_outline(outline, 0, center, resting, resting);
        resting &= covers(face, center);
    }
    if (any_lane(resting)) {
        surface_sample sample =
            sample_hull(outline->shape, &outline->frame, face, center, tolerance, resting);
        real depth = outline->max_drop + sample.height;
        resting &= greater(depth, REAL(0));
        rest_on_plane(outline, with_height(center, sample.height), sample.slope, depth, resting);

        /* That face may be a sliver of one that is flat but for rounding. A slope that is well
         * above the sliver's own finds the whole of it. */
        sketch_outline(outline, outline->max_slope, resting);
        outline->is_flat |= is_flat_outline(outline, with_height(center, REAL(0)), resting);
    }
    outline->has_margin = true;
    if (any_lane(wanted & mask_not(outline->is_flat))) {
        sketch_within_limit(outline, wanted & mask_not(outline->is_flat));
    }
    fit_plane(face, with_height(choose_vector2(resting, center, make_vector2(REAL(0), REAL(0))),
                                REAL(0)));
    outline->middle = mean_vertex(face);
    split_open_edges(outline, outline->max_slope, REAL(OUTLINE_SKEW), wanted);
}

/* Takes the outline's heights back to the frame in which it began. */
INLINE void restore_heights(const hull_outline *outline, const face_frame *frame) {
    projected_face *face = outline->face;
    real height = dot(frame->outward, subtract(outline->frame.origin, frame->origin));
    vector2 slope = to_plane(frame->axes, subtract(frame->outward, outline->frame.outward));
    ROLLED for (int k = 0; k <= face->max_count; k++) {
        vector vertex = face_vertex(face, k);
        vertex.z += height + dot2(slope, without_height(vertex));
        set_face_vertex(face, k, vertex);
    }
}

#endif

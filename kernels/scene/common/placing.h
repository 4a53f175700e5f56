/* Puts a geom's local box at its pose. That needs no support point, whatever the shape. */
#ifndef ABUT_SCENE_COMMON_PLACING_H
#define ABUT_SCENE_COMMON_PLACING_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "io/quantities.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/common/world_box.h"
#include "shapes/common/shape.h"
#include "shapes/dispatch/local_box.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/team.h"

/* Bounds are widened by this share of a position, for its rounding. A box is also widened by the
 * second share of its size, for that of its rotation and of the tests on it. */
#define POSITION_ROUNDING (4 * ROUNDING)
#define BOX_ROUNDING (32 * ROUNDING)

#define ABSENT_GEOM (-1) /* as a shape index */

/* The STATUS_ flags of each lane's geom. One that is absent is not `good`, but that is no failure.
 */
INLINE real geom_failures(const body_fields *from, const lane_items *geoms, mask good_pose,
                          mask good_shape, mask good) {
    if (!any_lane(mask_not(good))) {
        return REAL(0);
    }
    real status = failure_flags(good_pose, good_shape, good);
    for (int lane = 0; lane < LANES && from->index.data; lane++) {
        LANE(status, lane) *=
            ELEMENT(int, from->index, geoms->inner[lane], geoms->outer[lane]) != ABSENT_GEOM;
    }
    return status;
}

INLINE local_box local_box_at(const real *values) {
    local_box box = {vector_at(values + LOCAL_CENTER), values[LOCAL_CONVEX_RADIUS],
                     vector_at(values + LOCAL_HALF_EXTENTS), values[LOCAL_IS_PLANE]};
    return box;
}

INLINE const scalar *local_box_of_row(const scene_job *job, int row) {
    return (const scalar *)job->local_boxes + (long long)(row < 0 ? 0 : row) * LOCAL_BOX_VALUES;
}

/* The lanes may have any shapes. `known` gets those whose index is in the table. */
INLINE local_box read_local_box(const scene_job *job, const body_fields *from,
                                const lane_items *geoms, mask *known) {
    real values[LOCAL_BOX_VALUES];
    if (LANES > 1 && geoms->consecutive && from->index.inner_stride == 0) {
        int row = shape_index(from, geoms->inner[0], geoms->outer[0]);
        const scalar *shared = local_box_of_row(job, row);
        UNROLLED for (int k = 0; k < LOCAL_BOX_VALUES; k++) { values[k] = splat(shared[k]); }
        *known = all_if(row >= 0);
        return local_box_at(values);
    }
    scalar rows[LANES];
    const scalar *halves[2][LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int row = shape_index(from, geoms->inner[lane], geoms->outer[lane]);
        rows[lane] = (scalar)row;
        halves[0][lane] = local_box_of_row(job, row);
        halves[1][lane] = halves[0][lane] + LOCAL_HALF_EXTENTS;
    }
    gather_aligned(halves[0], values);
    gather_aligned(halves[1], values + LOCAL_HALF_EXTENTS);
    *known = greater(load_lanes(rows), REAL(ABSENT_GEOM));
    return local_box_at(values);
}

/* Gives the boxes the caller's sizes, one family at a time. Returns the lanes whose sizes are fit.
 */
OUTLINED_ON_CPU mask apply_sizes(const scene_job *job, const body_fields *from,
                                 const lane_items *geoms, local_box *box) {
    int rows[LANES];
    real families = REAL(0);
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int row = shape_index(from, geoms->inner[lane], geoms->outer[lane]);
        rows[lane] = row < 0 ? 0 : row;
        LANE(families, lane) = (scalar)from->shapes.headers[rows[lane]].family;
    }
    mask fit = all_lanes();
    ROLLED for (unsigned left = lane_bits(all_lanes()); left;) {
        const int leader = rows[LANES == 1 ? 0 : lowest_bit(left)];
        const int family = from->shapes.headers[leader].family;
        const mask same = equal(families, splat((scalar)family));
        left &= ~lane_bits(same);
        if (size_count(family) == 0 ||
            (job->own_frames_keep_sizes && has_trait(family, TRAIT_OWN_FRAME))) {
            continue;
        }
        shape_rows own;
        own.table = &from->shapes;
        own.shared = false;
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            own.row[lane] = lane_bits(same) >> lane & 1 ? rows[lane] : leader;
        }
        real size[MAX_SIZES] = {REAL(0), REAL(0), REAL(0), REAL(0)};
        local_box sized = *box;
        mask own_fit = load_sizes(&from->size, geoms, family, size);
        own_fit &= resize_local_box(family, &own, size, &sized);
        fit &= own_fit | mask_not(same);
        box->center = choose_vector(same, sized.center, box->center);
        box->convex_radius = choose(same, sized.convex_radius, box->convex_radius);
        box->half_extents = choose_vector(same, sized.half_extents, box->half_extents);
    }
    return fit;
}

typedef struct {
    mask good_pose, good_shape;
    real slack; /* that covers the rounding in the box */
} box_quality;

/* The outer axis of `geoms` is the row in `from`. */
INLINE box_quality find_oriented_box(const scene_job *job, const body_fields *from,
                                     const lane_items *geoms, oriented_box *box) {
    box_quality quality;
    local_box local = read_local_box(job, from, geoms, &quality.good_shape);
    if (from->size.data) {
        local_box sized = local; /* Only this copy has to be in memory. */
        quality.good_shape &= apply_sizes(job, from, geoms, &sized);
        local = sized;
    }
    const vector origin = read_vector(&from->position, geoms);
    const matrix rotation =
        load_rotation(&from->rotation, job->rotation_format, geoms, &quality.good_pose);
    const matrix columns = transpose(&rotation);
    const mask plane = greater(local.is_plane, REAL(0));
    const vector half = choose_vector(plane, zero_vector(), local.half_extents);
    box->center = add(origin, apply(&rotation, local.center));
    box->radius = local.convex_radius;
    box->axes[0].direction = columns.x;
    box->axes[1].direction = columns.y;
    box->axes[2].direction = columns.z;
    if (any_lane(plane)) {
        box->axes[2].direction =
            choose_vector(plane, apply(&rotation, local.half_extents), columns.z);
    }
    box->axes[0].half = choose(plane, REAL(PLANE_MARK), half.x);
    box->axes[1].half = half.y;
    box->axes[2].half = half.z;

    const vector far = magnitudes(box->center);
    quality.good_pose &= is_finite(far.x + far.y + far.z);
    quality.slack = REAL(POSITION_ROUNDING) * largest(far) +
                    REAL(BOX_ROUNDING) *
                        (largest(half) + local.convex_radius + largest(magnitudes(local.center)));
    return quality;
}

/* Finds a geom's boxes, widened by its margin, and reports its failures to its environment. Only
 * the lanes in `wanted` have any. */
INLINE void place_geom(const scene_job *job, const body_fields *from, const lane_items *geoms,
                       real margin, unsigned wanted, world_box *result) {
    oriented_box box;
    const box_quality quality = find_oriented_box(job, from, geoms, &box);
    box.radius += margin + quality.slack;
    result->oriented = box;

    vector reach = all_three(box.radius);
    UNROLLED for (int k = 0; k < 3; k++) {
        reach = add_scaled(reach, box.axes[k].half, magnitudes(box.axes[k].direction));
    }
    aabb bounds = {subtract(box.center, reach), REAL(0), add(box.center, reach), REAL(0)};
    const mask good = quality.good_pose & quality.good_shape;
    const mask unusual = is_plane_box(&box) | mask_not(good);
    if (any_lane(unusual)) {
        const vector corner = all_three(choose(good, REAL(PLANE_REACH), REAL(-LARGEST)));
        bounds.lower = choose_vector(unusual, opposite(corner), bounds.lower);
        bounds.upper = choose_vector(unusual, corner, bounds.upper);
        real failures = geom_failures(from, geoms, quality.good_pose, quality.good_shape, good);
        FOR_EACH_BIT (lane, wanted & lane_bits(greater(failures, REAL(0)))) {
            const int own = LANES == 1 ? 0 : lane;
            raise_flags(&job->environments[geoms->inner[own]].failures, (int)LANE(failures, own));
        }
    }
    result->bounds = bounds;
}

/* Places each lane's own slot, and stores its box as a row. The geoms are all static, or none is.
 */
OUTLINED_ON_CPU void place_slots(const scene_job *job, const lane_items *slots) {
    lane_items geoms = *slots;
    real margin = REAL(0);
    scalar *rows[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int geom = job->placed.geoms[slots->outer[lane]];
        geoms.outer[lane] = row_of_geom(job, geom);
        LANE(margin, lane) = (scalar)job->geom_records[geom].bounds_margin;
        rows[lane] = (scalar *)placed_arrays(job, slots->inner[lane]).boxes +
                     slots->outer[lane] * WORLD_BOX_VALUES;
    }
    world_box box;
    place_geom(job, source_of(job, job->placed.geoms[slots->outer[0]]), &geoms, margin,
               lane_bits(all_lanes()), &box);
    UNROLLED for (int k = 0; k < WORLD_BOX_VALUES; k += 4) {
        scatter_aligned(rows, (const real *)&box + k);
        UNROLLED for (int lane = 0; lane < LANES; lane++) { rows[lane] += 4; }
    }
}

#endif

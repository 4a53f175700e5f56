/* Exact polytopes, and flat polygons with a convex radius. */
#ifndef ABUT_SHAPES_CONVEX_POLYTOPE_H
#define ABUT_SHAPES_CONVEX_POLYTOPE_H

#include "abi/shape_table.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "shapes/convex/polytope_support.h"
#include "shapes/convex/polytope_walk.h"
#include "simd/lanes.h"

enum { POLYTOPE_OUTER_RADIUS, POLYTOPE_INNER_RADIUS, POLYTOPE_WIDTH, POLYTOPE_CONVEX_RADIUS };

INLINE mask polytope_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    real lengths[4];
    read_values(rows, VALUE_OUTER_RADIUS, 4, lengths);
    shape->unscaled_radius = lengths[0];
    shape->parameters[POLYTOPE_OUTER_RADIUS] = size[0] * lengths[0];
    shape->parameters[POLYTOPE_INNER_RADIUS] =
        size[0] * lengths[VALUE_INNER_RADIUS - VALUE_OUTER_RADIUS];
    shape->parameters[POLYTOPE_WIDTH] = size[0] * lengths[VALUE_WIDTH - VALUE_OUTER_RADIUS];
    shape->cells_per_side = lengths[VALUE_CELLS_PER_SIDE - VALUE_OUTER_RADIUS];
    const shape_table *table = rows->table;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const shape_header *header = &table->headers[rows->row[lane]];
        const table_range *ranges = header->ranges;
        shape->headers[lane] = header;
        shape->vertices[lane] = (const scalar *)table->vertices +
                                ITEM_REALS * (long long)ranges[SECTION_VERTICES].first;
        shape->candidates[lane] = (const scalar *)table->candidates +
                                  ITEM_REALS * (long long)ranges[SECTION_CANDIDATES].first;
        shape->cells[lane] = table->cells + ranges[SECTION_CELLS].first;
    }
    return all_lanes();
}

INLINE mask polygon_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    shape->parameters[POLYTOPE_CONVEX_RADIUS] = size[1];
    return polytope_load(shape, rows, size);
}

INLINE extent polytope_extent(const loaded_shape *shape) {
    real radius = shape->parameters[POLYTOPE_CONVEX_RADIUS];
    extent e = {shape->parameters[POLYTOPE_OUTER_RADIUS] + radius,
                shape->parameters[POLYTOPE_INNER_RADIUS] + radius, radius,
                shape->parameters[POLYTOPE_WIDTH] + REAL(2) * radius};
    return e;
}

INLINE vector polytope_support(const loaded_shape *shape, vector n) {
    return scale(shape->parameters[POLYTOPE_OUTER_RADIUS], support_vertex(shape, n));
}

/* Tries the face at p, then that face's nearest edge, and then the support vertex. */
OUTLINED_ON_CPU feature polytope_feature(const loaded_shape *shape, vector p, vector n) {
    real outer = shape->parameters[POLYTOPE_OUTER_RADIUS];
    p = scale(reciprocal(outer), p);
    vertex_star star;
    polytope_edge edge = walk_to_point(shape, p, n, &star);
    const polytope_face face = star.face;

    /* Beyond the face, only its slope towards that edge counts. Within it, any slope does. */
    vector tilt = subtract(n, face.normal);
    mask beyond = less(edge.room, REAL(-POINT_NOISE));
    real face_slope =
        choose(beyond, dot(tilt, cross(edge.direction, face.normal)), length_of(tilt));
    mask on_face = is_active(face_slope, edge.room, REAL(1)) & greater(face.index, REAL(NO_INDEX));

    real along = dot(edge.direction, subtract(p, edge.start));
    real room = minimum(along, edge.length - along);
    real rise = dot(edge.direction, n);
    mask on_edge = is_active(with_sign_of(along - REAL(0.5) * edge.length, rise), room,
                             REAL(0.5) * reciprocal(edge.length)) &
                   less(absolute(rise), REAL(MAX_ACTIVE_SLOPE));
    vector point = add_scaled(edge.start, clamp(along, REAL(0), edge.length), edge.direction);

    /* A vertex with a level edge is the very end of that edge. */
    mask on_vertex = mask_not(on_face | on_edge);
    /* The face is the more level of an edge's two only if p is near enough for the probe to choose.
     */
    mask near_edge = less(length_squared(subtract(p, point)), REAL(PROBE_RANGE * PROBE_RANGE));
    real inactive_slope = choose(on_face, REAL(LARGEST), zero_unless(near_edge, length_of(tilt)));
    mask level = on_vertex & less(star.slope, REAL(LEVEL_SLOPE));
    point = choose_vector(on_vertex, star.vertex, point);
    edge.direction = choose_vector(level, unit_vector(star.level_edge), edge.direction);
    room = zero_unless(mask_not(level), room);
    on_edge |= level;
    inactive_slope = choose(on_vertex, star.slope, inactive_slope);

    /* The point goes onto the feature, and the normal into the feature's cone. */
    vector foot = add_scaled(p, face.distance - dot(face.normal, p), face.normal);
    point = choose_vector(on_face & mask_not(beyond), foot, point);
    vector normal =
        unit_vector(add_scaled(n, zero_unless(on_edge, -dot(edge.direction, n)), edge.direction));
    feature at = vertex_feature(scale(outer, point), choose_vector(on_face, face.normal, normal));
    vector tangent =
        unit_vector(add_scaled(edge.direction, -dot(edge.direction, at.normal), at.normal));
    at.tangent = choose_vector(on_face | on_edge, tangent, at.tangent);
    at.inactive_slope = inactive_slope;
    mask well_inside = on_face & greater(edge.room, REAL(POINT_NOISE));
    straighten(&at, 0, on_face | on_edge, outer * choose(well_inside, edge.room, room));
    straighten(&at, 1, on_face, outer * edge.room);
    return at;
}

INLINE void polytope_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                                size_rate *rates) {
    (void)shape;
    rates[0] = scale_rate(size[0], p, n);
}

INLINE void polygon_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                               size_rate *rates) {
    polytope_size_rates(shape, size, p, n, rates);
    rates[1].radius = REAL(1);
}

#endif

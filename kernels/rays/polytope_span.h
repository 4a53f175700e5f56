/* A line's span in an exact polytope. Every lane has the same one, at a scale of its own. The time
 * follows its count of faces. */
#ifndef ABUT_RAYS_POLYTOPE_SPAN_H
#define ABUT_RAYS_POLYTOPE_SPAN_H

#include "abi/families.h"
#include "abi/shape_table.h"
#include "convex/tolerances.h"
#include "math/vector3.h"
#include "rays/primitive_spans.h"
#include "rays/span.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/convex/polytope.h"
#include "simd/lanes.h"

/* A flat polytope has this many faces, and a solid one has more. */
#define FLAT_FACE_COUNT 2

INLINE const scalar *face_plane(const loaded_shape *shape, int face) {
    return (const scalar *)shape->table->face_planes +
           ITEM_REALS * (long long)(first_item(shape, 0, SECTION_FACE_PLANES) + face);
}

INLINE vector scaled_vertex(const loaded_shape *shape, int vertex) {
    return scale(shape->parameters[POLYTOPE_OUTER_RADIUS],
                 splat_vector(shape->vertices[0] + ITEM_REALS * (long long)vertex));
}

/* One face, moved out by the convex radius. */
INLINE void widen_by_face(line_span *span, const loaded_shape *shape, const ray *line, int face) {
    const real outer = shape->parameters[POLYTOPE_OUTER_RADIUS];
    const scalar *plane = face_plane(shape, face);
    const vector normal = splat_vector(plane);
    const real slope = dot(normal, line->direction);
    const real offset = outer * splat(plane[3]) + shape->parameters[POLYTOPE_CONVEX_RADIUS];
    const real t = (offset - dot(normal, line->origin)) * reciprocal(slope);
    const vector point = point_on(line, t);

    const table_range loop =
        shape->table->face_loops[first_item(shape, 0, SECTION_FACE_LOOPS) + face];
    const int *vertices =
        shape->table->loop_vertices + first_item(shape, 0, SECTION_LOOP_VERTICES) + loop.first;
    mask is_inside = greater(absolute(slope), REAL(PARALLEL_SLOPE));
    vector start = scaled_vertex(shape, vertices[loop.count - 1]);
    ROLLED for (int k = 0; k < loop.count && any_lane(is_inside); k++) {
        const vector end = scaled_vertex(shape, vertices[k]);
        const vector inward = cross(normal, unit_vector(subtract(end, start)));
        is_inside &= greater(dot(inward, subtract(point, start)), REAL(-POINT_NOISE) * outer);
        start = end;
    }
    widen_span(span, line, is_inside, t, normal, REAL(2 * POINT_NOISE) * (outer + offset));
}

/* The surface of a rounded polytope is its faces, a tube round each edge and a ball at each vertex.
 */
INLINE line_span rounded_polytope_span(const loaded_shape *shape, const ray *line) {
    const table_range *ranges = shape->headers[0]->ranges;
    const real radius = shape->parameters[POLYTOPE_CONVEX_RADIUS];
    line_span span = empty_span();
    const int vertex_count =
        any_lane(greater(radius, REAL(0))) ? ranges[SECTION_VERTICES].count : 0;
    ROLLED for (int vertex = 0; vertex < vertex_count; vertex++) {
        widen_by_ball(&span, line, scaled_vertex(shape, vertex), radius);
    }
    ROLLED for (int vertex = 0; vertex < vertex_count; vertex++) {
        const vector start = scaled_vertex(shape, vertex);
        const table_range own =
            shape->table->vertex_edges[ranges[SECTION_VERTEX_EDGES].first + vertex];
        const polytope_half_edge *edges =
            shape->table->half_edges + ranges[SECTION_HALF_EDGES].first + own.first;
        ROLLED for (int k = 0; k < own.count; k++) {
            if (edges[k].to > vertex) {
                widen_by_tube(&span, line, start,
                              subtract(scaled_vertex(shape, edges[k].to), start), radius);
            }
        }
    }
    ROLLED for (int face = 0; face < ranges[SECTION_FACE_PLANES].count; face++) {
        widen_by_face(&span, shape, line, face);
    }
    /* A flat one's two faces are one plane, which rounding must not put in the wrong order. */
    span.leave =
        choose(less(span.enter, REAL(FAR_AWAY)), maximum(span.enter, span.leave), span.leave);
    return span;
}

INLINE line_span polytope_span(const loaded_shape *shape, const ray *line) {
    const int face_count = shape->headers[0]->ranges[SECTION_FACE_PLANES].count;
    if (has_trait(shape->family, TRAIT_ROUNDED) || face_count <= FLAT_FACE_COUNT) {
        return rounded_polytope_span(shape, line);
    }
    line_span span = whole_line();
    ROLLED for (int face = 0; face < face_count; face++) {
        const scalar *plane = face_plane(shape, face);
        clip_span(&span, line, splat_vector(plane),
                  shape->parameters[POLYTOPE_OUTER_RADIUS] * splat(plane[3]));
    }
    return span;
}

#endif

/* Searches over an exact polytope's vertices and faces, which abi/shape_table.h describes. Lengths
 * are in the polytope's own outer radii. */
#ifndef ABUT_SHAPES_CONVEX_POLYTOPE_SCAN_H
#define ABUT_SHAPES_CONVEX_POLYTOPE_SCAN_H

#include "abi/shape_table.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

/* Among the faces and edges at a point, this much of its slope picks the most level. */
#define SLOPE_WEIGHT BY_PRECISION(1e-3, 1e-6)
/* That choice holds for points within this distance of the edge between two faces. */
#define PROBE_RANGE (0.1 * SLOPE_WEIGHT)
/* A shorter edge has no direction that can be trusted. */
#define MIN_EDGE_LENGTH (8 * LENGTH_NOISE)
/* A point is past a tip if it is this much farther from every edge than twice its room. */
#define PAST_TIP_NOISE (16 * LENGTH_NOISE)

/* A vertex, or a face's unit normal and distance. */
typedef struct {
    vector v;
    real w;
} table_item;

INLINE table_item gather_items(const scalar *const *from) {
    real parts[ITEM_REALS];
    gather_fours(from, parts);
    table_item item = {vector_at(parts), parts[3]};
    return item;
}

/* Each lane's vertices, or its face planes, to be read in step. */
typedef struct {
    const scalar *first[LANES];
    long long last[LANES]; /* the offset of the last item, in reals */
    int min_count;
    bool shared;
} item_list;

INLINE item_list list_items(const loaded_shape *shape, const void *section,
                            const lane_ranges *ranges) {
    item_list list;
    list.min_count = ranges->count[0];
    list.shared = shape->shared;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        list.first[lane] = (const scalar *)section + ITEM_REALS * (long long)ranges->first[lane];
        list.last[lane] = ITEM_REALS * (ranges->count[lane] - 1LL);
        list.min_count =
            ranges->count[lane] < list.min_count ? ranges->count[lane] : list.min_count;
    }
    return list;
}

/* A lane that has fewer items repeats its last. */
INLINE table_item read_item(const item_list *list, long long index) {
    const long long offset = ITEM_REALS * index;
    const scalar *from[LANES];
    if (LANES == 1 || list->shared) {
        const scalar *all = list->first[0] + offset;
        table_item item = {splat_vector(all), splat(all[3])};
        return item;
    }
    if (index < list->min_count) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            from[lane] = list->first[lane] + offset;
        }
        return gather_items(from);
    }
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        from[lane] = list->first[lane] + (offset < list->last[lane] ? offset : list->last[lane]);
    }
    return gather_items(from);
}

/* The vertex at each lane's own place in its faces' loops. */
OUTLINED_ON_CPU vector loop_vertex(const loaded_shape *shape, real place) {
    const scalar *vertices = (const scalar *)shape->table->vertices;
    const int *indices = shape->table->loop_vertices;
    const scalar *from[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int vertex = indices[shape->first_loop_vertex[lane] + (int)LANE(place, lane)];
        ASSERT(vertex >= 0 && vertex < shape->vertices.count[lane]);
        from[lane] = vertices + ITEM_REALS * ((long long)shape->vertices.first[lane] + vertex);
    }
    return gather_vectors(from);
}

/* The edge that falls away least steeply from the support vertex `from`, and the sine of its slope.
 */
OUTLINED_ON_CPU vector most_level_edge(const loaded_shape *shape, vector from, vector n,
                                       real *slope) {
    real best = REAL(2); /* above the square of any sine */
    vector result = n;
    const item_list vertices = list_items(shape, shape->table->vertices, &shape->vertices);
    ROLLED for (int index = 0; index < shape->vertices.max_count; index++) {
        vector edge = subtract(read_item(&vertices, index).v, from);
        real span = length_squared(edge);
        real fall = square(dot(edge, n));
        mask better =
            greater(span, REAL(MIN_EDGE_LENGTH * MIN_EDGE_LENGTH)) & less(fall, best * span);
        result = choose_vector(better, edge, result);
        best = choose(better, fall * reciprocal(span), best);
    }
    *slope = square_root(best);
    return result;
}

typedef struct {
    vector normal;
    real distance;
    real first, count; /* its loop */
} polytope_face;

/* The face that p is on, or the most level of several: the one that a probe from p along n is
 * highest above. */
OUTLINED_ON_CPU polytope_face face_at(const loaded_shape *shape, vector p, vector n) {
    vector probe = add_scaled(p, REAL(SLOPE_WEIGHT), n);
    polytope_face result = {n, REAL(0), REAL(0), REAL(0)};
    real best = REAL(-LARGEST);
    real best_index = REAL(0);
    real best_tilt = REAL(0);
    const item_list planes = list_items(shape, shape->table->face_planes, &shape->faces);
    ROLLED for (int index = 0; index < shape->faces.max_count; index++) {
        table_item plane = read_item(&planes, index);
        real height = dot(plane.v, probe) - plane.w;
        real tilt = length_squared(subtract(plane.v, n));
        /* Rounding hides the probe's preference between faces that are nearly level. */
        mask tied = less(absolute(height - best), REAL(LENGTH_NOISE));
        mask better = choose_mask(tied, less(tilt, best_tilt), greater(height, best));
        result.normal = choose_vector(better, plane.v, result.normal);
        result.distance = choose(better, plane.w, result.distance);
        best_index = choose(better, splat((scalar)index), best_index);
        best_tilt = choose(better, tilt, best_tilt);
        best = choose(better, height, best);
    }
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int face = (int)LANE(best_index, lane);
        ASSERT(face < shape->faces.count[lane]);
        table_range loop = shape->table->face_loops[shape->faces.first[lane] + face];
        LANE(result.first, lane) = (scalar)loop.first;
        LANE(result.count, lane) = (scalar)loop.count;
    }
    return result;
}

typedef struct {
    vector start, direction;
    real length;
    real room; /* from p to the face's nearest edge, which may be another; negative outside */
} polytope_edge;

/* The face's edge that p is on or nearest, or the more level of two. */
INLINE polytope_edge edge_at(const loaded_shape *shape, const polytope_face *face, vector p,
                             vector n) {
    polytope_edge result = {p, n, REAL(1), REAL(1)};
    real best = REAL(LARGEST);
    real nearest = REAL(LARGEST);
    real last = face->count - REAL(1);
    vector start = loop_vertex(shape, face->first + last);
    ROLLED for (real k = REAL(0); any_lane(less(k, face->count)); k += REAL(1)) {
        vector end = loop_vertex(shape, face->first + minimum(k, last));
        real length = length_of(subtract(end, start));
        vector direction = scale(reciprocal(length), subtract(end, start));
        vector offset = subtract(p, start);
        real room = dot(cross(face->normal, direction), offset);
        real along = dot(direction, offset);
        real apart = absolute(room) + maximum(maximum(-along, along - length), REAL(0));
        real score = apart + REAL(SLOPE_WEIGHT) * absolute(dot(direction, n));
        nearest = minimum(apart, nearest);
        mask long_enough = greater(length, REAL(MIN_EDGE_LENGTH));
        mask better = long_enough & less(score, best);
        result.start = choose_vector(better, start, result.start);
        result.direction = choose_vector(better, direction, result.direction);
        result.length = choose(better, length, result.length);
        best = choose(better, score, best);
        /* A short edge's direction is in doubt, and so is its line far away. */
        room += REAL(LENGTH_NOISE) * absolute(along) * reciprocal(length);
        result.room = choose(long_enough, minimum(room, result.room), result.room);
        start = end;
    }
    /* Far beyond a needle's tip, p is still within rounding of both its sides' lines. */
    mask past_tip = greater(nearest, REAL(2) * absolute(result.room) + REAL(PAST_TIP_NOISE));
    result.room = choose(past_tip, -nearest, result.room);
    return result;
}

#endif

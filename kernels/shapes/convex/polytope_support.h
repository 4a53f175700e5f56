/* An exact polytope's support function, from its cube map, which abi/shape_table.h describes.
 *
 * The direction's cell lists every vertex that can be the farthest, so there is no hill climbing,
 * and no plateau to stop on. Most cells are one block, however many vertices the polytope has.
 * Lengths are in the polytope's own outer radii. */
#ifndef ABUT_SHAPES_CONVEX_POLYTOPE_SUPPORT_H
#define ABUT_SHAPES_CONVEX_POLYTOPE_SUPPORT_H

#include "abi/shape_table.h"
#include "math/vector3.h"
#include "shapes/common/cube_map.h"
#include "shapes/common/shape.h"
#include "simd/assertions.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/strip.h"

/* Where a vertex has its own index among its reals. */
#define VERTEX_INDEX 3

typedef struct {
    vector point;
    real index;
} polytope_vertex;

INLINE const scalar *vertex_address(const loaded_shape *shape, int lane, scalar index) {
    ASSERT(index >= 0 && (int)index < shape->headers[lane]->ranges[SECTION_VERTICES].count);
    return shape->vertices[lane] + ITEM_REALS * (long long)(int)index;
}

INLINE polytope_vertex read_vertices(const scalar *const *from) {
    real parts[ITEM_REALS];
#ifdef __CUDACC__
    load_table_four(from[0], parts);
#else
    gather_fours(from, parts);
#endif
    polytope_vertex result = {vector_at(parts), parts[VERTEX_INDEX]};
    return result;
}

/* Each lane's own vertex. */
INLINE polytope_vertex gather_vertices(const loaded_shape *shape, real index) {
    scalar indices[LANES];
    store_lanes(indices, index);
    const scalar *from[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        from[lane] = vertex_address(shape, lane, indices[lane]);
    }
    return read_vertices(from);
}

/* A vector for each lane, from which a strip's own is read. */
typedef struct {
    scalar x[LANES], y[LANES], z[LANES];
} lane_vectors;

INLINE void store_vectors(vector v, lane_vectors *to) {
    store_lanes(to->x, v.x);
    store_lanes(to->y, v.y);
    store_lanes(to->z, v.z);
    keep_in_memory(to);
}

typedef struct {
    strip x, y, z;
} strip_points;

/* `from` points to the first of a strip's x values, within a block. */
INLINE strip_points load_points(const scalar *from) {
    strip_points points = {load_strip(from), load_strip(from + BLOCK_VERTICES),
                           load_strip(from + BLOCK_VERTICES + BLOCK_VERTICES)};
    return points;
}

INLINE const scalar *indices_of(const scalar *from) { return from + BLOCK_REALS - BLOCK_VERTICES; }

INLINE strip dot_strip(strip_points points, const lane_vectors *v, int lane) {
    return v->x[lane] * points.x + v->y[lane] * points.y + v->z[lane] * points.z;
}

/* One lane's candidates. */
typedef struct {
    const scalar *first;
    int block_count;
} candidate_list;

INLINE candidate_list list_candidates(const loaded_shape *shape, const scalar *cells, int lane) {
    ASSERT((int)cells[lane] < shape->headers[lane]->ranges[SECTION_CELLS].count);
    table_range blocks = shape->cells[lane][(int)cells[lane]];
    candidate_list list = {shape->candidates[lane] + BLOCK_REALS * (long long)blocks.first,
                           blocks.count};
    return list;
}

/* For each place in a strip: the greatest value so far, and that vertex's index. */
typedef struct {
    strip value, index;
} best_candidates;

INLINE void keep_best(strip value, const scalar *from, best_candidates *best) {
    best->index = strip_if_greater(value, best->value, load_strip(indices_of(from)), best->index);
    best->value = strip_maximum(value, best->value);
}

/* One look-up, between its steps. Each step waits long for the one before, so two polytopes are
 * taken through them side by side. */
typedef struct {
    scalar cells[LANES];
    lane_vectors normals;
    scalar heights[LANES][STRIP_WIDTH];
    const scalar *indices[LANES]; /* of those vertices: in the table, or else in `best_indices` */
    scalar best_indices[LANES][STRIP_WIDTH];
    scalar places[LANES];
} support_lookup;

INLINE void find_cells(const loaded_shape *shape, vector n, support_lookup *lookup) {
    store_lanes(lookup->cells, cell_of(shape->cells_per_side, n));
    store_vectors(n, &lookup->normals);
}

/* Measures the first strip of each of these lanes, and returns the bits of those that have more.
 * The other lanes get vertex 0, and read nothing of a large table that is seldom in the cache. */
INLINE unsigned measure_first_strips(const loaded_shape *shape, unsigned lanes,
                                     support_lookup *lookup) {
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        store_strip(lookup->heights[lane], splat_strip(0));
        lookup->indices[lane] = shape->vertices[lane] + VERTEX_INDEX;
    }
    unsigned unfinished = 0;
    FOR_EACH_BIT (lane, lanes) {
        candidate_list list = list_candidates(shape, lookup->cells, lane);
        store_strip(lookup->heights[lane],
                    dot_strip(load_points(list.first), &lookup->normals, lane));
        lookup->indices[lane] = indices_of(list.first);
        unfinished |= (unsigned)(list.block_count > 1 || STRIP_WIDTH < BLOCK_VERTICES) << lane;
    }
    return unfinished;
}

INLINE void measure_other_strips(const loaded_shape *shape, unsigned lanes,
                                 support_lookup *lookup) {
    FOR_EACH_BIT (lane, lanes) {
        candidate_list list = list_candidates(shape, lookup->cells, lane);
        best_candidates best = {load_strip(lookup->heights[lane]),
                                load_strip(lookup->indices[lane])};
        ROLLED for (int block = STRIP_WIDTH == BLOCK_VERTICES; block < list.block_count; block++) {
            UNROLLED for (int k = 0; k < BLOCK_VERTICES; k += STRIP_WIDTH) {
                const scalar *from = list.first + BLOCK_REALS * (long long)block + k;
                keep_best(dot_strip(load_points(from), &lookup->normals, lane), from, &best);
            }
        }
        store_strip(lookup->heights[lane], best.value);
        store_strip(lookup->best_indices[lane], best.index);
        lookup->indices[lane] = lookup->best_indices[lane];
    }
}

INLINE void find_highest(support_lookup *lookup) {
    store_lanes(lookup->places, place_of_greatest(lookup->heights));
    keep_in_memory(lookup->places);
}

INLINE polytope_vertex read_highest(const loaded_shape *shape, const support_lookup *lookup) {
    const scalar *from[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        from[lane] = vertex_address(shape, lane, lookup->indices[lane][(int)lookup->places[lane]]);
    }
    return read_vertices(from);
}

#ifdef __CUDACC__
/* The threads of a warp are in different cells, so each load is a separate access for each thread.
 * These functions take four numbers with one, and need no stack. */
INLINE void load_block_part(const scalar *block, int part, real *values) {
    UNROLLED for (int k = 0; k < BLOCK_VERTICES; k += 4) {
        load_table_four(block + part * BLOCK_VERTICES + k, values + k);
    }
}

INLINE void measure_block(const scalar *block, vector n, real *heights) {
    real parts[3][BLOCK_VERTICES];
    UNROLLED for (int part = 0; part < 3; part++) { load_block_part(block, part, parts[part]); }
    UNROLLED for (int k = 0; k < BLOCK_VERTICES; k++) {
        heights[k] = dot(n, make_vector(parts[0][k], parts[1][k], parts[2][k]));
    }
}

/* Near the normal of a face with many vertices the list is long, and manifolds look just there. It
 * is cheaper to keep track of the best block than of the best vertex. */
INLINE const scalar *highest_block(candidate_list list, vector n) {
    const scalar *end = list.first + BLOCK_REALS * (long long)list.block_count;
    const scalar *best_block = list.first;
    real best_height = REAL(-LARGEST);
    ROLLED for (const scalar *block = list.first; block != end; block += BLOCK_REALS) {
        real heights[BLOCK_VERTICES];
        measure_block(block, n, heights);
        real height = best_height;
        UNROLLED for (int k = 0; k < BLOCK_VERTICES; k++) { height = maximum(heights[k], height); }
        best_block = greater(height, best_height) ? block : best_block;
        best_height = height;
    }
    return best_block;
}

/* A vertex that is farthest along n, or some vertex if it is not `wanted`. */
INLINE polytope_vertex find_support_vertex(const loaded_shape *shape, vector n, mask wanted) {
    const scalar cell = cell_of(shape->cells_per_side, n);
    const candidate_list list = list_candidates(shape, &cell, 0);
    const scalar *block = wanted && list.block_count > 1 ? highest_block(list, n) : list.first;
    real heights[BLOCK_VERTICES];
    real indices[BLOCK_VERTICES];
    measure_block(block, n, heights);
    load_block_part(block, ITEM_REALS - 1, indices);
    real best_height = heights[0];
    real best_index = indices[0];
    UNROLLED for (int k = 1; k < BLOCK_VERTICES; k++) {
        best_index = choose(greater(heights[k], best_height), indices[k], best_index);
        best_height = maximum(heights[k], best_height);
    }
    return gather_vertices(shape, best_index);
}
#else
/* A vertex that is farthest along n. Lanes that are not `wanted` get some vertex. */
OUTLINED_ON_CPU polytope_vertex find_support_vertex(const loaded_shape *shape, vector n,
                                                    mask wanted) {
    support_lookup lookup;
    find_cells(shape, n, &lookup);
    measure_other_strips(shape, measure_first_strips(shape, lane_bits(wanted), &lookup), &lookup);
    find_highest(&lookup);
    return read_highest(shape, &lookup);
}
#endif

/* The same for two polytopes. */
INLINE void find_support_vertices(const loaded_shape *const *shapes, const vector *normals,
                                  mask wanted, polytope_vertex *results) {
    support_lookup lookups[2];
    unsigned unfinished[2];
    UNROLLED for (int k = 0; k < 2; k++) { find_cells(shapes[k], normals[k], &lookups[k]); }
    UNROLLED for (int k = 0; k < 2; k++) {
        unfinished[k] = measure_first_strips(shapes[k], lane_bits(wanted), &lookups[k]);
    }
    UNROLLED for (int k = 0; k < 2; k++) {
        measure_other_strips(shapes[k], unfinished[k], &lookups[k]);
    }
    UNROLLED for (int k = 0; k < 2; k++) { find_highest(&lookups[k]); }
    UNROLLED for (int k = 0; k < 2; k++) { results[k] = read_highest(shapes[k], &lookups[k]); }
}

INLINE vector support_vertex(const loaded_shape *shape, vector n) {
    return find_support_vertex(shape, n, all_lanes()).point;
}

#endif

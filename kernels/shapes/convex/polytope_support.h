/* An exact polytope's support function, from its cube map, which abi/shape_table.h describes.
 *
 * The direction's cell lists every vertex that can be the farthest, so there is no hill climbing,
 * and no plateau to stop on. Most cells are one block, however many vertices the polytope has.
 * Lengths are in the polytope's own outer radii. */
#ifndef ABUT_SHAPES_CONVEX_POLYTOPE_SUPPORT_H
#define ABUT_SHAPES_CONVEX_POLYTOPE_SUPPORT_H

#include "abi/shape_table.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "simd/assertions.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/strip.h"

/* Adding this and taking it away again rounds a small number to an integer. */
#define ROUND_TO_INTEGER BY_PRECISION(12582912.0, 6755399441055744.0)

typedef struct {
    vector point;
    real index;
} polytope_vertex;

/* Each lane's own vertex. */
INLINE polytope_vertex gather_vertices(const loaded_shape *shape, real index) {
    const scalar *vertices = (const scalar *)shape->table->vertices;
    const scalar *from[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int vertex = (int)LANE(index, lane);
        ASSERT(vertex >= 0 && vertex < shape->vertices.count[lane]);
        from[lane] = vertices + ITEM_REALS * (long long)(shape->vertices.first[lane] + vertex);
    }
    real parts[ITEM_REALS];
    gather_fours(from, parts);
    polytope_vertex result = {vector_at(parts), parts[3]};
    return result;
}

/* The row or the column of a coordinate from -1 to 1. On a boundary, either will do. */
INLINE real cell_coordinate(real x, real per_side) {
    real middle = REAL(0.5) * per_side;
    real unrounded = clamp(x * middle + (middle - REAL(0.5)), REAL(0), per_side - REAL(1));
    return (unrounded + REAL(ROUND_TO_INTEGER)) - REAL(ROUND_TO_INTEGER);
}

/* A direction that is zero or not a number gets cell 0. */
INLINE real cell_of(const loaded_shape *shape, vector n) {
    vector size = magnitudes(n);
    mask along_z = greater(size.z, maximum(size.x, size.y));
    mask along_y = greater(size.y, size.x);
    vector turned = choose_vector(along_y, make_vector(n.y, n.z, n.x), n);
    turned = choose_vector(along_z, make_vector(n.z, n.x, n.y), turned);
    real side =
        choose(along_z, REAL(4), zero_unless(along_y, REAL(2))) + one_if(less(turned.x, REAL(0)));

    real per_side = shape->cells_per_side;
    real inverse = reciprocal(absolute(turned.x));
    real cell = (side * per_side + cell_coordinate(turned.z * inverse, per_side)) * per_side +
                cell_coordinate(turned.y * inverse, per_side);
    return zero_unless(is_finite(cell), cell);
}

/* One lane's candidates, and its direction. */
typedef struct {
    const scalar *first, *end;
    scalar x, y, z;
} candidate_list;

INLINE candidate_list list_candidates(const loaded_shape *shape, const real *cell, const vector *n,
                                      int lane) {
    const table_range *ranges = shape->headers[lane]->ranges;
    ASSERT((int)LANE(*cell, lane) < ranges[SECTION_CELLS].count);
    table_range blocks = shape->table->cells[ranges[SECTION_CELLS].first + (int)LANE(*cell, lane)];
    const scalar *first = (const scalar *)shape->table->candidates +
                          ITEM_REALS * (long long)ranges[SECTION_CANDIDATES].first +
                          BLOCK_REALS * (long long)blocks.first;
    candidate_list list = {first, first + BLOCK_REALS * (long long)blocks.count, LANE(n->x, lane),
                           LANE(n->y, lane), LANE(n->z, lane)};
    return list;
}

/* `x` points to the first of a strip's x values, within a block. */
INLINE strip strip_heights(const candidate_list *list, const scalar *x) {
    const scalar *y = x + BLOCK_VERTICES;
    const scalar *z = y + BLOCK_VERTICES;
    return list->x * load_strip(x) + list->y * load_strip(y) + list->z * load_strip(z);
}

/* For each place in a strip: the greatest height so far, and that vertex's index. */
typedef struct {
    strip height, index;
} highest_candidates;

/* `x` is the strip's place in its block, as above. */
INLINE void keep_highest(strip height, const scalar *x, highest_candidates *best) {
    strip index = load_strip(x + BLOCK_REALS - BLOCK_VERTICES);
    best->index = strip_if_greater(height, best->height, index, best->index);
    best->height = strip_if_greater(height, best->height, height, best->height);
}

INLINE void scan_block(const candidate_list *list, const scalar *block, highest_candidates *best) {
    UNROLLED for (int k = 0; k < BLOCK_VERTICES; k += STRIP_WIDTH) {
        keep_highest(strip_heights(list, block + k), block + k, best);
    }
}

/* A knock-out among the places of the strips, for all the lanes at once. */
INLINE real index_of_highest(scalar (*heights)[STRIP_WIDTH], scalar (*indices)[STRIP_WIDTH]) {
    real height[STRIP_WIDTH];
    real index[STRIP_WIDTH];
    transpose_strips(heights, height);
    transpose_strips(indices, index);
    UNROLLED for (int half = STRIP_WIDTH / 2; half > 0; half /= 2) {
        UNROLLED for (int k = 0; k < half; k++) {
            index[k] = choose(greater(height[k + half], height[k]), index[k + half], index[k]);
            height[k] = maximum(height[k + half], height[k]);
        }
    }
    return index[0];
}

/* A vertex that is farthest along n. Lanes that are not `wanted` get some vertex.
 *
 * Every lane's first block is scanned with no branch. The few longer lists are finished afterwards.
 */
OUTLINED_ON_CPU polytope_vertex find_support_vertex(const loaded_shape *shape, vector n,
                                                    mask wanted) {
    real cell = cell_of(shape, n);
    scalar heights[LANES][STRIP_WIDTH];
    scalar indices[LANES][STRIP_WIDTH];
    unsigned unfinished = 0;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        candidate_list list = list_candidates(shape, &cell, &n, lane);
        highest_candidates best = {splat_strip((scalar)-LARGEST), splat_strip(0)};
        scan_block(&list, list.first, &best);
        store_strip(heights[lane], best.height);
        store_strip(indices[lane], best.index);
        unfinished |= (unsigned)(list.end - list.first > BLOCK_REALS) << lane;
    }
    FOR_EACH_BIT (lane, unfinished & lane_bits(wanted)) {
        candidate_list list = list_candidates(shape, &cell, &n, lane);
        highest_candidates best = {load_strip(heights[lane]), load_strip(indices[lane])};
        ROLLED for (const scalar *block = list.first + BLOCK_REALS; block < list.end;
                    block += BLOCK_REALS) {
            scan_block(&list, block, &best);
        }
        store_strip(heights[lane], best.height);
        store_strip(indices[lane], best.index);
    }

    return gather_vertices(shape, index_of_highest(heights, indices));
}

INLINE vector support_vertex(const loaded_shape *shape, vector n) {
    return find_support_vertex(shape, n, all_lanes()).point;
}

#endif

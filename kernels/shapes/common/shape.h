/* One shape in each lane, loaded from the table. All the lanes have the same family.
 *
 * Every family provides
 *
 *   mask name_load(loaded_shape *, const shape_rows *, const real *size)
 *
 * which sets the members that its other functions read, and is false where the sizes are unfit. */
#ifndef ABUT_SHAPES_COMMON_SHAPE_H
#define ABUT_SHAPES_COMMON_SHAPE_H

#include "abi/shape_table.h"
#include "math/vector3.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

#define SHAPE_PARAMETERS 4

/* Each lane's range in one section of the table. */
typedef struct {
    int first[LANES], count[LANES];
    int max_count;
} lane_ranges;

typedef struct {
    int family, geometry;
    const shape_table *table;
    real parameters[SHAPE_PARAMETERS]; /* each family names its own */

    /* Of a smooth shape. */
    vector axes;    /* its proxy ellipsoid's, which are the lengths of its unit frame */
    real sharpness; /* ∇²φ changes by its own size over 1/sharpness of the unit frame */

    /* The extent's, in the pair's unit of length. The convex solver sets it. */
    real convex_radius;

    /* Of a shape that has items in the table's sections. */
    lane_ranges faces; /* a smooth polytope's */
    int first_user_word[LANES];
    bool shared; /* every lane has the same row of the table */

    /* Of an exact polytope. Its support function's sections are found once, and the rest at need.
     */
    const shape_header *headers[LANES];
    const scalar *vertices[LANES], *candidates[LANES];
    const table_range *cells[LANES];
    real unscaled_radius; /* a polytope's outer radius at a scale of 1 */
    real cells_per_side;  /* of its cube map */
} loaded_shape;

/* The rows of a table that are being loaded. */
typedef struct {
    const shape_table *table;
    int row[LANES];
    bool shared;
} shape_rows;

/* Reads `count` of each row's values from `first` on. Both are multiples of 4. */
INLINE void read_values(const shape_rows *rows, int first, int count, real *result) {
    ASSERT(first % 4 == 0 && count % 4 == 0 && first + count <= SHAPE_VALUES);
    UNROLLED for (int k = 0; k < count; k += 4) {
        const scalar *from[LANES];
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            from[lane] = (const scalar *)rows->table->values +
                         (long long)rows->row[lane] * SHAPE_VALUES + first + k;
        }
        if (rows->shared) {
            UNROLLED for (int part = 0; part < 4; part++) {
                result[k + part] = splat(from[0][part]);
            }
        } else {
            gather_fours(from, result + k);
        }
    }
}

INLINE real read_value(const shape_rows *rows, int which) {
    real four[4];
    read_values(rows, which - which % 4, 4, four);
    return four[which % 4];
}

INLINE table_range range_of(const shape_rows *rows, int lane, int section) {
    return rows->table->headers[rows->row[lane]].ranges[section];
}

/* Where one lane's items start in a section, for an exact polytope. */
INLINE int first_item(const loaded_shape *shape, int lane, int section) {
    return shape->headers[lane]->ranges[section].first;
}

/* Each range leaves out its first `skipped` items. */
INLINE void read_ranges(const shape_rows *rows, int section, int skipped, lane_ranges *result) {
    table_range range = range_of(rows, 0, section);
    result->max_count = range.count - skipped;
    for (int lane = 0; lane < LANES; lane++) {
        result->first[lane] = range.first + skipped;
        result->count[lane] = range.count - skipped;
    }
    for (int lane = 1; lane < LANES && !rows->shared; lane++) {
        range = range_of(rows, lane, section);
        result->first[lane] = range.first + skipped;
        result->count[lane] = range.count - skipped;
        if (result->count[lane] > result->max_count) {
            result->max_count = result->count[lane];
        }
    }
}

#endif

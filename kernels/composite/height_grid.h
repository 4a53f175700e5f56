/* A height field's samples, cells and pyramid. */
#ifndef ABUT_COMPOSITE_HEIGHT_GRID_H
#define ABUT_COMPOSITE_HEIGHT_GRID_H

#include "abi/composite_table.h"
#include "abi/shape_table.h"
#include "composite/view.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "simd/lanes.h"

/* A sample, a cell or a node of the pyramid, by its place along x and y. */
typedef struct {
    int i, j;
} grid_place;

typedef struct {
    const scalar *heights, *values;
    const float *pyramid;
    const int *levels;
    grid_place cells; /* their counts */
    bool is_anti;     /* each cell's diagonal falls in y as it rises in x */
} height_grid;

INLINE grid_place make_place(int i, int j) {
    const grid_place place = {i, j};
    return place;
}

INLINE height_grid open_grid(const composite_view *view) {
    const shape_table *table = view->table;
    const scalar *values = values_of(view);
    const height_grid grid = {(const scalar *)table->heights +
                                  ITEM_REALS * first_in(view, SECTION_HEIGHTS),
                              values,
                              table->pyramid + first_in(view, SECTION_PYRAMID),
                              table->pyramid_levels + first_in(view, SECTION_PYRAMID_LEVELS),
                              {(int)values[VALUE_SAMPLES] - 1, (int)values[VALUE_SAMPLES + 1] - 1},
                              values[VALUE_DIAGONAL] < 0};
    return grid;
}

INLINE bool is_sample(const height_grid *grid, grid_place at) {
    return at.i >= 0 && at.j >= 0 && at.i <= grid->cells.i && at.j <= grid->cells.j;
}

INLINE int sample_offset(const height_grid *grid, grid_place at) {
    return at.i * (grid->cells.j + 1) + at.j;
}

INLINE const scalar *sample_address(const height_grid *grid, grid_place at) {
    return grid->heights + sample_offset(grid, at);
}

INLINE scalar height_of_sample(const height_grid *grid, grid_place at) {
    return *sample_address(grid, at);
}

/* The point at this height over a sample. */
INLINE triple point_over(const height_grid *grid, grid_place at, scalar height) {
    const scalar *first = grid->values + VALUE_FIRST_SAMPLE;
    const scalar *spacing = grid->values + VALUE_SPACING;
    return make_triple(first[0] + (scalar)at.i * spacing[0], first[1] + (scalar)at.j * spacing[1],
                       height);
}

INLINE triple sample_point(const height_grid *grid, grid_place at) {
    return point_over(grid, at, height_of_sample(grid, at));
}

/* How many cells a coordinate is from the first sample. */
INLINE scalar grid_coordinate(const height_grid *grid, int axis, scalar x) {
    return (x - grid->values[VALUE_FIRST_SAMPLE + axis]) *
           inverse_of(grid->values[VALUE_SPACING + axis]);
}

/* The nearest of `count` cells to such a coordinate. */
INLINE int nearest_cell(scalar coordinate, int count) {
    return coordinate > 0 ? (int)lesser_of(coordinate, (scalar)(count - 1)) : 0;
}

INLINE int offset_in_level(const height_grid *grid, int level, grid_place node) {
    const int columns = ((grid->cells.j - 1) >> level) + 1;
    return node.i * columns + node.j;
}

/* The greatest height in a node of the pyramid, or in a cell. */
INLINE scalar top_of_node(const height_grid *grid, int level, grid_place node) {
    if (level > 0) {
        return (scalar)grid->pyramid[grid->levels[level] + offset_in_level(grid, level, node)];
    }
    const scalar *near = sample_address(grid, node);
    const scalar *far = near + grid->cells.j + 1;
    return greater_of(greater_of(near[0], near[1]), greater_of(far[0], far[1]));
}

/* The lowest level in which 2 by 2 nodes hold all the cells from `first` to `last`. */
INLINE int level_over(grid_place first, grid_place last) {
    int level = 0;
    ROLLED while ((last.i >> level) - (first.i >> level) > 1 ||
                  (last.j >> level) - (first.j >> level) > 1) {
        level++;
    }
    return level;
}

INLINE int first_triangle_of(const height_grid *grid, grid_place cell) {
    return 2 * (cell.i * grid->cells.j + cell.j);
}

/* The samples of a cell's first triangle or its second, anticlockwise from above. */
INLINE void list_grid_corners(const height_grid *grid, grid_place cell, bool is_first,
                              grid_place *corners) {
    const int i = cell.i;
    const int j = cell.j;
    if (grid->is_anti) {
        corners[0] = make_place(i + is_first, j);
        corners[1] = make_place(i + 1, j + is_first);
        corners[2] = make_place(i, j + 1);
    } else {
        corners[0] = make_place(i, j);
        corners[1] = make_place(i + 1, j + !is_first);
        corners[2] = make_place(i + is_first, j + 1);
    }
}

INLINE void find_grid_corners(const height_grid *grid, int triangle, grid_place *corners) {
    const int i = (int)((unsigned)triangle / 2 / (unsigned)grid->cells.j);
    list_grid_corners(grid, make_place(i, triangle / 2 - i * grid->cells.j), triangle % 2 == 0,
                      corners);
}

/* The triangle that is under a point, or one at the nearest border. */
INLINE int triangle_beneath(const height_grid *grid, triple point) {
    const scalar u = grid_coordinate(grid, 0, point.x);
    const scalar v = grid_coordinate(grid, 1, point.y);
    const grid_place cell = {nearest_cell(u, grid->cells.i), nearest_cell(v, grid->cells.j)};
    const scalar across = v - (scalar)cell.j;
    return first_triangle_of(grid, cell) +
           (u - (scalar)cell.i < (grid->is_anti ? 1 - across : across));
}

#endif

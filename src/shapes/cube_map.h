/* A polytope's cube map, from which its support function is read. abi/shape_table.h has the layout.
 */
#ifndef ABUT_SOURCE_SHAPES_CUBE_MAP_H
#define ABUT_SOURCE_SHAPES_CUBE_MAP_H

#include <stdbool.h>

#include "abi/shape_table.h"
#include "shapes/polytope_items.h"
#include "shapes/table.h"

typedef struct {
    table_range *cells;
    double (*blocks)[ITEM_REALS][BLOCK_VERTICES];
    int cells_per_side, cell_count, block_count;
} cube_map;

/* Fills in a struct of zeros, and returns false if there is no memory. Free it either way. */
bool abut_build_cube_map(const polytope_items *items, cube_map *map);

/* The height of a polytope's highest vertex along a unit normal, in outer radii from its centre. */
double abut_support_height(const shape_record *record, const double normal[3]);

/* The direction through a point of one cell of any cube map. `u` and `v` go from 0 to 1 across it.
 */
void abut_cell_direction(int cell, int cells_per_side, double u, double v, double direction[3]);

void abut_free_cube_map(cube_map *map);

#endif

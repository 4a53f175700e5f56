/* Which edges leave each vertex of a polytope, and which face is across each edge. */
#ifndef ABUT_SOURCE_SHAPES_ADJACENCY_H
#define ABUT_SOURCE_SHAPES_ADJACENCY_H

#include <stdbool.h>

#include "abi/shape_table.h"
#include "shapes/polytope_items.h"

/* These are the sections of the same names in abi/shape_table.h. */
typedef struct {
    table_range *vertex_edges;
    polytope_half_edge *half_edges;
    int half_edge_count;
    int *loop_neighbors;
} polytope_adjacency;

/* Fills in a struct of zeros, and returns false if there is no memory. Free it either way. */
bool abut_find_adjacency(const polytope_items *items, polytope_adjacency *adjacency);

void abut_free_adjacency(polytope_adjacency *adjacency);

#endif

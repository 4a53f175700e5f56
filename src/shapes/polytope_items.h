/* The vertices and faces of one exact polytope, whichever way they were found. */
#ifndef ABUT_SOURCE_SHAPES_POLYTOPE_ITEMS_H
#define ABUT_SOURCE_SHAPES_POLYTOPE_ITEMS_H

#include "abi/shape_table.h"

/* A vertex (x, y, z, unused), or a face plane (normal, distance). */
typedef double table_item[ITEM_REALS];

/* The arrays are as abi/shape_table.h describes them, and their lengths are in outer radii. */
typedef struct {
    table_item *vertices, *face_planes;
    table_range *face_loops;
    int *loop_vertices;
    int vertex_count, face_count, loop_vertex_count;
    double outer_radius, inner_radius;
} polytope_items;

#endif

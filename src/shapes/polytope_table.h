/* Makes the table of one exact polytope from its vertices and faces, whichever way they were found.
 */
#ifndef ABUT_SOURCE_SHAPES_POLYTOPE_TABLE_H
#define ABUT_SOURCE_SHAPES_POLYTOPE_TABLE_H

#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "shapes/table.h"

/* A vertex (x, y, z, unused), or a face plane (normal, distance). */
typedef double table_item[ITEM_REALS];

/* A polytope's items, as abi/shape_table.h describes them. Lengths are in outer radii. */
typedef struct {
    table_item *vertices, *face_planes;
    table_range *face_loops;
    int *loop_vertices;
    int vertex_count, face_count, loop_vertex_count;
    double outer_radius;
} polytope_items;

/* Derives the adjacency, the cube map, the inner radius and the width, and makes the table. The
 * record has the family, and any size but the scale. This writes each vertex's index into its
 * fourth number. Returns NULL with `error` set on failure. */
abut_shapes *abut_polytope_table(const polytope_items *items, shape_record *record,
                                 const double center[3], double scale, abut_error *error);

#endif

/* Finds which of a mesh's edges are bent, and which of its vertices are peaks. */
#ifndef ABUT_SOURCE_COMPOSITES_MESH_FEATURES_H
#define ABUT_SOURCE_COMPOSITES_MESH_FEATURES_H

#include "abi/composite_table.h"
#include "abut/core.h"
#include "shapes/polytope_items.h"

/* The sections of abi/composite_table.h. */
typedef struct {
    table_item *vertices;
    mesh_triangle *triangles;
    int *rings;
    int vertex_count, triangle_count, ring_size;
} mesh_items;

/* The triangle's least height. A needle's is within rounding of zero. */
double abut_triangle_height(const double *const corners[3]);

/* The greatest size of any of its coordinates, which sets their rounding. */
double abut_triangle_reach(const double *const corners[3]);

/* Given the vertices and each triangle's own, this fills in the rest. The caller frees the rings.
 */
abut_result abut_find_mesh_features(mesh_items *mesh, abut_error *error);

#endif

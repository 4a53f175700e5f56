/* A closed surface of triangles with a sphere's topology, as half-edges.
 *
 * Triangle t has the half-edges 3t, 3t + 1 and 3t + 2, anticlockwise from outside. Each one's twin
 * runs the other way in the neighbouring triangle. */
#ifndef ABUT_SOURCE_SHAPES_SURFACE_H
#define ABUT_SOURCE_SHAPES_SURFACE_H

#include "abut/core.h"
#include "shapes/geometry.h"
#include "shapes/hull_mesh.h"

/* This stands for an edge, or anything else, that there is none of. */
#define ABSENT (-1)

typedef struct {
    const hull_point *points;
    int point_count;
    int edge_count;      /* of half-edges */
    int *start;          /* by half-edge: the vertex that it leaves */
    int *twin;           /* by half-edge */
    hull_point *normals; /* by triangle: outward, and as long as twice its area */
} surface;

/* Joins triangles of any winding, and winds them outwards. It leaves out those that repeat a
 * vertex. If they do not close up by their indices, it tries again with equal points as one vertex.
 * The points must outlast the surface, which the caller frees even after a failure. */
abut_result abut_surface_join(surface *mesh, const hull_mesh *given, abut_error *error);

void abut_surface_free(surface *mesh);

static inline int next_edge(int edge) { return edge % 3 == 2 ? edge - 2 : edge + 1; }

static inline int previous_edge(int edge) { return edge % 3 == 0 ? edge + 2 : edge - 1; }

static inline int end_vertex(const surface *mesh, int edge) { return mesh->start[next_edge(edge)]; }

static inline const double *start_point(const surface *mesh, int edge) {
    return mesh->points[mesh->start[edge]];
}

static inline const double *end_point(const surface *mesh, int edge) {
    return start_point(mesh, next_edge(edge));
}

/* The vertex of the half-edge's triangle that is not on it. */
static inline const double *apex_point(const surface *mesh, int edge) {
    return start_point(mesh, previous_edge(edge));
}

#endif

/* A closed surface of triangles with a sphere's topology, as half-edges, and the local changes that
 * keep it one.
 *
 * Triangle t has the half-edges 3t, 3t + 1 and 3t + 2, anticlockwise from outside. Each one's twin
 * runs the other way in the neighbouring triangle. The edges that leave a vertex are its spokes. */
#ifndef ABUT_SOURCE_SHAPES_SURFACE_H
#define ABUT_SOURCE_SHAPES_SURFACE_H

#include <stdbool.h>
#include <stdint.h>

#include "abut/core.h"
#include "shapes/grid.h"

/* This stands for a vertex or an edge that is not in the surface. */
#define ABSENT (-1)

/* V - E + F of a sphere. */
#define SPHERE_CHARACTERISTIC 2

typedef struct {
    const grid_point *points;
    int point_count;
    int edge_count;   /* of half-edges, with those of triangles that have been removed */
    int *start;       /* by half-edge: the vertex that it leaves, or ABSENT */
    int *twin;        /* by half-edge */
    int *first_spoke; /* by vertex, or ABSENT */
    /* The first half-edge of a removed triangle, whose twin is that of the next one; or ABSENT. */
    int spare;
    /* A stack of the half-edges of all triangles that have changed, with none in it twice. */
    int *changed;
    bool *is_changed;
    int changed_count;
} surface;

/* Joins triangles of either winding, and winds them all like the first. It leaves out those that
 * repeat a vertex. If they do not close up by their indices, it tries again with equal points as
 * one vertex. The points must outlast the surface, which the caller frees even after a failure. */
abut_result abut_surface_join(surface *mesh, const grid_point *points, int point_count,
                              const int32_t *triangles, int triangle_count, abut_error *error);

void abut_surface_free(surface *mesh);

/* Winds every triangle the other way. */
void abut_surface_reverse(surface *mesh);

/* Replaces an edge by the other diagonal of its two triangles, which must not be an edge yet. */
void abut_surface_flip(surface *mesh, int edge);

/* Replaces the three triangles of a vertex that has three spokes by one. */
void abut_surface_remove(surface *mesh, int vertex);

/* Puts a vertex that was removed into the triangle of this half-edge, which stays where it is. */
void abut_surface_insert(surface *mesh, int vertex, int edge);

/* Puts a vertex that was removed in the place of another, with all of its spokes. */
void abut_surface_replace(surface *mesh, int old_vertex, int vertex);

void abut_surface_mark_changed(surface *mesh, int edge);

/* Takes a half-edge that is still in the surface off the stack, or returns ABSENT. */
int abut_surface_take_changed(surface *mesh);

static inline int next_edge(int edge) { return edge % 3 == 2 ? edge - 2 : edge + 1; }

static inline int previous_edge(int edge) { return edge % 3 == 0 ? edge + 2 : edge - 1; }

/* The next spoke of the same vertex, anticlockwise from outside. */
static inline int next_spoke(const surface *mesh, int spoke) {
    return mesh->twin[previous_edge(spoke)];
}

static inline bool has_three_spokes(const surface *mesh, int vertex) {
    int first = mesh->first_spoke[vertex];
    return next_spoke(mesh, next_spoke(mesh, next_spoke(mesh, first))) == first;
}

static inline int end_vertex(const surface *mesh, int edge) { return mesh->start[next_edge(edge)]; }

/* The vertex of the half-edge's triangle that is not on it. */
static inline int apex_vertex(const surface *mesh, int edge) {
    return mesh->start[previous_edge(edge)];
}

static inline const int64_t *start_point(const surface *mesh, int edge) {
    return mesh->points[mesh->start[edge]];
}

static inline const int64_t *end_point(const surface *mesh, int edge) {
    return mesh->points[end_vertex(mesh, edge)];
}

static inline const int64_t *apex_point(const surface *mesh, int edge) {
    return mesh->points[apex_vertex(mesh, edge)];
}

/* The outward normal of the half-edge's triangle, whose length is twice the area. */
static inline void triangle_normal(const surface *mesh, int edge, double normal[3]) {
    grid_normal(start_point(mesh, edge), end_point(mesh, edge), apex_point(mesh, edge), normal);
}

#endif

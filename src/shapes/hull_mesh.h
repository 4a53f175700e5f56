/* The mesh that a hull is made from, and how it looks along its frame's last axis. */
#ifndef ABUT_SOURCE_SHAPES_HULL_MESH_H
#define ABUT_SOURCE_SHAPES_HULL_MESH_H

#include <stdbool.h>
#include <stdint.h>

#include "shapes/geometry.h"
#include "shapes/hull_frame.h"

typedef struct {
    const hull_point *points;
    int point_count;
    const int32_t *triangles;
    int triangle_count;
    const double *given_center; /* or NULL */
    hull_frame frame;
    double dent_depth;  /* A mesh with a deeper dent is refused. */
    double flat_height; /* Points that are this near to a plane, or to a line, are on it. */
} hull_mesh;

/* The triangles' shadows on the plane of the frame's first two axes. */
typedef struct {
    double area;        /* of them all, so that a mesh with two sides has twice its outline's */
    double centroid[3]; /* of the triangles, each weighted by its shadow */
    double slack;       /* Dents that are not refused change an outline's area by less than this. */
} mesh_shadow;

mesh_shadow abut_mesh_shadow(const hull_mesh *mesh);

/* Whether a convex outline round the points must have more area than this. */
bool abut_spans_more_than(const hull_mesh *mesh, double area);

#endif

/* What can be measured of a surface without changing it. Lengths are in the grid's units. */
#ifndef ABUT_SOURCE_SHAPES_SURFACE_MEASURES_H
#define ABUT_SOURCE_SHAPES_SURFACE_MEASURES_H

#include <stdbool.h>

#include "shapes/surface.h"

/* Moving a convex surface out by a depth adds at most about this times the depth and the diameter
 * to its area. It is 4π for a ball. */
#define AREA_PER_DENT 13

typedef struct {
    double area;
    double volume; /* negative if the surface is wound inwards */
    double centroid[3];
} surface_size;

surface_size abut_surface_size(const surface *mesh);

/* Whether each of the edge's triangles rises above the other's plane. This is exact. */
bool abut_is_reflex(const surface *mesh, int edge);

/* How far the vertices of a reflex edge's two triangles are from lying in one plane. */
double abut_dent_depth(const surface *mesh, int edge);

/* Whether a vertex of a convex surface is more than `height` from the hull of its neighbours. */
bool abut_stands_out(const surface *mesh, int vertex, double height);

#endif

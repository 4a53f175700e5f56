/* The measures of a surface and of its triangles. */
#ifndef ABUT_SOURCE_SHAPES_SURFACE_MEASURES_H
#define ABUT_SOURCE_SHAPES_SURFACE_MEASURES_H

#include "shapes/hull_frame.h"
#include "shapes/surface.h"

/* The least of the three heights of the half-edge's triangle. */
double abut_triangle_width(const surface *mesh, int edge);

/* The centroid of the volume within it, or the frame's origin if that volume is not positive. */
void abut_surface_centroid(const surface *mesh, const hull_frame *frame, double centroid[3]);

/* How many times the surface wraps round a point: 1 inside a simple one, and 0 outside. */
int abut_winding_number(const surface *mesh, const hull_frame *frame, const double point[3]);

double abut_distance_to_surface(const surface *mesh, const double point[3]);

#endif

/* Makes a surface that is convex only to some rounding exactly convex.
 *
 * The kernels take each face's plane for a supporting plane, and the slightest dent can tilt a
 * sliver's by any angle. Qhull's triangles have such dents wherever it merged facets, and so does
 * any hull whose vertices were rounded afterwards. */
#ifndef ABUT_SOURCE_SHAPES_SURFACE_REPAIR_H
#define ABUT_SOURCE_SHAPES_SURFACE_REPAIR_H

#include "abut/core.h"
#include "shapes/hull_frame.h"
#include "shapes/surface.h"

/* Lengths are in the grid's units. */
typedef struct {
    /* Points of the surface whose tetrahedron has the grid's origin well inside it. */
    int anchors[FRAME_ANCHORS];
    double length;      /* about the body's diameter */
    double dent_depth;  /* A surface with a deeper dent is refused. */
    double flat_height; /* A vertex that stands out from its neighbours by no more is removed. */
} repair_settings;

/* Leaves the convex hull of the surface's vertices, wound outwards. */
abut_result abut_surface_repair(surface *mesh, const repair_settings *settings, abut_error *error);

#endif

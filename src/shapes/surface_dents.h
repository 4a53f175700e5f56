/* Tells the dents of a file's rounding from those of a mesh that is not convex. */
#ifndef ABUT_SOURCE_SHAPES_SURFACE_DENTS_H
#define ABUT_SOURCE_SHAPES_SURFACE_DENTS_H

#include "abut/core.h"
#include "shapes/hull_mesh.h"
#include "shapes/surface.h"

/* Refuses a surface that has a deep dent at any edge, or a deep hollow that it finds by sampling.
 */
abut_result abut_check_dents(const surface *mesh, const hull_mesh *given, abut_error *error);

#endif

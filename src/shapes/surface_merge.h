/* Merges a surface's coplanar triangles into faces. */
#ifndef ABUT_SOURCE_SHAPES_SURFACE_MERGE_H
#define ABUT_SOURCE_SHAPES_SURFACE_MERGE_H

#include "abut/core.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_mesh.h"
#include "shapes/surface.h"

/* Writes the faces' normals and loops. A vertex is left out only if it is on one of the faces. */
abut_result abut_merge_triangles(const surface *mesh, const hull_mesh *given, hull_faces *faces,
                                 abut_error *error);

#endif

/* Finds the vertices of a mesh that are at the same point. */
#ifndef ABUT_SOURCE_SHAPES_WELD_H
#define ABUT_SOURCE_SHAPES_WELD_H

#include "abut/core.h"
#include "shapes/geometry.h"

/* Writes, for each point, the index of the first one that is equal to it. */
abut_result abut_weld(const hull_point *points, int count, int *welded, abut_error *error);

#endif

/* Turns a hull's faces into the items of a shape table. */
#ifndef ABUT_SOURCE_SHAPES_HULL_ITEMS_H
#define ABUT_SOURCE_SHAPES_HULL_ITEMS_H

#include "abut/core.h"
#include "shapes/hull_faces.h"
#include "shapes/polytope_table.h"

/* Measures the hull from `given_center`, which it checks, or from its centroid if that is NULL. It
 * writes the one that it used to `center`. The items borrow the faces' arrays, which it changes.
 * The caller frees their vertices, even after a failure. */
abut_result abut_hull_items(const hull_mesh *mesh, hull_faces *faces, const double *given_center,
                            double center[3], polytope_items *items, abut_error *error);

#endif

/* Turns a hull's faces into the items of a shape table. */
#ifndef ABUT_SOURCE_SHAPES_HULL_ITEMS_H
#define ABUT_SOURCE_SHAPES_HULL_ITEMS_H

#include "abut/core.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_mesh.h"
#include "shapes/polytope_items.h"

/* Measures the hull from its centre, which it checks if it was given. The items borrow the faces'
 * arrays, which it changes. The caller frees their vertices, even after a failure. */
abut_result abut_hull_items(const hull_mesh *mesh, hull_faces *faces, polytope_items *items,
                            abut_error *error);

#endif

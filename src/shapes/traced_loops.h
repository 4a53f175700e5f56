/* Checks and mends the loops that clipping finds for the faces of A y <= b.
 *
 * Each face is clipped on its own. Where three faces are nearly parallel, or nearly share a line,
 * rounding slides their common vertex along them, and each finds it in a different place. Every
 * such point is on the surface to a rounding, but the loops then have cracks between them. */
#ifndef ABUT_SOURCE_SHAPES_TRACED_LOOPS_H
#define ABUT_SOURCE_SHAPES_TRACED_LOOPS_H

#include "abut/core.h"
#include "abut/shapes.h"
#include "shapes/polytope_table.h"
#include "shapes/table.h"

/* As abut_polytope_table, for a solid. If its loops have cracks, it keeps the vertices and finds
 * faces that have none. */
abut_shapes *abut_traced_polytope_table(const polytope_items *items, shape_record *record,
                                        const double center[3], double scale, abut_error *error);

#endif

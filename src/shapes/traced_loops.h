/* The table of a polytope whose faces were traced one by one, from their planes. */
#ifndef ABUT_SOURCE_SHAPES_TRACED_LOOPS_H
#define ABUT_SOURCE_SHAPES_TRACED_LOOPS_H

#include "abut/core.h"
#include "abut/shapes.h"
#include "shapes/polytope_items.h"
#include "shapes/table.h"

/* As abut_polytope_table. If rounding has left cracks between the loops, the faces are those that
 * Qhull finds for the same vertices. Without Qhull the cracks stay. The body is still right, but a
 * contact beside a crack may be flagged as flat. */
abut_shapes *abut_traced_polytope_table(const polytope_items *items, shape_record *record,
                                        const double center[3], double scale, abut_error *error);

#endif

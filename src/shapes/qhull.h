/* The triangles of the hull of bare points, by Qhull. It is loaded at first use, so that a program
 * which has no use for it runs without it. */
#ifndef ABUT_SOURCE_SHAPES_QHULL_H
#define ABUT_SOURCE_SHAPES_QHULL_H

#include <stdbool.h>
#include <stdint.h>

#include "abut/core.h"
#include "shapes/hull_frame.h"

/* The frame has 2 or 3 dimensions. With 2, the triangles are a fan over the outline. The caller
 * frees them, even after a failure.
 *
 * If `joggles`, Qhull works on a copy of the points that it has moved at random by about 1e-11 of
 * the extents. It then merges no facets, which is the one step at which it can fail. */
abut_result abut_run_qhull(const hull_point *points, int count, const hull_frame *frame,
                           bool joggles, int32_t **triangles, int *triangle_count,
                           abut_error *error);

#endif

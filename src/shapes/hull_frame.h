/* The axes and extents of a set of points, which tell whether it is a solid, flat, a segment or a
 * point. */
#ifndef ABUT_SOURCE_SHAPES_HULL_FRAME_H
#define ABUT_SOURCE_SHAPES_HULL_FRAME_H

#include "shapes/geometry.h"

#define FRAME_ANCHORS 4

typedef struct {
    /* The points of a large simplex. The first is the farthest from some point, and each other one
     * is the farthest from the span of those before it. Only the first dimension + 1 are set. */
    int anchors[FRAME_ANCHORS];
    double origin[3];  /* the mean of those anchors */
    double axes[3][3]; /* the rows of a rotation; axis k points towards anchor k + 1 */
    double extents[3]; /* the distance of anchor k + 1 from the span of those before it */
    int dimension;     /* how many of the extents are more than `negligible` */
    double rounding;   /* of the largest coordinate, in float64 */
    double negligible; /* a thickness that is taken for none */
} hull_frame;

/* There must be at least one point. */
hull_frame abut_hull_frame(const hull_point *points, int count);

/* The coordinate of a point along one axis, from the origin. */
double abut_frame_coordinate(const hull_frame *frame, const double point[3], int axis);

#endif

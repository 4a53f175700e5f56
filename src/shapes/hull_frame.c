/* Finds a frame from farthest points. Unlike principal axes, its extents are within a small factor
 * of the set's true widths however the points crowd, and they keep their accuracy however thin it
 * is. python/abut/_shapes/qhull.py finds the same frame. */
#include "shapes/hull_frame.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/vectors.h"

/* A thickness is negligible if it is within this share of the length, or within this many roundings
 * of the largest coordinate. */
#define NEGLIGIBLE_SHARE 1e-12
#define NEGLIGIBLE_ROUNDINGS 8

/* Takes away the vector's parts along the first `count` axes. */
static void project_out(const hull_frame *frame, int count, double vector[3]) {
    for (int axis = 0; axis < count; axis++) {
        vector_add_scaled(vector, -vector_dot(frame->axes[axis], vector), frame->axes[axis]);
    }
}

/* Returns the point that is farthest from the span of the first `axes` axes through `start`, and
 * writes its offset from that span. */
static int farthest_point(const hull_frame *frame, int axes, const double start[3],
                          const hull_point *points, int count, double offset[3]) {
    int farthest = 0;
    double greatest = -1;
    for (int k = 0; k < count; k++) {
        double rest[3];
        vector_subtract(points[k], start, rest);
        project_out(frame, axes, rest);
        double squared = vector_dot(rest, rest);
        if (squared > greatest) {
            greatest = squared;
            farthest = k;
            memcpy(offset, rest, sizeof rest);
        }
    }
    return farthest;
}

/* Completes the axes that the points have found to a rotation. */
static void complete_axes(hull_frame *frame) {
    if (frame->dimension == 0) {
        frame->axes[0][0] = 1;
    }
    if (frame->dimension <= 1) {
        double basis[3][3];
        basis_about(frame->axes[0], basis);
        memcpy(frame->axes[1], basis[0], sizeof basis[0]);
    }
    vector_cross(frame->axes[0], frame->axes[1], frame->axes[2]);
}

hull_frame abut_hull_frame(const hull_point *points, int count) {
    hull_frame frame = {0};
    double largest = 0;
    for (int k = 0; k < count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            largest = fabs(points[k][axis]) > largest ? fabs(points[k][axis]) : largest;
        }
    }
    frame.rounding = DBL_EPSILON * largest;

    double offset[3] = {0};
    frame.anchors[0] = farthest_point(&frame, 0, points[0], points, count, offset);
    const double *start = points[frame.anchors[0]];
    double sum[3] = {0};
    for (int axis = 0; axis < 3; axis++) {
        int anchor = farthest_point(&frame, axis, start, points, count, offset);
        /* What is left of a long vector is not quite normal to the axes until it is projected a
         * second time. */
        project_out(&frame, axis, offset);
        frame.extents[axis] = vector_length(offset);
        frame.negligible =
            fmax(NEGLIGIBLE_SHARE * frame.extents[0], NEGLIGIBLE_ROUNDINGS * frame.rounding);
        if (frame.extents[axis] <= frame.negligible) {
            break;
        }
        vector_add_scaled(frame.axes[axis], 1 / frame.extents[axis], offset);
        frame.anchors[++frame.dimension] = anchor;
        vector_subtract(points[anchor], start, offset);
        vector_add_scaled(sum, 1, offset);
    }
    complete_axes(&frame);
    memcpy(frame.origin, start, sizeof frame.origin);
    vector_add_scaled(frame.origin, 1.0 / (frame.dimension + 1), sum);
    return frame;
}

double abut_frame_coordinate(const hull_frame *frame, const double point[3], int axis) {
    double offset[3];
    vector_subtract(point, frame->origin, offset);
    return vector_dot(frame->axes[axis], offset);
}

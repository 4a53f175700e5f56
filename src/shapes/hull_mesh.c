/* Measures a mesh's shadow, which tells whether a flat mesh or a thin plate is convex. */
#include "shapes/hull_mesh.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "core/vectors.h"
#include "shapes/geometry.h"
#include "shapes/hull_frame.h"

#define SPAN_DIRECTIONS 16

mesh_shadow abut_mesh_shadow(const hull_mesh *mesh) {
    const hull_frame *frame = &mesh->frame;
    mesh_shadow shadow = {.slack = 2 * M_PI * frame->extents[0] * mesh->dent_depth};
    double moment[3] = {0};
    for (int first = 0; first < 3 * mesh->triangle_count; first += 3) {
        hull_point vertices[3];
        for (int k = 0; k < 3; k++) {
            vector_subtract(mesh->points[mesh->triangles[first + k]], frame->origin, vertices[k]);
        }
        double normal[3];
        abut_triangle_normal(vertices[0], vertices[1], vertices[2], normal);
        double area = fabs(vector_dot(normal, frame->axes[2])) / 2;
        shadow.area += area;
        for (int k = 0; k < 3; k++) {
            vector_add_scaled(moment, area / 3, vertices[k]);
        }
    }
    memcpy(shadow.centroid, frame->origin, sizeof shadow.centroid);
    if (shadow.area > 0) {
        vector_add_scaled(shadow.centroid, 1 / shadow.area, moment);
    }
    return shadow;
}

/* The point that is farthest along one of the directions. They are spread evenly when each axis is
 * measured in its own extent. */
static const double *support_point(const hull_mesh *mesh, int place) {
    const hull_frame *frame = &mesh->frame;
    double angle = 2 * M_PI * place / SPAN_DIRECTIONS;
    double direction[3] = {0};
    vector_add_scaled(direction, cos(angle) / frame->extents[0], frame->axes[0]);
    vector_add_scaled(direction, sin(angle) / frame->extents[1], frame->axes[1]);
    return mesh->points[abut_highest_point(mesh->points, mesh->point_count, direction)];
}

/* Any convex outline holds the polygon of these support points. */
bool abut_spans_more_than(const hull_mesh *mesh, double area) {
    double spanned = 0;
    const double *previous = support_point(mesh, SPAN_DIRECTIONS - 1);
    for (int place = 0; place < SPAN_DIRECTIONS; place++) {
        const double *point = support_point(mesh, place);
        double normal[3];
        abut_triangle_normal(mesh->frame.origin, previous, point, normal);
        spanned += vector_dot(normal, mesh->frame.axes[2]) / 2;
        previous = point;
    }
    return spanned > area;
}

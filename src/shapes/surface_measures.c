/* Measures a surface and its triangles. */
#include "shapes/surface_measures.h"

#include <math.h>
#include <string.h>

#include "core/vectors.h"
#include "shapes/geometry.h"
#include "shapes/hull_frame.h"
#include "shapes/surface.h"

double abut_triangle_width(const surface *mesh, int edge) {
    double longest = 0;
    for (int k = 0; k < 3; k++, edge = next_edge(edge)) {
        longest =
            fmax(longest, abut_distance_between(start_point(mesh, edge), end_point(mesh, edge)));
    }
    return longest > 0 ? vector_length(mesh->normals[edge / 3]) / longest : 0;
}

/* Each triangle makes a tetrahedron with the origin, of volume n·a/6 and centroid (a + b + c)/4. */
void abut_surface_centroid(const surface *mesh, const hull_frame *frame, double centroid[3]) {
    double volume = 0;
    double moment[3] = {0};
    for (int first = 0; first < mesh->edge_count; first += 3) {
        hull_point vertices[3];
        for (int k = 0; k < 3; k++) {
            vector_subtract(start_point(mesh, first + k), frame->origin, vertices[k]);
        }
        double part = vector_dot(mesh->normals[first / 3], vertices[0]) / 6;
        volume += part;
        for (int k = 0; k < 3; k++) {
            vector_add_scaled(moment, part / 4, vertices[k]);
        }
    }
    memcpy(centroid, frame->origin, sizeof frame->origin);
    if (volume > 0) {
        vector_add_scaled(centroid, 1 / volume, moment);
    }
}

/* Each axis is measured in its own extent, so that a thin body's angles are not lost in rounding.
 */
static void direction_to(const hull_frame *frame, const double from[3], const double to[3],
                         double direction[3]) {
    double offset[3];
    vector_subtract(to, from, offset);
    for (int axis = 0; axis < 3; axis++) {
        direction[axis] = vector_dot(frame->axes[axis], offset) / frame->extents[axis];
    }
}

/* It sums the triangles' solid angles, by the formula of Van Oosterom and Strackee (1983). */
int abut_winding_number(const surface *mesh, const hull_frame *frame, const double point[3]) {
    double half_angle = 0;
    for (int first = 0; first < mesh->edge_count; first += 3) {
        hull_point rays[3];
        double lengths[3];
        for (int k = 0; k < 3; k++) {
            direction_to(frame, point, start_point(mesh, first + k), rays[k]);
            lengths[k] = vector_length(rays[k]);
        }
        double cosine = lengths[0] * lengths[1] * lengths[2];
        for (int k = 0; k < 3; k++) {
            cosine += lengths[k] * vector_dot(rays[(k + 1) % 3], rays[(k + 2) % 3]);
        }
        double cross[3];
        vector_cross(rays[0], rays[1], cross);
        half_angle += atan2(vector_dot(cross, rays[2]), cosine);
    }
    return (int)lround(half_angle / (2 * M_PI));
}

double abut_distance_to_surface(const surface *mesh, const double point[3]) {
    double least = INFINITY;
    for (int first = 0; first < mesh->edge_count; first += 3) {
        const double *normal = mesh->normals[first / 3];
        double length = vector_length(normal);
        double offset[3];
        vector_subtract(point, start_point(mesh, first), offset);
        /* A triangle is no nearer than its plane, and one with no area is only edges of others. */
        if (length > 0 && fabs(vector_dot(normal, offset)) < least * length) {
            double unit[3] = {0};
            vector_add_scaled(unit, 1 / length, normal);
            least = fmin(
                least, abut_distance_to_polygon(point, mesh->points, mesh->start + first, 3, unit));
        }
    }
    return least;
}

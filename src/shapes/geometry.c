/* Normals of triangles, and heights and distances of points. */
#include "shapes/geometry.h"

#include <math.h>
#include <stdbool.h>

#include "core/vectors.h"

/* This is a b - c d by Kahan's method, which loses nothing when the products cancel. */
static double difference_of_products(double a, double b, double c, double d) {
    double second = c * d;
    return fma(a, b, -second) - fma(c, d, -second);
}

void abut_triangle_normal(const double a[3], const double b[3], const double c[3],
                          double normal[3]) {
    double to_b[3];
    double to_c[3];
    vector_subtract(b, a, to_b);
    vector_subtract(c, a, to_c);
    normal[0] = difference_of_products(to_b[1], to_c[2], to_b[2], to_c[1]);
    normal[1] = difference_of_products(to_b[2], to_c[0], to_b[0], to_c[2]);
    normal[2] = difference_of_products(to_b[0], to_c[1], to_b[1], to_c[0]);
}

int abut_highest_point(const hull_point *points, int count, const double direction[3]) {
    int highest = 0;
    double greatest = -INFINITY;
    for (int k = 0; k < count; k++) {
        double height = vector_dot(direction, points[k]);
        if (height > greatest) {
            greatest = height;
            highest = k;
        }
    }
    return highest;
}

double abut_distance_between(const double a[3], const double b[3]) {
    double offset[3];
    vector_subtract(a, b, offset);
    return vector_length(offset);
}

double abut_distance_to_segment(const double point[3], const double start[3], const double end[3]) {
    double along[3];
    double offset[3];
    vector_subtract(end, start, along);
    vector_subtract(point, start, offset);
    double reach = vector_dot(offset, along);
    if (reach > 0) {
        vector_add_scaled(offset, -fmin(reach / vector_dot(along, along), 1), along);
    }
    return vector_length(offset);
}

/* The point's foot is inside if a ray from it, within the plane, crosses an odd number of edges. */
static bool is_over_polygon(const double point[3], const hull_point *points, const int *loop,
                            int count, const double normal[3]) {
    double basis[3][3];
    basis_about(normal, basis);
    bool is_inside = false;
    for (int k = 0; k < count; k++) {
        double start[3];
        double end[3];
        vector_subtract(points[loop[k]], point, start);
        vector_subtract(points[loop[(k + 1) % count]], point, end);
        double start_side = vector_dot(basis[1], start);
        double end_side = vector_dot(basis[1], end);
        if ((start_side > 0) != (end_side > 0)) {
            double crossing = fabs(end_side) * vector_dot(basis[0], start) +
                              fabs(start_side) * vector_dot(basis[0], end);
            is_inside ^= crossing > 0;
        }
    }
    return is_inside;
}

double abut_distance_to_polygon(const double point[3], const hull_point *points, const int *loop,
                                int count, const double normal[3]) {
    if (is_over_polygon(point, points, loop, count, normal)) {
        double offset[3];
        vector_subtract(point, points[loop[0]], offset);
        return fabs(vector_dot(normal, offset));
    }
    double least = INFINITY;
    for (int k = 0; k < count; k++) {
        const double *end = points[loop[(k + 1) % count]];
        least = fmin(least, abut_distance_to_segment(point, points[loop[k]], end));
    }
    return least;
}

/* Normals and distances that keep their accuracy however thin a triangle or a polygon is. */
#ifndef ABUT_SOURCE_SHAPES_GEOMETRY_H
#define ABUT_SOURCE_SHAPES_GEOMETRY_H

typedef double hull_point[3];

/* Writes (b - a) × (c - a), whose length is twice the triangle's area. */
void abut_triangle_normal(const double a[3], const double b[3], const double c[3],
                          double normal[3]);

/* The index of the point that is farthest along a direction. */
int abut_highest_point(const hull_point *points, int count, const double direction[3]);

double abut_distance_between(const double a[3], const double b[3]);

double abut_distance_to_segment(const double point[3], const double start[3], const double end[3]);

/* The polygon is a loop of `count` of the points, in a plane with this unit normal. */
double abut_distance_to_polygon(const double point[3], const hull_point *points, const int *loop,
                                int count, const double normal[3]);

#endif

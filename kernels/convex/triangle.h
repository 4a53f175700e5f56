/* A triangle of the Minkowski difference, on which every search ends. Each step here is backward
 * stable, however thin the triangle: its result is exact for vertices that are moved by a rounding.
 */
#ifndef ABUT_CONVEX_TRIANGLE_H
#define ABUT_CONVEX_TRIANGLE_H

#include "convex/minkowski.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* Anticlockwise vertices give the normal towards the viewer. */
INLINE vector triangle_normal(const minkowski_vertex *vertices) {
    return unit_vector(stable_cross(subtract(vertices[1].w, vertices[0].w),
                                    subtract(vertices[2].w, vertices[0].w)));
}

/* The point with barycentric coordinates (1 - along - up, along, up). */
INLINE vector blend(vector first, vector second, vector third, real along, real up) {
    return add(first, combine(along, subtract(second, first), up, subtract(third, first)));
}

/* A point of a triangle, as `blend` takes it, and the square of its distance from a target. */
typedef struct {
    real along, up, miss_squared;
} triangle_point;

/* The triangle's point nearest a target in its plane. Vertices may repeat. */
INLINE triangle_point locate_on_triangle(const minkowski_vertex *vertices, vector target) {
    /* The interior, by Gram-Schmidt. The second rejection removes what rounding left of the first.
     */
    vector first = subtract(vertices[1].w, vertices[0].w);
    vector second = subtract(vertices[2].w, vertices[0].w);
    vector offset = subtract(target, vertices[0].w);
    vector height = reject_from(first, reject_from(first, second));
    real up =
        dot(height, reject_from(first, offset)) * reciprocal(length_squared(height) + REAL(TINY));
    up = clamp(up, REAL(0), REAL(1));
    real along = dot(first, add_scaled(offset, -up, second)) *
                 reciprocal(length_squared(first) + REAL(TINY));
    along = clamp(along, REAL(0), REAL(1) - up);
    real least = length_squared(subtract(offset, combine(along, first, up, second)));

    /* The three edges, from vertex k to the next. */
    UNROLLED for (int k = 0; k < 3; k++) {
        vector edge = subtract(vertices[(k + 1) % 3].w, vertices[k].w);
        vector from = subtract(target, vertices[k].w);
        real share = clamp(dot(edge, from) * reciprocal(length_squared(edge) + REAL(TINY)), REAL(0),
                           REAL(1));
        real miss_squared = length_squared(add_scaled(from, -share, edge));
        mask nearer = less(miss_squared, least);
        least = choose(nearer, miss_squared, least);
        along = choose(nearer, k == 0 ? share : k == 1 ? REAL(1) - share : REAL(0), along);
        up = choose(nearer, k == 0 ? REAL(0) : k == 1 ? share : REAL(1) - share, up);
    }
    triangle_point nearest = {along, up, least};
    return nearest;
}

/* Gives the cores' points there too, and returns the square of the distance. */
OUTLINED real closest_on_triangle(const minkowski_vertex *vertices, vector target,
                                  core_points *result) {
    triangle_point at = locate_on_triangle(vertices, target);
    result->a =
        blend(vertices[0].points.a, vertices[1].points.a, vertices[2].points.a, at.along, at.up);
    result->b =
        blend(vertices[0].points.b, vertices[1].points.b, vertices[2].points.b, at.along, at.up);
    return at.miss_squared;
}

#endif

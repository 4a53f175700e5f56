/* A triangle of the Minkowski difference, which is all that a search keeps of it. Every step is
 * backward stable, however thin the triangle: its result is exact for corners moved by a rounding.
 */
#ifndef ABUT_CONVEX_SIMPLEX_H
#define ABUT_CONVEX_SIMPLEX_H

#include "convex/minkowski.h"
#include "math/vector3.h"
#include "simd/lanes.h"

#define MAX_CUTS 200

typedef struct {
    vector w;
    core_points points;
} minkowski_vertex;

INLINE minkowski_vertex choose_corner(mask m, const minkowski_vertex *x,
                                      const minkowski_vertex *y) {
    minkowski_vertex c = {choose_vector(m, x->w, y->w), choose_points(m, x->points, y->points)};
    return c;
}

INLINE minkowski_vertex support_corner(const convex_pair *pair, vector n, mask wanted) {
    minkowski_vertex c;
    c.points = supports(pair, n, wanted);
    c.w = difference_of(pair, c.points);
    return c;
}

INLINE vector triangle_normal(vector first, vector second, vector third) {
    return unit_vector(stable_cross(subtract(second, first), subtract(third, first)));
}

/* A stubborn pair's rounding floor may lie a little above the tolerance. */
INLINE real widened(real tolerance, int iteration) {
    return tolerance * splat((scalar)(1 << (iteration < 48 ? 0 : iteration < 72 ? 1 : 2)));
}

/* The bodies' points for the triangle's point nearest the target, which is in its plane. Returns
 * the square of their miss. */
OUTLINED real points_nearest(const minkowski_vertex *corners, vector target, core_points *result) {
    vector first = subtract(corners[1].w, corners[0].w);
    vector second = subtract(corners[2].w, corners[0].w);
    vector offset = subtract(target, corners[0].w);
    vector height = reject_from(first, second);
    height = reject_from(first, height);
    real up =
        dot(height, reject_from(first, offset)) * reciprocal(length_squared(height) + REAL(TINY));
    up = clamp(up, REAL(0), REAL(1));
    real along = dot(first, add_scaled(offset, -up, second)) *
                 reciprocal(length_squared(first) + REAL(TINY));
    along = clamp(along, REAL(0), REAL(1) - up);
    real least = length_squared(subtract(offset, mix(along, first, up, second)));
    UNROLLED for (int k = 0; k < 3; k++) {
        vector edge = subtract(corners[(k + 1) % 3].w, corners[k].w);
        vector from = subtract(target, corners[k].w);
        real share = clamp(dot(edge, from) * reciprocal(length_squared(edge) + REAL(TINY)), REAL(0),
                           REAL(1));
        real miss = length_squared(add_scaled(from, -share, edge));
        mask nearer = less(miss, least);
        least = choose(nearer, miss, least);
        along = choose(nearer, k == 0 ? share : k == 1 ? REAL(1) - share : REAL(0), along);
        up = choose(nearer, k == 0 ? REAL(0) : k == 1 ? share : REAL(1) - share, up);
    }
#define BLEND(member)                                                                \
    add(corners[0].points.member,                                                    \
        mix(along, subtract(corners[1].points.member, corners[0].points.member), up, \
            subtract(corners[2].points.member, corners[0].points.member)))
    result->a = BLEND(a);
    result->b = BLEND(b);
#undef BLEND
    return least;
}

#endif

/* Growth by cutting planes. The ray along u leaves the bodies' Minkowski difference at |r|/α. A
 * triangle of the difference that the ray pierces bounds that from below, and each support plane
 * from above. Every iteration asks for the support point along the triangle's normal, and swaps it
 * for the corner that keeps the ray inside: the simplex method, with a column made on demand. */
#ifndef ABUT_CONVEX_GROWTH_LP_H
#define ABUT_CONVEX_GROWTH_LP_H

#include "abi/field.h"
#include "convex/minkowski.h"
#include "convex/simplex.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* Relative. */
#define RAY_TOLERANCE BY_PRECISION(1e-6, 1e-11)

OUTLINED void cast_ray(const convex_pair *pair, real tolerance, mask wanted,
                       search_result *result) {
    const vector u = pair->direction;
    const vector right = perpendicular(u);
    const vector up = cross(u, right);
    real inner = REAL(0.9) * (pair->size[SIDE_A].inner_radius + pair->size[SIDE_B].inner_radius);
    minkowski_vertex corners[3];
    vector2 seen[3]; /* along the ray, anticlockwise */
    UNROLLED for (int k = 0; k < 3; k++) {
        seen[k].x = inner * splat((scalar)(k == 0 ? 0.8 : k == 1 ? -0.92 : 0.12));
        seen[k].y = inner * splat((scalar)(k == 0 ? 0.6 : k == 1 ? 0.39 : -0.99));
        corners[k].w = mix(seen[k].x, right, seen[k].y, up);
        corners[k].points.a = corners[k].points.b = zero_vector();
    }
    vector n = u;
    vector best = u;
    real upper = REAL(LARGEST);
    real evaluations = REAL(0);
    mask going = wanted;
    ROLLED for (int iteration = 0; iteration < MAX_CUTS && any_lane(going); iteration++) {
        minkowski_vertex found = support_corner(pair, n, going);
        found.w = add_scaled(found.w, pair->margin, n);
        real along = dot(n, u);
        real height = dot(n, found.w);
        real level = dot(n, corners[0].w);
        mask better = going & less(height, upper * along - REAL(0.5 * LENGTH_NOISE));
        best = choose_vector(better, n, best);
        upper = choose(better, height * reciprocal(along), upper);
        evaluations += one_if(going);
        real allowed = widened(REAL(LENGTH_NOISE) + tolerance * level, iteration);
        going &= negate(less(height - level, allowed));

        /* The ray is moved by a rounding, off the planes of symmetry where corners line up. */
        vector2 z = {dot(right, found.w) - REAL(0.31 * LENGTH_NOISE),
                     dot(up, found.w) - REAL(0.43 * LENGTH_NOISE)};
        mask left[3];
        UNROLLED for (int k = 0; k < 3; k++) { left[k] = less(cross2(z, seen[k]), REAL(0)); }
        mask first = negate(left[1]) & left[2];
        mask second = negate(left[2]) & left[0];
        mask swapped[3] = {first, second, negate(first | second)};
        UNROLLED for (int k = 0; k < 3; k++) {
            swapped[k] &= going;
            corners[k] = choose_corner(swapped[k], &found, &corners[k]);
            seen[k].x = choose(swapped[k], z.x, seen[k].x);
            seen[k].y = choose(swapped[k], z.y, seen[k].y);
        }
        n = choose_vector(going, triangle_normal(corners[0].w, corners[1].w, corners[2].w), n);
    }
    vector target = scale(upper, u);
    real shortfall = dot(n, subtract(target, corners[0].w));
    real miss = points_nearest(corners, add_scaled(target, -shortfall, n), &result->at.points);
    /* A search that stopped early must be as good as one that did not. */
    real allowed = choose(greater(tolerance, REAL(2 * RAY_TOLERANCE)), REAL(1), REAL(7)) *
                   (REAL(LENGTH_NOISE) + REAL(RAY_TOLERANCE) * upper * dot(n, u));
    result->at.normal = best;
    result->bound = upper;
    result->evaluations = evaluations;
    /* Where the ray grazes the surface, an error along it is mostly one across the normal. */
    result->closed =
        less(absolute(shortfall), allowed) & less(miss * square(dot(n, u)), square(allowed));
}

#endif

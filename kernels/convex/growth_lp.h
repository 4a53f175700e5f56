/* Growth contact as a linear programme over support points.
 *
 * The ray from the centre along u leaves the bodies' Minkowski difference at the reach |r|/α. A
 * triangle of the difference that the ray pierces bounds the reach from below, and each support
 * plane bounds it from above.
 *
 *   1. Start with a small triangle round the centre, across the ray, or with an earlier one.
 *   2. Find the support point along the triangle's normal, and keep the best upper bound.
 *   3. Stop if that point is no higher than the triangle.
 *   4. Swap it for the one vertex whose loss leaves the ray inside the triangle, and go to 2.
 *   5. Blend the witness points from the last triangle.
 *
 * Step 4 is a pivot of Dantzig's method, with the column made on demand. Unlike GJK, this sees the
 * whole bodies and not their cores, since a convex radius grows too. */
#ifndef ABUT_CONVEX_GROWTH_LP_H
#define ABUT_CONVEX_GROWTH_LP_H

#include "abi/field.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/tolerances.h"
#include "convex/triangle.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* The ray is moved across itself by these, off the planes of symmetry where vertices line up. */
#define RAY_NUDGE_X (0.31 * LENGTH_NOISE)
#define RAY_NUDGE_Y (0.43 * LENGTH_NOISE)

typedef struct {
    minkowski_vertex vertices[3];
    vector2 seen[3]; /* the same, seen along the ray: anticlockwise round it */
} pierced_triangle;

INLINE vector2 seen_along_ray(const vector *across, vector w) {
    return from_to(make_vector2(REAL(RAY_NUDGE_X), REAL(RAY_NUDGE_Y)), to_plane(across, w));
}

/* The vertices are on a circle, at uneven angles so that no shape's symmetry lines up with them.
 * They are inside both bodies, and are swapped out before the end. */
INLINE void begin_triangle(const convex_pair *pair, const vector *across, pierced_triangle *t) {
    real inner_radius = pair->size[SIDE_A].inner_radius + pair->size[SIDE_B].inner_radius;
    real radius = maximum(REAL(LP_START_SHARE) * inner_radius, REAL(LP_MIN_START_RADIUS));
    t->seen[0] = scale2(radius, make_vector2(REAL(0.8), REAL(0.6)));
    t->seen[1] = scale2(radius, make_vector2(REAL(-0.92), REAL(0.39)));
    t->seen[2] = scale2(radius, make_vector2(REAL(0.12), REAL(-0.99)));
    UNROLLED for (int k = 0; k < 3; k++) {
        t->vertices[k].w = from_plane(across, t->seen[k]);
        t->vertices[k].points.a = t->vertices[k].points.b = zero_vector();
        t->vertices[k].indices[SIDE_A] = t->vertices[k].indices[SIDE_B] = REAL(0);
    }
}

/* The line from the new vertex through the ray leaves the triangle by one edge. That edge stays,
 * and the vertex opposite it goes. */
INLINE void pivot(pierced_triangle *t, const vector *across, const minkowski_vertex *added,
                  mask active) {
    vector2 seen = seen_along_ray(across, added->w);
    mask on_right[3];
    UNROLLED for (int k = 0; k < 3; k++) { on_right[k] = less(cross2(seen, t->seen[k]), REAL(0)); }
    mask first = mask_not(on_right[1]) & on_right[2];
    mask second = mask_not(on_right[2]) & on_right[0];
    mask replaced[3] = {first, second, mask_not(first | second)};
    UNROLLED for (int k = 0; k < 3; k++) {
        replaced[k] &= active;
        t->vertices[k] = choose_vertex(replaced[k], added, &t->vertices[k]);
        t->seen[k] = choose_vector2(replaced[k], seen, t->seen[k]);
    }
}

/* Takes over an earlier triangle in the `warm` lanes. Where the ray has left it, its vertices are
 * pivoted into the first triangle, which costs no support points. */
INLINE void resume_triangle(pierced_triangle *t, const vector *across,
                            const minkowski_vertex *earlier, mask warm) {
    vector2 seen[3];
    UNROLLED for (int k = 0; k < 3; k++) { seen[k] = seen_along_ray(across, earlier[k].w); }
    real area = REAL(0);
    real least = REAL(LARGEST);
    real noise = REAL(0);
    UNROLLED for (int k = 0; k < 3; k++) {
        real part = cross2(seen[k], seen[(k + 1) % 3]);
        area += part;
        least = minimum(part, least);
        noise += REAL(LENGTH_NOISE) * dot2(seen[k], seen[k]);
    }
    mask pierced = warm & greater(least, -noise) & greater(area, REAL(LP_MIN_WARM_AREA) * noise);
    if (any_lane(warm & mask_not(pierced))) {
        ROLLED for (int k = 0; k < 3; k++) { pivot(t, across, &earlier[k], warm); }
    }
    choose_triangle(pierced, earlier, t->vertices);
    UNROLLED for (int k = 0; k < 3; k++) {
        t->seen[k] = choose_vector2(pierced, seen[k], t->seen[k]);
    }
}

/* first_pass  stop early, and leave the rest to refinement
 * wanted      the lanes to solve; any other gets an arbitrary result
 * warm        those that start from the `earlier` triangle, which may be NULL if there are none */
OUTLINED void growth_lp(const convex_pair *pair, bool first_pass, mask wanted, mask warm,
                        const minkowski_vertex *earlier, search_result *result) {
    const real tolerance = first_pass ? REAL(FIRST_PASS_TOLERANCE) : REAL(GROWTH_TOLERANCE);
    const vector u = pair->direction;
    const vector right = perpendicular(u);
    const vector across[2] = {right, cross(u, right)};

    /* Step 1. */
    pierced_triangle t;
    begin_triangle(pair, across, &t);
    vector n = u;
    if (any_lane(warm)) {
        resume_triangle(&t, across, earlier, warm);
        n = choose_vector(warm, triangle_normal(t.vertices), n);
    }
    vector best_normal = u;
    real upper = REAL(LARGEST);
    real evaluations = REAL(0);

    mask active = wanted;
    ROLLED for (int iteration = 0; iteration < MAX_SEARCH_ITERATIONS; iteration++) {
        /* Step 2. */
        minkowski_vertex next = minkowski_support(pair, n, active);
        next.w = add_scaled(next.w, pair->convex_radius, n);
        evaluations += one_if(active);
        real cosine = dot(n, u);
        real height = dot(n, next.w);
        real level = dot(n, t.vertices[0].w);
        mask met = less(height - level, widened(REAL(LENGTH_NOISE) + tolerance * level, iteration));

        /* A polyhedral pair's features are read from the last triangle, so its normal is preferred.
         */
        mask better = active & (less(height, upper * cosine - REAL(MIN_IMPROVEMENT)) |
                                (met & all_if(pair->polyhedral)));
        best_normal = choose_vector(better, n, best_normal);
        upper = choose(better, height * reciprocal(cosine), upper);

        /* Step 3. */
        active &= mask_not(met);
        if (!any_lane(active)) {
            break;
        }

        /* Step 4. */
        pivot(&t, across, &next, active);
        n = choose_vector(active, triangle_normal(t.vertices), n);
    }

    /* Step 5. */
    vector target = scale(upper, u);
    real shortfall = dot(n, subtract(target, t.vertices[0].w));
    vector foot = add_scaled(target, -shortfall, n);
    if (pair->polyhedral) {
        /* These points will be the result, so they are taken where the ray crosses the triangle. */
        foot = add_scaled(target, -shortfall * reciprocal(dot(n, u)), u);
    }
    real miss_squared = closest_on_triangle(t.vertices, foot, &result->at.points);
    result->at.normal = best_normal;
    result->bound = upper;
    result->evaluations = evaluations;
    record_simplex(pair, t.vertices, result);

    /* A first pass has converged only if it happens to be as good as a full one. Where the ray
     * grazes the surface, a miss within the triangle's plane is mostly along the ray, and counts
     * for less. */
    real allowed = (first_pass ? REAL(1) : REAL(LP_CONVERGED_GAP)) *
                   (REAL(LENGTH_NOISE) + REAL(GROWTH_TOLERANCE) * upper * dot(n, u));
    result->converged = less(absolute(shortfall), allowed) &
                        less(miss_squared * square(dot(n, u)), square(allowed));
}

#endif

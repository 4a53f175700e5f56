/* Any two bodies, as their support functions describe them. All is in a's axes, and lengths are in
 * the sum of the two outer radii. The normal n points from a to b, so b is asked along -n. */
#ifndef ABUT_CONVEX_MINKOWSKI_H
#define ABUT_CONVEX_MINKOWSKI_H

#include "abi/field.h"
#include "convex/support.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

typedef struct {
    loaded_shape shape[2];
    extent size[2];
    matrix to_b;
    vector offset, direction; /* r, from a's centre to b's, and its unit vector u */
    real margin;              /* of both */
    int plane;                /* which side is one, or -1 */
    bool growth;
} convex_pair;

/* A point of each core, from its own centre: a's in a's axes, and b's in b's. */
typedef struct {
    vector a, b;
} core_points;

INLINE bool has_implicit(const convex_pair *pair) {
    return is_implicit(&pair->shape[SIDE_A]) || is_implicit(&pair->shape[SIDE_B]);
}

INLINE vector normal_of_b(const convex_pair *pair, vector n) {
    return opposite(apply(&pair->to_b, n));
}

INLINE core_points supports(const convex_pair *pair, vector n, mask wanted) {
    core_points s = {support_of(&pair->shape[SIDE_A], n, wanted),
                     support_of(&pair->shape[SIDE_B], normal_of_b(pair, n), wanted)};
    return s;
}

/* The point of the cores' Minkowski difference: the r at which the two points would meet. */
INLINE vector difference_of(const convex_pair *pair, core_points s) {
    return subtract(s.a, apply_transposed(&pair->to_b, s.b));
}

INLINE core_points choose_points(mask m, core_points x, core_points y) {
    core_points s = {choose_vector(m, x.a, y.a), choose_vector(m, x.b, y.b)};
    return s;
}

/* What a search finds, and refinement improves. */
typedef struct {
    core_points points;
    vector normal;
} contact_estimate;

INLINE contact_estimate choose_estimate(mask m, const contact_estimate *x,
                                        const contact_estimate *y) {
    contact_estimate e = {choose_points(m, x->points, y->points),
                          choose_vector(m, x->normal, y->normal)};
    return e;
}

typedef struct {
    contact_estimate at;
    real bound; /* at that normal: the least reach |r|/α, or the greatest distance of the cores */
    real evaluations;
    mask closed; /* the points' own bound has met it */
} search_result;

#endif

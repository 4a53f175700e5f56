/* Any two bodies, as their support functions describe them. All is in a's axes, and lengths are in
 * the sum of the two outer radii. The normal n points from a to b, so b is asked along -n. */
#ifndef ABUT_CONVEX_MINKOWSKI_H
#define ABUT_CONVEX_MINKOWSKI_H

#include "convex/implicit_support.h"

typedef struct {
    body shape[2];
    extent size[2];
    matrix to_b;
    vector offset, direction; /* r, from a's centre to b's, and its unit vector u */
    real margin;              /* of both */
    int plane;                /* which side is one, or -1 */
    bool growth;
} solids;

/* A point of each core, from its own centre: a's in a's axes, and b's in b's. */
typedef struct {
    vector a, b;
} point_pair;

/* Whether its support function needs a Newton solve. */
INLINE bool is_implicit(const body *shape) {
    return shape->family > FAMILY_ELLIPSOID && !IS_EXACT(shape->family);
}

INLINE bool has_implicit(const solids *pair) {
    return is_implicit(&pair->shape[SIDE_A]) || is_implicit(&pair->shape[SIDE_B]);
}

INLINE extent extent_of(const body *shape) {
    switch (shape->family) {
    default:
        return smooth_extent(shape);
#define EXTENT(NAME, name, sizes) \
    case FAMILY_##NAME:           \
        return name##_extent(shape);
        EXACT_FAMILIES(EXTENT) /* NOLINT(bugprone-branch-clone): families share functions */
#undef EXTENT
    }
}

/* Lanes that are not `wanted` may get anything. A sphere's core is its centre. */
INLINE vector support_of(const body *shape, vector n, mask wanted) {
    switch (shape->family) {
    case FAMILY_SPHERE:
    case FAMILY_PLANE:
        return zero_vector();
    case FAMILY_ELLIPSOID:
        return ellipsoid_support(shape, n);
    case FAMILY_BOX:
        return box_support(shape, n);
    case FAMILY_CAPSULE:
        return capsule_support(shape, n);
    case FAMILY_CYLINDER:
    case FAMILY_CONE:
    case FAMILY_TRUNCATED_CONE:
        return frustum_support(shape, n);
    case FAMILY_POLYTOPE:
    case FAMILY_POLYGON:
        return polytope_support(shape, n);
    default:
        return smooth_support(shape, n, wanted);
    }
}

OUTLINED void find_patch(const body *shape, vector p, vector n, patch *result) {
    switch (shape->family) {
    case FAMILY_SPHERE:
        *result = corner_patch(zero_vector(), n);
        break;
    case FAMILY_BOX:
        *result = box_patch(shape, p, n);
        break;
    case FAMILY_CAPSULE:
        *result = capsule_patch(shape, p, n);
        break;
    case FAMILY_CYLINDER:
    case FAMILY_CONE:
    case FAMILY_TRUNCATED_CONE:
        *result = frustum_patch(shape, p, n);
        break;
    case FAMILY_POLYTOPE:
    case FAMILY_POLYGON:
        *result = polytope_patch(shape, p, n);
        break;
    case FAMILY_PLANE:
        *result = plane_patch(shape, p, n);
        break;
    default:
        *result = smooth_patch(shape, p, n);
    }
}

INLINE facet facet_of(const body *shape, vector p, vector n, real sine) {
    switch (shape->family) {
    default:
        return point_facet(p, n);
#define FACET(NAME, name, sizes) \
    case FAMILY_##NAME:          \
        return name##_facet(shape, p, n, sine);
        EXACT_FAMILIES(FACET) /* NOLINT(bugprone-branch-clone): likewise */
#undef FACET
    }
}

INLINE vector normal_of_b(const solids *pair, vector n) { return opposite(apply(&pair->to_b, n)); }

INLINE point_pair supports(const solids *pair, vector n, mask wanted) {
    point_pair s = {support_of(&pair->shape[SIDE_A], n, wanted),
                    support_of(&pair->shape[SIDE_B], normal_of_b(pair, n), wanted)};
    return s;
}

/* The point of the cores' Minkowski difference: the r at which the two points would meet. */
INLINE vector difference_of(const solids *pair, point_pair s) {
    return subtract(s.a, apply_transposed(&pair->to_b, s.b));
}

INLINE point_pair choose_points(mask m, point_pair x, point_pair y) {
    point_pair s = {choose_vector(m, x.a, y.a), choose_vector(m, x.b, y.b)};
    return s;
}

/* What a search finds, and refinement improves. */
typedef struct {
    point_pair points;
    vector normal;
} estimate;

INLINE estimate choose_estimate(mask m, const estimate *x, const estimate *y) {
    estimate e = {choose_points(m, x->points, y->points), choose_vector(m, x->normal, y->normal)};
    return e;
}

typedef struct {
    estimate at;
    real bound; /* at that normal: the least reach |r|/α, or the greatest distance of the cores */
    real evaluations;
    mask closed; /* the points' own bound has met it */
} finding;

#endif

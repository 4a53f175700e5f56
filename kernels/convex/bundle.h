/* The best blend of a few of a core's vertices, against a quadratic model of a smooth body.
 *
 * In coordinates where the model's compliance is the identity, each vertex has a height h along the
 * normal and a place ξ across it. The best point maximises h - |ξ|²/2 over their hull. The normal
 * there is tilted by t = -ξ, and along it no vertex is higher than that point. This is the step of
 * a proximal bundle method (Kiwiel, 1990), in two dimensions.
 *
 * Every vertex, edge and triangle is tried. The one that is kept is that which the others top by
 * the least, since that is of first order in the error where the maximum itself is of second. */
#ifndef ABUT_CONVEX_BUNDLE_H
#define ABUT_CONVEX_BUNDLE_H

#include "math/vector2.h"
#include "simd/lanes.h"

#define BUNDLE_SIZE 4

typedef struct {
    real heights[BUNDLE_SIZE];
    vector2 places[BUNDLE_SIZE];
} bundle;

typedef struct {
    real weights[BUNDLE_SIZE];
    vector2 tilt;
    real excess; /* by which the highest vertex tops it */
} bundle_point;

INLINE real tilted_height(const bundle *b, int vertex, vector2 tilt) {
    return b->heights[vertex] + dot2(b->places[vertex], tilt);
}

/* Keeps the blend of three vertices if it is the best so far. An edge or a vertex repeats its last.
 * The first has whatever weight the other two leave. NaN is never kept. */
INLINE void try_blend(const bundle *b, int count, int first, int second, int third, vector2 weights,
                      vector2 tilt, bundle_point *best) {
    const real own = tilted_height(b, first, tilt);
    real highest = own;
    UNROLLED for (int k = 0; k < count; k++) {
        if (k != first && k != second && k != third) {
            highest = maximum(tilted_height(b, k, tilt), highest);
        }
    }
    const real rest = REAL(1) - weights.x - weights.y;
    mask is_better = less(highest - own, best->excess);
    if (first != second) {
        is_better &= greater(weights.x, REAL(0)) & greater(rest, REAL(0));
    }
    if (second != third) {
        is_better &= greater(weights.y, REAL(0));
    }
    best->excess = choose(is_better, highest - own, best->excess);
    best->tilt = choose_vector2(is_better, tilt, best->tilt);
    UNROLLED for (int k = 0; k < count; k++) {
        const real weight = k == first    ? rest
                            : k == second ? weights.x
                            : k == third  ? weights.y
                                          : REAL(0);
        best->weights[k] = choose(is_better, weight, best->weights[k]);
    }
}

/* The tilt levels the edge. It is formed from that, since -ξ has the rounding of the ends. */
INLINE void try_edge(const bundle *b, int count, int first, int second, bundle_point *best) {
    const vector2 start = b->places[first];
    const vector2 edge = from_to(start, b->places[second]);
    const real rise = b->heights[second] - b->heights[first];
    const real inverse = reciprocal(dot2(edge, edge));
    const vector2 weights = {(rise - dot2(start, edge)) * inverse, REAL(0)};
    const vector2 tilt =
        scale2(-inverse, add_scaled2(scale2(rise, edge), cross2(edge, start), left_of(edge)));
    try_blend(b, count, first, second, second, weights, tilt, best);
}

INLINE void try_triangle(const bundle *b, int first, int second, int third, bundle_point *best) {
    const vector2 start = b->places[first];
    const vector2 one = from_to(start, b->places[second]);
    const vector2 other = from_to(start, b->places[third]);
    const real inverse = reciprocal(cross2(one, other));
    const vector2 tilt =
        scale2(inverse, left_of(add_scaled2(scale2(b->heights[second] - b->heights[first], other),
                                            b->heights[first] - b->heights[third], one)));
    const vector2 back = add2(start, tilt);
    const vector2 weights = {cross2(other, back) * inverse, cross2(back, one) * inverse};
    try_blend(b, BUNDLE_SIZE, first, second, third, weights, tilt, best);
}

/* Of the first `count` vertices, which is 2 or BUNDLE_SIZE. */
INLINE bundle_point best_blend(const bundle *b, int count) {
    bundle_point best = {
        {REAL(1), REAL(0), REAL(0), REAL(0)}, {not_a_number(), not_a_number()}, REAL(LARGEST)};
    const vector2 none = {REAL(0), REAL(0)};
    UNROLLED for (int k = 0; k < count; k++) {
        try_blend(b, count, k, k, k, none, scale2(REAL(-1), b->places[k]), &best);
    }
    try_edge(b, count, 0, 1, &best);
    if (count == BUNDLE_SIZE) {
        try_edge(b, count, 0, 2, &best);
        try_edge(b, count, 0, 3, &best);
        try_edge(b, count, 1, 2, &best);
        try_edge(b, count, 1, 3, &best);
        try_edge(b, count, 2, 3, &best);
        try_triangle(b, 0, 1, 2, &best);
        try_triangle(b, 0, 1, 3, &best);
        try_triangle(b, 0, 2, 3, &best);
        try_triangle(b, 1, 2, 3, &best);
    }
    return best;
}

#endif

/* The convex solver's warm state, in eight numbers.
 *
 * Six are the two core points. A polyhedral pair keeps its simplex in their place, as the number of
 * each body's vertex in each of the three. The last two are the normal. It is projected onto the
 * octahedron |x| + |y| + |z| = 1, whose lower half is folded out over the corners of the square
 * that its upper half lies in. */
#ifndef ABUT_CONVEX_WARM_STATE_H
#define ABUT_CONVEX_WARM_STATE_H

#include "abi/field.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/polyhedral.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "simd/lanes.h"

enum { WARM_SIDE_A = 0, WARM_SIDE_B = 3, WARM_NORMAL_X = 6, WARM_NORMAL_Y = 7 };

/* This is added to the last number, which tells the state from zeros and from the Newton solver's.
 * A polyhedral pair subtracts it. */
#define WARM_MARK 4
/* No solve leaves a coordinate of the normal above the first, or points whose squares sum to the
 * second. */
#define WARM_MAX_COORDINATE 1.001
#define WARM_MAX_POINTS_SQUARED 16

typedef struct {
    contact_estimate at;
    real vertex_numbers[2][3];
} warm_state;

/* For a solve that has no warm lanes. */
INLINE warm_state cold_state(void) {
    const real zero = REAL(0);
    const warm_state cold = {{{zero_vector(), zero_vector()}, coordinate_axis(2)},
                             {{zero, zero, zero}, {zero, zero, zero}}};
    return cold;
}

INLINE real warm_mark(const convex_pair *pair) {
    return pair->polyhedral ? REAL(-WARM_MARK) : REAL(WARM_MARK);
}

/* It is its own inverse. */
INLINE vector2 fold(real x, real y, mask lower_half) {
    vector2 folded = {with_sign_of(x, REAL(1) - absolute(y)),
                      with_sign_of(y, REAL(1) - absolute(x))};
    return choose_vector2(lower_half, folded, make_vector2(x, y));
}

INLINE void pack_warm_state(const convex_pair *pair, const warm_state *from, real *state) {
    const contact_estimate *at = &from->at;
    vector sizes = magnitudes(at->normal);
    vector n = scale(reciprocal(sizes.x + sizes.y + sizes.z), at->normal);
    vector2 folded = fold(n.x, n.y, less(n.z, REAL(0)));
    set_vector(state + WARM_SIDE_A,
               pair->polyhedral ? vector_at(from->vertex_numbers[SIDE_A]) : at->points.a);
    set_vector(state + WARM_SIDE_B,
               pair->polyhedral ? vector_at(from->vertex_numbers[SIDE_B]) : at->points.b);
    state[WARM_NORMAL_X] = folded.x;
    state[WARM_NORMAL_Y] = folded.y + warm_mark(pair);
}

/* `usable` is false for any state that no solve could have left, zeros and NaN included. Vertex
 * numbers are checked when they are used. */
INLINE warm_state unpack_warm_state(const convex_pair *pair, const real *state, mask *usable) {
    real x = state[WARM_NORMAL_X];
    real y = state[WARM_NORMAL_Y] - warm_mark(pair);
    real z = REAL(1) - absolute(x) - absolute(y);
    vector2 unfolded = fold(x, y, less(z, REAL(0)));
    warm_state last;
    last.at.normal = unit_vector(make_vector(unfolded.x, unfolded.y, z));
    last.at.points.a = pair->polyhedral ? zero_vector() : vector_at(state + WARM_SIDE_A);
    last.at.points.b = pair->polyhedral ? zero_vector() : vector_at(state + WARM_SIDE_B);
    set_vector(last.vertex_numbers[SIDE_A], vector_at(state + WARM_SIDE_A));
    set_vector(last.vertex_numbers[SIDE_B], vector_at(state + WARM_SIDE_B));
    *usable = less(absolute(x), REAL(WARM_MAX_COORDINATE)) &
              less(absolute(y), REAL(WARM_MAX_COORDINATE)) &
              less(length_squared(last.at.points.a) + length_squared(last.at.points.b),
                   REAL(WARM_MAX_POINTS_SQUARED));
    return last;
}

INLINE void remember_simplex(const convex_pair *pair, const minkowski_vertex *vertices,
                             real (*numbers)[3]) {
    UNROLLED for (int k = 0; k < 3; k++) {
        numbers[SIDE_A][k] = vertex_number(shape_of(pair, SIDE_A), vertices[k].points.a,
                                           vertices[k].indices[SIDE_A]);
        numbers[SIDE_B][k] = vertex_number(shape_of(pair, SIDE_B), vertices[k].points.b,
                                           vertices[k].indices[SIDE_B]);
    }
}

/* The remembered simplex, at the bodies' present poses. */
INLINE void recall_simplex(const convex_pair *pair, const warm_state *from,
                           minkowski_vertex *vertices) {
    /* With this loop apart, a GPU can hold the state in registers. */
    UNROLLED for (int k = 0; k < 3; k++) {
        vertices[k].indices[SIDE_A] = from->vertex_numbers[SIDE_A][k];
        vertices[k].indices[SIDE_B] = from->vertex_numbers[SIDE_B][k];
    }
    ROLLED for (int k = 0; k < 3; k++) {
        minkowski_vertex *v = &vertices[k];
        v->points.a = numbered_vertex(shape_of(pair, SIDE_A), &v->indices[SIDE_A]);
        v->points.b = numbered_vertex(shape_of(pair, SIDE_B), &v->indices[SIDE_B]);
        v->w = difference_of(pair, v->points);
    }
}

#endif

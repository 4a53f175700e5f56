/* φ = LSE over faces. The host stores the faces in the unit frame, as job.h describes. */
#ifndef ABUT_SHAPES_SMOOTH_SMOOTH_POLYTOPE_H
#define ABUT_SHAPES_SMOOTH_SMOOTH_POLYTOPE_H

#include "shapes/common/shape.h"

enum { POLYTOPE_INVERSE_RATE };

typedef struct {
    vector normal; /* over the face's distance from the centre */
    real rate;
} smooth_face;

/* The table's axes are already in place. A polytope's size is a uniform scale. */
INLINE mask smooth_polytope_prepare(loaded_shape *shape, const real *size, real beta) {
    shape->axes = scale(size[0], shape->axes);
    shape->parameters[POLYTOPE_INVERSE_RATE] = reciprocal(beta * REAL(LOG2_E));
    return all_lanes();
}

INLINE smooth_face load_face(const loaded_shape *shape, int index) {
    const scalar *from = (const scalar *)__builtin_assume_aligned(
        shape->faces + FACE_VALUES * ((long long)shape->first_face[0] + index), 16);
    if (shape->shared) {
        smooth_face f = {make_vector(splat(from[0]), splat(from[1]), splat(from[2])),
                         splat(from[3])};
        return f;
    }
    const scalar *rows[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        long long at = index < shape->face_count[lane] ? shape->first_face[lane] + index : 0;
        rows[lane] = shape->faces + FACE_VALUES * at;
    }
    real parts[FACE_VALUES];
    gather_fours(rows, parts);
    smooth_face f = {vector_at(parts), parts[3]};
    return f;
}

INLINE implicit_sample smooth_polytope_evaluate(const loaded_shape *shape, vector p, real guess) {
    real bound = REAL(0);
    ROLLED for (int index = 0; index < shape->order; index++) {
        bound = maximum(bound, dot(load_face(shape, index).normal, p));
    }
    implicit_sample at = place_sample(shape, p, guess, bound);

    real sum = REAL(TINY);
    vector first = zero_vector();
    symmetric second = diagonal(zero_vector());
    ROLLED for (int index = 0; index < shape->order; index++) {
        smooth_face f = load_face(shape, index);
        real term = exp_base2(f.rate * (dot(f.normal, at.y) - REAL(1)));
        vector slope = scale(f.rate, f.normal);
        vector weighted = scale(term, slope);
        sum += term;
        first = add(first, weighted);
        second = add_product(second, weighted, slope);
    }
    real inverse_rate = shape->parameters[POLYTOPE_INVERSE_RATE];
    real share = inverse_rate * reciprocal(sum);
    at.value = log_base2(sum) * inverse_rate;
    at.excess = REAL(LN_2) * reciprocal(inverse_rate);
    at.gradient = scale(share, first);
    at.hessian = scale_symmetric(REAL(LN_2) * share, second);
    return at;
}

INLINE void smooth_polytope_size_gradient(const loaded_shape *shape, const surface_point *at,
                                          real *result) {
    (void)shape;
    (void)at;
    result[0] = REAL(-1);
}

#endif

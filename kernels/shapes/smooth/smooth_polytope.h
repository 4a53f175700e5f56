/* The smooth polytope: φ is a log-sum-exp over its faces, which abi/shape_table.h describes. */
#ifndef ABUT_SHAPES_SMOOTH_SMOOTH_POLYTOPE_H
#define ABUT_SHAPES_SMOOTH_SMOOTH_POLYTOPE_H

#include "abi/shape_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "shapes/common/smooth_surface.h"
#include "simd/lanes.h"

enum { POLYTOPE_INVERSE_SCALE };

typedef struct {
    vector normal; /* over the face's distance from the centre */
    real exponent_scale;
} smooth_face;

INLINE mask smooth_polytope_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    load_fitted_proxy(shape, rows, size[0]);
    read_ranges(rows, SECTION_SMOOTH_FACES, &shape->faces);
    shape->parameters[POLYTOPE_INVERSE_SCALE] =
        reciprocal(read_value(rows, VALUE_BETA) * REAL(LOG2_E));
    return all_lanes();
}

/* A lane that has fewer faces gets the table's padding face. */
INLINE smooth_face load_face(const loaded_shape *shape, int index) {
    const scalar *all = (const scalar *)shape->table->smooth_faces;
    const scalar *from = (const scalar *)__builtin_assume_aligned(
        all + ITEM_REALS * ((long long)shape->faces.first[0] + index), 16);
    if (shape->shared) {
        smooth_face f = {make_vector(splat(from[0]), splat(from[1]), splat(from[2])),
                         splat(from[3])};
        return f;
    }
    const scalar *rows[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        long long at = index < shape->faces.count[lane] ? shape->faces.first[lane] + index : 0;
        rows[lane] = all + ITEM_REALS * at;
    }
    real parts[ITEM_REALS];
    gather_fours(rows, parts);
    smooth_face f = {vector_at(parts), parts[3]};
    return f;
}

INLINE phi_sample smooth_polytope_evaluate(const loaded_shape *shape, vector p, real guess) {
    real bound = REAL(0);
    ROLLED for (int index = 0; index < shape->faces.max_count; index++) {
        bound = maximum(bound, dot(load_face(shape, index).normal, p));
    }
    phi_sample at = place_sample(shape, p, guess, bound);

    real sum = REAL(TINY);
    vector first = zero_vector();
    symmetric second = diagonal(zero_vector());
    ROLLED for (int index = 0; index < shape->faces.max_count; index++) {
        smooth_face f = load_face(shape, index);
        real term = exp_base2(f.exponent_scale * (dot(f.normal, at.y) - REAL(1)));
        vector slope = scale(f.exponent_scale, f.normal);
        vector weighted = scale(term, slope);
        sum += term;
        first = add(first, weighted);
        second = add_product(second, weighted, slope);
    }
    real inverse_scale = shape->parameters[POLYTOPE_INVERSE_SCALE];
    real share = inverse_scale * reciprocal(sum);
    at.value = log_base2(sum) * inverse_scale;
    at.excess = REAL(LN_2) * reciprocal(inverse_scale);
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

INLINE void smooth_polytope_size_rates(const loaded_shape *shape, const real *size, vector p,
                                       vector n, size_rate *rates) {
    (void)shape;
    rates[0] = scale_rate(size[0], p, n);
}

#endif

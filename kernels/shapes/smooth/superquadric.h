/* Superellipsoids and supercylinders: φ = (Σ uᵢⁿ)^(1/2n) - 1, with uᵢ = yᵢ² + ε. A supercylinder
 * has one term for x and y together. */
#ifndef ABUT_SHAPES_SMOOTH_SUPERQUADRIC_H
#define ABUT_SHAPES_SMOOTH_SUPERQUADRIC_H

#include "abi/shape_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "shapes/common/smooth_surface.h"
#include "simd/lanes.h"

/* The parameters are n, ε, log(2)/2n and 2n - 2. */
enum { SUPERQUADRIC_EXPONENT, SUPERQUADRIC_EPSILON, SUPERQUADRIC_ROOT, SUPERQUADRIC_BEND };

INLINE mask superellipsoid_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    int n = rows->table->headers[rows->row[0]].exponent;
    real twice_n = splat((scalar)(2 * n));
    shape->parameters[SUPERQUADRIC_EXPONENT] = splat((scalar)n);
    shape->axes = make_vector(size[0], size[1], size[2]);
    shape->sharpness = twice_n + REAL(2);
    shape->parameters[SUPERQUADRIC_EPSILON] = read_value(rows, VALUE_EPSILON);
    shape->parameters[SUPERQUADRIC_ROOT] = REAL(LN_2) * reciprocal(twice_n);
    shape->parameters[SUPERQUADRIC_BEND] = twice_n - REAL(2);
    return all_lanes();
}

INLINE mask supercylinder_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    real axes[3] = {size[0], size[0], size[1]};
    return superellipsoid_load(shape, rows, axes);
}

/* u^(n - 2) by squaring, and u^(n - 1). For n = 1 the first is only ever multiplied by zero. */
INLINE void superquadric_powers(const loaded_shape *shape, vector u, vector *lower, vector *upper) {
    const int n = (int)LANE(shape->parameters[SUPERQUADRIC_EXPONENT], 0); /* the lanes share it */
    vector power = all_three(REAL(1));
    vector base = u;
    ROLLED for (int bits = n - 2; bits > 0; bits >>= 1) {
        if (bits & 1) {
            power = multiply(power, base);
        }
        base = multiply(base, base);
    }
    *lower = power;
    *upper = n > 1 ? multiply(power, u) : power;
}

/* Sets φ from S = Σ uᵢⁿ, over the root S^(1/2n). Its derivatives then take only 1/S, which this
 * returns, and need not wait for the logarithm. */
INLINE real superquadric_root(const loaded_shape *shape, real sum, phi_sample *at) {
    real x = log_base2(sum) * shape->parameters[SUPERQUADRIC_ROOT];
    at->value = x + x * x * (REAL(1.0 / 6) * x - REAL(0.5)); /* 1 - e^-x, and x ends at zero */
    at->magnitude = REAL(1) + x; /* to first order, which is all that is used */
    at->excess = shape->parameters[SUPERQUADRIC_BEND] + REAL(1); /* at the surface */
    return reciprocal(sum);
}

/* The gauge is at most about √3 times the bound. Holding the guess there keeps S from underflow. */
#define SUPERQUADRIC_MAX_GUESS 1.75

INLINE phi_sample superquadric_place(const loaded_shape *shape, vector p, real guess, real bound) {
    return place_sample(shape, p, minimum(guess, REAL(SUPERQUADRIC_MAX_GUESS) * bound), bound);
}

INLINE phi_sample superellipsoid_evaluate(const loaded_shape *shape, vector p, real guess) {
    phi_sample at = superquadric_place(shape, p, guess, largest(magnitudes(p)));
    vector squares = multiply(at.y, at.y);
    vector lower;
    vector upper;
    vector u = add(squares, all_three(shape->parameters[SUPERQUADRIC_EPSILON]));
    superquadric_powers(shape, u, &lower, &upper);
    real common = superquadric_root(shape, dot(upper, u), &at);
    vector bend = add_scaled(upper, shape->parameters[SUPERQUADRIC_BEND], multiply(lower, squares));
    at.gradient = scale(common, multiply(upper, at.y));
    at.hessian = diagonal(scale(common, bend));
    return at;
}

INLINE phi_sample supercylinder_evaluate(const loaded_shape *shape, vector p, real guess) {
    real bound = maximum(square_root(p.x * p.x + p.y * p.y), absolute(p.z));
    phi_sample at = superquadric_place(shape, p, guess, bound);
    vector y = at.y;
    vector lower;
    vector upper;
    real epsilon = shape->parameters[SUPERQUADRIC_EPSILON];
    real radial = y.x * y.x + y.y * y.y + epsilon;
    real axial = y.z * y.z + epsilon;
    superquadric_powers(shape, make_vector(radial, radial, axial), &lower, &upper);
    real common = superquadric_root(shape, upper.x * radial + upper.z * axial, &at);
    vector first = scale(common, upper);
    vector second = multiply(scale(common * shape->parameters[SUPERQUADRIC_BEND], lower), y);
    at.gradient = multiply(first, y);
    at.hessian = diagonal(add(first, multiply(second, y)));
    at.hessian.xy = second.x * y.y;
    return at;
}

INLINE real superellipsoid_overshoot(const loaded_shape *shape, const planned_step *step) {
    (void)shape;
    return box_overshoot(step);
}

INLINE real supercylinder_overshoot(const loaded_shape *shape, const planned_step *step) {
    (void)shape;
    return maximum(side_overshoot(step, REAL(0)),
                   slab_overshoot(step, step->start.z, step->move.z));
}

/* Without ε, the support point is |mᵢ|^(1/(2n - 1)), scaled onto the surface. With it, that is
 * nearly the root of uᵢ. `m` has no negative part. */
INLINE vector superquadric_rough_support(const loaded_shape *shape, vector m) {
    const real power = reciprocal(shape->parameters[SUPERQUADRIC_BEND] + REAL(1));
    const real epsilon = shape->parameters[SUPERQUADRIC_EPSILON];
    real parts[3];
    real sum = REAL(0);
    set_vector(parts, m);
    UNROLLED for (int k = 0; k < 3; k++) {
        const real root = exp_base2(power * log_base2(parts[k] + REAL(TINY)));
        sum += root * parts[k];
        parts[k] = root;
    }
    const real shrink =
        exp_base2(REAL(-LOG2_E) * shape->parameters[SUPERQUADRIC_ROOT] * log_base2(sum));
    UNROLLED for (int k = 0; k < 3; k++) {
        parts[k] = square_root(maximum(square(shrink * parts[k]) - epsilon, REAL(0)));
    }
    return vector_at(parts);
}

INLINE vector superellipsoid_rough_support(const loaded_shape *shape, vector m) {
    const vector y = superquadric_rough_support(shape, magnitudes(m));
    return make_vector(with_sign_of(m.x, y.x), with_sign_of(m.y, y.y), with_sign_of(m.z, y.z));
}

INLINE vector supercylinder_rough_support(const loaded_shape *shape, vector m) {
    const real radial = square_root(square(m.x) + square(m.y));
    const vector y = superquadric_rough_support(shape, make_vector(radial, REAL(0), absolute(m.z)));
    const real outwards = y.x * reciprocal(radial + REAL(TINY));
    return make_vector(outwards * m.x, outwards * m.y, with_sign_of(m.z, y.z));
}

/* This share of the radius is given up to ε, which is left out of the bound. */
#define SUPERQUADRIC_ROLLING_SHARE 0.95

/* With e = 1/(2n - 1) and h the support function, the curvature along the tangent t is
 *
 *   (2n - 1) Σ |nᵢ|^(1 - e) (h/aᵢ)^e tᵢ²/aᵢ.
 *
 * That mean of |nᵢ| and h/aᵢ is at most their arithmetic one. */
INLINE real superquadric_rolling_radius(const loaded_shape *shape, vector axes) {
    const real curvature = shape->parameters[SUPERQUADRIC_BEND] * edge_curvature(axes) +
                           length_of(shape->axes) * reciprocal(square(smallest(axes)));
    return REAL(SUPERQUADRIC_ROLLING_SHARE) * reciprocal(curvature);
}

INLINE real superellipsoid_rolling_radius(const loaded_shape *shape) {
    return superquadric_rolling_radius(shape, shape->axes);
}

/* Its one edge is between the side and an end. */
INLINE real supercylinder_rolling_radius(const loaded_shape *shape) {
    const vector axes = shape->axes;
    return superquadric_rolling_radius(shape, make_vector(axes.x, largest(axes), axes.z));
}

INLINE void superellipsoid_size_gradient(const loaded_shape *shape, const surface_point *at,
                                         real *result) {
    (void)shape;
    stretch_gradient(at, result);
}

INLINE void supercylinder_size_gradient(const loaded_shape *shape, const surface_point *at,
                                        real *result) {
    (void)shape;
    result[0] = -at->gradient.x * at->y.x - at->gradient.y * at->y.y;
    result[1] = -at->gradient.z * at->y.z;
}

INLINE void superellipsoid_size_rates(const loaded_shape *shape, const real *size, vector p,
                                      vector n, size_rate *rates) {
    (void)shape;
    axis_size_rates(size, p, n, rates);
}

INLINE void supercylinder_size_rates(const loaded_shape *shape, const real *size, vector p,
                                     vector n, size_rate *rates) {
    (void)shape;
    radial_size_rates(size, p, n, rates);
}

#endif

/* What a smooth family provides. The body is φ <= 0, and is evaluated in its unit frame: centred,
 * and scaled so that its proxy ellipsoid is the unit ball. Sizes then drop out of most families.
 *
 *   name_load(shape, rows, size)           sets the axes, the sharpness and its parameters
 *   name_evaluate(shape, p, guess)         φ and its derivatives, at p scaled to near the surface
 *   name_size_gradient(shape, at, result)  ∂γ/∂(log size), at a point of the surface
 *   name_overshoot(shape, step)            how many times too long a step is for its faces
 *   name_rough_support(shape, m)           a point near the surface, whose normal is about m
 *   name_rolling_radius(shape)             of a ball that rolls freely inside it, or less
 *
 * γ is the gauge, which gauge.h defines, and `guess` is a guess at γ(p). m is a unit vector of the
 * unit frame, and the radius is in the unit of the axes. */
#ifndef ABUT_SHAPES_COMMON_SMOOTH_SURFACE_H
#define ABUT_SHAPES_COMMON_SMOOTH_SURFACE_H

#include "abi/families.h"
#include "abi/shape_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

/* φ and its derivatives at y. */
typedef struct {
    real bound; /* the gauge of the unsmoothed shape, which is never above the true one */
    real guess; /* s = max(guess, bound) */
    vector y;   /* p/s */
    real value;
    vector gradient;
    symmetric hessian; /* ∇²φ + excess ∇φ ∇φᵀ, since no curvature depends on the second term */
    real excess;
    real magnitude; /* that φ has been divided by */
    real sharpness;
} phi_sample;

typedef struct {
    vector y;
    vector gradient;        /* of the gauge, so that gradient·y = 1 */
    real radial_derivative; /* ∇φ·y */
} surface_point;

/* A step, and the gauge along it as the solver's model has that. The model cannot see a face whose
 * term is still small, so the step is cut where such a face's plane rises above that gauge. This is
 * the ratio test of an active-set method. */
typedef struct {
    vector start, move;
    real gauge, slope; /* at the start, and over the whole move */
} planned_step;

/* One over the share of the step at which the plane c·p does so, from c·start and c·move. It is
 * negative if it never does. */
INLINE real plane_overshoot(const planned_step *step, real height, real rise) {
    return (rise - step->slope) * reciprocal(step->gauge - height);
}

INLINE real face_overshoot(const planned_step *step, vector c) {
    return plane_overshoot(step, dot(c, step->start), dot(c, step->move));
}

/* For whichever of the faces at ±1 along one axis the step is nearing. */
INLINE real slab_overshoot(const planned_step *step, real start, real move) {
    return plane_overshoot(step, with_sign_of(move, start), absolute(move));
}

INLINE real box_overshoot(const planned_step *step) {
    return maximum(maximum(slab_overshoot(step, step->start.x, step->move.x),
                           slab_overshoot(step, step->start.y, step->move.y)),
                   slab_overshoot(step, step->start.z, step->move.z));
}

/* For the side ρ = 1 + taper z, by its tangent plane where the step ends. */
INLINE real side_overshoot(const planned_step *step, real taper) {
    const real x = step->start.x + step->move.x;
    const real y = step->start.y + step->move.y;
    const real shrink = reciprocal_root(x * x + y * y + REAL(TINY));
    return face_overshoot(step, make_vector(shrink * x, shrink * y, -taper));
}

/* Scales p back to within the unsmoothed shape, where no term of φ overflows or is singular. */
INLINE phi_sample place_sample(const loaded_shape *shape, vector p, real guess, real bound) {
    phi_sample at;
    at.bound = bound;
    at.guess = maximum(guess, bound);
    at.y = scale(reciprocal(at.guess), p);
    at.sharpness = shape->sharpness;
    at.magnitude = REAL(1);
    return at;
}

/* For a shape whose proxy ellipsoid the host has fitted, and whose one size is a uniform scale. */
INLINE void load_fitted_proxy(loaded_shape *shape, const shape_rows *rows, real size) {
    real axes[4];
    read_values(rows, VALUE_PROXY_AXES, 4, axes);
    shape->axes = scale(size, vector_at(axes));
    shape->sharpness = read_value(rows, VALUE_SHARPNESS);
}

/* A ball as sharp as an ellipsoid's sharpest point rolls freely inside it. */
INLINE real ellipsoid_rolling_radius(const loaded_shape *shape) {
    return square(smallest(shape->axes)) * reciprocal(largest(shape->axes));
}

/* Where a log-sum-exp rounds a box's edge, the curvature along the tangent t is β Σ |nᵢ| tᵢ²/aᵢ.
 * One term of that sum is at most 2/(3√3) times its 1/aᵢ, and all three are at most 1/√2 times. */
#define GREATEST_EDGE_TERM 0.385
#define GREATEST_EDGE_SUM 0.71

/* The greatest such curvature over β, from the box's two least half extents. */
INLINE real edge_curvature(vector axes) {
    const real least = smallest(axes);
    const real middle = maximum(minimum(axes.x, axes.y), minimum(maximum(axes.x, axes.y), axes.z));
    return REAL(GREATEST_EDGE_TERM) * reciprocal(least) +
           REAL(GREATEST_EDGE_SUM - GREATEST_EDGE_TERM) * reciprocal(middle);
}

/* How far out along a face's normal its term in a log-sum-exp has this weight, but not past the
 * centre. */
INLINE real reach_of_weight(real weight, real beta) {
    return maximum(REAL(1) + REAL(LN_2) * log_base2(weight + REAL(TINY)) * reciprocal(beta),
                   REAL(0));
}

/* For sizes that stretch the body along its axes. */
INLINE void stretch_gradient(const surface_point *at, real result[MAX_SIZES]) {
    result[0] = -at->gradient.x * at->y.x;
    result[1] = -at->gradient.y * at->y.y;
    result[2] = -at->gradient.z * at->y.z;
}

#endif

/* What a smooth shape family provides. Each body is evaluated in its unit frame: centred, and
 * scaled so that its proxy ellipsoid is the unit ball. Sizes then drop out of most families.
 *
 *   name_prepare(body, size, beta)        sets axes, sharpness and parameters; false if invalid
 *   name_evaluate(body, p, guess)         φ and its derivatives, at p scaled to near the surface
 *   name_size_gradient(body, at, result)  ∂γ/∂(log size), at a point of the surface */
#ifndef ABUT_SHAPES_COMMON_SHAPE_H
#define ABUT_SHAPES_COMMON_SHAPE_H

#include "abi/pair_job.h"
#include "math/vector3.h"

typedef struct {
    int family;
    int order;      /* n, or the most faces of any lane */
    vector axes;    /* the unit frame's lengths */
    real sharpness; /* ∇²φ changes by its own size over 1/sharpness of the unit frame */
    real parameters[4];
    real margin; /* that the support search takes off an ellipsoid */
    bool shared; /* every lane has the same shape */
    const scalar *faces;
    const double *exact_faces;
    int first_face[LANES], face_count[LANES], vertex_count[LANES];
    int most_vertices;
} loaded_shape;

typedef struct {
    real bound; /* the gauge of the unsmoothed shape, which is never above the true one */
    real scale; /* s = max(guess, bound) */
    vector y;   /* p/s */
    real value;
    vector gradient;
    symmetric hessian; /* ∇²φ + excess ∇φ ∇φᵀ, since no curvature depends on the second term */
    real excess;
    real magnitude; /* that φ has been divided by */
    real sharpness;
} implicit_sample;

typedef struct {
    vector y;
    vector gradient; /* of the gauge, so that gradient·y = 1 */
    real slope;      /* ∇φ·y */
} surface_point;

/* Scales p back to within the unsmoothed shape, where no term of φ overflows or is singular. */
INLINE implicit_sample place_sample(const loaded_shape *shape, vector p, real guess, real bound) {
    implicit_sample at;
    at.bound = bound;
    at.scale = maximum(guess, bound);
    at.y = scale(reciprocal(at.scale), p);
    at.sharpness = shape->sharpness;
    at.magnitude = REAL(1);
    return at;
}

/* For sizes that stretch the body along its axes. */
INLINE void stretch_gradient(const surface_point *at, real result[MAX_SIZES]) {
    result[0] = -at->gradient.x * at->y.x;
    result[1] = -at->gradient.y * at->y.y;
    result[2] = -at->gradient.z * at->y.z;
}

#endif

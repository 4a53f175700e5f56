/* A body's gauge γ(p): the scale at which its surface passes through p. */
#ifndef ABUT_SHAPES_DISPATCH_GAUGE_H
#define ABUT_SHAPES_DISPATCH_GAUGE_H

#include "shapes/smooth/ellipsoid.h"
#include "shapes/smooth/smooth_box.h"
#include "shapes/smooth/smooth_cone.h"
#include "shapes/smooth/smooth_polytope.h"
#include "shapes/smooth/superquadric.h"
#ifdef HAS_USER_FAMILY
#include "shapes/smooth/user.h"
#endif

typedef struct {
    real value;
    vector gradient;
    symmetric hessian;
    real scale;            /* the guess at γ that φ was evaluated with */
    real sharpness;        /* as in shape.h, near this point */
    real slope;            /* ∇φ·y, which relates the weights to the paper's multipliers */
    vector slope_gradient; /* of log(slope) */
} gauge;

STAGE void evaluate_shape(const loaded_shape *shape, const vector *p, real guess,
                          implicit_sample *result) {
    switch (shape->family) {
    default:
#define EVALUATE(NAME, name, sizes)                  \
    case FAMILY_##NAME:                              \
        *result = name##_evaluate(shape, *p, guess); \
        break;
        SMOOTH_FAMILIES(EVALUATE)
#undef EVALUATE
    }
}

/* φ, g and H are taken at y = p/s, for a guess s at γ. One Newton step along the ray gives
 *
 *   γ = s (g·y)/D     ∇γ = (g + δ PᵀH y)/D     ∇²γ = PᵀH P/(D s)
 *
 * with D = g·y - φ, δ = -φ/(g·y) and P = I - y gᵀ/(g·y). The errors are of order δ². */
INLINE void find_gauge(const implicit_sample *from, gauge *result) {
    const implicit_sample at = *from;
    real slope = maximum(dot(at.gradient, at.y), REAL(1e-10));
    real inverse_slope = reciprocal(slope);
    real inverse_depth = reciprocal(maximum(slope - at.value, REAL(0.3) * slope));
    vector normal = scale(inverse_slope, at.gradient);
    vector radial = apply_symmetric(&at.hessian, at.y);
    real radial_bend = dot(radial, at.y);
    vector turn = add_scaled(radial, -radial_bend, normal);
    real trusted = REAL(0.2) * reciprocal(at.sharpness);
    real shift = clamp(-at.value * inverse_slope, -trusted, trusted);

    gauge g;
    g.value = maximum(at.scale * slope * inverse_depth, at.bound);
    g.gradient = scale(inverse_depth, add_scaled(at.gradient, shift, turn));
    symmetric projected = add_product(at.hessian, opposite(normal), radial);
    projected = add_product(projected, opposite(turn), normal);
    g.hessian = scale_symmetric(inverse_depth * reciprocal(at.scale), projected);
    g.scale = at.scale;
    g.sharpness = at.sharpness;
    g.slope = slope * at.magnitude;
    g.slope_gradient = mix(inverse_slope, radial, REAL(1) - at.excess * slope, normal);
    *result = g;
}

#endif

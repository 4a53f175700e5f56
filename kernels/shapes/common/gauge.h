/* A body's gauge γ(p): the scale at which its surface passes through p. */
#ifndef ABUT_SHAPES_COMMON_GAUGE_H
#define ABUT_SHAPES_COMMON_GAUGE_H

#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/smooth_surface.h"
#include "simd/lanes.h"

/* Far from the surface, one Newton step is kept from dividing by zero or overshooting by these. */
#define GAUGE_MIN_ALONG_RAY 1e-10 /* of g·y */
#define GAUGE_MIN_DEPTH 0.3       /* of D, over g·y */
#define GAUGE_MAX_SHIFT 0.2       /* of δ, times the sharpness */

typedef struct {
    real value;
    vector gradient;
    symmetric hessian;
    real guess;                 /* the guess at γ that φ was evaluated with */
    real sharpness;             /* as in loaded_shape, near this point */
    real radial_derivative;     /* ∇φ·y, which relates the weights to iDCOL's multipliers */
    vector log_radial_gradient; /* of its logarithm */
} gauge;

/* φ, g and H are taken at y = p/s, for a guess s at γ. One Newton step along the ray gives
 *
 *   γ = s (g·y)/D     ∇γ = (g + δ PᵀH y)/D     ∇²γ = PᵀH P/(D s)
 *
 * with D = g·y - φ, δ = -φ/(g·y) and P = I - y gᵀ/(g·y). The errors are of order δ². */
INLINE void find_gauge(const phi_sample *from, gauge *result) {
    const phi_sample at = *from;
    real along_ray = maximum(dot(at.gradient, at.y), REAL(GAUGE_MIN_ALONG_RAY));
    real inverse_along_ray = reciprocal(along_ray);
    real inverse_depth =
        reciprocal(maximum(along_ray - at.value, REAL(GAUGE_MIN_DEPTH) * along_ray));
    vector normal = scale(inverse_along_ray, at.gradient);
    vector radial = apply_symmetric(&at.hessian, at.y);
    real radial_bend = dot(radial, at.y);
    vector turn = add_scaled(radial, -radial_bend, normal);
    real trusted = REAL(GAUGE_MAX_SHIFT) * reciprocal(at.sharpness);
    real shift = clamp(-at.value * inverse_along_ray, -trusted, trusted);

    gauge g;
    g.value = maximum(at.guess * along_ray * inverse_depth, at.bound);
    g.gradient = scale(inverse_depth, add_scaled(at.gradient, shift, turn));
    symmetric projected = add_product(at.hessian, opposite(normal), radial);
    projected = add_product(projected, opposite(turn), normal);
    g.hessian = scale_symmetric(inverse_depth * reciprocal(at.guess), projected);
    g.guess = at.guess;
    g.sharpness = at.sharpness;
    g.radial_derivative = along_ray * at.magnitude;
    g.log_radial_gradient =
        combine(inverse_along_ray, radial, REAL(1) - at.excess * along_ray, normal);
    *result = g;
}

#endif

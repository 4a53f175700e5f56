/* A smooth body's quadratic model, for the Newton search. All is in the body's unit frame.
 *
 * A force f presses on the body's point s, which slides until f·s is greatest. With H the Hessian
 * of the gauge, and δ in the tangent plane, the surface's height is
 *
 *   f·s + f·δ - λ δᵀ (H + μ I) δ / 2,      where λ = n·s, and μ damps the step.
 *
 * Factoring that 2×2 matrix gives two slides, each of which follows the force by its own
 * compliance. */
#ifndef ABUT_CONVEX_GAUGE_MODEL_H
#define ABUT_CONVEX_GAUGE_MODEL_H

#include "convex/search_tuning.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "newton/tuning.h"
#include "shapes/common/gauge.h"
#include "shapes/common/shape.h"
#include "shapes/common/smooth_surface.h"
#include "shapes/dispatch/by_family.h"
#include "simd/lanes.h"

/* The forces that a step can choose from: the normal, plus any blend of the two tilts. */
typedef struct {
    vector normal, tilts[2];
} force_basis;

INLINE vector tilted_force(const force_basis *basis, vector2 tilt) {
    return add(basis->normal, from_plane(basis->tilts, tilt));
}

typedef struct {
    int side;

    /* The line search: the trial point, and the step and the force that led to it. */
    vector trial, move, force;

    /* What is found at the trial point. */
    gauge found;
    vector point; /* s, which is the trial point scaled onto the surface */
    vector tangents[2];
    vector2 load;     /* the normal's part along each slide */
    real multiplier;  /* λ */
    mask faces_force; /* a point on the far side has no load either */

    /* The factored model. The second slide is the second tangent, less `shear` times the first. */
    real damping, shear;
    vector2 compliance;
    vector2 slides[2]; /* as the two tilts see them */

    /* Its response to the step's force. */
    vector step;
    real slope; /* f·δ */
    real bend;  /* λ δᵀ H δ */
} gauge_model;

/* Adds the height of the trial point along the last step's force, and its slope along that step. */
INLINE void measure_trial(gauge_model *m, real *height, real *slope) {
    const real shrink = reciprocal(m->found.value);
    m->point = scale(shrink, m->trial);
    const real own = dot(m->force, m->point);
    *height += own;
    *slope += shrink * (dot(m->force, m->move) - own * dot(m->found.gradient, m->move));
}

/* How far the point slides along the tilts for a unit of each: a symmetric 2×2 matrix. */
typedef struct {
    real xx, xy, yy;
} tilt_compliance;

/* Sets the tangents, the load and the multiplier, for a normal in the unit frame. Returns the
 * residual, which is the load's length over λ. */
INLINE real load_gauge_model(vector normal, gauge_model *m) {
    const real shrink = reciprocal_root(length_squared(m->found.gradient));
    const vector own_normal = scale(shrink, m->found.gradient);
    const real height = dot(normal, m->point);
    m->tangents[0] = perpendicular(own_normal);
    m->tangents[1] = cross(own_normal, m->tangents[0]);
    m->load = to_plane(m->tangents, normal);
    m->faces_force = greater(height, REAL(0));
    m->multiplier = maximum(height, REAL(MIN_MULTIPLIER_SHARE) * shrink * length_of(normal));
    return square_root(dot2(m->load, m->load)) * reciprocal(m->multiplier);
}

/* Factors the model. It adds its compliance to the sum, and to `place` the slide that the normal
 * alone would cause. */
INLINE void factor_gauge_model(const vector *tilts, real damping, gauge_model *m,
                               tilt_compliance *sum, vector2 *place) {
    const symmetric hessian = scale_symmetric(m->found.value, m->found.hessian);
    const vector along_first = apply_symmetric(&hessian, m->tangents[0]);
    const real xx = absolute(dot(along_first, m->tangents[0]));
    const real xy = dot(along_first, m->tangents[1]);
    const real yy = absolute(dot(apply_symmetric(&hessian, m->tangents[1]), m->tangents[1]));
    m->damping = damping + (REAL(DAMPING_FLOOR) + REAL(CURVATURE_NOISE) * (xx + yy));

    const real first = reciprocal(xx + m->damping);
    m->shear = xy * first;
    const real second = reciprocal(maximum(yy - m->shear * xy, REAL(0)) + m->damping);
    m->compliance = scale2(reciprocal(m->multiplier), make_vector2(first, second));
    m->load.y -= m->shear * m->load.x;
    m->slides[0] = to_plane(tilts, m->tangents[0]);
    m->slides[1] = add_scaled2(to_plane(tilts, m->tangents[1]), -m->shear, m->slides[0]);

    const vector2 one = scale2(m->compliance.x, m->slides[0]);
    const vector2 other = scale2(m->compliance.y, m->slides[1]);
    sum->xx += one.x * m->slides[0].x + other.x * m->slides[1].x;
    sum->xy += one.x * m->slides[0].y + other.x * m->slides[1].y;
    sum->yy += one.y * m->slides[0].y + other.y * m->slides[1].y;
    *place = add_scaled2(add_scaled2(*place, m->load.x, one), m->load.y, other);
}

INLINE void step_gauge_model(vector2 tilt, gauge_model *m) {
    const vector2 pull = {m->load.x + dot2(m->slides[0], tilt),
                          m->load.y + dot2(m->slides[1], tilt)};
    vector2 slide = {m->compliance.x * pull.x, m->compliance.y * pull.y};
    m->slope = dot2(slide, pull);
    slide.x -= m->shear * slide.y;
    m->step = from_plane(m->tangents, slide);
    m->bend = maximum(m->slope - m->multiplier * m->damping * dot2(slide, slide), REAL(0));
}

/* The relative error of the guess at the gauge, which is corrected only to first order. */
INLINE real guess_error(const gauge_model *m) {
    return absolute(REAL(1) - m->found.guess * reciprocal(m->found.value));
}

/* The squares of the step and of that error, over the length in which the curvature changes. */
INLINE real scaled_step_squared(const gauge_model *m) {
    return square(m->found.sharpness) * (length_squared(m->step) + square(guess_error(m)));
}

/* The slope that only the damping holds back may go on right across the body. This is about the
 * height that it would gain, with the error that is left in the gauge. */
INLINE real held_back_by_damping(const gauge_model *m) {
    return m->multiplier * (REAL(2) * m->damping * length_of(m->step) + square(guess_error(m)));
}

/* About how much farther than that the body reaches along the step's force, beyond its present
 * point. */
INLINE real reach_beyond_point(const gauge_model *m) {
    return m->multiplier * guess_error(m) + m->found.sharpness * m->bend;
}

/* How many times too long the step is, for the faces that it meets. */
INLINE real model_overshoot(const loaded_shape *shape, const gauge_model *m) {
    const real level = REAL(1) + REAL(SEARCH_FACE_MARGIN) * reciprocal(m->found.sharpness);
    const planned_step step = {m->point, m->step, level, REAL(0)};
    return overshoot(shape, &step);
}

/* It is negative if the surface is flat along the step. */
INLINE real bend_beyond_flat(const gauge_model *m) {
    return m->bend - REAL(FLAT_CURVATURE) * m->multiplier * length_squared(m->step);
}

/* The point after the step, on the model's surface. */
INLINE vector stepped_point(const gauge_model *m) {
    return scale(REAL(1) - REAL(0.5) * m->bend * reciprocal(m->multiplier), add(m->point, m->step));
}

#endif

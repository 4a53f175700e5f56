/* Checks a user's shape.
 *
 * 1. It fits the proxy ellipsoid, trusting nothing but the sign of φ.
 * 2. At points spread over the surface, it compares the derivatives with central differences.
 * 3. It looks for any part of the surface that lies beyond one of those points' tangent planes.
 *
 * Steps and errors are taken along the axes of the unit frame, so that no tolerance depends on the
 * body's size or its proportions. */
#include "shapes/user_checker.h"

#include <math.h>
#include <stdlib.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/proxy_ellipsoid.h"

/* As abut/shapes.h documents it. */
#define SURFACE_SAMPLES 600

/* A proxy ellipsoid that is longer than these, outright or against its shortest axis, has followed
 * rays that never left the body. */
#define MAX_SEMI_AXIS (MAX_LENGTH / 10)
#define MAX_ASPECT 1e6

/* Bisection ends at this fraction of the reach. The steps let it get there even on the smallest
 * body, which it has to close in on from a reach of 1. */
#define REACH_TOLERANCE 1e-13
#define MAX_BISECTIONS 160

/* No one step suits both a sharp body and a noisy function. So central differences are taken with
 * each step from 10^-4 to 10^-8, and the best must agree to this fraction. */
#define FIRST_STEP_DECADE 4
#define LAST_STEP_DECADE 8
#define DERIVATIVE_TOLERANCE 1e-5

/* A dent may be too small for the samples to show, so the surface is also probed this far to each
 * side of every sample, in the unit frame. */
#define PROBE_OFFSET 0.01

/* How far a point may lie beyond a tangent plane, as a fraction of its distance from the centre. */
#define CONVEXITY_TOLERANCE 1e-8

#define AT_POINT "at (%.6g, %.6g, %.6g)"

typedef struct {
    double y[3], phi, gradient[3];
    double hessian[9]; /* by rows */
} evaluation;

/* Relative errors of the user's derivatives. */
typedef struct {
    double gradient, hessian;
} derivative_errors;

/* Calls the user's function at from + multiple direction. What it leaves unset shows as NaN. */
static evaluation evaluate(const abut_user_shape_info *info, const double from[3], double multiple,
                           const double direction[3]) {
    evaluation at = {.phi = NAN,
                     .gradient = {NAN, NAN, NAN},
                     .hessian = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}};
    for (int k = 0; k < 3; k++) {
        at.y[k] = from[k] + multiple * direction[k];
    }
    info->function(at.y, info->parameters, &at.phi, at.gradient, at.hessian);
    return at;
}

/* A surface_reach, by doubling and then bisection. An endless ray stops beyond any valid length. */
static double reach_surface(const void *body, const double direction[3]) {
    const abut_user_shape_info *info = body;
    double limit = 2 * MAX_LENGTH / vector_length(direction);
    double inside = 0;
    double outside = 1;
    while (outside < limit && evaluate(info, info->center, outside, direction).phi < 0) {
        inside = outside;
        outside *= 2;
    }
    for (int k = 0; k < MAX_BISECTIONS && outside - inside > REACH_TOLERANCE * outside; k++) {
        double middle = (inside + outside) / 2;
        if (evaluate(info, info->center, middle, direction).phi < 0) {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    return outside;
}

/* Adds to `sum` the 1-norm that a gradient has in the unit frame. */
static double add_unit_norm(double sum, const double gradient[3], const user_body *body) {
    for (int axis = 0; axis < 3; axis++) {
        sum += fabs(vector_dot(gradient, body->unit_axes[axis]));
    }
    return sum;
}

/* The derivatives' best agreement with central differences along one direction. An error is
 * infinite if every step gave NaN. */
static derivative_errors compare_with_differences(const abut_user_shape_info *info,
                                                  const user_body *body, const evaluation *at,
                                                  const double direction[3]) {
    double phi_rate = vector_dot(at->gradient, direction);
    double gradient_rate[3];
    for (size_t row = 0; row < 3; row++) {
        gradient_rate[row] = vector_dot(&at->hessian[3 * row], direction);
    }
    /* The Hessian's scale includes the gradient's, since a flat side has no Hessian. */
    double gradient_scale = add_unit_norm(0, at->gradient, body);
    double hessian_scale = add_unit_norm(gradient_scale, gradient_rate, body);

    derivative_errors best = {INFINITY, INFINITY};
    for (int decade = FIRST_STEP_DECADE; decade <= LAST_STEP_DECADE; decade++) {
        double step = pow(10, -decade);
        evaluation ahead = evaluate(info, at->y, step, direction);
        evaluation behind = evaluate(info, at->y, -step, direction);
        double phi_miss = (ahead.phi - behind.phi) / (2 * step) - phi_rate;
        double gradient_miss[3];
        for (int k = 0; k < 3; k++) {
            gradient_miss[k] =
                (ahead.gradient[k] - behind.gradient[k]) / (2 * step) - gradient_rate[k];
        }
        best.gradient = fmin(best.gradient, fabs(phi_miss) / gradient_scale);
        best.hessian = fmin(best.hessian, add_unit_norm(0, gradient_miss, body) / hessian_scale);
    }
    return best;
}

static abut_result check_agreement(const char *derivative, const char *of, double relative_error,
                                   const double y[3], abut_error *error) {
    if (!(relative_error < DERIVATIVE_TOLERANCE)) {
        return REFUSE(error,
                      USER_SHAPE_NAME
                      ": the %s is wrong " AT_POINT
                      ": it is not finite, or differs from central differences of %s by %.2g of "
                      "its size",
                      derivative, y[0], y[1], y[2], of, relative_error);
    }
    return ABUT_OK;
}

/* A wrong gradient also makes a right Hessian disagree, so the gradient is blamed first. */
static abut_result check_derivatives(const abut_user_shape_info *info, const user_body *body,
                                     const evaluation *at, abut_error *error) {
    derivative_errors along[3];
    for (int axis = 0; axis < 3; axis++) {
        along[axis] = compare_with_differences(info, body, at, body->unit_axes[axis]);
        TRY(check_agreement("gradient", "phi", along[axis].gradient, at->y, error));
    }
    for (int axis = 0; axis < 3; axis++) {
        TRY(check_agreement("Hessian", "the gradient", along[axis].hessian, at->y, error));
    }
    return ABUT_OK;
}

/* The trace of the Hessian in the unit frame. */
static double unit_laplacian(const user_body *body, const evaluation *at) {
    double trace = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double *direction = body->unit_axes[axis];
        for (int i = 0; i < 3; i++) {
            for (int j = 0; j < 3; j++) {
                trace += direction[i] * at->hessian[3 * i + j] * direction[j];
            }
        }
    }
    return trace;
}

/* Fills in the samples and checks each on its own. The body's sharpness is that of the sharpest. */
static abut_result sample_surface(const abut_user_shape_info *info, user_body *body,
                                  evaluation *samples, abut_error *error) {
    body->sharpness = ELLIPSOID_SHARPNESS;
    for (int sample = 0; sample < SURFACE_SAMPLES; sample++) {
        double local[3];
        double direction[3];
        abut_sample_proxy(&body->proxy, sample, SURFACE_SAMPLES, local, direction);
        samples[sample] = evaluate(info, info->center, reach_surface(info, direction), direction);
        const evaluation *at = &samples[sample];
        TRY(check_derivatives(info, body, at, error));

        const double *y = at->y;
        const double from_center[3] = {y[0] - info->center[0], y[1] - info->center[1],
                                       y[2] - info->center[2]};
        double outward_slope = vector_dot(at->gradient, from_center);
        if (!(outward_slope > 0)) {
            return REFUSE(error,
                          USER_SHAPE_NAME
                          ": phi does not rise outwards " AT_POINT
                          "; the body must be convex, with a gradient that is not zero",
                          y[0], y[1], y[2]);
        }
        /* The factor gives φ = |y| - 1, whose Laplacian is 2, an ellipsoid's sharpness. */
        double sharpness =
            ELLIPSOID_SHARPNESS / 2.0 * fabs(unit_laplacian(body, at)) / outward_slope;
        body->sharpness = fmax(body->sharpness, sharpness);
    }
    return ABUT_OK;
}

/* The height of the surface beside a sample, along the sample's gradient and from the centre. The
 * point is where the ray through y + offset axis meets the surface. */
static double probe_height(const abut_user_shape_info *info, const evaluation *at, double offset,
                           const double axis[3]) {
    double direction[3];
    for (int k = 0; k < 3; k++) {
        direction[k] = at->y[k] - info->center[k] + offset * axis[k];
    }
    return reach_surface(info, direction) * vector_dot(at->gradient, direction);
}

/* No other sample, and no point of the surface just beside this one, may lie beyond its tangent
 * plane. Heights are along its gradient, which is not unit. */
static abut_result check_tangent_plane(const abut_user_shape_info *info, const user_body *body,
                                       const evaluation *samples, const evaluation *at,
                                       abut_error *error) {
    double above_origin = vector_dot(at->gradient, at->y);
    double above_center = above_origin - vector_dot(at->gradient, info->center);
    double beyond = 0;
    for (int other = 0; other < SURFACE_SAMPLES; other++) {
        beyond = fmax(beyond, vector_dot(at->gradient, samples[other].y) - above_origin);
    }
    for (int axis = 0; axis < 3; axis++) {
        const double *unit_axis = body->unit_axes[axis];
        beyond = fmax(beyond, probe_height(info, at, PROBE_OFFSET, unit_axis) - above_center);
        beyond = fmax(beyond, probe_height(info, at, -PROBE_OFFSET, unit_axis) - above_center);
    }
    if (beyond > CONVEXITY_TOLERANCE * above_center) {
        return REFUSE(
            error,
            USER_SHAPE_NAME
            ": the body is not convex: part of it lies beyond its tangent plane " AT_POINT,
            at->y[0], at->y[1], at->y[2]);
    }
    return ABUT_OK;
}

static abut_result find_unit_frame(const abut_user_shape_info *info, user_body *body,
                                   abut_error *error) {
    double phi_at_center = evaluate(info, info->center, 0, info->center).phi;
    if (!(phi_at_center < 0)) {
        return REFUSE(error,
                      USER_SHAPE_NAME
                      ": phi is %g at the centre, so the centre is not inside; give "
                      "a center where phi is negative",
                      phi_at_center);
    }
    body->proxy = abut_fit_proxy(reach_surface, info);
    const double *semi_axes = body->proxy.semi_axes;
    double longest = fmax(fmax(semi_axes[0], semi_axes[1]), semi_axes[2]);
    double shortest = fmin(fmin(semi_axes[0], semi_axes[1]), semi_axes[2]);
    if (!(longest < MAX_SEMI_AXIS && shortest > MIN_LENGTH && longest < MAX_ASPECT * shortest)) {
        return REFUSE(error,
                      USER_SHAPE_NAME
                      ": the body is unbounded or has no inside: it spans from %.2g to %.2g",
                      shortest, longest);
    }
    for (int axis = 0; axis < 3; axis++) {
        for (int k = 0; k < 3; k++) {
            body->unit_axes[axis][k] = semi_axes[axis] * body->proxy.basis[axis][k];
        }
    }
    return ABUT_OK;
}

abut_result abut_check_user_body(const abut_user_shape_info *info, user_body *body,
                                 abut_error *error) {
    TRY(find_unit_frame(info, body, error));
    evaluation *samples = calloc(SURFACE_SAMPLES, sizeof *samples);
    if (!samples) {
        return FAIL(error, ABUT_ERROR_MEMORY, USER_SHAPE_NAME ": no memory to check it");
    }
    abut_result result = sample_surface(info, body, samples, error);
    for (int sample = 0; sample < SURFACE_SAMPLES && result == ABUT_OK; sample++) {
        result = check_tangent_plane(info, body, samples, &samples[sample], error);
    }
    free(samples);
    return result;
}

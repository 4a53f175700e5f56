/* A user's own shape: finds its extent, and checks its derivatives and its convexity at samples. */
#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/arguments.h"
#include "core/error.h"
#include "shapes/checks.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/table.h"

#define NAME "UserShape"
#define SAMPLES 600
#define MAX_PARAMETERS 65536
#define MAX_ASPECT 1e6
#define AT "at (%.6g, %.6g, %.6g)"

typedef struct {
    double y[3], value, gradient[3], hessian[9];
} user_point;

static user_point evaluate(const abut_user_shape_info *info, const double *from, double multiple,
                           const double *direction) {
    /* What the function leaves unset shows as NaN. */
    user_point at = {{0}, NAN, {NAN, NAN, NAN}, {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}};
    for (int k = 0; k < 3; k++) {
        at.y[k] = from[k] + multiple * direction[k];
    }
    info->function(at.y, info->parameters, &at.value, at.gradient, at.hessian);
    return at;
}

/* By bisection, which trusts nothing but the sign of φ. An endless ray stops beyond any length. */
static double reach_surface(const void *body, const double direction[3]) {
    const abut_user_shape_info *info = body;
    double limit = 2 * MAX_LENGTH / sqrt(abut_dot(direction, direction));
    double low = 0;
    double high = 1;
    while (high < limit && evaluate(info, info->center, high, direction).value < 0) {
        low = high;
        high *= 2;
    }
    for (int step = 0; step < 160 && high - low > 1e-13 * high; step++) {
        double middle = (low + high) / 2;
        *(evaluate(info, info->center, middle, direction).value < 0 ? &low : &high) = middle;
    }
    return high;
}

/* The best agreement with central differences along one axis of the unit frame, over several steps,
 * for the gradient and for the Hessian. `axes` holds those axes by rows. */
static void difference_errors(const abut_user_shape_info *info, const user_point *at,
                              double axes[3][3], int axis, double errors[2]) {
    double sizes[2] = {0, 0};
    double bend[3];
    for (size_t k = 0; k < 3; k++) {
        bend[k] = abut_dot(at->hessian + 3 * k, axes[axis]);
        sizes[0] += fabs(abut_dot(at->gradient, axes[k]));
    }
    sizes[1] = sizes[0] + fabs(abut_dot(bend, axes[0])) + fabs(abut_dot(bend, axes[1])) +
               fabs(abut_dot(bend, axes[2]));
    errors[0] = errors[1] = INFINITY;
    for (int decade = 4; decade <= 8; decade++) {
        double step = pow(10, -decade);
        double miss[3];
        double missed = 0;
        user_point plus = evaluate(info, at->y, step, axes[axis]);
        user_point minus = evaluate(info, at->y, -step, axes[axis]);
        for (int k = 0; k < 3; k++) {
            miss[k] = (plus.gradient[k] - minus.gradient[k]) / (2 * step) - bend[k];
        }
        for (int k = 0; k < 3; k++) {
            missed += fabs(abut_dot(miss, axes[k]));
        }
        double slope = (plus.value - minus.value) / (2 * step);
        errors[0] = fmin(errors[0], fabs(slope - abut_dot(at->gradient, axes[axis])) / sizes[0]);
        errors[1] = fmin(errors[1], missed / sizes[1]);
    }
}

/* Also raises `sharpness` to this point's. */
static abut_result check_point(const abut_user_shape_info *info, const user_point *at,
                               double axes[3][3], double *sharpness, abut_error *error) {
    const double *y = at->y;
    const double arm[3] = {y[0] - info->center[0], y[1] - info->center[1], y[2] - info->center[2]};
    double slope = abut_dot(at->gradient, arm);
    double trace = 0;
    for (int which = 0; which < 2; which++) {
        for (int axis = 0; axis < 3; axis++) {
            double errors[2];
            difference_errors(info, at, axes, axis, errors);
            if (!(errors[which] < 1e-5)) {
                return REFUSE(
                    error,
                    NAME ": the %s is wrong " AT
                         ": it is not finite, or differs from central differences of %s by %.2g "
                         "of its size",
                    which ? "Hessian" : "gradient", y[0], y[1], y[2],
                    which ? "the gradient" : "phi", errors[which]);
            }
        }
    }
    if (!(slope > 0)) {
        return REFUSE(error,
                      NAME ": phi does not rise outwards " AT
                           "; the body must be convex, with a gradient that is not zero",
                      y[0], y[1], y[2]);
    }
    for (int k = 0; k < 27; k++) {
        trace += axes[k / 9][k % 9 / 3] * at->hessian[k % 9] * axes[k / 9][k % 3];
    }
    *sharpness = fmax(*sharpness, 2 * fabs(trace) / slope);
    return ABUT_OK;
}

/* No sample, and no point of the surface just beside one, may lie beyond a sample's tangent plane.
 */
static abut_result check_convex(const abut_user_shape_info *info, const user_point *points,
                                double axes[3][3], abut_error *error) {
    for (const user_point *at = points; at < points + SAMPLES; at++) {
        double height = abut_dot(at->gradient, at->y);
        double slope = height - abut_dot(at->gradient, info->center);
        double beyond = 0;
        for (const user_point *other = points; other < points + SAMPLES; other++) {
            beyond = fmax(beyond, abut_dot(at->gradient, other->y) - height);
        }
        for (int side = 0; side < 6; side++) {
            double direction[3];
            for (int k = 0; k < 3; k++) {
                direction[k] =
                    at->y[k] - info->center[k] + (side % 2 ? -0.01 : 0.01) * axes[side / 2][k];
            }
            beyond = fmax(
                beyond, reach_surface(info, direction) * abut_dot(at->gradient, direction) - slope);
        }
        if (beyond > 1e-8 * slope) {
            return REFUSE(error,
                          NAME
                          ": the body is not convex: part of it lies beyond its tangent plane " AT,
                          at->y[0], at->y[1], at->y[2]);
        }
    }
    return ABUT_OK;
}

static abut_result check_body(const abut_user_shape_info *info, user_point *points,
                              user_record *user, shape_record *record, abut_error *error) {
    double middle = evaluate(info, info->center, 0, info->center).value;
    double axes[3][3];
    if (!(middle < 0)) {
        return REFUSE(error,
                      NAME ": phi is %g at the centre, so the centre is not inside; give a center "
                           "where phi is negative",
                      middle);
    }
    proxy_ellipsoid fit = abut_fit_proxy(reach_surface, info);
    double longest = fmax(fmax(fit.axes[0], fit.axes[1]), fit.axes[2]);
    double shortest = fmin(fmin(fit.axes[0], fit.axes[1]), fit.axes[2]);
    if (!(longest < MAX_LENGTH / 10 && shortest > MIN_LENGTH && longest < MAX_ASPECT * shortest)) {
        return REFUSE(error,
                      NAME ": the body is unbounded or has no inside: it spans from %.2g to %.2g",
                      shortest, longest);
    }
    abut_store_proxy(&fit, info->center, info->scale, record->values);
    for (int k = 0; k < 9; k++) {
        user->from_unit[k % 3][k / 3] = axes[k / 3][k % 3] =
            fit.axes[k / 3] * fit.basis[k / 3][k % 3];
    }
    record->values[VALUE_SHARPNESS] = 4; /* an ellipsoid's */
    for (int sample = 0; sample < SAMPLES; sample++) {
        double local[3];
        double direction[3];
        abut_spread_direction(&fit, sample, SAMPLES, local, direction);
        points[sample] = evaluate(info, info->center, reach_surface(info, direction), direction);
        TRY(check_point(info, &points[sample], axes, &record->values[VALUE_SHARPNESS], error));
    }
    return check_convex(info, points, axes, error);
}

static abut_result check_info(const abut_user_shape_info *info, abut_error *error) {
    if (!info->function) {
        return REFUSE(error, NAME ": info.function is NULL");
    }
    if (info->n_parameters < 0 || info->n_parameters > MAX_PARAMETERS ||
        (info->n_parameters > 0 && !info->parameters)) {
        return REFUSE(error,
                      NAME ": info.parameters must hold info.n_parameters numbers, from 0 to %d",
                      MAX_PARAMETERS);
    }
    TRY(abut_check_length(NAME, "scale", info->scale, error));
    bool named = info->name && (isalpha((unsigned char)info->name[0]) || info->name[0] == '_');
    for (const char *c = info->name; named && *c; c++) {
        named = isalnum((unsigned char)*c) || *c == '_';
    }
    return !info->source || named
               ? ABUT_OK
               : REFUSE(error, NAME ": info.name must be the name of the function in info.source");
}

/* FNV-1a. Equal sources share one compiled function. */
static unsigned long long identity_of(const char *text) {
    unsigned long long hash = 0xcbf29ce484222325ULL;
    for (; *text; text++) {
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3ULL;
    }
    return hash;
}

abut_shapes *abut_user_shape(const abut_user_shape_info *given, abut_error *error) {
    abut_user_shape_info info;
    if (abut_read_struct(&info, sizeof info, END_OF(abut_user_shape_info, scale), given, "info",
                         error) ||
        check_info(&info, error)) {
        return NULL;
    }
    size_t parameter_bytes = (size_t)info.n_parameters * sizeof(double);
    size_t word_bytes = sizeof(unsigned long long);
    size_t text_bytes = info.source ? strlen(info.source) + strlen(info.name) + 2 : 1;
    size_t words =
        (sizeof(user_record) + parameter_bytes + text_bytes + word_bytes - 1) / word_bytes;
    user_record *user = calloc(words, word_bytes);
    user_point *points = calloc(SAMPLES, sizeof *points);
    shape_record record = {
        .header = {.family = FAMILY_USER, .ranges[SECTION_USER_WORDS].count = (int)words},
        .items[SECTION_USER_WORDS] = user};
    abut_shapes *result = NULL;
    if (!user || !points || words > INT32_MAX) {
        abut_set_error(error, ABUT_ERROR_MEMORY, NAME ": no memory to check it");
    } else if (check_body(&info, points, user, &record, error) == ABUT_OK) {
        char *text = (char *)(user + 1) + parameter_bytes;
        if (info.source) {
            (void)snprintf(text, text_bytes, "%s\n%s", info.name, info.source);
        }
        if (parameter_bytes > 0) {
            memcpy(user + 1, info.parameters, parameter_bytes);
        }
        memcpy(user->center, info.center, sizeof user->center);
        user->function = info.function;
        user->parameter_count = info.n_parameters;
        user->identity = identity_of(text);
        result = abut_table_create(&record, 1, error);
    }
    free(user);
    free(points);
    return result;
}

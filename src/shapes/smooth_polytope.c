/* The smooth polytope's constructor: checks the faces, and stores them in the unit frame. */
#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "shapes/checks.h"
#include "shapes/faces.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/table.h"

#define NAME "SmoothPolytope"
#define LOG2_E 1.4426950408889634

typedef struct {
    const face *faces;
    int count;
    double beta;
    double length; /* L, or 0 if each face has its own */
} polytope;

/* A face's term of φ is depth·(normal·y/distance - 1), with y measured from the centre. */
static double depth_of(const polytope *shape, int k) {
    return shape->length > 0 ? shape->faces[k].distance / shape->length : 1;
}

/* The root of Σ exp(-β depth) = 1. The logarithm of the sum is convex, so Newton rises to it. */
static double least_beta(const polytope *shape) {
    double beta = 0;
    for (int step = 0; step < 64; step++) {
        double sum = 0;
        double slope = 0;
        for (int k = 0; k < shape->count; k++) {
            double term = exp(-beta * depth_of(shape, k));
            sum += term;
            slope += term * depth_of(shape, k);
        }
        if (log(sum) < 1e-12) {
            break;
        }
        beta += log(sum) * sum / slope;
    }
    return beta;
}

/* φ is convex along the ray, so Newton falls to the surface from the unsmoothed one. */
static double reach_surface(const void *body, const double direction[3]) {
    const polytope *shape = body;
    double gauge = 0;
    for (int k = 0; k < shape->count; k++) {
        gauge = fmax(gauge, abut_dot(shape->faces[k].normal, direction) / shape->faces[k].distance);
    }
    double reach = 1 / gauge;
    for (int step = 0; step < 32; step++) {
        double sum = 0;
        double slope = 0;
        for (int k = 0; k < shape->count; k++) {
            const face *f = &shape->faces[k];
            double rate = shape->beta * depth_of(shape, k);
            double along = abut_dot(f->normal, direction) / f->distance;
            double exponent = rate * (reach * along - 1);
            double term = exponent > -20 ? exp(exponent) : 0;
            sum += term;
            slope += term * rate * along;
        }
        double change = log(sum) * sum / slope;
        reach -= change;
        if (change < 0.02 * reach) {
            break;
        }
    }
    return reach;
}

static abut_shapes *store_polytope(const polytope *shape, const double *center, double scale,
                                   double *stored, abut_error *error) {
    proxy_ellipsoid fit = abut_fit_proxy(reach_surface, shape);
    shape_record record = {.header = {.family = FAMILY_SMOOTH_POLYTOPE,
                                      .ranges[SECTION_SMOOTH_FACES].count = shape->count},
                           .values = {[VALUE_BETA] = shape->beta},
                           .items[SECTION_SMOOTH_FACES] = stored};
    abut_store_proxy(&fit, center, scale, record.values);
    double sharpness = 4; /* an ellipsoid's */
    for (int k = 0; k < shape->count; k++, stored += ITEM_REALS) {
        const face *f = &shape->faces[k];
        for (int axis = 0; axis < 3; axis++) {
            stored[axis] = fit.axes[axis] * abut_dot(fit.basis[axis], f->normal) / f->distance;
        }
        stored[3] = shape->beta * depth_of(shape, k) * LOG2_E;
        sharpness =
            fmax(sharpness, shape->beta * depth_of(shape, k) * sqrt(abut_dot(stored, stored)));
    }
    record.values[VALUE_SHARPNESS] = sharpness;
    return abut_table_create(&record, 1, error);
}

abut_shapes *abut_smooth_polytope(const double *A, const double *b, int n_faces, double beta,
                                  int relative, const double *center, double scale,
                                  abut_error *error) {
    face_list list = {.name = NAME};
    abut_shapes *result = NULL;
    if (!abut_check_length(NAME, "scale", scale, error) &&
        !abut_read_faces(&list, A, b, n_faces, 3, center, error)) {
        polytope shape = {list.faces, n_faces, beta, 0};
        for (int k = 0; k < n_faces && !relative; k++) {
            shape.length = fmax(shape.length, list.faces[k].distance);
        }
        double *stored = calloc((size_t)n_faces, ITEM_REALS * sizeof *stored);
        if (!stored) {
            abut_set_error(error, ABUT_ERROR_MEMORY, NAME ": no memory for %d faces", n_faces);
        } else if (!abut_check_beta(NAME, beta, least_beta(&shape) * (1 + 1e-9), error)) {
            result = store_polytope(&shape, list.center, scale, stored, error);
        }
        free(stored);
    }
    free(list.faces);
    return result;
}

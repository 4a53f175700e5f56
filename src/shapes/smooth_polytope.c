/* The smooth polytope's constructor: checks the faces, and stores them in the unit frame.
 *
 * With y measured from the centre, the body is Σ exp(β w (normal·y/distance - 1)) <= 1, where each
 * face's weight w is its distance over the length L of abut/shapes.h. */
#include <math.h>
#include <stdlib.h>

#include "abi/families.h"
#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/checks.h"
#include "shapes/faces.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/smooth_cells.h"
#include "shapes/smooth_survey.h"
#include "shapes/table.h"

#define NAME "SmoothPolytope"

/* The kernels raise 2 to a power, rather than e. */
#define LOG2_E 1.4426950408889634

/* The search for the least β ends when the logarithm of the sum is this close to zero. It nears the
 * root from below, so the β that it finds is then raised by the slack. */
#define MAX_BETA_ITERATIONS 64
#define BETA_TOLERANCE 1e-12
#define BETA_SLACK 1e-9

/* A surface point serves only to fit the proxy ellipsoid. So its search ends at a step of this
 * fraction of its reach, and leaves out the terms whose exponents are lower than this. */
#define MAX_REACH_ITERATIONS 32
#define REACH_TOLERANCE 0.02
#define NEGLIGIBLE_EXPONENT (-20)

typedef struct {
    const face *faces;
    int count;
    double beta;
    double length; /* L, or 0 if each face's own distance serves */
} smooth_polytope;

static double weight_of(const smooth_polytope *shape, int k) {
    return shape->length > 0 ? shape->faces[k].distance / shape->length : 1;
}

/* The β at which the body shrinks to its centre, which is the root of Σ exp(-β w) = 1. The
 * logarithm of the sum is convex and falling, so Newton's method rises to the root from 0. */
static double least_beta(const smooth_polytope *shape) {
    double beta = 0;
    for (int iteration = 0; iteration < MAX_BETA_ITERATIONS; iteration++) {
        double sum = 0;
        double slope = 0;
        for (int k = 0; k < shape->count; k++) {
            double term = exp(-beta * weight_of(shape, k));
            sum += term;
            slope += term * weight_of(shape, k);
        }
        if (log(sum) < BETA_TOLERANCE) {
            break;
        }
        beta += log(sum) * sum / slope;
    }
    return beta;
}

/* A surface_reach. It starts on the exact polytope, which holds the smooth one. φ is convex along
 * the ray, so Newton's method falls from there to the surface. */
static double reach_surface(const void *body, const double direction[3]) {
    const smooth_polytope *shape = body;
    double gauge = 0;
    for (int k = 0; k < shape->count; k++) {
        const face *own = &shape->faces[k];
        gauge = fmax(gauge, vector_dot(own->normal, direction) / own->distance);
    }
    double reach = 1 / gauge;
    for (int iteration = 0; iteration < MAX_REACH_ITERATIONS; iteration++) {
        double sum = 0;
        double slope = 0;
        for (int k = 0; k < shape->count; k++) {
            const face *own = &shape->faces[k];
            double rate = shape->beta * weight_of(shape, k);
            double along = vector_dot(own->normal, direction) / own->distance;
            double exponent = rate * (reach * along - 1);
            double term = exponent > NEGLIGIBLE_EXPONENT ? exp(exponent) : 0;
            sum += term;
            slope += term * rate * along;
        }
        double step = log(sum) * sum / slope;
        reach -= step;
        if (step < REACH_TOLERANCE * reach) {
            break;
        }
    }
    return reach;
}

/* Takes each face to the unit frame, and returns the body's sharpness. */
static double write_faces(const smooth_polytope *shape, const proxy_ellipsoid *proxy,
                          smooth_face *faces) {
    double sharpness = ELLIPSOID_SHARPNESS;
    for (int k = 0; k < shape->count; k++) {
        const face *own = &shape->faces[k];
        for (int axis = 0; axis < 3; axis++) {
            faces[k].normal[axis] = proxy->semi_axes[axis] *
                                    vector_dot(proxy->basis[axis], own->normal) / own->distance;
        }
        double rate = shape->beta * weight_of(shape, k);
        faces[k].rate = rate * LOG2_E;
        sharpness = fmax(sharpness, rate * vector_length(faces[k].normal));
    }
    return sharpness;
}

static abut_shapes *from_faces(const face_list *list, double beta, int relative, double scale,
                               abut_error *error) {
    smooth_polytope shape = {.faces = list->faces, .count = list->count, .beta = beta};
    if (!relative) {
        for (int k = 0; k < shape.count; k++) {
            shape.length = fmax(shape.length, shape.faces[k].distance);
        }
    }
    if (abut_check_beta(NAME, beta, least_beta(&shape) * (1 + BETA_SLACK), error) != ABUT_OK) {
        return NULL;
    }
    proxy_ellipsoid proxy = abut_fit_proxy(reach_surface, &shape);
    shape_record record = {.header.family = FAMILY_SMOOTH_POLYTOPE, .values[VALUE_BETA] = beta};
    abut_store_own_frame(&proxy, list->center, scale, record.values);

    smooth_face *faces = calloc((size_t)shape.count, sizeof *faces);
    smooth_items items = {0};
    abut_shapes *shapes = NULL;
    if (faces) {
        record.values[VALUE_SHARPNESS] = write_faces(&shape, &proxy, faces);
    }
    if (faces && abut_list_smooth_faces(faces, shape.count, &items)) {
        const double radius = abut_survey_smooth_polytope(
            faces, shape.count, proxy.semi_axes, record.values[VALUE_SHARPNESS], items.all);
        record.values[VALUE_ROLLING_RADIUS] = radius / proxy.semi_axes[0];
        record.values[VALUE_CELLS_PER_SIDE] = items.cells_per_side;
        set_section(&record, SECTION_SMOOTH_FACES, items.all, items.count);
        shapes = abut_table_create(&record, 1, error);
    } else {
        abut_set_error(error, ABUT_ERROR_MEMORY, NAME ": no memory for %d faces", shape.count);
    }
    free(items.all);
    free(faces);
    return shapes;
}

abut_shapes *abut_smooth_polytope(const double *A, const double *b, int n_faces, double beta,
                                  int relative, const double *center, double scale,
                                  abut_error *error) {
    face_list list = {.name = NAME};
    abut_shapes *shapes = NULL;
    if (abut_check_length(NAME, "scale", scale, error) == ABUT_OK &&
        abut_read_faces(&list, A, b, n_faces, 3, center, error) == ABUT_OK) {
        shapes = from_faces(&list, beta, relative, scale, error);
    }
    free(list.faces);
    return shapes;
}

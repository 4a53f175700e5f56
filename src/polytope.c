/* The smooth polytope's constructor: checks the faces, and stores them in the unit frame. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "error.h"
#include "shapes.h"
#include "stand_in.h"
#include "table.h"

#define NAME "SmoothPolytope"
#define LOG2_E 1.4426950408889634

/* Its term of φ is depth·(normal·y/distance - 1), with y measured from the centre. */
typedef struct {
    double normal[3], distance, depth;
} face;

typedef struct {
    face *faces;
    int count;
    double beta;
} polytope;

static abut_result read_faces(polytope *shape, const double *A, const double *b, bool relative,
                              const double *center, abut_error *error) {
    double farthest = 0;
    for (int k = 0; k < shape->count; k++, A += 3) {
        face *f = &shape->faces[k];
        double length = hypot(hypot(A[0], A[1]), A[2]);
        if (!(length > 0 && isfinite(length)) || !isfinite(b[k])) {
            return REFUSE(error,
                          NAME ": row %d of A and b must be finite, with a normal that is not zero",
                          k);
        }
        for (int axis = 0; axis < 3; axis++) {
            f->normal[axis] = A[axis] / length;
        }
        f->distance = b[k] / length - abut_dot(f->normal, center);
        if (!(f->distance > 0)) {
            return REFUSE(error,
                          NAME ": the centre is not inside face %d (b[%d] is %g); give a center "
                               "that is inside every face",
                          k, k, b[k]);
        }
        TRY(abut_check_length(NAME, "a face's distance from the centre (b)", f->distance, error));
        farthest = fmax(farthest, f->distance);
    }
    for (int k = 0; k < shape->count; k++) {
        shape->faces[k].depth = relative ? 1 : shape->faces[k].distance / farthest;
    }
    return ABUT_OK;
}

/* Whether some face stops a ray. The face that stopped the last one is tried first. */
static bool is_stopped(const polytope *shape, const double *ray, double sign, int *stopper) {
    double least = 1e-9 * sqrt(abut_dot(ray, ray));
    for (int tried = 0; tried < shape->count; tried++, *stopper = (*stopper + 1) % shape->count) {
        if (sign * abut_dot(shape->faces[*stopper].normal, ray) > least) {
            return true;
        }
    }
    return false;
}

/* If any ray escapes, one that runs along two faces does. */
static abut_result check_bounded(const polytope *shape, abut_error *error) {
    int stoppers[2] = {0, 0};
    bool has_edge = false;
    for (int i = 0; i < shape->count; i++) {
        for (int j = 0; j < i; j++) {
            const double *a = shape->faces[i].normal, *b = shape->faces[j].normal;
            double ray[3] = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                             a[0] * b[1] - a[1] * b[0]};
            double length = sqrt(abut_dot(ray, ray));
            for (int way = 0; way < 2 && length > 1e-12; way++) {
                double sign = way ? -1 : 1;
                has_edge = true;
                if (!is_stopped(shape, ray, sign, &stoppers[way])) {
                    sign /= length;
                    return REFUSE(error,
                                  NAME ": A leaves it unbounded along (%.3g, %.3g, %.3g); add a "
                                       "face on that side",
                                  sign * ray[0] + 0, sign * ray[1] + 0, sign * ray[2] + 0);
                }
            }
        }
    }
    return has_edge ? ABUT_OK
                    : REFUSE(error, NAME
                             ": A leaves it unbounded, as all its rows are parallel; add faces");
}

/* The root of Σ exp(-β depth) = 1. The logarithm of the sum is convex, so Newton rises to it. */
static double least_beta(const polytope *shape) {
    double beta = 0;
    for (int step = 0; step < 64; step++) {
        double sum = 0, slope = 0;
        for (int k = 0; k < shape->count; k++) {
            double term = exp(-beta * shape->faces[k].depth);
            sum += term, slope += term * shape->faces[k].depth;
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
        double sum = 0, slope = 0;
        for (int k = 0; k < shape->count; k++) {
            const face *f = &shape->faces[k];
            double rate = shape->beta * f->depth,
                   along = abut_dot(f->normal, direction) / f->distance;
            double exponent = rate * (reach * along - 1), term = exponent > -20 ? exp(exponent) : 0;
            sum += term, slope += term * rate * along;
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
    stand_in fit = abut_fit_stand_in(reach_surface, shape);
    shape_record record = {.header = {.family = FAMILY_SMOOTH_POLYTOPE, .order = shape->count},
                           .values = {[VALUE_BETA] = shape->beta},
                           .faces = stored};
    abut_store_stand_in(&fit, center, scale, record.values);
    double sharpness = 4; /* an ellipsoid's */
    for (int k = 0; k < shape->count; k++, stored += FACE_VALUES) {
        const face *f = &shape->faces[k];
        for (int axis = 0; axis < 3; axis++) {
            stored[axis] = fit.axes[axis] * abut_dot(fit.basis[axis], f->normal) / f->distance;
        }
        stored[3] = shape->beta * f->depth * LOG2_E;
        sharpness = fmax(sharpness, shape->beta * f->depth * sqrt(abut_dot(stored, stored)));
    }
    record.values[VALUE_SHARPNESS] = sharpness;
    return abut_table_create(&record, 1, error);
}

static abut_result check_arguments(const double *A, const double *b, int n_faces,
                                   const double *center, abut_error *error) {
    if (n_faces < 4) {
        return REFUSE(error, NAME ": A has %d faces, which leaves it unbounded; give at least 4",
                      n_faces);
    }
    if (n_faces > ABUT_MAX_FACES) {
        return REFUSE(error, NAME ": A has %d faces; the limit is %d", n_faces, ABUT_MAX_FACES);
    }
    if (!A || !b) {
        return REFUSE(error, NAME ": %s is NULL", A ? "b" : "A");
    }
    if (!(sqrt(abut_dot(center, center)) <= GREATEST_LENGTH)) {
        return REFUSE(error, NAME ": center must be finite, and within %g of the origin",
                      GREATEST_LENGTH);
    }
    return ABUT_OK;
}

abut_shapes *abut_smooth_polytope(const double *A, const double *b, int n_faces, double beta,
                                  int relative, const double *center, double scale,
                                  abut_error *error) {
    static const double origin[3] = {0, 0, 0};
    center = center ? center : origin;
    if (check_arguments(A, b, n_faces, center, error) ||
        abut_check_length(NAME, "scale", scale, error)) {
        return NULL;
    }
    polytope shape = {calloc((size_t)n_faces, sizeof(face)), n_faces, beta};
    double *stored = calloc((size_t)n_faces, FACE_VALUES * sizeof *stored);
    abut_shapes *result = NULL;
    if (!shape.faces || !stored) {
        abut_set_error(error, ABUT_ERROR_MEMORY, NAME ": no memory for %d faces", n_faces);
    } else if (!read_faces(&shape, A, b, relative, center, error) &&
               !check_bounded(&shape, error) &&
               !abut_check_beta(NAME, beta, least_beta(&shape) * (1 + 1e-9), error)) {
        result = store_polytope(&shape, center, scale, stored, error);
    }
    free(shape.faces), free(stored);
    return result;
}

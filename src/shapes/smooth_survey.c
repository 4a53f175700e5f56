/* Finds a smooth polytope's support point for each cell of a cube map, and its curvature there.
 *
 * A sharp place has a wide cone of normals, so these points crowd where the curvature is greatest.
 * Its edges are sampled too.
 *
 * With S the sum of the terms, the support point along m minimises S(y) - τ m·y, for the τ at which
 * S = 1 there. */
#include "shapes/smooth_survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "abi/shape_table.h"
#include "abut/shapes.h"
#include "core/vectors.h"
#include "shapes/cube_map.h"
#include "shapes/smooth_cells.h"
#include "shapes/table.h"

#define LN_2 0.6931471805599453

/* The search stops once a step changes no term's logarithm by more than the tolerance. It watches
 * only the terms whose logarithms are above the last of these. */
#define MAX_ITERATIONS 60
#define TOLERANCE 0.02
#define LEAST_WATCHED_EXPONENT (-9)
/* No step lifts a term's logarithm above the first of these. Those below the second count as 0. */
#define MAX_EXPONENT 0.3
#define NEGLIGIBLE_EXPONENT (-20)
/* This share of its trace is added to the Hessian, which is singular on a face. */
#define DAMPING 1e-5

/* No normal is farther than this from a sampled one, in radians. */
#define SAMPLE_SPACING 0.18
/* Between the samples, the curvature may be greater by this factor. An edge that they straddle is
 * blunter than their spacing, which bounds its curvature too. */
#define CURVATURE_MARGIN 1.5
/* Along an edge's arc of normals, the samples are at most this far apart. */
#define EDGE_SPACING 0.3

/* Clipping a face by the others is slow if they come in a sweep, so their order is scrambled. */
#define SCRAMBLING_PRIME 2654435761LL

/* S and its derivatives. */
typedef struct {
    double value, gradient[3], hessian[3][3];
} term_sum;

static double exponent_at(const smooth_face *face, const double y[3]) {
    return LN_2 * face->rate * (vector_dot(face->normal, y) - 1);
}

static term_sum sum_terms(const smooth_face *faces, int count, const double y[3]) {
    term_sum sum = {0};
    for (int k = 0; k < count; k++) {
        const double exponent = exponent_at(&faces[k], y);
        if (exponent > NEGLIGIBLE_EXPONENT) {
            const double term = exp(exponent);
            const double rate = LN_2 * faces[k].rate;
            sum.value += term;
            vector_add_scaled(sum.gradient, term * rate, faces[k].normal);
            for (int row = 0; row < 3; row++) {
                vector_add_scaled(sum.hessian[row], term * rate * rate * faces[k].normal[row],
                                  faces[k].normal);
            }
        }
    }
    return sum;
}

/* The Newton step d, from H d = τ m - g and g·d = -S log S. The columns of H's adjugate are the
 * cross products of its rows. */
static void find_step(term_sum sum, const double m[3], double step[3]) {
    const double trace = sum.hessian[0][0] + sum.hessian[1][1] + sum.hessian[2][2];
    for (int k = 0; k < 3; k++) {
        sum.hessian[k][k] += DAMPING * trace;
    }
    double along_m[3];
    double along_gradient[3];
    double column[3];
    for (int k = 0; k < 3; k++) {
        vector_cross(sum.hessian[(k + 1) % 3], sum.hessian[(k + 2) % 3], column);
        const double determinant = vector_dot(sum.hessian[k], column);
        along_m[k] = vector_dot(column, m) / determinant;
        along_gradient[k] = vector_dot(column, sum.gradient) / determinant;
    }
    /* This τ is the one that makes m·d greatest on the quadratic model of S = 1. */
    const double room = vector_dot(sum.gradient, along_gradient) - 2 * sum.value * log(sum.value);
    const double tau = sqrt(fmax(room, 0) / vector_dot(m, along_m));
    for (int k = 0; k < 3; k++) {
        step[k] = tau * along_m[k] - along_gradient[k];
    }
}

/* How much of a step may be taken. `change` gets the most that this changes a term that matters. */
static double limit_step(const smooth_face *faces, int count, const double y[3],
                         const double step[3], double *change) {
    double length = 1;
    *change = 0;
    for (int k = 0; k < count; k++) {
        const double exponent = exponent_at(&faces[k], y);
        const double rise = LN_2 * faces[k].rate * vector_dot(faces[k].normal, step);
        if (exponent + length * rise > MAX_EXPONENT) {
            length = fmax(MAX_EXPONENT - exponent, TOLERANCE) / rise;
        }
        if (exponent + fmax(rise, 0) > LEAST_WATCHED_EXPONENT && fabs(rise) > *change) {
            *change = fabs(rise);
        }
    }
    return length;
}

/* Moves y to the support point along m, and returns the sum there. */
static term_sum find_support(const smooth_face *faces, int count, const double m[3], double y[3]) {
    double gauge = 0;
    for (int k = 0; k < count; k++) {
        const double height = vector_dot(faces[k].normal, m);
        gauge = height > gauge ? height : gauge;
    }
    for (int k = 0; k < 3; k++) {
        y[k] = m[k] / gauge;
    }
    term_sum sum = sum_terms(faces, count, y);
    double change = INFINITY;
    for (int iteration = 0; iteration < MAX_ITERATIONS && change > TOLERANCE; iteration++) {
        double step[3];
        find_step(sum, m, step);
        vector_add_scaled(y, limit_step(faces, count, y, step, &change), step);
        sum = sum_terms(faces, count, y);
    }
    return sum;
}

/* A bound on the curvature in the world, for normals near that of this sum. With D the axes and P
 * the projection across g, the curvature is at most |D⁻¹ P H P D⁻¹| / |D⁻¹ g|. */
static double bound_curvature(const term_sum *sum, const double axes[3], double sharpness) {
    const double slope = vector_length(sum->gradient);
    const double shortest = fmin(fmin(axes[0], axes[1]), axes[2]);
    const double longest = fmax(fmax(axes[0], axes[1]), axes[2]);
    double basis[3][3];
    double normal[3] = {0, 0, 0};
    vector_add_scaled(normal, 1 / slope, sum->gradient);
    basis_about(normal, basis);

    /* The two tangents' forms: H in the unit frame, and D⁻². The trace of their product is the sum
     * of the two principal curvatures. */
    double bend[2][2];
    double metric[2][2];
    for (int k = 0; k < 4; k++) {
        const double *first = basis[k / 2];
        const double *second = basis[k % 2];
        bend[k / 2][k % 2] = 0;
        metric[k / 2][k % 2] = 0;
        for (int axis = 0; axis < 3; axis++) {
            bend[k / 2][k % 2] += first[axis] * vector_dot(sum->hessian[axis], second) / slope;
            metric[k / 2][k % 2] += first[axis] * second[axis] / (axes[axis] * axes[axis]);
        }
    }
    const double trace =
        bend[0][0] * metric[0][0] + 2 * bend[0][1] * metric[0][1] + bend[1][1] * metric[1][1];
    const double determinant = (bend[0][0] * bend[1][1] - bend[0][1] * bend[0][1]) *
                               (metric[0][0] * metric[1][1] - metric[0][1] * metric[0][1]);
    const double greatest = trace / 2 + sqrt(fmax(trace * trace / 4 - determinant, 0));
    const double straddled = sharpness * SAMPLE_SPACING * SAMPLE_SPACING / 4;

    double least_normal[3];
    for (int k = 0; k < 3; k++) {
        least_normal[k] = fmax(fabs(normal[k]) - SAMPLE_SPACING, 0) / axes[k];
    }
    return (CURVATURE_MARGIN * greatest + straddled / (shortest * shortest)) /
           fmax(vector_length(least_normal), 1 / longest);
}

typedef struct {
    const smooth_face *faces;
    int count;
    const double *axes;
    double sharpness;
} surveyed_body;

/* The bound on the curvature at the support point along m, which is written to `point`. Where the
 * search fails, that is m itself, which is a safe start, and the bound is infinite. */
static double take_sample(const surveyed_body *body, const double m[3], double point[3]) {
    const term_sum sum = find_support(body->faces, body->count, m, point);
    const double curvature = bound_curvature(&sum, body->axes, body->sharpness);
    if (isfinite(curvature + vector_length(point))) {
        return curvature;
    }
    memcpy(point, m, 3 * sizeof *m);
    return INFINITY;
}

/* Samples the arc between two faces' unit normals. */
static double survey_edge(const surveyed_body *body, const double *first, const double *second) {
    const double angle = acos(fmax(fmin(vector_dot(first, second), 1), -1));
    const int count = (int)ceil(angle / EDGE_SPACING);
    double curvature = 0;
    for (int k = 0; k < count && angle > SAMPLE_SPACING; k++) {
        const double share = (k + 0.5) / count;
        double m[3] = {0, 0, 0};
        double point[3];
        vector_add_scaled(m, sin((1 - share) * angle), first);
        vector_add_scaled(m, sin(share * angle), second);
        curvature = fmax(curvature, take_sample(body, m, point));
    }
    return curvature;
}

/* The polytope before it is smoothed, in the unit frame, or NULL. */
static abut_shapes *make_unsmoothed(const surveyed_body *body) {
    double(*A)[3] = calloc((size_t)body->count, sizeof *A);
    double *b = calloc((size_t)body->count, sizeof *b);
    abut_shapes *exact = NULL;
    if (A && b) {
        for (int k = 0; k < body->count; k++) {
            memcpy(A[k], body->faces[k * SCRAMBLING_PRIME % body->count].normal, sizeof A[k]);
            b[k] = 1;
        }
        exact = abut_polytope(A[0], b, body->count, NULL, 1, NULL);
    }
    free(A);
    free(b);
    return exact;
}

/* A sharp edge between two narrow vertices has so thin a band of normals that the cube map could
 * miss it. */
static double survey_edges(const surveyed_body *body) {
    abut_shapes *exact = make_unsmoothed(body);
    if (!exact) {
        return INFINITY;
    }
    const shape_record record = abut_table_record(exact, 0);
    const double *planes = record.items[SECTION_FACE_PLANES];
    const table_range *loops = record.items[SECTION_FACE_LOOPS];
    const int *neighbors = record.items[SECTION_LOOP_NEIGHBORS];
    double curvature = 0;
    for (int face = 0; face < record.header.ranges[SECTION_FACE_LOOPS].count; face++) {
        for (int k = loops[face].first; k < loops[face].first + loops[face].count; k++) {
            if (neighbors[k] > face) {
                curvature =
                    fmax(curvature, survey_edge(body, planes + (size_t)face * ITEM_REALS,
                                                planes + (size_t)neighbors[k] * ITEM_REALS));
            }
        }
    }
    abut_table_free(exact);
    return curvature;
}

double abut_survey_smooth_polytope(const smooth_face *faces, int count, const double axes[3],
                                   double sharpness, double (*starts)[ITEM_REALS]) {
    const surveyed_body body = {faces, count, axes, sharpness};
    double curvature = survey_edges(&body);
    for (int cell = 0; cell < SUPPORT_STARTS; cell++) {
        double m[3];
        abut_cell_direction(cell, SUPPORT_CELLS_PER_SIDE, 0.5, 0.5, m);
        memset(starts[cell], 0, sizeof starts[cell]);
        curvature = fmax(curvature, take_sample(&body, m, starts[cell]));
    }
    return 1 / curvature;
}

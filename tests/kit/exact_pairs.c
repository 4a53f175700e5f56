#include "exact_pairs.h"

#include <string.h>

/* Where each field starts in a pair's row of reals. */
enum {
    AT_POS = 0,
    AT_ROT = 3,
    AT_WARM = 7,
    AT_MEASURE = 23,
    AT_NORMAL,
    AT_WITNESS = AT_NORMAL + 3,
    AT_GAPS = AT_WITNESS + 3,
    AT_RATES = AT_GAPS + 4,
    AT_POINT_RATES = AT_RATES + 18,
    AT_HESSIAN = AT_POINT_RATES + 24,
    AT_SIZES = AT_HESSIAN + 36,
    AT_TWIST = AT_SIZES + 4,
    ROW = AT_TWIST + 6
};
enum { AT_INDEX_A, AT_INDEX_B, AT_STATUS, AT_ITERATIONS, AT_COUNT, INTEGERS };
enum { CONE_ROW = 6 };

abut_shapes *mixed_table(void) {
    static const double sizes[3] = {0.6, 0.4, 0.5};
    static const double center[3] = {0.05, 0, -0.1};
    static const double b[5] = {0.5, 0.4, 0.5, 0.6, 0.3};
    static const double A[15] = {1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1, 0, 0, 1};
    static const double edges[8] = {1, 0, 0, 1, -1, 0.2, 0.1, -1};
    enum { KINDS = 11 };
    abut_shapes *each[KINDS] = {abut_sphere(0.4, NULL),
                                abut_ellipsoid(sizes, NULL),
                                abut_superellipsoid(sizes, 3, NULL),
                                abut_box(sizes, NULL),
                                abut_capsule(0.3, 0.6, NULL),
                                abut_cylinder(0.25, 0.45, NULL),
                                abut_cone(1.2, 0.4, NULL),
                                abut_truncated_cone(0.5, 0.2, 0.4, NULL),
                                abut_polytope(A, b, 5, center, 1, NULL),
                                abut_polygon(edges, b, 4, center, 1, 0.1, NULL),
                                abut_plane(sizes, center, NULL)};
    abut_error error;
    abut_shapes *table = abut_shapes_join(each, KINDS, &error);
    require(table, error.message);
    for (int k = 0; k < KINDS; k++) {
        abut_shapes_destroy(each[k]);
    }
    return table;
}

#define ASK(results, measure)                                                                     \
    (results).measure = REALS(AT_MEASURE), (results).normal = REALS(AT_NORMAL),                   \
    (results).witness_b = REALS(AT_WITNESS), (results).manifold_gap = REALS(AT_GAPS),             \
    (results).d_witness_a_a = REALS(AT_RATES), (results).d_manifold_gap = REALS(AT_POINT_RATES),  \
    (results).dd_##measure = REALS(AT_HESSIAN), (results).d_##measure##_size_b = REALS(AT_SIZES), \
    (results).warm = REALS(AT_WARM), (results).status = WHOLES(AT_STATUS),                        \
    (results).iterations = WHOLES(AT_ITERATIONS), (results).manifold_count = WHOLES(AT_COUNT)

/* The rows go to the back end and come back. The position is also the cotangent of a witness. */
static void solve_rows(abut_context *context, abut_pairs_state pairs, bool distance, double *rows,
                       int32_t *integers) {
    size_t count = (size_t)pairs.n_pairs * ROW;
    size_t item = pairs.precision == ABUT_FLOAT32 ? 4 : 8;
    size_t integer_bytes = (size_t)pairs.n_pairs * INTEGERS * sizeof *integers;
    float *narrow = zeroed((int64_t)count, sizeof *narrow);
    for (size_t k = 0; k < count; k++) {
        narrow[k] = (float)rows[k];
    }
    void *host = item == 4 ? (void *)narrow : rows;
    abut_error error = {0};
    char *reals = abut_allocate(context, count * item, &error);
    int32_t *wholes = abut_allocate(context, integer_bytes, &error);
    (void)abut_copy(context, reals, host, count * item, NULL, &error);
    (void)abut_copy(context, wholes, integers, integer_bytes, NULL, &error);
#define REALS(at) abut_rows(reals + item * (at), ROW)
#define WHOLES(at) abut_rows(wholes + (at), INTEGERS)
    pairs.index_a = WHOLES(AT_INDEX_A);
    pairs.index_b = WHOLES(AT_INDEX_B);
    pairs.pos_b = REALS(AT_POS);
    pairs.rot_b = REALS(AT_ROT);
    pairs.warm = REALS(AT_WARM);
    if (distance) {
        abut_distances_state results = abut_default_distances();
        abut_distance_gradients gradients = abut_default_distance_gradients();
        ASK(results, distance);
        gradients.witness_b = REALS(AT_POS);
        gradients.twist_a = REALS(AT_TWIST);
        (void)abut_distance(context, &pairs, &results, NULL, &error);
        (void)abut_distance_vjp(context, &pairs, &gradients, NULL, &error);
    } else {
        abut_contacts_state results = abut_default_contacts();
        abut_contact_gradients gradients = abut_default_contact_gradients();
        ASK(results, alpha);
        gradients.witness_b = REALS(AT_POS);
        gradients.twist_a = REALS(AT_TWIST);
        (void)abut_contact(context, &pairs, &results, NULL, &error);
        (void)abut_contact_vjp(context, &pairs, &gradients, NULL, &error);
    }
    (void)abut_copy(context, host, reals, count * item, NULL, &error);
    (void)abut_copy(context, integers, wholes, integer_bytes, NULL, &error);
    require(error.code == ABUT_OK, error.message);
    for (size_t k = 0; k < count && item == 4; k++) {
        rows[k] = narrow[k];
    }
    abut_free(context, reals);
    abut_free(context, wholes);
    free(narrow);
}

static double difference(const double *got, const double *expected, int first, int end) {
    double worst = 0;
    double scale = 1;
    for (int k = first; k < end; k++) {
        worst = worse(worst, fabs(got[k] - expected[k]));
        scale = fmax(scale, fabs(expected[k]));
    }
    return worst / scale;
}

/* Every other pair is nearly level and square on, so that it has a manifold. */
static void draw_pose(uint64_t *seed, bool level, double *row) {
    for (int k = 0; k < 7; k++) {
        double plain = (double[]){0, 0, 0.9, 1, 0, 0, 0}[k];
        double spread = (double[]){0.1, 0.1, 0.1, 0, 0.002, 0.002, 0.5}[k];
        row[k] = (float)(level ? plain + spread * gaussian(seed) : 0.7 * gaussian(seed));
    }
}

finding check_exact_pairs(abut_context *context, abut_precision precision, bool distance,
                          int64_t each) {
    abut_shapes *table = mixed_table();
    int shapes = abut_shapes_count(table);
    int kinds = shapes * shapes - 1;
    abut_pairs_state pairs = abut_default_pairs();
    pairs.shapes_a = pairs.shapes_b = table;
    pairs.n_pairs = kinds * each;
    double *rows[2] = {zeroed(pairs.n_pairs * ROW, sizeof(double)),
                       zeroed(pairs.n_pairs * ROW, sizeof(double))};
    int32_t *integers[2] = {zeroed(pairs.n_pairs * INTEGERS, 4),
                            zeroed(pairs.n_pairs * INTEGERS, 4)};
    const int64_t tips = each * CONE_ROW * (shapes + 1); /* the first pair of two cones */
    uint64_t seed = 1;
    for (int64_t pair = 0; pair < pairs.n_pairs; pair++) {
        draw_pose(&seed, pair % 2, rows[0] + pair * ROW);
        if (pair == tips) { /* overlapping tip to tip: shallow, though it is flagged DEEP */
            const double pose[7] = {0x1p-16, 0, 1.75, 0x1p-18, 1, 0, 0};
            memcpy(rows[0] + pair * ROW, pose, sizeof pose);
        }
        memcpy(rows[1] + pair * ROW, rows[0] + pair * ROW, ROW * sizeof(double));
        for (int k = 0; k < 2; k++) {
            integers[k][pair * INTEGERS + AT_INDEX_A] = (int32_t)(pair / each / shapes);
            integers[k][pair * INTEGERS + AT_INDEX_B] = (int32_t)(pair / each % shapes);
        }
    }
    abut_context *scalar = open_backend(ABUT_BACKEND_SCALAR, 1);
    solve_rows(scalar, pairs, distance, rows[0], integers[0]);
    pairs.precision = precision;
    bool single = precision == ABUT_FLOAT32;
    finding worst = {0, ALPHA, 0};
    for (int warm = 0; warm < 2; warm++) {
        solve_rows(context, pairs, distance, rows[1], integers[1]);
        double unlike = 0;
        for (int64_t pair = 0; pair < pairs.n_pairs; pair++) {
            const double *got = rows[1] + pair * ROW;
            const double *expected = rows[0] + pair * ROW;
            const int32_t *own = integers[1] + pair * INTEGERS;
            const int32_t *other = integers[0] + pair * INTEGERS;
            int flags = own[AT_STATUS] | other[AT_STATUS];
            double error = flags & ABUT_STATUS_DEEP && pair != tips
                               ? 0
                               : difference(got, expected, AT_MEASURE, AT_NORMAL) /
                                     (single ? (distance ? 4e-5 : 1e-5) : 1e-9);
            error = flags & ABUT_STATUS_FAILED ? INFINITY : error;
            worst = error > worst.error ? (finding){error, ALPHA, pair} : worst;
            unlike += flags & ~ABUT_STATUS_DEEP || own[AT_COUNT] != other[AT_COUNT] ||
                      difference(got, expected, AT_NORMAL, AT_RATES) > (single ? 1e-3 : 1e-7) ||
                      difference(got, expected, AT_RATES, ROW) > (single ? 1e-2 : 1e-6);
        }
        /* A pair may be flagged, or within a rounding of a change of feature. */
        unlike /= 0.04 * (double)pairs.n_pairs;
        worst = unlike > worst.error ? (finding){unlike, D_WITNESS_A, -1} : worst;
    }
    free(rows[0]);
    free(rows[1]);
    free(integers[0]);
    free(integers[1]);
    abut_context_destroy(scalar);
    abut_shapes_destroy(table);
    return worst;
}

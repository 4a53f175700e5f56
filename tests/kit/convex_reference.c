#include "convex_reference.h"

#include <float.h>
#include <string.h>

#define REALS_IN(object) (sizeof(object) / sizeof(double))

/* A nudge must move the reference past the rounding within which it takes a face for level. */
#define LEAST_NUDGE 1e-12

void widen_range(double *low, double *high, const double *reals, size_t count) {
    for (size_t k = 0; k < count; k++) {
        low[k] = reals[k] < low[k] ? reals[k] : low[k];
        high[k] = reals[k] > high[k] ? reals[k] : high[k];
    }
}

void claim_in_range(proof *p, const char *subject, const double *got, const double *low,
                    const double *high, int count, double tolerance) {
    for (int k = 0; k < count; k++) {
        double excess = got[k] < low[k] || isnan(low[k]) ? low[k] - got[k] : got[k] - high[k];
        claim_below(p, subject, excess, tolerance);
    }
}

double scale_of(const double *reals, int count) {
    double largest = 1;
    for (int k = 0; k < count; k++) {
        largest = fabs(reals[k]) > largest ? fabs(reals[k]) : largest;
    }
    return largest;
}

double rounding_nudge(abut_precision precision) {
    return precision == ABUT_FLOAT32 ? LENGTH_ROUNDINGS * FLT_EPSILON : LEAST_NUDGE;
}

solution_range range_within_rounding(const pair_solver *reference, const convex_pair *pair,
                                     abut_precision precision, const pair_result *got) {
    convex_pair nearby[NEARBY_POSES];
    pair_result results[NEARBY_POSES];
    pair_derivatives *derivatives = zeroed(NEARBY_POSES, sizeof *derivatives);
    uint64_t seed = 1;
    for (int k = 0; k < NEARBY_POSES; k++) {
        nearby[k] = *pair;
        if (k % 2) {
            memcpy(nearby[k].warm, got->warm, sizeof got->warm);
        }
        for (int side = 0; side < SIDES && k > 0; side++) {
            nudge_pose(&seed, &nearby[k].pose[side], rounding_nudge(precision));
        }
    }
    solve_pairs(reference, nearby, NEARBY_POSES, results, derivatives);
    solution_range range = {{results[0], derivatives[0]}, {results[0], derivatives[0]}};
    for (int k = 1; k < NEARBY_POSES; k++) {
        solution next = {results[k], derivatives[k]};
        widen_range((double *)&range.low, (double *)&range.high, (const double *)&next,
                    REALS_IN(next));
    }
    free(derivatives);
    return range;
}

bool starts_at_tied_vertex(const pair_solver *solver, const convex_pair *pair,
                           const pair_values *got, const pair_values *expected) {
    tolerances allowed = tolerances_of(pair, solver->on.precision);
    double rounding = 4 * LENGTH_ROUNDINGS * allowed.rounding * allowed.length;
    double gap = solver->query == QUERY_GROWTH ? got->gap : got->measure;
    return fabs(got->manifold_gap[0] - gap) < rounding &&
           distance_between(got->manifold_witness[SIDE_A][0], got->witness[SIDE_A]) > rounding &&
           distance_between(expected->manifold_witness[SIDE_A][0], expected->witness[SIDE_A]) <
               LEAST_NUDGE;
}

/* The error of the manifold that the Jacobians predict after a step along one twist. */
static double error_after_step(const pair_solver *solver, convex_pair pair, const solution *got,
                               int side, int column, double step) {
    pair_result predicted = got->result;
    double twist[TWIST] = {0};
    twist[column] = step;
    move_pose(&pair.pose[side], twist);
    for (int row = 0; row < VALUE_COUNT; row++) {
        ((double *)&predicted.values)[row] += step * got->derivatives.jacobian[side][row][column];
    }
    proof p = {0};
    certify_manifold_points(&p, solver, &pair, &predicted);
    return p.error;
}

/* Carried along their Jacobians for a short way, the points must still be on both bodies. A point
 * may be about to leave a face, so one of the two ways is enough. */
static void certify_manifold_motion(proof *p, const pair_solver *solver, const convex_pair *pair,
                                    const solution *got) {
    const double step = 1e-3; /* its square is within float32's tolerance */
    for (int side = 0; side < SIDES; side++) {
        for (int column = 0; column < TWIST; column++) {
            claim_below(p, "the manifold's Jacobians keep it on the bodies",
                        fmin(error_after_step(solver, *pair, got, side, column, step),
                             error_after_step(solver, *pair, got, side, column, -step)),
                        1);
        }
    }
}

static void copy_manifold_point(const solution *from, int point, solution *to, int place) {
    for (output out = OUTPUT_MANIFOLD_POINTS; out < OUTPUT_COUNT; out++) {
        int width = output_spans[out].count / MANIFOLD_POINTS;
        for (int k = 0; k < width; k++) {
            int source = output_spans[out].first + point * width + k;
            int target = output_spans[out].first + place * width + k;
            ((double *)&to->result.values)[target] = reals_of(&from->result.values)[source];
            for (int side = 0; side < SIDES; side++) {
                memcpy(to->derivatives.jacobian[side][target],
                       from->derivatives.jacobian[side][source], sizeof(double[TWIST]));
                memcpy(to->derivatives.by_size[side][target],
                       from->derivatives.by_size[side][source], sizeof(double[MOST_SIZES]));
            }
        }
    }
}

solution match_tied_manifold(proof *p, const pair_solver *solver, const convex_pair *pair,
                             const solution *got, const solution *expected) {
    double nearness = tolerances_of(pair, solver->on.precision).direction;
    if (!has_flag(&got->result, DEGENERATE)) {
        certify_manifold_motion(p, solver, pair, got);
    }
    claim_near(p, "manifold_count", got->result.manifold_count, expected->result.manifold_count, 1);
    solution matched = *got;
    matched.result.manifold_count = expected->result.manifold_count;
    for (int place = 0; place < MANIFOLD_POINTS; place++) {
        copy_manifold_point(expected, place, &matched, place);
        for (int point = 1; point < MANIFOLD_POINTS && point < got->result.manifold_count;
             point++) {
            if (distance_between(got->result.values.manifold_witness[SIDE_A][point],
                                 expected->result.values.manifold_witness[SIDE_A][place]) <
                nearness) {
                copy_manifold_point(got, point, &matched, place);
            }
        }
    }
    return matched;
}

bool is_another_minimum(const convex_pair *pair, abut_precision precision, const pair_result *got,
                        const pair_result *expected) {
    tolerances allowed = tolerances_of(pair, precision);
    bool got_deeper = got->values.measure < expected->values.measure;
    bool tied = fabs(got->values.measure - expected->values.measure) <= allowed.distance;
    bool flagged = tied ? has_flag(got, ABUT_STATUS_DEEP) || has_flag(expected, ABUT_STATUS_DEEP)
                        : has_flag(got_deeper ? got : expected, ABUT_STATUS_DEEP);
    return flagged && -fmax(got->values.measure, expected->values.measure) > shallow_limit(pair) &&
           distance_between(got->values.normal, expected->values.normal) > allowed.direction;
}

/* Which values a flag leaves free to be one of many. They are still certified. */
static bool is_one_of_many(const pair_result *result, output out) {
    switch (out) {
    case OUTPUT_MEASURE:
    case OUTPUT_GAP:
        return false;
    case OUTPUT_NORMAL:
    case OUTPUT_SEPARATION:
    case OUTPUT_MULTIPLIERS:
        return has_flag(result, ABUT_STATUS_NORMAL_JACOBIAN_INVALID);
    case OUTPUT_POINT:
    case OUTPUT_WITNESS_A:
    case OUTPUT_WITNESS_B:
        return has_flag(result, ABUT_STATUS_WITNESS_JACOBIAN_INVALID);
    default:
        return has_flag(result, DEGENERATE);
    }
}

static void compare_values(proof *p, const pair_solver *solver, const tolerances *allowed,
                           const pair_result *got, const pair_result *low,
                           const pair_result *high) {
    /* On bodies of this size the distance is closer than limits.md promises, and must stay so. */
    double distance = solver->on.precision == ABUT_FLOAT32 ? 4e-5 : 1e-9;
    for (output out = 0; out < OUTPUT_COUNT; out++) {
        const output_span *span = &output_spans[out];
        const double *least = reals_of(&low->values) + span->first;
        double relative = allowed->direction;
        if (out == OUTPUT_MEASURE) {
            relative = solver->query == QUERY_GROWTH ? allowed->alpha : distance;
        }
        /* limits.md promises no digits of a flagged normal, but flat on flat it is still unique. */
        if (out == OUTPUT_NORMAL && has_flag(got, ABUT_STATUS_WITNESS_JACOBIAN_INVALID)) {
            relative = allowed->derivative;
        }
        if (!is_one_of_many(got, out)) {
            claim_in_range(p, span->name, reals_of(&got->values) + span->first, least,
                           reals_of(&high->values) + span->first, span->count,
                           relative * scale_of(least, span->count));
        }
    }
    if (!has_flag(got, ABUT_STATUS_NORMAL_JACOBIAN_INVALID)) {
        claim_in_range(p, "manifold_count", &got->manifold_count, &low->manifold_count,
                       &high->manifold_count, 1, 0);
    }
}

static void compare_block(proof *p, const char *subject, const double *got, const double *low,
                          const double *high, int count, double relative) {
    double scale = fmin(scale_of(low, count), scale_of(high, count));
    claim_in_range(p, subject, got, low, high, count, relative * scale);
}

void compare_derivatives(proof *p, const pair_derivatives *got, const pair_derivatives *low,
                         const pair_derivatives *high, double relative) {
    for (int side = 0; side < SIDES; side++) {
        for (output out = 0; out < OUTPUT_COUNT; out++) {
            const output_span *span = &output_spans[out];
            size_t first = (size_t)span->first * TWIST;
            compare_block(p, span->jacobian_name, (const double *)got->jacobian[side] + first,
                          (const double *)low->jacobian[side] + first,
                          (const double *)high->jacobian[side] + first, span->count * TWIST,
                          relative);
            first = (size_t)span->first * MOST_SIZES;
            if (out != OUTPUT_MULTIPLIERS) {
                compare_block(p, out == OUTPUT_MEASURE ? "d_measure_size" : "a Jacobian by sizes",
                              (const double *)got->by_size[side] + first,
                              (const double *)low->by_size[side] + first,
                              (const double *)high->by_size[side] + first, span->count * MOST_SIZES,
                              relative);
            }
        }
    }
    for (int block = 0; block < HESSIAN_BLOCKS; block++) {
        compare_block(p, "dd_measure", (const double *)got->hessian[block],
                      (const double *)low->hessian[block], (const double *)high->hessian[block],
                      TWIST * TWIST, relative);
    }
}

void compare_solutions(proof *p, const pair_solver *solver, const convex_pair *pair,
                       const solution *got, const solution *low, const solution *high) {
    tolerances allowed = tolerances_of(pair, solver->on.precision);
    compare_values(p, solver, &allowed, &got->result, &low->result, &high->result);
    if (!has_flag(&got->result, DEGENERATE)) {
        compare_derivatives(p, &got->derivatives, &low->derivatives, &high->derivatives,
                            allowed.derivative);
    }
}

void certify_product(proof *p, const pair_solver *solver, const convex_pair *pair,
                     const solution *got, const pair_product *product) {
    double relative = tolerances_of(pair, solver->on.precision).direction;
    for (int side = 0; side < SIDES; side++) {
        const double *twist = product->by_twist[side];
        double expected[TWIST] = {0};
        for (int row = 0; row < VALUE_COUNT; row++) {
            for (int k = 0; k < TWIST; k++) {
                expected[k] +=
                    reals_of(&pair->cotangent)[row] * got->derivatives.jacobian[side][row][k];
            }
        }
        if (!has_flag(&got->result, DEGENERATE)) {
            compare_block(p, "the product by twist", twist, expected, expected, TWIST, relative);
        }

        /* A twist moves the position by R v, and the quaternion by q (0, ω/2). Scaling the
         * quaternion changes nothing. */
        const double *q = pair->pose[side].rotation;
        const double *by_q = product->by_pose[side].rotation;
        double by_turn[4];
        double by_slide[3];
        compose((double[4]){q[0] / 2, -q[1] / 2, -q[2] / 2, -q[3] / 2}, by_q, by_turn);
        rotate(q, -1, product->by_pose[side].position, by_slide);
        double allowed = relative * scale_of(twist, TWIST);
        claim_near(p, "the product by rotation", by_turn[0], 0, allowed);
        claim_near_vector(p, "the product by rotation", by_turn + 1, twist, allowed);
        claim_near_vector(p, "the product by position", by_slide, twist + 3, allowed);
    }
}

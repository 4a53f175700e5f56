#include "convex_check.h"

#include <string.h>

#include "staging.h"

/* These do not excuse any pair. They keep the documented excuses from emptying the proof, and are
 * shares of the pairs that are not square on. */
#define MOST_DEGENERATE 0.04
#define MOST_DEEP 0.25
#define MOST_ILL_CONDITIONED 0.02
#define LEAST_WITH_MANIFOLD 0.05

/* float32 flags a tied depth only if the normals are this many radians apart. */
#define FLOAT32_TIE_ANGLE 0.02

/* How far a pair moves between the solve that leaves a warm state and the one that uses it. */
#define WARM_MOTION 0.01
#define STALE_MOTION 1.5

typedef enum { STATE_UNMOVED, STATE_MOVED, STATE_STALE, STATE_KINDS } warm_state_kind;

/* Every ordered pair of kinds but the last, which is two planes. */
enum { PAIR_KINDS = BODY_KINDS * BODY_KINDS - 1 };

static warm_state_kind warm_state_of(int64_t pair) {
    return (warm_state_kind)((pair + pair / PAIR_KINDS) % STATE_KINDS);
}

pair_solver open_reference(query asked, double manifold_angle) {
    backend scalar = {open_backend(ABUT_BACKEND_SCALAR, 1), ABUT_FLOAT64};
    return (pair_solver){scalar, asked, convex_table(), manifold_angle};
}

void close_reference(pair_solver *reference) {
    abut_shapes_destroy(reference->table);
    abut_context_destroy(reference->on.context);
}

/* Two cones that overlap tip to tip. EPA cannot tell the depth's minima apart there, so the result
 * is flagged DEEP, but it is shallow and must still be the least. */
static void overlap_tips(convex_pair *pair) {
    pair->pose[SIDE_A] = (pose){.rotation = {1}};
    pair->pose[SIDE_B] = (pose){{0x1p-16, 0, 1.75}, {0x1p-18, 1, 0, 0}};
}

/* The tips come first. Then come rounds of every ordered pair of kinds, so that a smaller suite is
 * the start of a larger one. */
static void draw_suite(convex_suite *suite, int64_t rounds) {
    static const pose_style styles[] = {POSE_RANDOM, POSE_RESTING, POSE_SQUARE, POSE_RESTING,
                                        POSE_RANDOM};
    uint64_t seed = 1;
    suite->count = 1 + rounds * PAIR_KINDS;
    suite->pairs = zeroed(suite->count, sizeof *suite->pairs);
    suite->styles = zeroed(suite->count, sizeof *suite->styles);
    suite->styles[0] = POSE_SQUARE;
    suite->pairs[0] = draw_pair(&seed, BODY_CONE, BODY_CONE, POSE_SQUARE);
    overlap_tips(&suite->pairs[0]);
    for (int64_t pair = 1; pair < suite->count; pair++) {
        int64_t kind = pair % PAIR_KINDS;
        suite->styles[pair] = styles[(pair + pair / PAIR_KINDS) % COUNT(styles)];
        suite->pairs[pair] = draw_pair(&seed, (body_kind)(kind / BODY_KINDS),
                                       (body_kind)(kind % BODY_KINDS), suite->styles[pair]);
    }
}

static solution *solve_fully(const pair_solver *solver, const convex_pair *pairs, int64_t count) {
    pair_result *results = zeroed(count, sizeof *results);
    pair_derivatives *derivatives = zeroed(count, sizeof *derivatives);
    solution *solutions = zeroed(count, sizeof *solutions);
    solve_pairs(solver, pairs, count, results, derivatives);
    for (int64_t pair = 0; pair < count; pair++) {
        solutions[pair].result = results[pair];
        solutions[pair].derivatives = derivatives[pair];
    }
    free(results);
    free(derivatives);
    return solutions;
}

/* All that can be proved of a solution with nothing to compare it with. */
static proof certify(const pair_solver *solver, const convex_pair *pair, const solution *got) {
    proof p = {0};
    const double *derivatives = (const double *)&got->derivatives;
    for (size_t k = 0; k < sizeof got->derivatives / sizeof(double); k++) {
        claim(&p, "finite derivatives", isfinite(derivatives[k]));
    }
    certify_values(&p, solver, pair, &got->result);
    if (isfinite(p.error)) {
        certify_gradient(&p, solver, pair, &got->result);
        certify_manifold_points(&p, solver, pair, &got->result);
        certify_manifold_order(&p, solver, pair, &got->result);
        certify_manifold_extent(&p, solver, pair, &got->result);
    }
    return p;
}

void prove_reference(convex_suite *suite) {
    suite->expected = solve_fully(&suite->reference, suite->pairs, suite->count);
    double kinks = 0;
    for (int64_t pair = 0; pair < suite->count; pair++) {
        const solution *expected = &suite->expected[pair];
        proof p = certify(&suite->reference, &suite->pairs[pair], expected);
        if (holds(p) && suite->reference.query == QUERY_DISTANCE) {
            certify_least_depth(&p, &suite->pairs[pair], &expected->result);
        }
        if (holds(p) && !has_flag(&expected->result, DEGENERATE)) {
            bool kink = prove_derivatives(&p, &suite->reference, &suite->pairs[pair], expected);
            kinks += kink && suite->styles[pair] != POSE_SQUARE;
        }
        merge_proof(&suite->proof, p, pair);
    }
    claim_below(&suite->proof, "the share of pairs that central differences cannot confirm",
                kinks / (double)suite->count, MOST_ILL_CONDITIONED);
}

convex_suite open_convex_suite(query asked, int64_t rounds) {
    convex_suite suite = {.reference = open_reference(asked, abut_default_pairs().manifold_angle)};
    draw_suite(&suite, rounds);
    prove_reference(&suite);
    return suite;
}

void close_convex_suite(convex_suite *suite) {
    close_reference(&suite->reference);
    free(suite->pairs);
    free(suite->styles);
    free(suite->expected);
}

static pair_solver solver_on(const convex_suite *suite, backend on) {
    pair_solver solver = suite->reference;
    solver.on = on;
    return solver;
}

/* Neighbouring faces of a fine hull can tie for the least depth with normals too close for float32
 * to tell apart. The reference's normal then jumps by that little over poses a rounding away. */
static bool is_close_tie(const pair_solver *solver, const pair_solver *reference,
                         const convex_pair *pair, const pair_result *got) {
    bool has_hull = is_hull(body_of(pair, SIDE_A).body) || is_hull(body_of(pair, SIDE_B).body);
    if (!has_hull || solver->on.precision != ABUT_FLOAT32 || solver->query != QUERY_DISTANCE ||
        !(got->values.measure < 0)) {
        return false;
    }
    solution_range range = range_within_rounding(reference, pair, ABUT_FLOAT32, got);
    double jump = distance_between(range.low.result.values.normal, range.high.result.values.normal);
    return jump > tolerances_of(pair, ABUT_FLOAT32).direction && jump < FLOAT32_TIE_ANGLE;
}

proof prove_pair(const convex_suite *suite, backend on, int64_t pair, const solution *got,
                 const pair_product *product, bool *ill_conditioned) {
    pair_solver solver = solver_on(suite, on);
    const convex_pair *input = &suite->pairs[pair];
    const solution *expected = &suite->expected[pair];
    *ill_conditioned = false;
    proof p = certify(&solver, input, got);
    certify_product(&p, &solver, input, got, product);
    if (!holds(p) || is_another_minimum(input, on.precision, &got->result, &expected->result)) {
        return p;
    }
    claim(&p, "the flag of a degenerate contact",
          has_flag(&got->result, DEGENERATE) || !has_flag(&expected->result, DEGENERATE) ||
              is_close_tie(&solver, &suite->reference, input, &got->result));
    proof compared = p;
    compare_solutions(&compared, &solver, input, got, expected, expected);
    if (holds(compared)) {
        return compared;
    }
    *ill_conditioned = true;
    solution_range range =
        range_within_rounding(&suite->reference, input, on.precision, &got->result);
    solution matched = *got;
    if (starts_at_tied_vertex(&solver, input, &got->result.values, &expected->result.values)) {
        matched = match_tied_manifold(&p, &solver, input, got, expected);
    }
    compare_solutions(&p, &solver, input, &matched, &range.low, &range.high);
    return p;
}

/* Solves `pairs`, which are the suite's own with or without warm states, and proves them. Returns
 * the evaluations that those of STATE_UNMOVED took. */
static double solve_and_prove(proof *whole, const convex_suite *suite, backend on,
                              const convex_pair *pairs) {
    pair_solver solver = solver_on(suite, on);
    solution *got = solve_fully(&solver, pairs, suite->count);
    pair_product *products = zeroed(suite->count, sizeof *products);
    multiply_jacobians(&solver, pairs, suite->count, products);
    struct {
        double pairs, degenerate, deep, ill_conditioned, with_manifold;
    } tally = {0};
    double evaluations = 0;
    for (int64_t pair = 0; pair < suite->count; pair++) {
        const pair_result *result = &got[pair].result;
        bool ill_conditioned = false;
        proof p = prove_pair(suite, on, pair, &got[pair], &products[pair], &ill_conditioned);
        merge_proof(whole, p, pair);
        if (suite->styles[pair] == POSE_SQUARE) {
            continue;
        }
        tally.pairs++;
        tally.degenerate += has_flag(result, DEGENERATE);
        tally.deep += has_flag(result, ABUT_STATUS_DEEP);
        tally.ill_conditioned += ill_conditioned;
        tally.with_manifold += result->manifold_count > 1 && !has_flag(result, DEGENERATE);
        if (warm_state_of(pair) == STATE_UNMOVED && !has_flag(result, ABUT_STATUS_DEEP)) {
            evaluations += result->iterations;
        }
    }
    proof shares = {0};
    claim_below(&shares, "the share flagged degenerate", tally.degenerate / tally.pairs,
                MOST_DEGENERATE);
    claim_below(&shares, "the share flagged DEEP", tally.deep / tally.pairs, MOST_DEEP);
    claim_below(&shares, "the share that is ill-conditioned", tally.ill_conditioned / tally.pairs,
                MOST_ILL_CONDITIONED);
    claim(&shares, "enough manifolds", tally.with_manifold / tally.pairs >= LEAST_WITH_MANIFOLD);
    if (holds(*whole)) { /* otherwise a wrong pair says more */
        merge_proof(whole, shares, -1);
    }
    free(got);
    free(products);
    return evaluations;
}

/* The suite's pairs, each with the state of a solve at its own pose, a nearby one or a far one. */
static convex_pair *with_warm_states(const convex_suite *suite, backend on) {
    pair_solver solver = solver_on(suite, on);
    convex_pair *pairs = zeroed(suite->count, sizeof *pairs);
    pair_result *earlier = zeroed(suite->count, sizeof *earlier);
    for (int64_t pair = 0; pair < suite->count; pair++) {
        pairs[pair] = suite->pairs[pair];
        if (warm_state_of(pair) != STATE_UNMOVED) {
            double motion = warm_state_of(pair) == STATE_MOVED ? WARM_MOTION : STALE_MOTION;
            uint64_t seed = (uint64_t)pair;
            nudge_pose(&seed, &pairs[pair].pose[SIDE_B], motion);
        }
    }
    solve_pairs(&solver, pairs, suite->count, earlier, NULL);
    for (int64_t pair = 0; pair < suite->count; pair++) {
        pairs[pair] = suite->pairs[pair];
        memcpy(pairs[pair].warm, earlier[pair].warm, sizeof pairs[pair].warm);
    }
    free(earlier);
    return pairs;
}

proof check_from_states(const convex_suite *suite, backend on, const convex_pair *pairs) {
    proof whole = {0};
    (void)solve_and_prove(&whole, suite, on, pairs);
    return whole;
}

proof check_convex(const convex_suite *suite, backend on) {
    proof whole = {0};
    double cold_evaluations = solve_and_prove(&whole, suite, on, suite->pairs);
    convex_pair *warm = with_warm_states(suite, on);
    double warm_evaluations = solve_and_prove(&whole, suite, on, warm);
    claim(&whole, "warm states save evaluations", warm_evaluations < cold_evaluations);
    free(warm);
    return whole;
}

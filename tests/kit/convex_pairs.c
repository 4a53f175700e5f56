/* Hands pairs to the library, and reads back what it gives. */
#include "convex_pairs.h"

#include <string.h>

#define SPAN(name, member)                                                 \
    {                                                                      \
#name, "d_" #name, offsetof(pair_values, member) / sizeof(double), \
            sizeof((pair_values *)0)->member / sizeof(double)              \
    }

/* NOLINTBEGIN(bugprone-sizeof-expression): it counts the reals of a member */
const output_span output_spans[OUTPUT_COUNT] = {SPAN(measure, measure),
                                                SPAN(point, point),
                                                SPAN(normal, normal),
                                                SPAN(witness_a, witness[SIDE_A]),
                                                SPAN(witness_b, witness[SIDE_B]),
                                                SPAN(gap, gap),
                                                SPAN(separation, separation),
                                                SPAN(multipliers, multipliers),
                                                SPAN(manifold_points, manifold_points),
                                                SPAN(manifold_witness_a, manifold_witness[SIDE_A]),
                                                SPAN(manifold_witness_b, manifold_witness[SIDE_B]),
                                                SPAN(manifold_gap, manifold_gap)};
/* NOLINTEND(bugprone-sizeof-expression) */

enum { AT_STATUS, AT_ITERATIONS, AT_COUNT, AT_DIMENSION, AT_CONE_DIMENSION, INTEGER_OUTPUTS };

/* The fields of either query's struct, by role. Those that the distance lacks are NULL. */
typedef struct {
    abut_field *values[OUTPUT_COUNT];
    abut_field *jacobians[SIDES][OUTPUT_COUNT];
    abut_field *hessian[HESSIAN_BLOCKS];
    abut_field *by_size[SIDES][OUTPUT_COUNT];
    abut_field *integers[INTEGER_OUTPUTS];
    abut_field *warm;
} result_fields;

typedef struct {
    abut_field *cotangents[OUTPUT_COUNT];
    abut_field *by_twist[SIDES];
    abut_field *by_position[SIDES];
    abut_field *by_rotation[SIDES];
} product_fields;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names */
#define ALWAYS(field) field
#define NEVER(field) NULL
#define EACH_OUTPUT(s, prefix, suffix, measure, IF_GROWTH, IF_MULTIPLIERS)                      \
    {                                                                                           \
        &s.prefix##measure##suffix, &s.prefix##point##suffix, &s.prefix##normal##suffix,        \
            &s.prefix##witness_a##suffix, &s.prefix##witness_b##suffix,                         \
            IF_GROWTH(&s.prefix##gap##suffix), IF_GROWTH(&s.prefix##separation##suffix),        \
            IF_MULTIPLIERS(&s.prefix##multipliers##suffix), &s.prefix##manifold_points##suffix, \
            &s.prefix##manifold_witness_a##suffix, &s.prefix##manifold_witness_b##suffix,       \
            &s.prefix##manifold_gap##suffix                                                     \
    }
#define RESULT_FIELDS(s, measure, IF_GROWTH)                                       \
    (result_fields) {                                                              \
        .values = EACH_OUTPUT(s, , , measure, IF_GROWTH, IF_GROWTH),               \
        .jacobians = {EACH_OUTPUT(s, d_, _a, measure, IF_GROWTH, IF_GROWTH),       \
                      EACH_OUTPUT(s, d_, , measure, IF_GROWTH, IF_GROWTH)},        \
        .hessian = {&s.dd_##measure##_a, &s.dd_##measure, &s.dd_##measure##_ab},   \
        .by_size = {EACH_OUTPUT(s, d_, _size_a, measure, IF_GROWTH, NEVER),        \
                    EACH_OUTPUT(s, d_, _size_b, measure, IF_GROWTH, NEVER)},       \
        .integers = {&s.status, &s.iterations, &s.manifold_count, &s.manifold_dim, \
                     &s.normal_cone_dim},                                          \
        .warm = &s.warm                                                            \
    }
#define PRODUCT_FIELDS(s, measure, IF_GROWTH)                                      \
    (product_fields) {                                                             \
        .cotangents = EACH_OUTPUT(s, , , measure, IF_GROWTH, IF_GROWTH),           \
        .by_twist = {&s.twist_a, &s.twist_b}, .by_position = {&s.pos_a, &s.pos_b}, \
        .by_rotation = {                                                           \
            &s.rot_a,                                                              \
            &s.rot_b                                                               \
        }                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The pairs, in the back end's memory. */
typedef struct {
    abut_pairs_state state;
    mirror reals;
    mirror kinds;
    mirror sizes;
} staged_pairs;

static staged_pairs stage_pairs(const pair_solver *solver, const convex_pair *pairs,
                                int64_t count) {
    require(abut_warm_size() <= MOST_WARM_REALS, "the warm state has outgrown the tests' room");
    int32_t(*kinds)[SIDES] = zeroed(count, sizeof *kinds);
    double(*sizes)[SIDES][MOST_SIZES] = zeroed(count, sizeof *sizes);
    bool resized = false;
    for (int64_t pair = 0; pair < count; pair++) {
        for (int side = 0; side < SIDES; side++) {
            const convex_body *body = body_of(&pairs[pair], side).body;
            kinds[pair][side] = (int32_t)body->kind;
            combine(1, body->size, 1, pairs[pair].size_change[side], sizes[pair][side]);
            resized |= norm(pairs[pair].size_change[side]) > 0;
        }
    }
    staged_pairs s = {abut_default_pairs(),
                      mirror_reals(solver->on, pairs, (size_t)count * sizeof *pairs),
                      mirror_integers(solver->on, kinds, (size_t)count * sizeof *kinds),
                      mirror_reals(solver->on, sizes, (size_t)count * sizeof *sizes)};
    s.state.n_pairs = count;
    s.state.precision = solver->on.precision;
    s.state.manifold_angle = solver->manifold_angle;
    s.state.max_points = MANIFOLD_POINTS;
    s.state.shapes_a = solver->table;
    s.state.shapes_b = solver->table;
    s.state.index_a = mirrored_field(&s.kinds, &kinds[0][SIDE_A], sizeof *kinds, 0);
    s.state.index_b = mirrored_field(&s.kinds, &kinds[0][SIDE_B], sizeof *kinds, 0);
    s.state.pos_a = mirrored_field(&s.reals, pairs->pose[SIDE_A].position, sizeof *pairs, 0);
    s.state.pos_b = mirrored_field(&s.reals, pairs->pose[SIDE_B].position, sizeof *pairs, 0);
    s.state.rot_a = mirrored_field(&s.reals, pairs->pose[SIDE_A].rotation, sizeof *pairs, 0);
    s.state.rot_b = mirrored_field(&s.reals, pairs->pose[SIDE_B].rotation, sizeof *pairs, 0);
    s.state.warm = mirrored_field(&s.reals, pairs->warm, sizeof *pairs, 0);
    if (resized) {
        s.state.size_a = mirrored_field(&s.sizes, sizes[0][SIDE_A], sizeof *sizes, 0);
        s.state.size_b = mirrored_field(&s.sizes, sizes[0][SIDE_B], sizeof *sizes, 0);
    }
    free(kinds);
    free(sizes);
    return s;
}

static void free_staged_pairs(staged_pairs *s) {
    close_mirror(&s->reals, NULL);
    close_mirror(&s->kinds, NULL);
    close_mirror(&s->sizes, NULL);
}

static void ask_for_results(const result_fields *fields, const mirror *m,
                            const pair_result *first) {
    for (output out = 0; out < OUTPUT_COUNT; out++) {
        if (fields->values[out]) {
            const double *values = reals_of(&first->values) + output_spans[out].first;
            *fields->values[out] = mirrored_field(m, values, sizeof *first, 0);
        }
    }
    for (int side = 0; side < SIDES; side++) {
        *fields->jacobians[side][OUTPUT_MEASURE] =
            mirrored_field(m, first->gradient[side], sizeof *first, 0);
    }
    *fields->warm = mirrored_field(m, first->warm, sizeof *first, 0);
}

static void ask_for_derivatives(const result_fields *fields, const mirror *m,
                                const pair_derivatives *first) {
    for (int side = 0; side < SIDES; side++) {
        for (output out = OUTPUT_MEASURE + 1; out < OUTPUT_COUNT; out++) {
            if (fields->values[out]) {
                const double *rows = first->jacobian[side][output_spans[out].first];
                *fields->jacobians[side][out] = mirrored_field(m, rows, sizeof *first, 0);
            }
        }
        for (output out = 0; out < OUTPUT_COUNT; out++) {
            if (fields->by_size[side][out]) {
                const double *rows = first->by_size[side][output_spans[out].first];
                *fields->by_size[side][out] = mirrored_field(m, rows, sizeof *first, 0);
            }
        }
    }
    for (int block = 0; block < HESSIAN_BLOCKS; block++) {
        *fields->hessian[block] = mirrored_field(m, first->hessian[block], sizeof *first, 0);
    }
}

/* Fills in what the library wrote elsewhere, and zeros for the outputs that the query lacks. */
static void complete_result(const result_fields *fields, const int32_t *integers,
                            pair_result *result, pair_derivatives *derivatives) {
    result->status = integers[AT_STATUS];
    result->iterations = integers[AT_ITERATIONS];
    result->manifold_count = integers[AT_COUNT];
    result->manifold_dimension = integers[AT_DIMENSION];
    result->normal_cone_dimension = integers[AT_CONE_DIMENSION];
    for (output out = 0; out < OUTPUT_COUNT; out++) {
        const output_span *span = &output_spans[out];
        for (int k = span->first; k < span->first + span->count && !fields->values[out]; k++) {
            ((double *)&result->values)[k] = 0;
            for (int side = 0; side < SIDES && derivatives; side++) {
                memset(derivatives->jacobian[side][k], 0, sizeof(double[TWIST]));
            }
        }
        for (int side = 0; side < SIDES && derivatives && !fields->by_size[side][out]; side++) {
            memset(derivatives->by_size[side][span->first], 0,
                   (size_t)span->count * sizeof(double[MOST_SIZES]));
        }
    }
    for (int side = 0; side < SIDES && derivatives; side++) {
        memcpy(derivatives->jacobian[side][0], result->gradient[side], sizeof(double[TWIST]));
    }
}

void solve_pairs(const pair_solver *solver, const convex_pair *pairs, int64_t count,
                 pair_result *results, pair_derivatives *derivatives) {
    bool growth = solver->query == QUERY_GROWTH;
    abut_contacts_state contacts = abut_default_contacts();
    abut_distances_state distances = abut_default_distances();
    result_fields fields =
        growth ? RESULT_FIELDS(contacts, alpha, ALWAYS) : RESULT_FIELDS(distances, distance, NEVER);
    staged_pairs staged = stage_pairs(solver, pairs, count);

    int32_t(*integers)[INTEGER_OUTPUTS] = zeroed(count, sizeof *integers);
    memset(integers, -1, (size_t)count * sizeof *integers);
    mirror integer_rows = mirror_integers(solver->on, integers, (size_t)count * sizeof *integers);
    for (int k = 0; k < INTEGER_OUTPUTS; k++) {
        *fields.integers[k] = mirrored_field(&integer_rows, &integers[0][k], sizeof *integers, 0);
    }
    mirror result_rows = mirror_outputs(solver->on, results, (size_t)count * sizeof *results);
    ask_for_results(&fields, &result_rows, results);
    mirror derivative_rows = {0};
    if (derivatives) {
        derivative_rows =
            mirror_outputs(solver->on, derivatives, (size_t)count * sizeof *derivatives);
        ask_for_derivatives(&fields, &derivative_rows, derivatives);
    }

    abut_error error;
    abut_context *context = solver->on.context;
    abut_result code = growth ? abut_contact(context, &staged.state, &contacts, NULL, &error)
                              : abut_distance(context, &staged.state, &distances, NULL, &error);
    require(code == ABUT_OK, error.message);

    close_mirror(&integer_rows, integers);
    close_mirror(&result_rows, results);
    if (derivatives) {
        close_mirror(&derivative_rows, derivatives);
    }
    for (int64_t pair = 0; pair < count; pair++) {
        complete_result(&fields, integers[pair], &results[pair],
                        derivatives ? &derivatives[pair] : NULL);
    }
    free(integers);
    free_staged_pairs(&staged);
}

void multiply_jacobians(const pair_solver *solver, const convex_pair *pairs, int64_t count,
                        pair_product *products) {
    bool growth = solver->query == QUERY_GROWTH;
    abut_contact_gradients contacts = abut_default_contact_gradients();
    abut_distance_gradients distances = abut_default_distance_gradients();
    product_fields fields = growth ? PRODUCT_FIELDS(contacts, alpha, ALWAYS)
                                   : PRODUCT_FIELDS(distances, distance, NEVER);
    staged_pairs staged = stage_pairs(solver, pairs, count);
    for (output out = 0; out < OUTPUT_COUNT; out++) {
        if (fields.cotangents[out]) {
            const double *first = reals_of(&pairs->cotangent) + output_spans[out].first;
            *fields.cotangents[out] = mirrored_field(&staged.reals, first, sizeof *pairs, 0);
        }
    }
    size_t row = sizeof *products;
    mirror rows = mirror_outputs(solver->on, products, (size_t)count * row);
    for (int side = 0; side < SIDES; side++) {
        *fields.by_twist[side] = mirrored_field(&rows, products->by_twist[side], row, 0);
        *fields.by_position[side] = mirrored_field(&rows, products->by_pose[side].position, row, 0);
        *fields.by_rotation[side] = mirrored_field(&rows, products->by_pose[side].rotation, row, 0);
    }

    abut_error error;
    abut_context *context = solver->on.context;
    abut_result code = growth ? abut_contact_vjp(context, &staged.state, &contacts, NULL, &error)
                              : abut_distance_vjp(context, &staged.state, &distances, NULL, &error);
    require(code == ABUT_OK, error.message);
    close_mirror(&rows, products);
    free_staged_pairs(&staged);
}

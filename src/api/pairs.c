/* The calls on pairs: from the public structs to a job, and on to a back end. */
#include "abut/distance.h"
#include "api/binding.h"
#include "backends/context.h"
#include "backends/cpu_backend.h"
#include "core/error.h"
#include "shapes/table.h"

#define SAME(name) \
    _Static_assert((int)ABUT_##name == (int)(name), "the kernels' " #name " is the public one")
SAME(ROTATION_WXYZ);
SAME(ROTATION_XYZW);
SAME(ROTATION_MATRIX);
SAME(STATUS_BAD_POSE);
SAME(STATUS_BAD_SHAPE);
SAME(STATUS_NOT_CONVERGED);
SAME(STATUS_COINCIDENT);
SAME(STATUS_WITNESS_JACOBIAN_INVALID);
SAME(STATUS_NORMAL_JACOBIAN_INVALID);
SAME(STATUS_DEEP);
_Static_assert(ABUT_MAX_POINTS == MAX_POINTS, "the kernels hold every point");

typedef struct {
    abut_pairs_state pairs;
    abut_solve_options options;
    binding fields;
    pair_job job;
} call;

/* The member's own text names it in errors. */
#define BIND(owner, member, to, components, item_bytes, access)                                  \
    bind_field(&c->fields, (bound_field){#owner "." #member, (owner)->member, &(to), components, \
                                         item_bytes, access, c->pairs.n_pairs})
#define BIND_INPUT(owner, member, to, components) \
    BIND(owner, member, to, components, REAL_ITEM, READ)
#define BIND_OUTPUT(owner, member, to, components) \
    BIND(owner, member, to, components, REAL_ITEM, WRITTEN)

int abut_warm_size(void) { return WARM_VALUES; }

static int rotation_size(const abut_pairs_state *pairs) {
    return pairs->rotation_format == ABUT_ROTATION_MATRIX ? 9 : 4;
}

/* Rounding would raise a flag in the caller's floating-point state. */
static float truncated(double x) {
    union {
        double value;
        uint64_t bits;
    } number = {x > 1e-30 ? x : 0};
    number.bits &= ~0ULL << 29;
    return (float)number.value;
}

static abut_result check_pairs(const abut_pairs_state *pairs, abut_error *error) {
    int64_t total = 0;
    if (pairs->n_pairs < 0 || pairs->n_envs < 0 ||
        __builtin_mul_overflow(pairs->n_pairs, pairs->n_envs, &total) || total > ABUT_MAX_BATCH) {
        return REFUSE(error,
                      "pairs.n_pairs is %lld and pairs.n_envs is %lld; neither may be negative, "
                      "and their product is at most %lld",
                      (long long)pairs->n_pairs, (long long)pairs->n_envs,
                      (long long)ABUT_MAX_BATCH);
    }
    if ((unsigned)pairs->precision > ABUT_FLOAT32) {
        return REFUSE(error, "pairs.precision is %d, which is no abut_precision",
                      (int)pairs->precision);
    }
    if ((unsigned)pairs->rotation_format > ABUT_ROTATION_MATRIX) {
        return REFUSE(error, "pairs.rotation_format is %d, which is no abut_rotation_format",
                      (int)pairs->rotation_format);
    }
    TRY(abut_check_manifold("pairs", pairs->max_points, pairs->manifold_angle, error));
    if (!pairs->shapes_a || !pairs->shapes_b) {
        return REFUSE(error, "pairs.shapes_%c is NULL", pairs->shapes_a ? 'b' : 'a');
    }
    if (pairs->shapes_a->families == 1U << FAMILY_PLANE &&
        pairs->shapes_b->families == 1U << FAMILY_PLANE) {
        return REFUSE(error, "both bodies are planes; at most one of a pair may be");
    }
    return ABUT_OK;
}

static abut_result begin_call(call *c, int query, const abut_pairs_state *given,
                              const abut_solve_options *options, abut_error *error) {
    const abut_pairs_state *pairs = &c->pairs;
    TRY(abut_read_struct(&c->pairs, sizeof c->pairs, END_OF(abut_pairs_state, manifold_angle),
                         given, "pairs", error));
    TRY(check_pairs(pairs, error));
    TRY(abut_read_solve_options(&c->options, options, error));
    c->fields.count = 0;
    c->job = (pair_job){.query = query,
                        .rotation_format = (int)pairs->rotation_format,
                        .max_points = (int)pairs->max_points,
                        .manifold_angle = truncated(pairs->manifold_angle)};
    body_fields *a = &c->job.sides[SIDE_A];
    body_fields *b = &c->job.sides[SIDE_B];
    BIND_INPUT(pairs, pos_a, a->position, 3);
    BIND_INPUT(pairs, pos_b, b->position, 3);
    BIND_INPUT(pairs, rot_a, a->rotation, rotation_size(pairs));
    BIND_INPUT(pairs, rot_b, b->rotation, rotation_size(pairs));
    BIND_INPUT(pairs, size_a, a->size, pairs->shapes_a->size_count);
    BIND_INPUT(pairs, size_b, b->size, pairs->shapes_b->size_count);
    BIND_INPUT(pairs, warm, c->job.warm_in, WARM_VALUES);
    BIND(pairs, index_a, a->index, 1, 4, READ);
    BIND(pairs, index_b, b->index, 1, 4, READ);
    return ABUT_OK;
}

static int wanted_stages(const pair_job *job) {
    int wanted = job->mixed_hessian.data ? WANT_JACOBIANS_B : 0;
    wanted |= job->manifold_count.data || job->manifold_dimension.data || job->cone_dimension.data
                  ? WANT_MANIFOLD
                  : 0;
    for (int quantity = 0; quantity < MANIFOLD_QUANTITY_COUNT; quantity++) {
        const int rates = WANT_MANIFOLD | WANT_MANIFOLD_RATES;
        wanted |= job->manifold_values[quantity].data ? WANT_MANIFOLD : 0;
        wanted |= job->manifold_cotangents[quantity].data ? rates : 0;
        for (int which = SIDE_A; which <= SIDE_B; which++) {
            wanted |= job->sides[which].manifold_jacobians[quantity].data
                          ? rates | WANT_JACOBIANS_A << which
                          : 0;
        }
    }
    for (int which = SIDE_A; which <= SIDE_B; which++) {
        const body_fields *side = &job->sides[which];
        bool columns = side->hessian.data;
        for (int quantity = QUANTITY_MEASURE + 1; quantity < QUANTITY_COUNT; quantity++) {
            columns |= side->jacobians[quantity].data != NULL;
        }
        wanted |= columns ? WANT_JACOBIANS_A << which : 0;
        wanted |= side->jacobians[QUANTITY_MEASURE].data ? WANT_MEASURE_GRADIENT : 0;
        wanted |= side->size_gradient.data ? WANT_SIZE_GRADIENT : 0;
        wanted |= side->twist_gradient.data || side->position_gradient.data ||
                          side->rotation_gradient.data
                      ? WANT_VJP
                      : 0;
    }
    return wanted;
}

static abut_result finish_call(abut_context *context, call *c, abut_error *error) {
    const abut_pairs_state *pairs = &c->pairs;
    if (pairs->n_pairs == 0 || pairs->n_envs == 0 || c->fields.count == 0) {
        return ABUT_OK;
    }
    TRY(abut_apply_binding(&c->fields, pairs, &c->job, error));
    c->job.wanted = wanted_stages(&c->job);
    int device = -1;
    TRY(abut_locate_binding(context, &c->fields, &device, error));
    if (device >= 0) {
        return abut_cuda_solve(context->cuda, device, pairs, &c->job, c->options.stream, error);
    }
    c->job.sides[SIDE_A].shapes =
        abut_table_view(pairs->shapes_a, pairs->shapes_a->block, pairs->precision);
    c->job.sides[SIDE_B].shapes =
        abut_table_view(pairs->shapes_b, pairs->shapes_b->block, pairs->precision);
    abut_cpu_solve(context ? context->cpu : abut_cpu_fastest(), pairs->precision, &c->job,
                   context ? context->pool : NULL, c->options.threads);
    return ABUT_OK;
}

/* The two queries' structs name their common members alike. These take the struct as `owner`. */
#define BIND_QUANTITY(owner, NAME, name, components)                                  \
    BIND_OUTPUT(owner, name, c->job.values[QUANTITY_##NAME], components);             \
    BIND_OUTPUT(owner, d_##name, c->job.sides[SIDE_B].jacobians[QUANTITY_##NAME],     \
                6 * (components));                                                    \
    BIND_OUTPUT(owner, d_##name##_a, c->job.sides[SIDE_A].jacobians[QUANTITY_##NAME], \
                6 * (components));
#define BIND_POINTS(owner, NAME, name, components)                               \
    BIND_OUTPUT(owner, manifold_##name, c->job.manifold_values[MANIFOLD_##NAME], \
                c->job.max_points *(components));                                \
    BIND_OUTPUT(owner, d_manifold_##name,                                        \
                c->job.sides[SIDE_B].manifold_jacobians[MANIFOLD_##NAME],        \
                c->job.max_points * 6 * (components));                           \
    BIND_OUTPUT(owner, d_manifold_##name##_a,                                    \
                c->job.sides[SIDE_A].manifold_jacobians[MANIFOLD_##NAME],        \
                c->job.max_points * 6 * (components));
#define BIND_COTANGENT(owner, NAME, name, components) \
    BIND_INPUT(owner, name, c->job.cotangents[QUANTITY_##NAME], components);
#define BIND_POINT_COTANGENTS(owner, NAME, name, components)                        \
    BIND_INPUT(owner, manifold_##name, c->job.manifold_cotangents[MANIFOLD_##NAME], \
               c->job.max_points *(components));

#define SHARED(BIND_ONE, BIND_EACH, owner, measure) \
    BIND_ONE(owner, MEASURE, measure, 1)            \
    BIND_ONE(owner, POINT, point, 3)                \
    BIND_ONE(owner, NORMAL, normal, 3)              \
    BIND_ONE(owner, WITNESS_A, witness_a, 3)        \
    BIND_ONE(owner, WITNESS_B, witness_b, 3)        \
    BIND_EACH(owner, POINT, points, 3)              \
    BIND_EACH(owner, WITNESS_A, witness_a, 3)       \
    BIND_EACH(owner, WITNESS_B, witness_b, 3)       \
    BIND_EACH(owner, GAP, gap, 1)
#define GROWTH_ONLY(BIND_ONE, owner)           \
    BIND_ONE(owner, GAP, gap, 1)               \
    BIND_ONE(owner, SEPARATION, separation, 1) \
    BIND_ONE(owner, MULTIPLIERS, multipliers, 2)

#define BIND_RESULTS(owner, measure)                                             \
    SHARED(BIND_QUANTITY, BIND_POINTS, owner, measure)                           \
    BIND(owner, iterations, c->job.iterations, 1, 4, WRITTEN);                   \
    BIND(owner, status, c->job.status, 1, 4, WRITTEN);                           \
    BIND(owner, ok, c->job.ok, 1, 1, WRITTEN);                                   \
    BIND(owner, manifold_count, c->job.manifold_count, 1, 4, WRITTEN);           \
    BIND(owner, manifold_dim, c->job.manifold_dimension, 1, 4, WRITTEN);         \
    BIND(owner, normal_cone_dim, c->job.cone_dimension, 1, 4, WRITTEN);          \
    BIND_OUTPUT(owner, warm, c->job.warm_out, WARM_VALUES);                      \
    BIND_OUTPUT(owner, dd_##measure, c->job.sides[SIDE_B].hessian, 36);          \
    BIND_OUTPUT(owner, dd_##measure##_a, c->job.sides[SIDE_A].hessian, 36);      \
    BIND_OUTPUT(owner, dd_##measure##_ab, c->job.mixed_hessian, 36);             \
    BIND_OUTPUT(owner, d_##measure##_size_a, c->job.sides[SIDE_A].size_gradient, \
                c->pairs.shapes_a->size_count);                                  \
    BIND_OUTPUT(owner, d_##measure##_size_b, c->job.sides[SIDE_B].size_gradient, \
                c->pairs.shapes_b->size_count)

#define BIND_GRADIENTS(owner, measure)                                                           \
    SHARED(BIND_COTANGENT, BIND_POINT_COTANGENTS, owner, measure)                                \
    BIND_OUTPUT(owner, twist_a, c->job.sides[SIDE_A].twist_gradient, 6);                         \
    BIND_OUTPUT(owner, twist_b, c->job.sides[SIDE_B].twist_gradient, 6);                         \
    BIND_OUTPUT(owner, pos_a, c->job.sides[SIDE_A].position_gradient, 3);                        \
    BIND_OUTPUT(owner, pos_b, c->job.sides[SIDE_B].position_gradient, 3);                        \
    BIND_OUTPUT(owner, rot_a, c->job.sides[SIDE_A].rotation_gradient, rotation_size(&c->pairs)); \
    BIND_OUTPUT(owner, rot_b, c->job.sides[SIDE_B].rotation_gradient, rotation_size(&c->pairs))

abut_result abut_contact(abut_context *context, const abut_pairs_state *pairs,
                         const abut_contacts_state *contacts, const abut_solve_options *options,
                         abut_error *error) {
    call c[1];
    abut_contacts_state own;
    TRY(begin_call(c, QUERY_GROWTH, pairs, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_contacts_state, d_manifold_gap_a), contacts,
                         "contacts", error));
    contacts = &own;
    BIND_RESULTS(contacts, alpha);
    GROWTH_ONLY(BIND_QUANTITY, contacts)
    return finish_call(context, c, error);
}

abut_result abut_distance(abut_context *context, const abut_pairs_state *pairs,
                          const abut_distances_state *distances, const abut_solve_options *options,
                          abut_error *error) {
    call c[1];
    abut_distances_state own;
    TRY(begin_call(c, QUERY_DISTANCE, pairs, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_distances_state, d_manifold_gap_a),
                         distances, "distances", error));
    distances = &own;
    BIND_RESULTS(distances, distance);
    return finish_call(context, c, error);
}

abut_result abut_contact_vjp(abut_context *context, const abut_pairs_state *pairs,
                             const abut_contact_gradients *gradients,
                             const abut_solve_options *options, abut_error *error) {
    call c[1];
    abut_contact_gradients own;
    TRY(begin_call(c, QUERY_GROWTH, pairs, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_contact_gradients, rot_b), gradients,
                         "gradients", error));
    gradients = &own;
    BIND_GRADIENTS(gradients, alpha);
    GROWTH_ONLY(BIND_COTANGENT, gradients)
    return finish_call(context, c, error);
}

abut_result abut_distance_vjp(abut_context *context, const abut_pairs_state *pairs,
                              const abut_distance_gradients *gradients,
                              const abut_solve_options *options, abut_error *error) {
    call c[1];
    abut_distance_gradients own;
    TRY(begin_call(c, QUERY_DISTANCE, pairs, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_distance_gradients, rot_b), gradients,
                         "gradients", error));
    gradients = &own;
    BIND_GRADIENTS(gradients, distance);
    return finish_call(context, c, error);
}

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

/* Each public struct has exactly the fields that abi/pair_fields.h lists. One that is listed but
 * missing fails to compile where it is bound, and one that is not listed fails here. */
#define PAIR_FIELD(...) \
    +sizeof(abut_field) /* NOLINT(bugprone-macro-parentheses): a term of a sum */
#define HAS_ONLY(type, other_bytes, FIELDS) \
    _Static_assert(sizeof(type) == (other_bytes)FIELDS, #type " has a field that is not listed")
#define PAIR_SETTING_BYTES (offsetof(abut_pairs_state, index_a) + sizeof(int64_t) + sizeof(double))
#if UINTPTR_MAX == UINT64_MAX /* elsewhere the structs have padding */
HAS_ONLY(abut_pairs_state, PAIR_SETTING_BYTES, PAIR_INPUT_FIELDS);
HAS_ONLY(abut_contacts_state, sizeof(size_t), GROWTH_RESULT_FIELDS);
HAS_ONLY(abut_contact_gradients, sizeof(size_t), GROWTH_GRADIENT_FIELDS);
HAS_ONLY(abut_distances_state, sizeof(size_t), DISTANCE_RESULT_FIELDS);
HAS_ONLY(abut_distance_gradients, sizeof(size_t), DISTANCE_GRADIENT_FIELDS);
#endif
#undef PAIR_FIELD

static const query_descriptor growth_query = GROWTH_QUERY;
static const query_descriptor distance_query = DISTANCE_QUERY;

typedef struct {
    abut_pairs_state pairs;
    abut_solve_options options;
    binding fields;
    pair_job job;
} pair_call;

int abut_warm_size(void) { return WARM_VALUES; }

/* How many elements one pair has in a field with these axes. */
static inline int count_components(const abut_pairs_state *pairs, int per, int rows, int columns) {
    if (rows == ROWS_OF_ROTATION) {
        rows = pairs->rotation_format == ABUT_ROTATION_MATRIX ? 9 : 4;
    } else if (rows == ROWS_OF_SIZE_A) {
        rows = pairs->shapes_a->size_count;
    } else if (rows == ROWS_OF_SIZE_B) {
        rows = pairs->shapes_b->size_count;
    }
    int points = per == PER_POINT ? (int)pairs->max_points : 1;
    return points * (rows ? rows : 1) * (columns ? columns : 1);
}

static inline int element_bytes(int element) {
    return element == ELEMENT_INT32 ? 4 : element == ELEMENT_BOOLEAN ? 1 : REAL_ITEM;
}

/* Binds one member of the struct `own`, if it is present. OWNER names that struct in errors. */
#define PAIR_FIELD(member, target, role, element, per, rows, columns, stages)                   \
    if (own.member.data) {                                                                      \
        bind_field(&call->fields,                                                               \
                   (bound_field){OWNER "." #member, own.member, &call->job.target,              \
                                 count_components(&call->pairs, per, rows, columns),            \
                                 element_bytes(element), (role) >= ROLE_VALUE ? WRITTEN : READ, \
                                 call->pairs.n_pairs});                                         \
        call->job.wanted |= (stages);                                                           \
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
    unsigned families = pairs->shapes_a->families | pairs->shapes_b->families;
    if ((families & ~families_with(TRAIT_HALF_SPACE)) == 0) {
        return REFUSE(error, "both bodies are planes; at most one of a pair may be");
    }
    return ABUT_OK;
}

#define OWNER "pairs"
static abut_result begin_call(pair_call *call, const query_descriptor *query,
                              const abut_pairs_state *pairs, const abut_solve_options *options,
                              abut_error *error) {
    TRY(abut_read_struct(&call->pairs, sizeof call->pairs, END_OF(abut_pairs_state, manifold_angle),
                         pairs, OWNER, error));
    const abut_pairs_state own = call->pairs;
    TRY(check_pairs(&own, error));
    TRY(abut_read_solve_options(&call->options, options, error));
    call->fields.count = 0;
    call->job = (pair_job){.query = *query,
                           .rotation_format = (int)own.rotation_format,
                           .max_points = (int)own.max_points,
                           .manifold_angle = truncated(own.manifold_angle)};
    PAIR_INPUT_FIELDS
    return ABUT_OK;
}
#undef OWNER

static abut_result finish_call(abut_context *context, pair_call *call, abut_error *error) {
    const abut_pairs_state *pairs = &call->pairs;
    if (pairs->n_pairs == 0 || pairs->n_envs == 0 || call->fields.count == 0) {
        return ABUT_OK;
    }
    TRY(abut_apply_binding(&call->fields, pairs, &call->job, error));
    int device = -1;
    TRY(abut_locate_binding(context, &call->fields, &device, error));
    if (device >= 0) {
        return abut_cuda_solve(context->cuda, device, pairs, &call->job, call->options.stream,
                               error);
    }
    call->job.sides[SIDE_A].shapes =
        abut_table_view(pairs->shapes_a, pairs->shapes_a->block, pairs->precision);
    call->job.sides[SIDE_B].shapes =
        abut_table_view(pairs->shapes_b, pairs->shapes_b->block, pairs->precision);
    abut_cpu_solve(context ? context->cpu : abut_cpu_fastest(), pairs->precision, &call->job,
                   context ? context->pool : NULL, call->options.threads);
    return ABUT_OK;
}

#define OWNER "contacts"
abut_result abut_contact(abut_context *context, const abut_pairs_state *pairs,
                         const abut_contacts_state *contacts, const abut_solve_options *options,
                         abut_error *error) {
    pair_call call[1];
    abut_contacts_state own;
    TRY(begin_call(call, &growth_query, pairs, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_contacts_state, d_manifold_gap_a), contacts,
                         OWNER, error));
    GROWTH_RESULT_FIELDS
    return finish_call(context, call, error);
}
#undef OWNER

#define OWNER "distances"
abut_result abut_distance(abut_context *context, const abut_pairs_state *pairs,
                          const abut_distances_state *distances, const abut_solve_options *options,
                          abut_error *error) {
    pair_call call[1];
    abut_distances_state own;
    TRY(begin_call(call, &distance_query, pairs, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_distances_state, d_manifold_gap_a),
                         distances, OWNER, error));
    DISTANCE_RESULT_FIELDS
    return finish_call(context, call, error);
}
#undef OWNER

#define OWNER "gradients"
abut_result abut_contact_vjp(abut_context *context, const abut_pairs_state *pairs,
                             const abut_contact_gradients *gradients,
                             const abut_solve_options *options, abut_error *error) {
    pair_call call[1];
    abut_contact_gradients own;
    TRY(begin_call(call, &growth_query, pairs, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_contact_gradients, rot_b), gradients, OWNER,
                         error));
    GROWTH_GRADIENT_FIELDS
    return finish_call(context, call, error);
}
#undef OWNER

#define OWNER "gradients"
abut_result abut_distance_vjp(abut_context *context, const abut_pairs_state *pairs,
                              const abut_distance_gradients *gradients,
                              const abut_solve_options *options, abut_error *error) {
    pair_call call[1];
    abut_distance_gradients own;
    TRY(begin_call(call, &distance_query, pairs, options, error));
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_distance_gradients, rot_b), gradients, OWNER,
                         error));
    DISTANCE_GRADIENT_FIELDS
    return finish_call(context, call, error);
}
#undef OWNER

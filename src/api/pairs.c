/* The calls on pairs. Each reads the inputs, binds its own struct of outputs to the same job, and
 * runs the job on the back end that holds the arrays. The lists in abi/pair_fields.h do all the
 * binding, so this file names no field. */
#include "api/pairs.h"

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"
#include "abi/queries.h"
#include "abut/contact.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/distance.h"
#include "api/binding.h"
#include "api/location.h"
#include "backends/context.h"
#include "backends/cpu_backend.h"
#include "backends/cuda_device.h"
#include "backends/cuda_launch.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/fields.h"
#include "shapes/table.h"

/* Each public struct has exactly the fields that abi/pair_fields.h lists. One that is listed but
 * missing fails to compile where it is bound, and one that is not listed fails here. */
#define PAIR_FIELD(...) \
    +sizeof(abut_field) /* NOLINT(bugprone-macro-parentheses): a term of a sum */
/* NOLINTBEGIN(bugprone-macro-parentheses): FIELDS continues the sum */
#define HAS_ONLY(type, other_bytes, FIELDS) \
    _Static_assert(sizeof(type) == (other_bytes)FIELDS, #type " has a field that is not listed")
/* NOLINTEND(bugprone-macro-parentheses) */
#define PAIR_SETTING_BYTES (offsetof(abut_pairs_state, index_a) + sizeof(int64_t) + sizeof(double))
#if UINTPTR_MAX == UINT64_MAX /* Elsewhere the structs have padding. */
HAS_ONLY(abut_pairs_state, PAIR_SETTING_BYTES, PAIR_INPUT_FIELDS);
HAS_ONLY(abut_contacts_state, sizeof(size_t), GROWTH_RESULT_FIELDS);
HAS_ONLY(abut_contact_gradients, sizeof(size_t), GROWTH_GRADIENT_FIELDS);
HAS_ONLY(abut_distances_state, sizeof(size_t), DISTANCE_RESULT_FIELDS);
HAS_ONLY(abut_distance_gradients, sizeof(size_t), DISTANCE_GRADIENT_FIELDS);
#endif
#undef PAIR_FIELD

/* A smaller angle counts as zero, so that none underflows in float32. */
#define NEGLIGIBLE_ANGLE 1e-30

const query_descriptor abut_growth_query = GROWTH_QUERY;
const query_descriptor abut_distance_query = DISTANCE_QUERY;

typedef struct {
    abut_pairs_state pairs;
    abut_solve_options options;
    field_binding binding;
    pair_job job;
} pair_call;

int abut_warm_size(void) { return WARM_VALUES; }

static inline int extent_of_axis(const abut_pairs_state *pairs, int count) {
    switch (count) {
    case ROWS_OF_ROTATION:
        return rotation_components(pairs->rotation_format);
    case ROWS_OF_SIZE_A:
        return pairs->shapes_a->size_count;
    case ROWS_OF_SIZE_B:
        return pairs->shapes_b->size_count;
    default:
        return count;
    }
}

/* How many elements one pair has in a field with these axes. A count of 0 is a missing axis. */
static inline int count_components(const abut_pairs_state *pairs, int per, int rows, int columns) {
    rows = extent_of_axis(pairs, rows);
    columns = extent_of_axis(pairs, columns);
    int points = per == PER_POINT ? (int)pairs->max_points : 1;
    return points * (rows ? rows : 1) * (columns ? columns : 1);
}

/* Binds one member of a struct, if it is present, and asks for the stages that it needs. Where a
 * list is expanded, `call` is the pair_call, `fields` points to the struct, and OWNER is what
 * errors call that struct. */
#define PAIR_FIELD(member, target, role, element_type, per, rows, columns, stages)         \
    if (fields->member.data) {                                                             \
        field_use use = {.name = OWNER "." #member,                                        \
                         .array = fields->member,                                          \
                         .items = call->pairs.n_pairs,                                     \
                         .components = count_components(&call->pairs, per, rows, columns), \
                         .element = (element_type),                                        \
                         .access = (role) >= ROLE_VALUE ? FIELD_WRITTEN : FIELD_READ};     \
        bind_field(&call->binding, use, &call->job.target);                                \
        call->job.wanted |= (stages);                                                      \
    }

#define OWNER "pairs"
static void bind_inputs(pair_call *call, const abut_pairs_state *fields) { PAIR_INPUT_FIELDS }
#undef OWNER

#define OWNER "contacts"
static void bind_growth_results(pair_call *call, const abut_contacts_state *fields) {
    GROWTH_RESULT_FIELDS
}
#undef OWNER

#define OWNER "distances"
static void bind_distance_results(pair_call *call, const abut_distances_state *fields) {
    DISTANCE_RESULT_FIELDS
}
#undef OWNER

#define OWNER "results"
static void bind_common_results(pair_call *call, const common_results *fields) {
    COMMON_RESULT_FIELDS
}
#undef OWNER

#define OWNER "gradients"
static void bind_growth_gradients(pair_call *call, const abut_contact_gradients *fields) {
    GROWTH_GRADIENT_FIELDS
}

static void bind_distance_gradients(pair_call *call, const abut_distance_gradients *fields) {
    DISTANCE_GRADIENT_FIELDS
}
#undef OWNER

/* Clears the bits that float32 lacks before it converts. A conversion that rounded would raise the
 * inexact flag in the caller's floating-point state. */
static float angle_as_float32(double angle) {
    union {
        double value;
        uint64_t bits;
    } number = {angle > NEGLIGIBLE_ANGLE ? angle : 0};
    number.bits &= ~0ULL << (DBL_MANT_DIG - FLT_MANT_DIG);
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

/* A table that mixes sheets with other shapes leaves this to each pair's status. */
static abut_result check_sheets(const abut_pairs_state *pairs, const query_descriptor *query,
                                abut_error *error) {
    const bool a_is_sheet = (pairs->shapes_a->families & ~families_with(TRAIT_SHEET)) == 0;
    const bool b_is_sheet = (pairs->shapes_b->families & ~families_with(TRAIT_SHEET)) == 0;
    if (a_is_sheet && b_is_sheet) {
        return REFUSE(error,
                      "both bodies are a HeightField or a TriangleMesh; at most one of a pair "
                      "may be, so make the other a Compound or a hull");
    }
    if (query->scales_bodies && (a_is_sheet || b_is_sheet)) {
        return REFUSE(error,
                      "a HeightField or a TriangleMesh has no centre to grow about, and so no "
                      "growth contact; ask for the distance");
    }
    return ABUT_OK;
}

abut_result abut_read_pairs(abut_pairs_state *to, const abut_pairs_state *given,
                            const query_descriptor *query, abut_error *error) {
    TRY(abut_read_struct(to, sizeof *to, END_OF(abut_pairs_state, manifold_angle), given, "pairs",
                         error));
    TRY(check_pairs(to, error));
    return check_sheets(to, query, error);
}

/* Reads and checks the inputs and the options, and starts the job with them. */
static abut_result begin_call(pair_call *call, const query_descriptor *query,
                              const abut_pairs_state *pairs, const abut_solve_options *options,
                              abut_error *error) {
    TRY(abut_read_pairs(&call->pairs, pairs, query, error));
    TRY(abut_read_solve_options(&call->options, options, error));
    call->binding.count = 0;
    call->job = (pair_job){.query = *query,
                           .rotation_format = (int)call->pairs.rotation_format,
                           .max_points = (int)call->pairs.max_points,
                           .manifold_angle = angle_as_float32(call->pairs.manifold_angle)};
    bind_inputs(call, &call->pairs);
    return ABUT_OK;
}

static abut_result run_job(abut_context *context, const pair_call *call, pair_job *job, int device,
                           abut_error *error) {
    if (device != NO_DEVICE) {
        return abut_cuda_launch_pairs(context->cuda, device, &call->pairs, job,
                                      call->options.stream, error);
    }
    abut_cpu_solve_pairs(context_cpu(context), &call->pairs, job, context_pool(context),
                         &call->options);
    return abut_cpu_result(&call->options, error);
}

static bool may_use_newton(const pair_call *call) {
    return call->job.query.uses_newton && (call->pairs.shapes_a->families & ~EXACT_FAMILY_SET) &&
           (call->pairs.shapes_b->families & ~EXACT_FAMILY_SET);
}

/* Only the convex solver has Jacobians by the sizes. This takes them out of `whole`, into a job
 * that sends every pair to that solver and writes nothing else. The other outputs then keep their
 * bits. */
static pair_job split_off_size_jacobians(pair_job *whole) {
    pair_job part = {.inner_count = whole->inner_count,
                     .outer_count = whole->outer_count,
                     .query = whole->query,
                     .rotation_format = whole->rotation_format,
                     .wanted = whole->wanted & (WANT_SIZE_JACOBIANS | WANT_POINT_RATES),
                     .max_points = whole->max_points,
                     .manifold_angle = whole->manifold_angle,
                     .warm_in = whole->warm_in};
    part.query.uses_newton = false;
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        const body_fields *body = &whole->sides[side];
        part.sides[side] = (body_fields){.index = body->index,
                                         .position = body->position,
                                         .rotation = body->rotation,
                                         .size = body->size};
    }
    memcpy(part.size_jacobians, whole->size_jacobians, sizeof part.size_jacobians);
    memcpy(part.manifold_size_jacobians, whole->manifold_size_jacobians,
           sizeof part.manifold_size_jacobians);
    whole->wanted &= ~WANT_SIZE_JACOBIANS;
    return part;
}

/* Hands the bound fields to the job, and runs it where they are. */
static abut_result run_call(abut_context *context, pair_call *call, abut_error *error) {
    const abut_pairs_state *pairs = &call->pairs;
    if (pairs->n_pairs == 0 || pairs->n_envs == 0 || call->binding.count == 0) {
        return ABUT_OK;
    }
    const batch_extents batch = {pairs->n_pairs, pairs->n_envs, pairs->precision};
    TRY(abut_apply_binding(&call->binding, batch, &call->job.inner_count, &call->job.outer_count,
                           error));
    int device = NO_DEVICE;
    TRY(abut_locate_fields(context, &call->binding, &device, error));
    if (call->job.wanted & WANT_SIZE_JACOBIANS && may_use_newton(call)) {
        /* This goes first, since the other may write over the warm state that both read. */
        pair_job by_sizes = split_off_size_jacobians(&call->job);
        TRY(run_job(context, call, &by_sizes, device, error));
    }
    return run_job(context, call, &call->job, device, error);
}

abut_result abut_contact(abut_context *context, const abut_pairs_state *pairs,
                         const abut_contacts_state *contacts, const abut_solve_options *options,
                         abut_error *error) {
    pair_call call;
    TRY(begin_call(&call, &abut_growth_query, pairs, options, error));
    abut_contacts_state fields;
    TRY(abut_read_struct(&fields, sizeof fields, END_OF(abut_contacts_state, d_manifold_gap_a),
                         contacts, "contacts", error));
    bind_growth_results(&call, &fields);
    return run_call(context, &call, error);
}

abut_result abut_distance(abut_context *context, const abut_pairs_state *pairs,
                          const abut_distances_state *distances, const abut_solve_options *options,
                          abut_error *error) {
    pair_call call;
    TRY(begin_call(&call, &abut_distance_query, pairs, options, error));
    abut_distances_state fields;
    TRY(abut_read_struct(&fields, sizeof fields, END_OF(abut_distances_state, d_manifold_gap_a),
                         distances, "distances", error));
    bind_distance_results(&call, &fields);
    return run_call(context, &call, error);
}

abut_result abut_contact_vjp(abut_context *context, const abut_pairs_state *pairs,
                             const abut_contact_gradients *gradients,
                             const abut_solve_options *options, abut_error *error) {
    pair_call call;
    TRY(begin_call(&call, &abut_growth_query, pairs, options, error));
    abut_contact_gradients fields;
    TRY(abut_read_struct(&fields, sizeof fields, END_OF(abut_contact_gradients, rot_b), gradients,
                         "gradients", error));
    bind_growth_gradients(&call, &fields);
    return run_call(context, &call, error);
}

abut_result abut_distance_vjp(abut_context *context, const abut_pairs_state *pairs,
                              const abut_distance_gradients *gradients,
                              const abut_solve_options *options, abut_error *error) {
    pair_call call;
    TRY(begin_call(&call, &abut_distance_query, pairs, options, error));
    abut_distance_gradients fields;
    TRY(abut_read_struct(&fields, sizeof fields, END_OF(abut_distance_gradients, rot_b), gradients,
                         "gradients", error));
    bind_distance_gradients(&call, &fields);
    return run_call(context, &call, error);
}

abut_result abut_solve_pairs(abut_context *context, const query_descriptor *query,
                             const abut_pairs_state *pairs, const common_results *results,
                             const abut_solve_options *options, abut_error *error) {
    pair_call call;
    TRY(begin_call(&call, query, pairs, options, error));
    bind_common_results(&call, results);
    return run_call(context, &call, error);
}

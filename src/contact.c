/* The growth-contact calls: from the public structs to a job, and on to a back end. */
#include "binding.h"
#include "context.h"
#include "cpu_backend.h"
#include "error.h"
#include "table.h"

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

typedef struct {
    abut_pairs_state pairs;
    abut_solve_options options;
    binding fields;
    contact_job job;
} call;

/* The member's own text names it in errors. */
#define BIND(owner, member, to, components, item_bytes, access)                                   \
    bind_field(&c->fields, (bound_field){#owner "." #member, &(owner)->member, &(to), components, \
                                         item_bytes, access})
#define BIND_INPUT(owner, member, to, components) \
    BIND(owner, member, to, components, REAL_ITEM, READ)
#define BIND_OUTPUT(owner, member, to, components) \
    BIND(owner, member, to, components, REAL_ITEM, WRITTEN)

int abut_warm_size(void) { return WARM_VALUES; }

static int rotation_size(const abut_pairs_state *pairs) {
    return pairs->rotation_format == ABUT_ROTATION_MATRIX ? 9 : 4;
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
    if (!pairs->shapes_a || !pairs->shapes_b) {
        return REFUSE(error, "pairs.shapes_%c is NULL", pairs->shapes_a ? 'b' : 'a');
    }
    return ABUT_OK;
}

static abut_result begin_call(call *c, const abut_pairs_state *given,
                              const abut_solve_options *options, abut_error *error) {
    const abut_pairs_state *pairs = &c->pairs;
    TRY(abut_read_struct(&c->pairs, sizeof c->pairs, END_OF(abut_pairs_state, warm), given, "pairs",
                         error));
    TRY(check_pairs(pairs, error));
    c->options = abut_default_solve_options();
    if (options) {
        TRY(abut_read_struct(&c->options, sizeof c->options, END_OF(abut_solve_options, threads),
                             options, "options", error));
    }
    if (c->options.threads < 0) {
        return REFUSE(error, "options.threads is %lld; it must not be negative",
                      (long long)c->options.threads);
    }
    c->fields.count = 0;
    c->job = (contact_job){.rotation_format = (int)pairs->rotation_format};
    job_side *a = &c->job.sides[SIDE_A], *b = &c->job.sides[SIDE_B];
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

static int wanted_stages(const contact_job *job) {
    int wanted = job->mixed_hessian.data ? WANT_JACOBIANS_B : 0;
    for (int which = SIDE_A; which <= SIDE_B; which++) {
        const job_side *side = &job->sides[which];
        bool columns = side->hessian.data;
        for (int quantity = QUANTITY_ALPHA + 1; quantity < QUANTITY_COUNT; quantity++) {
            columns |= side->jacobians[quantity].data != NULL;
        }
        wanted |= columns ? WANT_JACOBIANS_A << which : 0;
        wanted |= side->jacobians[QUANTITY_ALPHA].data ? WANT_ALPHA_GRADIENT : 0;
        wanted |= side->size_gradient.data ? WANT_SIZE_GRADIENT : 0;
        wanted |= side->twist_gradient.data || side->position_gradient.data ||
                          side->rotation_gradient.data
                      ? WANT_PULL_BACK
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
    if (context && context->cuda) {
        int device = -1;
        TRY(abut_locate_binding(&c->fields, &device, error));
        if (device >= 0) {
            return abut_cuda_solve(context->cuda, device, pairs, &c->job, c->options.stream, error);
        }
        if (!context->pool) {
            return REFUSE(
                error,
                "%s is in host memory, but the back end is CUDA; see abut_allocate and abut_copy",
                c->fields.fields[0].name);
        }
    }
    c->job.sides[SIDE_A].shapes =
        abut_table_view(pairs->shapes_a, pairs->shapes_a->block, pairs->precision);
    c->job.sides[SIDE_B].shapes =
        abut_table_view(pairs->shapes_b, pairs->shapes_b->block, pairs->precision);
    abut_cpu_solve(context ? context->cpu : abut_cpu_fastest(), pairs->precision, &c->job,
                   context ? context->pool : NULL, c->options.threads);
    return ABUT_OK;
}

static void bind_contacts(call *c, const abut_contacts_state *contacts) {
    contact_job *job = &c->job;
    job_side *a = &job->sides[SIDE_A], *b = &job->sides[SIDE_B];
#define BIND_QUANTITY(NAME, name, components)                                         \
    BIND_OUTPUT(contacts, name, job->values[QUANTITY_##NAME], components);            \
    BIND_OUTPUT(contacts, d_##name, b->jacobians[QUANTITY_##NAME], 6 * (components)); \
    BIND_OUTPUT(contacts, d_##name##_a, a->jacobians[QUANTITY_##NAME], 6 * (components));
    QUANTITIES(BIND_QUANTITY)
    BIND(contacts, iterations, job->iterations, 1, 4, WRITTEN);
    BIND(contacts, status, job->status, 1, 4, WRITTEN);
    BIND(contacts, ok, job->ok, 1, 1, WRITTEN);
    BIND_OUTPUT(contacts, warm, job->warm_out, WARM_VALUES);
    BIND_OUTPUT(contacts, dd_alpha, b->hessian, 36);
    BIND_OUTPUT(contacts, dd_alpha_a, a->hessian, 36);
    BIND_OUTPUT(contacts, dd_alpha_ab, job->mixed_hessian, 36);
    BIND_OUTPUT(contacts, d_alpha_size_a, a->size_gradient, c->pairs.shapes_a->size_count);
    BIND_OUTPUT(contacts, d_alpha_size_b, b->size_gradient, c->pairs.shapes_b->size_count);
}

abut_result abut_contact(abut_context *context, const abut_pairs_state *pairs,
                         const abut_contacts_state *contacts, const abut_solve_options *options,
                         abut_error *error) {
    call c;
    abut_contacts_state outputs;
    TRY(begin_call(&c, pairs, options, error));
    TRY(abut_read_struct(&outputs, sizeof outputs, END_OF(abut_contacts_state, d_alpha_size_b),
                         contacts, "contacts", error));
    bind_contacts(&c, &outputs);
    return finish_call(context, &c, error);
}

static void bind_gradients(call *c, const abut_contact_gradients *gradients) {
#define BIND_COTANGENT(NAME, name, components) \
    BIND_INPUT(gradients, name, c->job.cotangents[QUANTITY_##NAME], components);
    QUANTITIES(BIND_COTANGENT)
    job_side *a = &c->job.sides[SIDE_A], *b = &c->job.sides[SIDE_B];
    BIND_OUTPUT(gradients, twist_a, a->twist_gradient, 6);
    BIND_OUTPUT(gradients, twist_b, b->twist_gradient, 6);
    BIND_OUTPUT(gradients, pos_a, a->position_gradient, 3);
    BIND_OUTPUT(gradients, pos_b, b->position_gradient, 3);
    BIND_OUTPUT(gradients, rot_a, a->rotation_gradient, rotation_size(&c->pairs));
    BIND_OUTPUT(gradients, rot_b, b->rotation_gradient, rotation_size(&c->pairs));
}

abut_result abut_contact_vjp(abut_context *context, const abut_pairs_state *pairs,
                             const abut_contact_gradients *gradients,
                             const abut_solve_options *options, abut_error *error) {
    call c;
    abut_contact_gradients fields;
    TRY(begin_call(&c, pairs, options, error));
    TRY(abut_read_struct(&fields, sizeof fields, END_OF(abut_contact_gradients, rot_b), gradients,
                         "gradients", error));
    bind_gradients(&c, &fields);
    return finish_call(context, &c, error);
}

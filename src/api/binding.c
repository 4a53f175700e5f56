#include "api/binding.h"

#include <stdio.h>
#include <stdlib.h>

#include "backends/cuda_backend.h"
#include "core/error.h"

/* Elements along one axis, so that no offset overflows. */
#define MAX_SPAN ((int64_t)1 << 58)

typedef struct {
    int64_t stride, count;
} axis;

/* True if, taken by rising stride, each axis steps over all that the others before it cover. */
static bool are_distinct(axis axes[3]) {
    for (int pass = 0; pass < 3; pass++) {
        axis *pair = axes + pass % 2;
        axis first = pair[0];
        if (first.stride > pair[1].stride) {
            pair[0] = pair[1];
            pair[1] = first;
        }
    }
    int64_t covered = 0;
    for (int k = 0; k < 3; k++) {
        if (axes[k].count > 1 && axes[k].stride <= covered) {
            return false;
        }
        covered += axes[k].stride * (axes[k].count - 1);
    }
    return true;
}

static abut_result check_field(const bound_field *f, int64_t n_envs, abut_precision precision,
                               abut_error *error) {
    const abut_field *from = &f->from;
    int bytes = f->item_bytes != REAL_ITEM ? f->item_bytes : precision == ABUT_FLOAT32 ? 4 : 8;
    if (((uintptr_t)from->data & (uintptr_t)(bytes - 1)) != 0) {
        return REFUSE(error, "%s is not aligned to its %d-byte elements", f->name, bytes);
    }
    axis axes[3] = {{from->pair_stride, f->items},
                    {from->env_stride, n_envs},
                    {from->component_stride, f->components}};
    for (int k = 0; k < 3; k++) {
        int64_t span = 0;
        if (__builtin_mul_overflow(axes[k].stride, axes[k].count, &span) || span > MAX_SPAN ||
            span < -MAX_SPAN) {
            return REFUSE(error, "%s has a stride of %lld, which is beyond any array", f->name,
                          (long long)axes[k].stride);
        }
        axes[k].stride = llabs(axes[k].stride);
    }
    if (f->access == WRITTEN && !are_distinct(axes)) {
        return REFUSE(error,
                      "%s overlaps itself: its strides are (%lld, %lld, %lld) for %lld items, %lld "
                      "environments and %d components",
                      f->name, (long long)from->pair_stride, (long long)from->env_stride,
                      (long long)from->component_stride, (long long)f->items, (long long)n_envs,
                      f->components);
    }
    return ABUT_OK;
}

abut_result abut_apply_binding(const binding *all, const abut_pairs_state *pairs, pair_job *job,
                               abut_error *error) {
    int votes = 0; /* for environments being the axis that is closer in memory */
    for (int k = 0; k < all->count; k++) {
        const abut_field *from = &all->fields[k].from;
        TRY(check_field(&all->fields[k], pairs->n_envs, pairs->precision, error));
        if (from->env_stride != 0 && from->pair_stride != 0) {
            votes += llabs(from->env_stride) < llabs(from->pair_stride) ? 1 : -1;
        }
    }
    bool envs_inner = pairs->n_pairs == 1 || (pairs->n_envs > 1 && votes > 0);
    job->inner_count = envs_inner ? pairs->n_envs : pairs->n_pairs;
    job->outer_count = envs_inner ? pairs->n_pairs : pairs->n_envs;
    for (int k = 0; k < all->count; k++) {
        const abut_field *from = &all->fields[k].from;
        *all->fields[k].to =
            (field){from->data, envs_inner ? from->env_stride : from->pair_stride,
                    envs_inner ? from->pair_stride : from->env_stride, from->component_stride};
    }
    return ABUT_OK;
}

abut_result abut_bind_by_environment(const binding *all, int64_t n_envs, abut_precision precision,
                                     abut_error *error) {
    for (const bound_field *f = all->fields; f < all->fields + all->count; f++) {
        TRY(check_field(f, n_envs, precision, error));
        *f->to = (field){f->from.data, f->from.env_stride, f->from.pair_stride,
                         f->from.component_stride};
    }
    return ABUT_OK;
}

abut_result abut_read_solve_options(abut_solve_options *to, const abut_solve_options *given,
                                    abut_error *error) {
    *to = abut_default_solve_options();
    if (given) {
        TRY(abut_read_struct(to, sizeof *to, END_OF(abut_solve_options, threads), given, "options",
                             error));
    }
    return to->threads >= 0 ? ABUT_OK
                            : REFUSE(error, "options.threads is %lld; it must not be negative",
                                     (long long)to->threads);
}

abut_result abut_check_manifold(const char *owner, int64_t max_points, double angle,
                                abut_error *error) {
    TRY(abut_check_count(owner, "max_points", max_points, 1, ABUT_MAX_POINTS, error));
    return angle >= 0 && angle <= 0.5
               ? ABUT_OK
               : REFUSE(error, "%s.manifold_angle is %g; it must be from 0 to 0.5 radians", owner,
                        angle);
}

static const char *describe_place(int device, char text[32]) {
    (void)snprintf(text, 32, device < 0 ? "in host memory" : "on GPU %d", device);
    return text;
}

abut_result abut_locate_binding(const abut_context *context, const binding *all, int *device,
                                abut_error *error) {
    *device = -1;
    if (!context || !context->cuda || all->count == 0) {
        return ABUT_OK;
    }
    for (int k = 0; k < all->count; k++) {
        int found = -1;
        TRY(abut_cuda_locate(all->fields[k].from.data, &found, error));
        if (k > 0 && found != *device) {
            char here[32];
            char there[32];
            return REFUSE(error, "%s is %s but %s is %s; all fields must be in one place",
                          all->fields[k].name, describe_place(found, here), all->fields[0].name,
                          describe_place(*device, there));
        }
        *device = found;
    }
    if (*device < 0 && !context->pool) {
        return REFUSE(
            error,
            "%s is in host memory, but the back end is CUDA; see abut_allocate and abut_copy",
            all->fields[0].name);
    }
    return ABUT_OK;
}

/* Checks a call's fields, and hands them to a job. */
#ifndef ABUT_SOURCE_API_BINDING_H
#define ABUT_SOURCE_API_BINDING_H

#include <stdbool.h>

#include "abi/pair_job.h"
#include "abut/contact.h"
#include "backends/context.h"

#define MAX_FIELDS 80

typedef enum { READ, WRITTEN } field_access;
enum { REAL_ITEM = 0 }; /* as an item's size: that of the batch's precision */

typedef struct {
    const char *name;
    abut_field from;
    field *to;
    int components, item_bytes;
    field_access access;
    int64_t items; /* along pair_stride */
} bound_field;

/* The fields that are present. */
typedef struct {
    bound_field fields[MAX_FIELDS];
    int count;
} binding;

static inline void bind_field(binding *all, bound_field f) {
    if (f.from.data) {
        all->fields[all->count++] = f;
    }
}

/* Fills in the job's fields and its two counts. */
abut_result abut_apply_binding(const binding *all, const abut_pairs_state *pairs, pair_job *job,
                               abut_error *error);

/* Fills in a scene's fields, whose inner axis is always the environment. */
abut_result abut_bind_by_environment(const binding *all, int64_t n_envs, abut_precision precision,
                                     abut_error *error);

/* NULL options are the defaults. */
abut_result abut_read_solve_options(abut_solve_options *to, const abut_solve_options *given,
                                    abut_error *error);

abut_result abut_check_manifold(const char *owner, int64_t max_points, double angle,
                                abut_error *error);

/* The GPU that holds every field, or -1 for the host, as the context's back end allows. */
abut_result abut_locate_binding(const abut_context *context, const binding *all, int *device,
                                abut_error *error);

#endif

/* Binding: collects the fields that a call was given, checks them, and hands them to a job. */
#ifndef ABUT_SOURCE_API_BINDING_H
#define ABUT_SOURCE_API_BINDING_H

#include <stdint.h>

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abut/contact.h"
#include "abut/core.h"
#include "core/fields.h"

/* A call on pairs binds its inputs and one other struct, so this has a byte for each field of the
 * largest such call. The calls on scenes have fewer, which scene/call.c asserts. */
#define PAIR_FIELD(...) +1 /* NOLINT(bugprone-macro-parentheses): a term of a sum */
typedef struct {
    char inputs[PAIR_INPUT_FIELDS];
    union {
        char growth_results[GROWTH_RESULT_FIELDS];
        char growth_gradients[GROWTH_GRADIENT_FIELDS];
        char distance_results[DISTANCE_RESULT_FIELDS];
        char distance_gradients[DISTANCE_GRADIENT_FIELDS];
    } other;
} byte_for_each_field;
#undef PAIR_FIELD
#define MAX_FIELDS sizeof(byte_for_each_field)

typedef struct {
    field_use use;
    field *target; /* in the job */
} bound_field;

/* The fields that are present. A call sets only the count to zero, since the array is large. */
typedef struct {
    bound_field fields[MAX_FIELDS];
    int count;
} field_binding;

/* Adds a field to the binding, unless the caller left it out. */
static inline void bind_field(field_binding *binding, field_use use, field *target) {
    if (use.array.data) {
        binding->fields[binding->count] = (bound_field){use, target};
        binding->count++;
    }
}

/* A job's items along the two axes of its fields. */
typedef struct {
    int64_t n_items, n_envs;
    abut_precision precision;
} batch_extents;

/* Checks the fields and writes them into their job, with the job's two counts. The inner axis is
 * the item or the environment, whichever is closer in memory. */
abut_result abut_apply_binding(const field_binding *binding, batch_extents batch,
                               long long *inner_count, long long *outer_count, abut_error *error);

/* The same for a scene's job, whose inner axis is always the environment. */
abut_result abut_apply_scene_binding(const field_binding *binding, int64_t n_envs,
                                     abut_precision precision, abut_error *error);

#endif

/* Lays a batch out in a back end's memory, solves it, and reads it back. Every array lies between
 * guard zones, and reading back fails if a guard changed or an output was not written. */
#ifndef STAGING_H
#define STAGING_H

#include "batch.h"

typedef enum {
    STRUCTURE_OF_ARRAYS, /* [component][pair][env] */
    ROWS,                /* [pair][env][component], as in Genesis */
    BY_ENV,              /* [env][pair][component] */
    SCATTERED,           /* backwards, with a gap after every element */
    LAYOUT_COUNT
} layout;

typedef struct {
    abut_context *context;
    abut_precision precision;
    uint64_t outputs; /* BIT of each field; TWISTS selects the vector-Jacobian product */
    layout layout;
    int64_t n_envs;     /* 0 is 1; it must divide the count */
    bool warm_in_place; /* the output state overwrites the input's */
    abut_solve_options options;
} run;

typedef struct {
    run how;
    abut_pairs_state pairs;
    abut_contacts_state contacts;
    abut_contact_gradients gradients;
    unsigned char *memory[FIELD_COUNT];
    size_t bytes[FIELD_COUNT];
} staged;

/* A context for the back end, or NULL if this machine lacks it. */
abut_context *open_backend(abut_backend backend, int threads);
abut_backend backend_named(const char *name);

void stage(staged *s, const batch *b, run how);
abut_result try_staged(const staged *s, abut_error *error);
void solve_staged(const staged *s);
void fetch_staged(staged *s, batch *b);
void free_staged(staged *s);
int64_t item_bytes(const staged *s, int field);

/* Stages, solves, fetches and frees. */
void solve(batch *b, run how);

#endif

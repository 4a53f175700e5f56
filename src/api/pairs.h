/* Lets the library's own code run any query on pairs, chosen by its descriptor. */
#ifndef ABUT_SOURCE_API_PAIRS_H
#define ABUT_SOURCE_API_PAIRS_H

#include "abi/pair_fields.h"
#include "abi/queries.h"
#include "abut/contact.h"
#include "abut/context.h"
#include "abut/core.h"

extern const query_descriptor abut_growth_query;
extern const query_descriptor abut_distance_query;

/* The outputs that every query has. They are named as in abut_contacts_state, with `measure` in
 * place of `alpha`: measure, d_measure, dd_measure_ab, status and so on. */
#define EMPTY_LIST(X)
#define COMMON_RESULT_FIELDS RESULT_FIELDS(measure, EMPTY_LIST, EMPTY_LIST)
#define PAIR_FIELD(member, ...) abut_field member;
typedef struct {
    COMMON_RESULT_FIELDS
} common_results;
#undef PAIR_FIELD

/* Copies a caller's pairs, and refuses any that the query cannot solve. */
abut_result abut_read_pairs(abut_pairs_state *to, const abut_pairs_state *given,
                            const query_descriptor *query, abut_error *error);

/* As abut_contact or abut_distance, whichever the query is. */
abut_result abut_solve_pairs(abut_context *context, const query_descriptor *query,
                             const abut_pairs_state *pairs, const common_results *results,
                             const abut_solve_options *options, abut_error *error);

#endif

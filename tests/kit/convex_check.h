/* Proves a back end's convex solver: the signed distance, and growth with exact shapes. */
#ifndef CONVEX_CHECK_H
#define CONVEX_CHECK_H

#include "convex_reference.h"

/* Poses of every ordered pair of the oracle's bodies, with the reference's solution of each. */
typedef struct {
    pair_solver reference;
    int64_t count;
    convex_pair *pairs;
    pose_style *styles;
    solution *expected;
    proof proof; /* of the reference itself */
} convex_suite;

/* The scalar back end in float64, with a table and a context of its own. */
pair_solver open_reference(query asked, double manifold_angle);
void close_reference(pair_solver *reference);

/* Solves the suite's pairs with its reference, and proves that. */
void prove_reference(convex_suite *suite);

/* Draws `rounds` poses of every ordered pair, solves them with the reference, and proves that. */
convex_suite open_convex_suite(query asked, int64_t rounds);
void close_convex_suite(convex_suite *suite);

/* Proves one pair's solution and product. Sets `ill_conditioned` if they were within tolerance only
 * of the reference's results at poses a rounding away. */
proof prove_pair(const convex_suite *suite, backend on, int64_t pair, const solution *got,
                 const pair_product *product, bool *ill_conditioned);

/* Solves and proves `pairs`, which are the suite's own with any warm states. */
proof check_from_states(const convex_suite *suite, backend on, const convex_pair *pairs);

/* Solves the suite cold and then warm, with every output, and proves every pair. */
proof check_convex(const convex_suite *suite, backend on);

#endif

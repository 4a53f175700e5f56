/* Holds any back end's pairs to a proved reference.
 *
 * A certificate shows that a result solves a problem near the one that was set. That the witnesses,
 * the normal and the derivatives are also near the true ones takes a reference: the scalar float64
 * result, with its values certified and its derivatives confirmed by finite differences. */
#ifndef CONVEX_REFERENCE_H
#define CONVEX_REFERENCE_H

#include "certificate.h"

typedef struct {
    pair_result result;
    pair_derivatives derivatives;
} solution;

/* The least and greatest of each number, over several solutions. */
typedef struct {
    solution low;
    solution high;
} solution_range;

/* Widens the range [low, high] of each of `count` reals to hold another. NaN does not widen it. */
void widen_range(double *low, double *high, const double *reals, size_t count);

/* Claims that each of `count` reals is within `tolerance` of its range. */
void claim_in_range(proof *p, const char *subject, const double *got, const double *low,
                    const double *high, int count, double tolerance);

/* The largest magnitude among `count` reals, or 1 if that is larger. */
double scale_of(const double *reals, int count);

/* How many poses are tried about one whose result may depend on rounding, and how far they move. */
enum { NEARBY_POSES = 32 };
double rounding_nudge(abut_precision precision);

/* The range of the reference solver's results, at this pose and at others that differ from it only
 * by the rounding of `precision`. It is wide only where the pair is ill-conditioned, or is that
 * near a change of feature. Half of the solves start from the state of `got`, and so from its
 * feature. */
solution_range range_within_rounding(const pair_solver *reference, const convex_pair *pair,
                                     abut_precision precision, const pair_result *got);

/* On a tilted disc or between crossing segments, the manifold starts with the contact itself,
 * unless a vertex of the overlap is as deep to within rounding. This tells whether `got` met such a
 * tie where the finer reference did not. */
bool starts_at_tied_vertex(const pair_solver *solver, const convex_pair *pair,
                           const pair_values *got, const pair_values *expected);

/* After such a tie the two manifolds share only some points, in any order. This proves the
 * Jacobians of all of got's points from the oracle, and returns `got` with its manifold in the
 * reference's order, so that the shared points can be compared too. */
solution match_tied_manifold(proof *p, const pair_solver *solver, const convex_pair *pair,
                             const solution *got, const solution *expected);

/* Confirms the reference's derivatives by central differences of its values. Where those fail, as
 * at a kink, each derivative must lie between its two one-sided differences, and this returns true.
 */
bool prove_derivatives(proof *p, const pair_solver *reference, const convex_pair *pair,
                       const solution *expected);

/* Whether DEEP lets two results differ, since they are different local minima of the depth. */
bool is_another_minimum(const convex_pair *pair, abut_precision precision, const pair_result *got,
                        const pair_result *expected);

/* Claims that each block of derivatives is in its range, to within a share of its largest entry. */
void compare_derivatives(proof *p, const pair_derivatives *got, const pair_derivatives *low,
                         const pair_derivatives *high, double relative);

/* Claims that every output that no flag of `got` excuses is within its tolerance of the range. */
void compare_solutions(proof *p, const pair_solver *solver, const convex_pair *pair,
                       const solution *got, const solution *low, const solution *high);

/* The vector-Jacobian product agrees with the pair's Jacobians, in all three of its forms. */
void certify_product(proof *p, const pair_solver *solver, const convex_pair *pair,
                     const solution *got, const pair_product *product);

#endif

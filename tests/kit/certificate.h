/* Proves a pair's result from the oracle alone, with no second solve to compare it with.
 *
 * The witnesses lie in the bodies, so the true measure is no greater than the one that they give.
 * The support planes along the normal part the bodies, so it is no less than the one that those
 * give. In overlap the same conditions show a local minimum of the depth, and certify_least_depth
 * searches all other directions. */
#ifndef CERTIFICATE_H
#define CERTIFICATE_H

#include "accuracy.h"
#include "convex_pairs.h"
#include "proof.h"

/* What docs/limits.md promises for one pair. */
typedef struct {
    double rounding;   /* the precision's unit */
    double length;     /* L */
    double alpha;      /* relative */
    double distance;   /* also how far a point may be off a surface */
    double direction;  /* of normals; and of witnesses, over L */
    double derivative; /* over the largest entry, or 1 if that is larger */
} tolerances;

tolerances tolerances_of(const convex_pair *pair, abut_precision precision);

/* A quarter of the thinner body's width. Up to this, a depth must be the least whatever its flags.
 */
double shallow_limit(const convex_pair *pair);

/* The status, the measure, the normal, the witnesses and all other values but the manifold's. */
void certify_values(proof *p, const pair_solver *solver, const convex_pair *pair,
                    const pair_result *result);

/* The measure's gradient is the unit force along the normal, applied at the contact. */
void certify_gradient(proof *p, const pair_solver *solver, const convex_pair *pair,
                      const pair_result *result);

/* Each point of the manifold is on both bodies, with its own gap. */
void certify_manifold_points(proof *p, const pair_solver *solver, const convex_pair *pair,
                             const pair_result *result);

/* The deepest point is first, and no point is repeated. */
void certify_manifold_order(proof *p, const pair_solver *solver, const convex_pair *pair,
                            const pair_result *result);

/* The count, the dimension and the padding agree, and faces that overlap give a polygon. */
void certify_manifold_extent(proof *p, const pair_solver *solver, const convex_pair *pair,
                             const pair_result *result);

/* No translation shorter than the depth parts the bodies. For a float64 distance. */
void certify_least_depth(proof *p, const convex_pair *pair, const pair_result *result);

#endif

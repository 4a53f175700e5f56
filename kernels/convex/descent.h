/* From a search's bound on the signed distance to a refined one. Where the cores overlap and
 * refinement fails, the bound first descends towards a local minimum of the depth, by GJK alone. */
#ifndef ABUT_CONVEX_DESCENT_H
#define ABUT_CONVEX_DESCENT_H

#include "convex/certify.h"
#include "convex/compliance.h"
#include "convex/gjk.h"
#include "convex/least_depth.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/refine.h"
#include "convex/tolerances.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* One descent: parts the cores along the normal by a little more than the depth, and takes the
 * normal between their nearest points. The depth along that normal is never greater.
 * `next` is room for that search. */
OUTLINED void descend(const convex_pair *pair, mask wanted, search_result *next,
                      search_result *found) {
    real tolerance = distance_tolerance(pair);
    real shift = REAL(DESCENT_CLEARANCE) * tolerance -
                 REAL(DESCENT_OVERSHOOT) * minimum(found->bound, REAL(0));
    vector parted = add_scaled(pair->offset, shift, found->at.normal);
    mask encloses = gjk(pair, parted, found->at.normal, 0, tolerance, wanted, next);
    found->evaluations += next->evaluations;
    wanted &= next->converged & mask_not(encloses);
    found->bound =
        choose(wanted, next->bound - shift * dot(next->at.normal, found->at.normal), found->bound);
    found->at = choose_estimate(wanted, &next->at, &found->at);
    if (pair->polyhedral) {
        choose_triangle(wanted, next->simplex, found->simplex);
    }
}

/* Refines and certifies what a search found.
 *
 * wanted       the lanes to refine
 * overlapping  those whose cores overlap, which descend and try again if that fails
 * descending   those that have no witness points yet, and so must descend first
 * max_tries    of refinement
 * spare        room for a descent's search; it may be null if no lane overlaps */
OUTLINED void refine_distance(const convex_pair *pair, mask wanted, mask overlapping,
                              mask descending, int max_tries, search_result *spare,
                              search_result *found, refinement *progress, feature_model *model) {
    real slack = REAL(TOLERANCES_APART) * distance_tolerance(pair);
    ROLLED for (int tries = 0; tries < max_tries && any_lane(wanted); tries++) {
        if (any_lane(descending)) {
            descend(pair, descending, spare, found);
        }
        progress->at = choose_estimate(wanted, &found->at, &progress->at);
        mask refined =
            refine(pair, wanted, MAX_COLD_REFINEMENTS, &progress->at, model, &found->evaluations);

        /* It must not have wandered to a deeper minimum. And after a GJK that stopped early, an
         * overlap that refinement uncovers has had no EPA, so it needs a proof of its own. */
        real lowest = found->bound - slack - REAL(LENGTH_NOISE) * absolute(found->bound);
        refined &= greater(distance_at(pair, &model->next), lowest);
        refined &= overlapping | found->converged | is_least_depth(pair, model);
        certify(pair, refined, model, progress);

        /* Points that are already opposite each other have nowhere to descend to. */
        mask stationary = less(length_of(slip_at(pair, &found->at)), slack) &
                          (found->converged | all_if(tries > 0));
        wanted &= progress->unproved & overlapping & mask_not(stationary);
        descending = wanted;
    }
}

#endif

/* Finds out whether a second normal has the least depth too, as in the middle of a box.
 *
 * EPA's polytope lies within the Minkowski difference, so any such normal is behind a face that is
 * no deeper. The support function along that face's normal tells whether it is one. */
#ifndef ABUT_CONVEX_EPA_TIES_H
#define ABUT_CONVEX_EPA_TIES_H

#include "convex/epa_polytope.h"
#include "convex/epa_restart.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/tolerances.h"
#include "math/vector3.h"
#include "simd/lanes.h"

#if MAX_TIE_TRIES > MAX_RESTARTS
#error "restart_scratch has no room for the normals that a search for ties tries"
#endif

/* Where a body is curved, a face's normal is only near to the one that it hides. So this descends
 * from it, and returns the lanes that reach `depth` without coming back to n. A lesser depth is no
 * tie: it can be found only where the depth is not proved to be the least. */
INLINE mask descends_to_tie(const convex_pair *pair, vector from, vector n, real depth, mask wanted,
                            restart_scratch *scratch, real *evaluations) {
    search_result *found = &scratch->restart;
    descend_from(pair, from, wanted, &scratch->descent, found);
    *evaluations += found->evaluations;
    return wanted & less(absolute(found->bound + depth), REAL(TIE_GAP) * distance_tolerance(pair)) &
           greater(length_squared(subtract(found->at.normal, n)), REAL(TIE_ANGLE * TIE_ANGLE));
}

/* Returns those of the `wanted` lanes in which the depth along n is tied. */
OUTLINED_ON_CPU mask find_tied_depth(const convex_pair *pair, const epa_polytope *polytopes,
                                     vector n, real depth, mask wanted, restart_scratch *scratch,
                                     real *evaluations) {
    const real tolerance = distance_tolerance(pair);
    const real limit = depth + REAL(TIE_GAP) * tolerance;
    const real slack = pair->polyhedral
                           ? REAL(0)
                           : REAL(CURVED_TIE_SHARE) * depth + REAL(CURVED_TIE_GAP) * tolerance;
    vector *tried = scratch->tried;
    tried[0] = n;
    mask tied = no_lanes();
    ROLLED for (int count = 1; count <= MAX_TIE_TRIES; count++) {
        wanted = pick_restart_normal(polytopes, limit, REAL(TIE_ANGLE), wanted, tried, count);
        if (!any_lane(wanted)) {
            break;
        }
        vector w = difference_of(pair, support_points(pair, tried[count], wanted));
        *evaluations += one_if(wanted);
        mask level = wanted & less(dot(tried[count], subtract(w, pair->offset)), limit + slack);
        if (!pair->polyhedral && any_lane(level)) {
            level = descends_to_tie(pair, tried[count], n, depth, level, scratch, evaluations);
        }
        tied |= level;
        wanted &= mask_not(tied);
    }
    return tied;
}

#endif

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

/* Returns those of the `wanted` lanes in which the depth along n is tied. */
OUTLINED mask find_tied_depth(const convex_pair *pair, const epa_polytope *polytopes, vector n,
                              real depth, mask wanted, real *evaluations) {
    const real limit = depth + REAL(TIE_GAP) * distance_tolerance(pair);
    vector tried[MAX_TIE_TRIES + 1];
    tried[0] = n;
    mask tied = no_lanes();
    ROLLED for (int count = 1; count <= MAX_TIE_TRIES; count++) {
        wanted = pick_restart_normal(polytopes, limit, REAL(TIE_ANGLE), wanted, tried, count);
        if (!any_lane(wanted)) {
            break;
        }
        vector w = difference_of(pair, support_points(pair, tried[count], wanted));
        *evaluations += one_if(wanted);
        tied |= wanted & less(dot(tried[count], subtract(w, pair->offset)), limit);
        wanted &= mask_not(tied);
    }
    return tied;
}

#endif

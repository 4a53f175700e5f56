/* Where tips meet, the depth is nearly level round a whole ring of normals, and the hull fills up
 * before it has told the minima apart. So a shallow overlap that is still in doubt starts again
 * from normals spread over all that the hull has left open. */
#ifndef ABUT_CONVEX_EPA_RESTART_H
#define ABUT_CONVEX_EPA_RESTART_H

#include "convex/certify.h"
#include "convex/epa.h"
#include "convex/epa_polytope.h"
#include "convex/gjk.h"
#include "convex/minkowski.h"
#include "convex/refine.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/bits.h"
#include "simd/lanes.h"

#define MAX_RIVALS 8
#define MAX_STRIDES 48
/* Two normals closer than this are taken to lead to one minimum. */
#define RIVAL_ANGLE 3e-3

/* A lesser depth than `limit` can hide only behind a face that is nearer than that. Of their
 * normals, this adds to `tried` the one farthest from those there, and says which lanes had one. */
OUTLINED mask add_rival(const epa_polytope *hulls, real limit, mask wanted, vector *tried,
                        int count) {
    real farthest = REAL(RIVAL_ANGLE * RIVAL_ANGLE);
    mask added = no_lanes();
    vector n = tried[count] = tried[0];
    int after[LANES] = {0};
    ROLLED while (any_lane(wanted = step_faces(hulls, limit, wanted, after))) {
        FOR_EACH_BIT (lane, lane_bits(wanted)) {
            copy_normal(&n, &hulls[lane], after[lane] - 1, (int)lane);
        }
        real apart = REAL(LARGEST);
        ROLLED for (int k = 0; k < count; k++) {
            apart = minimum(apart, length_squared(subtract(n, tried[k])));
        }
        mask farther = wanted & greater(apart, farthest);
        tried[count] = choose_vector(farther, n, tried[count]);
        farthest = choose(farther, apart, farthest);
        added |= farther;
    }
    return added;
}

/* The bound along a normal, and then one descent from it. */
INLINE search_result descend_from(const convex_pair *pair, vector n, mask wanted) {
    search_result found = {{supports(pair, n, wanted), n}, REAL(0), one_if(wanted), no_lanes()};
    found.bound = value_at(pair, &found.at);
    descend(pair, wanted, &found);
    return found;
}

/* A descent drops into a valley at once, but only creeps along a level one. This strides along it:
 * on after a gain, and back by less after a loss. */
OUTLINED void follow_valley(const convex_pair *pair, mask going, search_result *found) {
    vector slip = slip_at(pair, &found->at);
    vector stride = scale(REAL(0.3) * reciprocal_root(length_squared(slip) + REAL(TINY)), slip);
    ROLLED for (int iteration = 0; iteration < MAX_STRIDES && any_lane(going); iteration++) {
        search_result next = descend_from(pair, unit_vector(add(found->at.normal, stride)), going);
        real gain = next.bound - found->bound;
        mask better = going & greater(gain, REAL(0));
        stride =
            scale(choose(better, REAL(1), REAL(-0.6)), subtract(next.at.normal, found->at.normal));
        found->at = choose_estimate(better, &next.at, &found->at);
        found->bound = choose(better, next.bound, found->bound);
        found->evaluations += next.evaluations;
        going &= greater(length_squared(stride), REAL(SMALL_TURN * SMALL_TURN));
    }
}

/* Keeps the least depth. `m` stays the model at `p->at`. */
OUTLINED void try_rivals(const convex_pair *pair, const epa_polytope *hulls, mask wanted,
                         search_result *found, solve_progress *p, feature_model *m) {
    real tolerance = distance_tolerance(pair);
    real value = choose(p->rough, found->bound, value_at(pair, &m->next));
    vector tried[MAX_RIVALS + 1];
    tried[0] = choose_vector(p->rough, found->at.normal, m->next.normal);
    int count = 1;
    ROLLED for (; count <= MAX_RIVALS; count++) {
        wanted =
            add_rival(hulls, -value - REAL(BY_PRECISION(4, 40)) * tolerance, wanted, tried, count);
        if (!any_lane(wanted)) {
            break;
        }
        search_result rival = descend_from(pair, tried[count], wanted);
        solve_progress own = *p;
        own.rough = wanted;
        settle(pair, wanted, wanted, wanted, 1, &rival, &own, m);
        if (any_lane(own.rough)) {
            follow_valley(pair, own.rough, &rival);
            settle(pair, own.rough, own.rough, own.rough, 2, &rival, &own, m);
        }
        real reached = choose(own.rough, rival.bound, value_at(pair, &m->next));
        /* Between equals, a refined answer has the better witnesses. */
        mask better =
            wanted &
            greater(reached + REAL(2) * tolerance * (one_if(p->rough) - one_if(own.rough)), value);
        p->at = choose_estimate(better, &own.at, &p->at);
        p->rough = choose_mask(better, own.rough, p->rough);
        found->at = choose_estimate(better, &rival.at, &found->at);
        found->bound = choose(better, rival.bound, found->bound);
        found->evaluations += rival.evaluations;
        value = choose(better, reached, value);
    }
    if (count > 1) {
        linearise_features(pair, &p->at, m);
    }
}

#endif

/* Restarts, for a shallow overlap whose depth EPA could not prove.
 *
 * Where two tips overlap, the depth is nearly level round a whole ring of normals, and EPA's
 * polytope fills up before it has told the minima apart. A lesser depth can hide only behind a face
 * that is nearer than the best so far. So this descends again from such faces' normals, spread as
 * widely as it can, and keeps the least depth. */
#ifndef ABUT_CONVEX_EPA_RESTART_H
#define ABUT_CONVEX_EPA_RESTART_H

#include "convex/certify.h"
#include "convex/compliance.h"
#include "convex/descent.h"
#include "convex/epa_polytope.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/refine.h"
#include "convex/tolerances.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/assertions.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* One thread's working memory for the restarts, and for the search for ties. */
typedef struct {
    search_result descent; /* the search within a descent */
    search_result restart; /* the descent from the normal that is being tried */
    search_result stride;  /* the next along its valley */
    refinement refined;    /* of the restart */
    vector tried[MAX_RESTARTS + 1];
} restart_scratch;

/* Of the faces that are nearer than `limit`, finds the normal that is farthest from the `count`
 * already tried, and adds it to them. Returns the lanes where it is over `min_angle` from them all.
 */
OUTLINED mask pick_restart_normal(const epa_polytope *polytopes, real limit, real min_angle,
                                  mask wanted, vector *tried, int count) {
    ASSERT(count > 0 && count <= MAX_RESTARTS);
    real farthest = square(min_angle);
    mask picked = no_lanes();
    vector n = tried[0];
    tried[count] = n;
    int cursor[LANES] = {0};
    wanted = next_face_per_lane(polytopes, limit, wanted, cursor);
    ROLLED while (any_lane(wanted)) {
        FOR_EACH_LANE (lane, wanted) {
            copy_normal(&n, &polytopes[lane], cursor[lane] - 1, lane);
        }
        real apart = REAL(LARGEST);
        ROLLED for (int k = 0; k < count; k++) {
            apart = minimum(apart, length_squared(subtract(n, tried[k])));
        }
        mask farther = wanted & greater(apart, farthest);
        tried[count] = choose_vector(farther, n, tried[count]);
        farthest = choose(farther, apart, farthest);
        picked |= farther;
        wanted = next_face_per_lane(polytopes, limit, wanted, cursor);
    }
    return picked;
}

/* The bound along a normal, and then one descent from it, which searches in `spare`. */
OUTLINED_ON_GPU void descend_from(const convex_pair *pair, vector n, mask wanted,
                                  search_result *spare, search_result *found) {
    minkowski_vertex top = minkowski_support(pair, n, wanted);
    found->at.points = top.points;
    found->at.normal = n;
    found->bound = distance_at(pair, &found->at);
    found->evaluations = one_if(wanted);
    found->converged = no_lanes();
    UNROLLED for (int k = 0; k < 3; k++) { found->simplex[k] = top; }
    descend(pair, wanted, spare, found);
}

/* A descent drops into a valley at once, but only creeps along a level one. This strides along it:
 * on after a gain, and back by less after a loss. It starts from the scratch's restart, and
 * replaces that. */
OUTLINED_ON_CPU void follow_valley(const convex_pair *pair, mask active, restart_scratch *scratch) {
    search_result *found = &scratch->restart;
    search_result *next = &scratch->stride;
    vector slip = slip_at(pair, &found->at);
    vector stride =
        scale(REAL(FIRST_STRIDE) * reciprocal_root(length_squared(slip) + REAL(TINY)), slip);
    ROLLED for (int strides = 0; strides < MAX_STRIDES && any_lane(active); strides++) {
        descend_from(pair, unit_vector(add(found->at.normal, stride)), active, &scratch->descent,
                     next);
        mask better = active & greater(next->bound - found->bound, REAL(0));
        stride = scale(choose(better, REAL(1), REAL(STRIDE_AFTER_LOSS)),
                       subtract(next->at.normal, found->at.normal));
        found->at = choose_estimate(better, &next->at, &found->at);
        found->bound = choose(better, next->bound, found->bound);
        found->evaluations += next->evaluations;
        active &= greater(length_squared(stride), REAL(SMALL_TURN * SMALL_TURN));
    }
}

/* Refines the scratch's restart. Every lane here overlaps, and descends before it is refined. */
INLINE void refine_overlap(const convex_pair *pair, mask wanted, int max_tries,
                           restart_scratch *scratch, feature_model *model) {
    mask overlapping = wanted;
    mask descending = wanted;
    refine_distance(pair, wanted, overlapping, descending, max_tries, &scratch->descent,
                    &scratch->restart, &scratch->refined, model);
}

/* Replaces `found` and `progress` wherever a restart finds a lesser depth. Afterwards `model` is
 * again the model at `progress->at`. Returns the lanes where a second normal had the same depth. */
OUTLINED_ON_CPU mask restart_epa(const convex_pair *pair, const epa_polytope *polytopes,
                                 mask wanted, restart_scratch *scratch, search_result *found,
                                 refinement *progress, feature_model *model) {
    real tolerance = distance_tolerance(pair);
    real distance = choose(progress->unproved, found->bound, distance_at(pair, &model->next));
    const search_result *restart = &scratch->restart;
    refinement *own = &scratch->refined;
    vector *tried = scratch->tried;
    tried[0] = choose_vector(progress->unproved, found->at.normal, model->next.normal);
    vector normal = tried[0];
    mask tied = no_lanes();
    int count = 1;
    ROLLED for (; count <= MAX_RESTARTS; count++) {
        real limit = -distance - REAL(RESTART_MIN_GAIN) * tolerance;
        wanted = pick_restart_normal(polytopes, limit, REAL(RESTART_ANGLE), wanted, tried, count);
        if (!any_lane(wanted)) {
            break;
        }

        /* Where refinement fails, it is tried again from the bottom of the valley. */
        descend_from(pair, tried[count], wanted, &scratch->descent, &scratch->restart);
        own->at = progress->at;
        own->unproved = wanted;
        refine_overlap(pair, wanted, TRIES_FROM_RESTART, scratch, model);
        if (any_lane(own->unproved)) {
            follow_valley(pair, own->unproved, scratch);
            refine_overlap(pair, own->unproved, TRIES_FROM_VALLEY, scratch, model);
        }

        /* Between equal depths, a refined result has the better witness points. */
        real reached = choose(own->unproved, restart->bound, distance_at(pair, &model->next));
        real preference = REAL(TOLERANCES_APART) * tolerance *
                          (one_if(progress->unproved) - one_if(own->unproved));
        mask better = wanted & greater(reached + preference, distance);
        vector reached_normal =
            choose_vector(own->unproved, restart->at.normal, model->next.normal);
        mask level = less(absolute(reached - distance), REAL(TIE_GAP) * tolerance);
        mask distinct =
            greater(length_squared(subtract(reached_normal, normal)), REAL(TIE_ANGLE * TIE_ANGLE));
        tied = (tied & (level | mask_not(better))) | (wanted & level & distinct);
        normal = choose_vector(better, reached_normal, normal);
        progress->at = choose_estimate(better, &own->at, &progress->at);
        progress->unproved = choose_mask(better, own->unproved, progress->unproved);
        found->at = choose_estimate(better, &restart->at, &found->at);
        found->bound = choose(better, restart->bound, found->bound);
        found->evaluations += restart->evaluations;
        distance = choose(better, reached, distance);
    }
    if (count > 1) {
        linearise_features(pair, &progress->at, model);
    }
    return tied;
}

#endif

/* From what a search found to a refined answer that the support functions confirm. */
#ifndef ABUT_CONVEX_CERTIFY_H
#define ABUT_CONVEX_CERTIFY_H

#include "convex/gjk.h"
#include "convex/growth_lp.h"
#include "convex/minkowski.h"
#include "convex/refine.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

#define COLD_ROUNDS BY_PRECISION(4, 6)

INLINE real value_at(const convex_pair *pair, const contact_estimate *at) {
    vector w = difference_of(pair, at->points);
    return pair->growth
               ? (dot(at->normal, w) + pair->margin) * reciprocal(dot(at->normal, pair->direction))
               : dot(at->normal, subtract(pair->offset, w));
}

/* The points' mismatch across the normal, which is the way that the distance rises. */
INLINE vector slip_at(const convex_pair *pair, const contact_estimate *at) {
    return reject_from(at->normal, subtract(pair->offset, difference_of(pair, at->points)));
}

/* Whether neither body reaches beyond its point. */
OUTLINED mask is_supporting(const convex_pair *pair, const contact_estimate *at, mask wanted) {
    core_points s = supports(pair, at->normal, wanted);
    real beyond = dot(at->normal, subtract(s.a, at->points.a)) +
                  dot(normal_of_b(pair, at->normal), subtract(s.b, at->points.b));
    real allowed = REAL(LENGTH_NOISE) + distance_tolerance(pair);
    if (pair->growth) {
        real height = dot(at->normal, difference_of(pair, at->points)) + pair->margin;
        allowed = where(greater(dot(at->normal, pair->direction), REAL(0)),
                        REAL(2 * LENGTH_NOISE) + REAL(RAY_TOLERANCE) * height);
    }
    return wanted & less(absolute(beyond), allowed);
}

/* Whether a local minimum of the depth is the least. The patches hold the ball of that radius about
 * r on the normal's side, and a cone from them to the centres holds the rest of it. */
INLINE mask is_least_depth(const convex_pair *pair, const feature_model *m) {
    vector w = difference_of(pair, m->next.points);
    real depth = -value_at(pair, &m->next);
    return less(depth, REAL(LENGTH_NOISE)) |
           less(depth * (REAL(4) * length_of(w) + REAL(2) * m->sure),
                m->sure * dot(m->next.normal, w));
}

/* One step down from a bound on the depth: parts the bodies by a little more than it, and takes the
 * normal of their nearest points. That normal's depth is never greater. */
OUTLINED void descend(const convex_pair *pair, mask wanted, search_result *found) {
    simplex s;
    search_result next;
    real clear = REAL(64) * distance_tolerance(pair) - REAL(1.01) * minimum(found->bound, REAL(0));
    vector parted = add_scaled(pair->offset, clear, found->at.normal);
    find_nearest(pair, parted, found->at.normal, distance_tolerance(pair), wanted, &s, &next);
    found->evaluations += next.evaluations;
    wanted &= next.closed & negate(s.holds);
    found->bound =
        choose(wanted, next.bound - clear * dot(next.at.normal, found->at.normal), found->bound);
    found->at = choose_estimate(wanted, &next.at, &found->at);
}

/* What is left to do for a vector of pairs. */
typedef struct {
    contact_estimate at; /* where the model was made */
    search_result found;
    mask rough;       /* no refinement has been confirmed */
    mask overlapping; /* the cores */
    real least_depth;
} solve_progress;

/* Refines what was found. An overlap that will not refine descends and tries again. */
OUTLINED void settle(const convex_pair *pair, mask trying, mask overlapping, mask descending,
                     int most_descents, search_result *found, solve_progress *p, feature_model *m) {
    real tolerance = distance_tolerance(pair);
    ROLLED for (int round = 0; round < most_descents && any_lane(trying); round++) {
        if (any_lane(descending)) {
            descend(pair, descending, found);
        }
        p->at = choose_estimate(trying, &found->at, &p->at);
        mask refined = refine(pair, trying, COLD_ROUNDS, &p->at, m, &found->evaluations);
        if (!pair->growth) {
            real lowest =
                found->bound - REAL(2) * tolerance - REAL(LENGTH_NOISE) * absolute(found->bound);
            refined &= greater(value_at(pair, &m->next), lowest) &
                       (overlapping | found->closed | is_least_depth(pair, m));
        }
        p->rough &= negate(is_supporting(pair, &m->next, refined));
        mask consistent = less(length_of(slip_at(pair, &found->at)), REAL(2) * tolerance) &
                          (found->closed | all_if(round > 0));
        trying = descending = trying & p->rough & overlapping & negate(consistent);
    }
}

#endif

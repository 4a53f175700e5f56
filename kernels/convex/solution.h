/* Growth or distance for any two bodies: follow the warm state if it can be proved right, and
 * otherwise search and refine. A refined answer is kept only if the support functions confirm it.
 */
#ifndef ABUT_CONVEX_SOLUTION_H
#define ABUT_CONVEX_SOLUTION_H

#include "abi/field.h"
#include "convex/certify.h"
#include "convex/epa.h"
#include "convex/epa_polytope.h"
#include "convex/epa_restart.h"
#include "convex/gjk.h"
#include "convex/growth_lp.h"
#include "convex/minkowski.h"
#include "convex/refine.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

#define WARM_ROUNDS BY_PRECISION(4, 5)
/* Refinement nearly always succeeds from a search that stops this early. */
#define FIRST_TOLERANCE BY_PRECISION(1e-4, 1e-5)
#define MAX_DESCENTS 12

typedef struct {
    contact_estimate at;
    feature_model model;
    real value; /* the reach |r|/α, or the distance of the cores */
    real evaluations;
    mask converged;
    mask deep; /* the depth is not proved to be the least */
} convex_solution;

/* The other body's deepest point, and its foot on the plane. */
INLINE void solve_with_plane(const convex_pair *pair, mask wanted, convex_solution *result) {
    contact_estimate *at = &result->at;
    at->normal = pair->plane == SIDE_A ? coordinate_axis(2) : opposite(pair->to_b.z);
    at->points = supports(pair, at->normal, wanted);
    vector apart = subtract(pair->offset, difference_of(pair, at->points));
    result->value = dot(at->normal, apart);
    apart = add_scaled(apart, -result->value, at->normal);
    if (pair->plane == SIDE_A) {
        at->points.a = apart;
    } else {
        at->points.b = opposite(apply(&pair->to_b, apart));
    }
    linearise_features(pair, at, &result->model);
    result->evaluations = REAL(1);
    result->converged = wanted;
    result->deep = no_lanes();
}

/* Moves the points so that they agree exactly with the value. A rounded body takes a small move,
 * which keeps its witness on its surface; otherwise the larger body takes more. */
INLINE void reconcile(const convex_pair *pair, real value, contact_estimate *at) {
    vector target = pair->growth ? mix(value, pair->direction, -pair->margin, at->normal)
                                 : add_scaled(pair->offset, -value, at->normal);
    vector miss = scale(reciprocal(maximum(square(value), REAL(1))),
                        subtract(target, difference_of(pair, at->points)));
    real share = choose(less(length_of(miss), REAL(4 * SMALL_TURN + 1e-4) * pair->margin),
                        pair->size[SIDE_A].convex_radius * reciprocal(pair->margin),
                        pair->size[SIDE_A].outer_radius);
    at->points.a = add_scaled(at->points.a, share, miss);
    at->points.b = add_scaled(at->points.b, share - REAL(1), apply(&pair->to_b, miss));
}

/* Searches in the lanes of `wanted`, and refines what it finds. The first search may stop too early
 * to tell a slight overlap from none. */
INLINE void search_and_refine(const convex_pair *pair, bool first, mask wanted, solve_progress *p,
                              feature_model *m) {
    search_result found;
    epa_polytope hulls[LANES];
    mask overlapping = no_lanes();
    mask pointed = no_lanes();
    real tolerance = distance_tolerance(pair);
    if (pair->growth) {
        cast_ray(pair, first ? REAL(FIRST_TOLERANCE) : REAL(RAY_TOLERANCE), wanted, &found);
    } else {
        simplex s;
        real early = REAL(FIRST_TOLERANCE) *
                     minimum(pair->size[SIDE_A].outer_radius, pair->size[SIDE_B].outer_radius);
        find_nearest(pair, pair->offset, pair->direction, first ? tolerance + early : tolerance,
                     wanted, &s, &found);
        overlapping = s.holds;
        p->overlapping |= overlapping;
        if (any_lane(overlapping)) {
            p->least_depth =
                choose(overlapping, find_depth(pair, &s, hulls, &found, &pointed), p->least_depth);
        }
    }
    settle(pair, wanted, overlapping, overlapping & negate(pointed), MAX_DESCENTS, &found, p, m);
    mask doubtful = overlapping & negate(found.closed) & less(p->least_depth, shallow_limit(pair));
    if (any_lane(doubtful)) {
        try_rivals(pair, hulls, doubtful & (p->rough | negate(is_least_depth(pair, m))), &found, p,
                   m);
    }
    p->found.at = choose_estimate(wanted, &found.at, &p->found.at);
    p->found.bound = choose(wanted, found.bound, p->found.bound);
    p->found.closed = choose_mask(wanted, found.closed, p->found.closed);
    p->found.evaluations += found.evaluations;
}

/* `at` holds the warm state in the lanes of `warm`. Unless `searching`, only those can converge. */
OUTLINED void solve_solids(const convex_pair *pair, mask wanted, mask warm, contact_estimate at,
                           bool searching, convex_solution *result) {
    if (pair->plane >= 0) {
        solve_with_plane(pair, wanted, result);
        return;
    }
    feature_model *m = &result->model;
    solve_progress p = {at, {at, REAL(0), REAL(0), no_lanes()}, wanted, no_lanes(), REAL(0)};
    if (any_lane(warm) || !searching) {
        mask proved = refine(pair, warm, WARM_ROUNDS, &p.at, m, &p.found.evaluations);
        proved &= pair->growth ? all_lanes() : is_least_depth(pair, m);
        p.rough &= negate(any_lane(proved) ? is_supporting(pair, &m->next, proved) : proved);
    }
    ROLLED for (int round = 0; round < 2 && searching; round++) {
        mask left = p.rough & negate(p.overlapping | p.found.closed);
        if (any_lane(left) || (round == 0 && !any_lane(warm))) {
            search_and_refine(pair, round == 0, left, &p, m);
        }
    }
    result->at = m->next;
    result->value = value_at(pair, &m->next);
    result->evaluations = p.found.evaluations;
    result->converged = wanted & (negate(p.rough) | p.found.closed | p.overlapping);
    result->deep =
        p.overlapping & negate(p.found.closed) & (p.rough | negate(is_least_depth(pair, m)));
    if (any_lane(p.rough) && searching) {
        at = choose_estimate(p.rough, &p.found.at, &p.at);
        linearise_features(pair, &at, m);
        reconcile(pair, p.found.bound, &p.found.at);
        result->at = choose_estimate(p.rough, &p.found.at, &result->at);
        result->value = choose(p.rough, p.found.bound, result->value);
    }
    real allowed = REAL(BY_PRECISION(8, 80)) * distance_tolerance(pair);
    result->deep &= negate(less(absolute(result->value + p.least_depth), allowed));
}

#endif

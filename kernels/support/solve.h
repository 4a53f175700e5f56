/* Growth or distance for any two bodies: follow the warm state if it can be proved right, and
 * otherwise search and refine. A refined answer is kept only if the support functions confirm it.
 */
#ifndef ABUT_SUPPORT_SOLVE_H
#define ABUT_SUPPORT_SOLVE_H

#include "depth.h"
#include "refine.h"

#define WARM_ROUNDS BY_PRECISION(4, 5)
/* Refinement nearly always succeeds from a search that stops this early. */
#define FIRST_TOLERANCE BY_PRECISION(1e-4, 1e-5)
#define MOST_DESCENTS 12
#define COLD_ROUNDS BY_PRECISION(4, 6)

typedef struct {
    estimate at;
    linear_model model;
    real value; /* the reach |r|/α, or the distance of the cores */
    real evaluations;
    mask converged;
    mask deep; /* the depth is not proved to be the least */
} answer;

INLINE real value_at(const solids *pair, const estimate *at) {
    vector w = difference_of(pair, at->points);
    return pair->growth
               ? (dot(at->normal, w) + pair->margin) * reciprocal(dot(at->normal, pair->direction))
               : dot(at->normal, subtract(pair->offset, w));
}

/* Whether neither body reaches beyond its point. */
OUTLINED mask is_supporting(const solids *pair, const estimate *at, mask wanted) {
    point_pair s = supports(pair, at->normal, wanted);
    real beyond = dot(at->normal, subtract(s.a, at->points.a)) +
                  dot(normal_of_b(pair, at->normal), subtract(s.b, at->points.b));
    real allowed = REAL(NOISE) + distance_tolerance(pair);
    if (pair->growth) {
        real height = dot(at->normal, difference_of(pair, at->points)) + pair->margin;
        allowed = where(greater(dot(at->normal, pair->direction), REAL(0)),
                        REAL(2 * NOISE) + REAL(RAY_TOLERANCE) * height);
    }
    return wanted & less(absolute(beyond), allowed);
}

/* Whether a local minimum of the depth is the least. The patches hold the ball of that radius about
 * r on the normal's side, and a cone from them to the centres holds the rest of it. */
INLINE mask is_least_depth(const solids *pair, const linear_model *m) {
    vector w = difference_of(pair, m->next.points);
    real depth = -value_at(pair, &m->next);
    return less(depth, REAL(NOISE)) | less(depth * (REAL(4) * length_of(w) + REAL(2) * m->sure),
                                           m->sure * dot(m->next.normal, w));
}

/* The other body's deepest point, and its foot on the plane. */
INLINE void solve_with_plane(const solids *pair, mask wanted, answer *result) {
    estimate *at = &result->at;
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
    result->evaluations = REAL(1), result->converged = wanted, result->deep = no_lanes();
}

/* Moves the points so that they agree exactly with the value. A rounded body takes a small move,
 * which keeps its witness on its surface; otherwise the larger body takes more. */
INLINE void reconcile(const solids *pair, real value, estimate *at) {
    vector target = pair->growth ? mix(value, pair->direction, -pair->margin, at->normal)
                                 : add_scaled(pair->offset, -value, at->normal);
    vector miss = scale(reciprocal(maximum(square(value), REAL(1))),
                        subtract(target, difference_of(pair, at->points)));
    real share =
        choose(less(length_of(miss), REAL(4 * SMALL_TURN + 1e-4) * pair->margin),
               pair->size[SIDE_A].margin * reciprocal(pair->margin), pair->size[SIDE_A].outer);
    at->points.a = add_scaled(at->points.a, share, miss);
    at->points.b = add_scaled(at->points.b, share - REAL(1), apply(&pair->to_b, miss));
}

/* One step down from a bound on the depth: parts the bodies by a little more than it, and takes the
 * normal of their nearest points. That normal's depth is never greater. */
OUTLINED void descend(const solids *pair, mask wanted, finding *found) {
    simplex s;
    finding next;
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
    estimate at; /* where the model was made */
    finding found;
    mask rough;       /* no refinement has been confirmed */
    mask overlapping; /* the cores */
    real least_depth;
} progress;

/* Searches in the lanes of `wanted`, and refines what it finds. The first search may stop too early
 * to tell a slight overlap from none. */
INLINE void search_and_refine(const solids *pair, bool first, mask wanted, progress *p,
                              linear_model *m) {
    finding found;
    mask overlapping = no_lanes(), pointed = no_lanes();
    real tolerance = distance_tolerance(pair);
    if (pair->growth) {
        cast_ray(pair, first ? REAL(FIRST_TOLERANCE) : REAL(RAY_TOLERANCE), wanted, &found);
    } else {
        simplex s;
        real early =
            REAL(FIRST_TOLERANCE) * minimum(pair->size[SIDE_A].outer, pair->size[SIDE_B].outer);
        find_nearest(pair, pair->offset, pair->direction, first ? tolerance + early : tolerance,
                     wanted, &s, &found);
        overlapping = s.holds, p->overlapping |= overlapping;
        if (any_lane(overlapping)) {
            p->least_depth =
                choose(overlapping, find_depth(pair, &s, &found, &pointed), p->least_depth);
        }
    }
    mask trying = wanted, descending = overlapping & negate(pointed);
    ROLLED for (int round = 0; round < MOST_DESCENTS && any_lane(trying); round++) {
        if (any_lane(descending)) {
            descend(pair, descending, &found);
        }
        p->at = choose_estimate(trying, &found.at, &p->at);
        mask refined = refine(pair, trying, COLD_ROUNDS, &p->at, m, &found.evaluations);
        if (!pair->growth) {
            real lowest = found.bound - REAL(2) * tolerance - REAL(NOISE) * absolute(found.bound);
            refined &= greater(value_at(pair, &m->next), lowest) &
                       (overlapping | found.closed | is_least_depth(pair, m));
        }
        p->rough &= negate(is_supporting(pair, &m->next, refined));
        vector slip = across_edge(found.at.normal,
                                  subtract(pair->offset, difference_of(pair, found.at.points)));
        mask consistent =
            less(length_of(slip), REAL(2) * tolerance) & (found.closed | all_if(round > 0));
        trying = descending = trying & p->rough & overlapping & negate(consistent);
    }
    p->found.at = choose_estimate(wanted, &found.at, &p->found.at);
    p->found.bound = choose(wanted, found.bound, p->found.bound);
    p->found.closed = choose_mask(wanted, found.closed, p->found.closed);
    p->found.evaluations += found.evaluations;
}

/* `at` holds the warm state in the lanes of `warm`. Unless `searching`, only those can converge. */
OUTLINED void solve_solids(const solids *pair, mask wanted, mask warm, estimate at, bool searching,
                           answer *result) {
    if (pair->plane >= 0) {
        solve_with_plane(pair, wanted, result);
        return;
    }
    linear_model *m = &result->model;
    progress p = {at, {at, REAL(0), REAL(0), no_lanes()}, wanted, no_lanes(), REAL(0)};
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
    result->at = m->next, result->value = value_at(pair, &m->next);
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

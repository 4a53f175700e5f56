/* The Newton search: either query, for an implicit shape and any bounded body. It takes one
 * evaluation of each gauge for a step, where GJK would take a whole Newton solve.
 *
 * With p and q the two points, n the normal and d the distance, the six equations of the distance
 * are
 *
 *   γa(p) = 1    γb(q) = 1    ∇γa(p) ∥ n    ∇γb(q) ∥ -n    q - p = d n.
 *
 * Each point is kept on its surface, and each body's slide is linear in the force. That leaves a
 * 2×2 system for the normal's tilt t, where C is a body's compliance and g the points' mismatch:
 *
 *   (Ca + Cb + d I) t = g.
 *
 * Growth has the convex radius in place of d, and sees the mismatch along u. Every iteration
 *
 *   1. evaluates the gauges, and tests the last step by the heights along its force;
 *   2. models each body, as gauge_model.h and core_model.h describe;
 *   3. solves for the tilt, and for each body's step;
 *   4. stops the lanes whose step is short, or that are level on a flat;
 *   5. moves to the next trial point: along the new step if the last was accepted, or else back.
 *
 * For cores that overlap, it finds only a local minimum of the depth. */
#ifndef ABUT_CONVEX_NEWTON_SEARCH_H
#define ABUT_CONVEX_NEWTON_SEARCH_H

#include "abi/families.h"
#include "abi/field.h"
#include "convex/core_model.h"
#include "convex/gauge_model.h"
#include "convex/implicit_support.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/search_tuning.h"
#include "convex/tolerances.h"
#include "math/ldl.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "newton/tuning.h"
#include "shapes/common/feature.h"
#include "shapes/common/gauge.h"
#include "shapes/common/shape.h"
#include "shapes/common/smooth_surface.h"
#include "shapes/dispatch/by_family.h"
#include "simd/lanes.h"

typedef struct {
    const convex_pair *pair;
    int core_side; /* the side that is known by its support points, or NO_SIDE */
    int smooth_count;
    gauge_model smooth[2];
    core_model core;
    real convex_radius; /* the core's */

    /* The line search. A length of zero marks the first iteration. */
    vector base_normal, turn;
    real base_height, base_slope, length, damping_factor;
    mask at_face; /* the step was cut short at a face, and has not been cut since */
} newton_search_state;

/* What one iteration has worked out. */
typedef struct {
    force_basis basis; /* in a's axes */
    vector2 tilt;
    real damping_factor;
    real height;       /* of both points, along the normal */
    real mismatch;     /* the length of g */
    real added_radius; /* what stands for d in the system */
    mask is_minimum;
} search_step;

/* Runs its statements for each smooth body's model `m`, which is number `k` of them. */
#define FOR_EACH_SMOOTH(s, ...)               \
    UNROLLED for (int k = 0; k < 2; k++) {    \
        if (k < (s)->smooth_count) {          \
            gauge_model *m = &(s)->smooth[k]; \
            __VA_ARGS__                       \
        }                                     \
    }

/* Takes a direction from a's axes to a side's own, and reverses it for b. Each body then presses
 * its point outwards along it. */
INLINE vector pressing_on(const convex_pair *pair, int side, vector v) {
    return side == SIDE_A ? v : normal_of_b(pair, v);
}

INLINE force_basis basis_of_side(const convex_pair *pair, int side, const force_basis *basis) {
    const force_basis own = {
        pressing_on(pair, side, basis->normal),
        {pressing_on(pair, side, basis->tilts[0]), pressing_on(pair, side, basis->tilts[1])}};
    return own;
}

INLINE bool is_known_by_core(const loaded_shape *shape) {
    return is_exact(shape->family) || is_segment(shape);
}

/* Whether a bundle can hold the core's whole feature, so that the search ends exactly. */
INLINE bool newton_search_is_exact(const convex_pair *pair) {
    const unsigned curved = EXACT_FAMILY_SET & ~families_with(TRAIT_POLYHEDRAL_CORE);
    return !((curved >> shape_of(pair, SIDE_A)->family | curved >> shape_of(pair, SIDE_B)->family) &
             1);
}

INLINE vector proxy_axes(const convex_pair *pair, int side) {
    const loaded_shape *shape = shape_of(pair, side);
    const extent *size = &pair->size[side];
    if (is_segment(shape)) {
        return add_scaled(all_three(REAL(LENGTH_NOISE)), size->outer_radius - size->convex_radius,
                          coordinate_axis(2));
    }
    if (has_trait(shape->family, TRAIT_EXACT_BOX)) {
        return vector_at(shape->parameters);
    }
    return is_exact(shape->family) ? all_three(REAL(ROUND_PROXY_SHARE) * size->outer_radius)
                                   : shape->axes;
}

/* The normal between the proxy ellipsoids, whose support functions are h = √(nᵀS n): a few rounds
 * of n ← (Sa/ha + Sb/hb + d I)⁻¹ u. */
INLINE vector first_normal(const newton_search_state *s) {
    const convex_pair *pair = s->pair;
    const vector axes_a = scale(REAL(PROXY_ENLARGEMENT), proxy_axes(pair, SIDE_A));
    const matrix axes_b =
        scale_rows(scale(REAL(PROXY_ENLARGEMENT), proxy_axes(pair, SIDE_B)), &pair->to_b);
    const symmetric spread_a = diagonal(multiply(axes_a, axes_a));
    const symmetric spread_b = gram(&axes_b);
    vector n = pair->direction;
    ROLLED for (int round = 0; round < PROXY_ROUNDS; round++) {
        const real height_a = length_of(multiply(axes_a, n));
        const real height_b = length_of(apply(&axes_b, n));
        const real added_radius =
            pair->both_grow ? s->convex_radius
                            : maximum(dot(n, pair->offset) - height_a - height_b, REAL(0));
        const symmetric sum = add_symmetric(scale_symmetric(reciprocal(height_a), spread_a),
                                            reciprocal(height_b), spread_b);
        const ldl_factors factors = factor(add_diagonal(sum, added_radius));
        n = unit_vector(scale(REAL(1) + added_radius, solve(&factors, pair->direction)));
    }
    return n;
}

INLINE int find_core_side(const convex_pair *pair) {
    if (is_known_by_core(shape_of(pair, SIDE_A))) {
        return SIDE_A;
    }
    return is_known_by_core(shape_of(pair, SIDE_B)) ? SIDE_B : NO_SIDE;
}

INLINE void begin_newton_search(const convex_pair *pair, int core_side, mask wanted, mask warm,
                                const contact_estimate *last, newton_search_state *s) {
    s->pair = pair;
    s->core_side = core_side;
    s->smooth_count = core_side == NO_SIDE ? 2 : 1;
    s->smooth[0].side = core_side == SIDE_A ? SIDE_B : SIDE_A;
    s->smooth[1].side = SIDE_B;
    s->convex_radius = s->core_side == NO_SIDE ? REAL(0) : pair->size[s->core_side].convex_radius;
    if (pair->both_grow) { /* no step can turn the normal round to the side where the ray leaves */
        warm &= greater(dot(last->normal, pair->direction), REAL(0));
    }
    s->base_normal = last->normal;
    if (any_lane(mask_not(warm))) {
        s->base_normal = choose_vector(warm, last->normal, first_normal(s));
    }
    s->turn = zero_vector();
    s->base_height = s->base_slope = s->length = REAL(0);
    s->at_face = no_lanes();
    s->damping_factor = REAL(FIRST_SEARCH_DAMPING);
    FOR_EACH_SMOOTH(s, {
        const loaded_shape *shape = shape_of(pair, m->side);
        const vector n = pressing_on(pair, m->side, s->base_normal);
        const vector core = m->side == SIDE_A ? last->points.a : last->points.b;
        const vector surface =
            multiply(reciprocals(shape->axes), add_scaled(core, shape->convex_radius, n));
        m->trial = choose_vector(warm, surface, unit_vector(multiply(shape->axes, n)));
        m->move = m->force = zero_vector();
    })
    if (s->core_side != NO_SIDE) {
        begin_core_model(shape_of(pair, s->core_side),
                         pressing_on(pair, s->core_side, s->base_normal), wanted, &s->core);
    }
}

/* Step 1, by Armijo's test. A core's height is linear, and needs none. `backtrack` is the length to
 * go back to if it fails, where the height's two tangents meet. */
INLINE mask evaluate_trial(newton_search_state *s, int iteration, real *backtrack) {
    phi_sample samples[2];
    FOR_EACH_SMOOTH(s, {
        evaluate_shape(shape_of(s->pair, m->side), &m->trial, REAL(iteration > 0), &samples[k]);
    })
    real height = REAL(0);
    real slope = REAL(0);
    FOR_EACH_SMOOTH(s, {
        find_gauge(&samples[k], &m->found);
        measure_trial(m, &height, &slope);
    })
    const real rise = height - s->base_height;
    const real meeting =
        (rise - slope * s->length) * reciprocal(maximum(s->base_slope - slope, REAL(TINY)));
    *backtrack = clamp(meeting, REAL(MIN_SEARCH_BACKTRACK) * s->length,
                       REAL(MAX_SEARCH_BACKTRACK) * s->length);
    return greater(rise + REAL(HEIGHT_NOISE) * absolute(height),
                   REAL(SUFFICIENT_RISE) * s->base_slope * s->length) |
           less(s->length, REAL(MIN_SEARCH_LENGTH));
}

/* Growth leaves the points free along u, so its tilts are at right angles to that. */
INLINE force_basis trial_basis(const newton_search_state *s) {
    const vector u = s->pair->direction;
    force_basis basis;
    basis.normal = unit_vector(add_scaled(s->base_normal, s->length, s->turn));
    basis.tilts[0] = perpendicular(basis.normal);
    basis.tilts[1] = cross(basis.normal, basis.tilts[0]);
    if (s->pair->both_grow) {
        const vector along = scale(reciprocal(dot(basis.normal, u)), basis.normal);
        basis.tilts[0] = add_scaled(basis.tilts[0], -dot(basis.tilts[0], u), along);
        basis.tilts[1] = add_scaled(basis.tilts[1], -dot(basis.tilts[1], u), along);
    }
    return basis;
}

/* Damping falls after a full step, or one that ended at a face. It rises after any other. */
INLINE real next_search_damping(const newton_search_state *s) {
    const real raised = REAL(SEARCH_DAMPING_RISE) * s->damping_factor * reciprocal(s->length);
    real next = choose(less(s->length, REAL(1)), minimum(raised, REAL(MAX_SEARCH_DAMPING)),
                       REAL(SEARCH_DAMPING_FALL) * s->damping_factor);
    next = choose(s->at_face, REAL(SEARCH_DAMPING_FALL_AT_FACE) * s->damping_factor, next);
    return choose(greater(s->length, REAL(0)), next, s->damping_factor);
}

/* Step 2. Returns the smooth bodies' compliance. `place` gets -g less the core's point, once those
 * bodies have slid under the normal alone. */
INLINE tilt_compliance model_bodies(newton_search_state *s, search_step *step, vector2 *place) {
    const convex_pair *pair = s->pair;
    step->basis = trial_basis(s);
    vector w = zero_vector(); /* the smooth bodies' part of the points' difference */
    FOR_EACH_SMOOTH(s, {
        const vector own = multiply(shape_of(pair, m->side)->axes, m->point);
        w = m->side == SIDE_A ? add(w, own) : subtract(w, apply_transposed(&pair->to_b, own));
    })
    step->height = dot(step->basis.normal, w);
    *place = to_plane(step->basis.tilts, pair->both_grow
                                             ? add_scaled(w, s->convex_radius, step->basis.normal)
                                             : subtract(w, pair->offset));
    vector2 mismatch = *place;
    if (s->core_side != NO_SIDE) {
        core_model *m = &s->core;
        m->basis = basis_of_side(pair, s->core_side, &step->basis);
        m->point = add_scaled(m->base, s->length, m->move);
        mismatch = add2(mismatch, to_plane(m->basis.tilts, m->point));
        step->height += dot(m->basis.normal, m->point);
    }
    step->mismatch = square_root(dot2(mismatch, mismatch));

    step->damping_factor = next_search_damping(s);
    tilt_compliance sum = {REAL(0), REAL(0), REAL(0)};
    FOR_EACH_SMOOTH(s, {
        const vector axes = shape_of(pair, m->side)->axes;
        const force_basis own = basis_of_side(pair, m->side, &step->basis);
        const vector tilts[2] = {multiply(axes, own.tilts[0]), multiply(axes, own.tilts[1])};
        const real residual = load_gauge_model(multiply(axes, own.normal), m) +
                              REAL(MISMATCH_IN_RESIDUAL) * step->mismatch;
        factor_gauge_model(tilts,
                           step->damping_factor * minimum(residual, REAL(MAX_SEARCH_RESIDUAL)), m,
                           &sum, place);
    })
    return sum;
}

/* Step 3. The mismatch is added to d, which keeps the tilt under about a radian. */
INLINE void solve_tilt(newton_search_state *s, tilt_compliance sum, vector2 place, mask stepping,
                       search_step *step) {
    const convex_pair *pair = s->pair;
    const real distance = dot(step->basis.normal, pair->offset) - step->height;
    const real added_radius = (pair->both_grow ? s->convex_radius : distance) + step->mismatch;
    const real least_radius =
        maximum(sum.xx * sum.yy - square(sum.xy), REAL(0)) * reciprocal(sum.xx + sum.yy);
    step->is_minimum = mask_not(less(added_radius, REAL(-MAX_DEPTH_SHARE) * least_radius));
    step->added_radius =
        choose(step->is_minimum, added_radius, REAL(-INDEFINITE_DEPTH_SHARE) * least_radius);
    sum.xx += step->added_radius;
    sum.yy += step->added_radius;

    const whitening w = factor_compliance(sum);
    step->tilt = s->core_side == NO_SIDE
                     ? unwhiten_tilt(&w, whiten_place(&w, scale2(REAL(-1), place)))
                     : step_core_model(shape_of(pair, s->core_side), &w, place, stepping, &s->core);
    FOR_EACH_SMOOTH(s, { step_gauge_model(step->tilt, m); })
}

/* Step 4. Returns the lanes that may stop. Those that are `precise` stop on a short step. */
INLINE mask test_search(newton_search_state *s, const search_step *step, int iteration,
                        mask *precise) {
    const convex_pair *pair = s->pair;
    real scaled = REAL(0);
    real held_back = REAL(0);
    real reach = REAL(0);
    real excess_bend = REAL(0);
    mask is_facing = all_lanes();
    FOR_EACH_SMOOTH(s, {
        scaled += scaled_step_squared(m);
        held_back += held_back_by_damping(m);
        reach += reach_beyond_point(m);
        is_facing &= m->faces_force;
        excess_bend += bend_beyond_flat(m);
    })
    const real turn = length_of(from_plane(step->basis.tilts, step->tilt));
    real tolerance = pair->both_grow
                         ? REAL(GROWTH_TOLERANCE) * (step->height + s->convex_radius)
                         : REAL(LEVEL_GAP_SHARE * DISTANCE_TOLERANCE) * smaller_radius(pair);
    tolerance = (tolerance + REAL(LENGTH_NOISE)) * REAL(1 + (iteration >= SEARCH_WIDENING));

    *precise = less(scaled, REAL(SUPPORT_STEP_TOLERANCE * SUPPORT_STEP_TOLERANCE)) &
               less(turn, REAL(LAST_TURN)) &
               less(REAL(HELD_BACK_WEIGHT) * held_back + step->mismatch * turn, tolerance);
    if (s->core_side != NO_SIDE) {
        const real left_to_refinement =
            REAL(newton_search_is_exact(pair) ? 0 : FIRST_PASS_TOLERANCE) * smaller_radius(pair);
        *precise &= less(s->core.gap_of_next, tolerance + left_to_refinement);
        reach += s->core.gap_of_point;
    }
    const real added_radius = absolute(step->added_radius);
    const mask is_flat = less(excess_bend, REAL(0)) | all_if(iteration >= SEARCH_WIDENING);
    const mask level =
        is_flat & less(reach + held_back, tolerance) &
        less(step->mismatch + added_radius * turn, tolerance + REAL(POINT_NOISE) * added_radius);
    return step->is_minimum & is_facing & (*precise | level);
}

/* Where the search ends. An ellipsoid was modelled by its surface, which holds its core. */
INLINE contact_estimate last_estimate(newton_search_state *s, const search_step *step,
                                      mask precise) {
    const vector n = unit_vector(tilted_force(&step->basis, step->tilt));
    vector points[2] = {zero_vector(), zero_vector()};
    if (s->core_side != NO_SIDE) {
        points[1] = choose_vector(precise, s->core.next, s->core.point);
    }
    FOR_EACH_SMOOTH(s, {
        const loaded_shape *shape = shape_of(s->pair, m->side);
        const vector y = choose_vector(precise, stepped_point(m), m->point);
        points[k] = add_scaled(multiply(shape->axes, y), -shape->convex_radius,
                               pressing_on(s->pair, m->side, n));
    })
    const mask swapped = all_if(s->core_side == SIDE_A);
    const contact_estimate at = {{choose_vector(swapped, points[1], points[0]),
                                  choose_vector(swapped, points[0], points[1])},
                                 n};
    return at;
}

/* Step 5. The lanes that do not `advance` go to the length `backtrack` of their last step. */
INLINE void move_search(newton_search_state *s, const search_step *step, mask advance,
                        real backtrack) {
    const vector turn = from_plane(step->basis.tilts, step->tilt);
    real longest = length_squared(turn);
    real too_long = REAL(0);
    FOR_EACH_SMOOTH(s, {
        const real span = length_squared(m->step);
        const mask is_far =
            advance & greater(span * square(m->found.sharpness), REAL(FAR_STEP * FAR_STEP));
        if (any_lane(is_far)) {
            too_long = maximum(zero_unless(is_far, model_overshoot(shape_of(s->pair, m->side), m)),
                               too_long);
        }
        longest = maximum(span, longest);
    })
    real length = minimum(REAL(MAX_SEARCH_STEP) * reciprocal_root(longest + REAL(TINY)), REAL(1));
    s->at_face = advance & greater(too_long * length, REAL(1));
    length = choose(s->at_face, reciprocal(too_long), length);

    real height = REAL(0);
    real slope = REAL(0);
    FOR_EACH_SMOOTH(s, {
        const vector force = multiply(shape_of(s->pair, m->side)->axes,
                                      pressing_on(s->pair, m->side, add(step->basis.normal, turn)));
        height += dot(force, m->point);
        slope += m->slope;
        m->trial = choose_vector(advance, add_scaled(m->point, length, m->step),
                                 add_scaled(m->trial, backtrack - s->length, m->move));
        m->move = choose_vector(advance, m->step, m->move);
        m->force = choose_vector(advance, force, m->force);
    })
    if (s->core_side != NO_SIDE) {
        core_model *m = &s->core;
        m->base = choose_vector(advance, m->point, m->base);
        m->move = choose_vector(advance, subtract(m->next, m->point), m->move);
    }
    s->base_normal = choose_vector(advance, step->basis.normal, s->base_normal);
    s->turn = choose_vector(advance, turn, s->turn);
    s->base_height = choose(advance, height, s->base_height);
    s->base_slope = choose(advance, slope, s->base_slope);
    s->damping_factor = choose(advance, step->damping_factor, s->damping_factor);
    s->length = choose(advance, length, backtrack);
}

/* Which lanes have converged. In those that are not precise, the points are one pair of many. */
typedef struct {
    mask converged, precise;
} newton_outcome;

/* The lanes whose value needs no refinement. */
INLINE mask meets_tolerance(const convex_pair *pair, newton_outcome outcome) {
    return outcome.converged & (mask_not(outcome.precise) | all_if(newton_search_is_exact(pair)));
}

INLINE newton_outcome run_newton_search(const convex_pair *pair, int core_side, mask wanted,
                                        mask warm, contact_estimate *at, real *evaluations) {
    newton_search_state s;
    begin_newton_search(pair, core_side, wanted, warm, at, &s);
    newton_outcome outcome = {no_lanes(), no_lanes()};
    mask active = wanted;
    ROLLED for (int iteration = 0; iteration < MAX_NEWTON_SEARCH_ITERATIONS; iteration++) {
        real backtrack;
        const mask stepping = active & evaluate_trial(&s, iteration, &backtrack);
        *evaluations += one_if(active);

        search_step step;
        vector2 place;
        const tilt_compliance sum = model_bodies(&s, &step, &place);
        solve_tilt(&s, sum, place, stepping, &step);

        mask precise;
        const mask done = stepping & test_search(&s, &step, iteration, &precise);
        if (any_lane(done)) {
            const contact_estimate last = last_estimate(&s, &step, precise);
            *at = choose_estimate(done, &last, at);
            outcome.converged |= done;
            outcome.precise |= done & precise;
            active &= mask_not(done);
            if (!any_lane(active)) {
                break;
            }
        }
        move_search(&s, &step, stepping & active, choose(active, backtrack, s.length));
    }
    return outcome;
}

/* The `warm` lanes start from `at`. It changes that only in the lanes that converge, and adds to
 * the count of evaluations. A GPU has a copy for two smooth bodies, so that neither copy needs
 * registers for three models. */
OUTLINED newton_outcome newton_search(const convex_pair *pair, mask wanted, mask warm,
                                      contact_estimate *at, real *evaluations) {
    const int core_side = find_core_side(pair);
    if (SHORT_OF_REGISTERS && core_side == NO_SIDE) {
        return run_newton_search(pair, NO_SIDE, wanted, warm, at, evaluations);
    }
    return run_newton_search(pair, core_side, wanted, warm, at, evaluations);
}

#endif

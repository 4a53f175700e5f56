/* From the last Newton evaluation to the contact, in world axes. */
#ifndef ABUT_NEWTON_SOLUTION_H
#define ABUT_NEWTON_SOLUTION_H

#include "abi/field.h"
#include "io/center_line.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "newton/line_search.h"
#include "newton/start.h"
#include "newton/tuning.h"
#include "shapes/common/gauge.h"
#include "simd/lanes.h"

/* What only the linear solve for the derivatives needs. */
typedef struct {
    symmetric curvature[2];        /* Kᵢ = wᵢ ∇²γᵢ, in a's unit frame */
    vector log_radial_gradient[2]; /* each in its own unit frame */
} bending;

/* What both the values and the derivatives are made from. */
typedef struct {
    vector point[2]; /* on each surface, in its own unit frame */
    real radial_derivative[2];
    bending bends;
    real weight[2];
    vector arm[2]; /* P and Q: from each centre to its witness */
    vector normal;
    vector force; /* N = n/h = wa ∇γa = -wb ∇γb, which is also ∂α/∂r */
    real height;  /* h = n·(P - Q), the sum of the two support functions */
    real reach;   /* |P - Q| = |r|/α: how far apart the centres would be at touching */
    real alpha, gauge;
    mask flat;
    mask kinked; /* a rounding of the points turns the normal so far that it is one of many */
} newton_solution;

/* Whether S is positive definite on the plane normal to n. */
INLINE mask is_positive_across(const symmetric *s, vector n) {
    n = scale(reciprocal_root(length_squared(n)), n);
    vector first = perpendicular(n);
    vector second = cross(n, first);
    vector along_first = apply_symmetric(s, first);
    real xx = dot(first, along_first);
    real xy = dot(second, along_first);
    real yy = dot(second, apply_symmetric(s, second));
    return greater(xx, REAL(0)) & greater(xx * yy, xy * xy);
}

/* Takes one body's point along the last step, by which its gauge rises, and onto its surface. */
INLINE void finish_point(newton_solution *s, int side, const gauge *g, vector point, vector move,
                         real rise) {
    s->point[side] = scale(reciprocal(g->value + rise), add(point, move));
    vector shift = add_scaled(s->point[side], -reciprocal(g->guess), point);
    s->radial_derivative[side] =
        g->radial_derivative * (REAL(1) + dot(g->log_radial_gradient, shift));
    s->bends.log_radial_gradient[side] = g->log_radial_gradient;
}

/* Takes the last step without evaluating it. A long one, on a flat, corrects at most the normal.
 * Returns the normal in a's unit frame. */
INLINE vector finish_step(const newton_problem *pair, const newton_state *last,
                          newton_solution *s) {
    const gauge *a = &last->both.a;
    const gauge *b = &last->both.b;
    real taken = zero_unless(last->result.quadratic, REAL(1));
    real followed = zero_unless(last->result.improving, REAL(1));
    real change = followed * last->step.weight;
    vector move = scale(followed, last->step.move_a);
    vector bend_a = apply_symmetric(&a->hessian, move);
    vector bend_b = apply_symmetric(&b->hessian, move);
    real rise_a = taken * dot(add_scaled(a->gradient, REAL(0.5), bend_a), move);
    real rise_b = taken * dot(add_scaled(b->gradient, REAL(0.5), bend_b), move);
    real wa = last->at.weight_a + change;
    real wb = last->at.weight_b - change;
    s->gauge = (wa * (a->value + rise_a) + wb * (b->value + rise_b)) * reciprocal(wa + wb);
    finish_point(s, SIDE_A, a, last->at.p, scale(taken, move), rise_a);
    finish_point(s, SIDE_B, b, last->at.q, scale(taken, last->step.move_b), rise_b);

    /* Each body bears its share of the least damping, which keeps a flat's derivatives finite. */
    symmetric metric_b = gram(&pair->to_b);
    symmetric ka =
        add_diagonal(scale_symmetric(wa * s->gauge, a->hessian), wa * REAL(DAMPING_FLOOR));
    symmetric kb = add_symmetric(scale_symmetric(wb * s->gauge, b->hessian),
                                 wb * REAL(DAMPING_FLOOR), metric_b);
    s->bends.curvature[SIDE_A] = ka;
    s->bends.curvature[SIDE_B] = kb;

    /* Both bodies give the normal. The one that bends less has less rounding error in it. */
    real sharp_a = absolute(ka.xx + ka.yy + ka.zz);
    real sharp_b = absolute(kb.xx + kb.yy + kb.zz);
    real trust = sharp_b * reciprocal(sharp_a + sharp_b);
    vector normal = combine(trust * wa, add(a->gradient, bend_a), (trust - REAL(1)) * wb,
                            add(b->gradient, bend_b));

    symmetric excess =
        add_symmetric(add_symmetric(ka, REAL(1), kb), wb * REAL(-FLAT_CURVATURE), metric_b);
    excess = add_diagonal(excess, wa * REAL(-FLAT_CURVATURE));
    s->flat = mask_not(is_positive_across(&excess, normal));
    return normal;
}

/* Whether the normal turns by more than KINK_TURN when the bodies slide by a rounding of their
 * reach. It turns by h K δ, where K is the two curvatures in series. On the tangent plane,
 *
 *   tr K = (tr Ka det Kb + tr Kb det Ka) / det(Ka + Kb).
 *
 * That is less than either body's own trace, which rules out nearly every pair at little cost. */
INLINE mask is_kinked(const bending *bends, vector axes, vector unit_normal, real height_by_reach) {
    const vector shrink = reciprocals(axes);
    const real limit = REAL(KINK_TURN / ROUNDING) * reciprocal(height_by_reach);
    mask is_sharp = all_lanes();
    UNROLLED for (int side = 0; side < 2; side++) {
        const symmetric *k = &bends->curvature[side];
        is_sharp &= greater(dot(multiply(shrink, shrink), make_vector(k->xx, k->yy, k->zz)), limit);
    }
    if (!any_lane(is_sharp)) {
        return is_sharp;
    }
    const vector n = unit_vector(multiply(shrink, unit_normal));
    const vector first = multiply(shrink, perpendicular(n));
    const vector second = multiply(shrink, cross(n, perpendicular(n)));
    vector sum = zero_vector(); /* the xx, xy and yy of Ka + Kb */
    real trace[2];
    real determinant[2];
    UNROLLED for (int side = 0; side < 2; side++) {
        const symmetric *k = &bends->curvature[side];
        const vector along_first = apply_symmetric(k, first);
        const vector own = {dot(first, along_first), dot(second, along_first),
                            dot(second, apply_symmetric(k, second))};
        trace[side] = own.x + own.z;
        determinant[side] = absolute(own.x * own.z - square(own.y));
        sum = add(sum, own);
    }
    const real noise = REAL(KINK_NOISE) * square(sum.x + sum.z);
    return is_sharp &
           greater(trace[SIDE_A] * determinant[SIDE_B] + trace[SIDE_B] * determinant[SIDE_A],
                   limit * (sum.x * sum.z - square(sum.y) - noise));
}

/* Takes the points and the normal to the world, and scales the problem back from its reach t. */
INLINE void place_solution(const newton_problem *pair, const placement *place,
                           const center_line *line, real reach, vector unit_normal,
                           newton_solution *s) {
    const placement *a = &place[SIDE_A];
    const placement *b = &place[SIDE_B];
    vector normal =
        apply(&a->frame, multiply(reciprocals(pair->a.axes), scale(pair->a.axes.x, unit_normal)));
    s->normal = scale(reciprocal_root(length_squared(normal)), normal);
    s->arm[SIDE_A] = apply(&a->frame, multiply(pair->a.axes, s->point[SIDE_A]));
    s->arm[SIDE_B] = apply(&b->frame, multiply(pair->b.axes, s->point[SIDE_B]));
    real height_a = dot(s->normal, s->arm[SIDE_A]);
    real height_b = -dot(s->normal, s->arm[SIDE_B]);
    s->height = height_a + height_b;
    real inverse_height = reciprocal(s->height);
    s->force = scale(inverse_height, s->normal);
    s->weight[SIDE_A] = height_a * inverse_height;
    s->weight[SIDE_B] = height_b * inverse_height;
    s->reach = reach * line->unit_frame_length * reciprocal(s->gauge);
    s->kinked = is_kinked(&s->bends, pair->a.axes, unit_normal, s->height * s->reach);
    s->alpha = line->distance * reciprocal(s->reach);
}

#endif

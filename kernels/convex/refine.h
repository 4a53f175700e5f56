/* Newton's method on the two features that touch. It takes a search's estimate to full precision,
 * follows a warm one, and leaves the linear system that the derivatives come from.
 *
 * On the tangent plane, let C be a body's radii of curvature, δn the normal's turn and ω the turn
 * of b's own normal. Then a's point slides by Ca δn and b's by -Cb (δn - ω), and closing a mismatch
 * g between them takes
 *
 *   (Ca + Cb + s I) δn = g + Cb ω,
 *
 * where s is the sum of the margins for growth, and the cores' distance for distance. A flat has a
 * huge radius. The 2×2 inverse is written as sums of like sign, so that this costs no digits. */
#ifndef ABUT_CONVEX_REFINE_H
#define ABUT_CONVEX_REFINE_H

#include "abi/field.h"
#include "convex/minkowski.h"
#include "convex/support.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* A radius below this, in the pair's unit, is a kink. */
#define KINK_RADIUS BY_PRECISION(2e-6, 1e-11)
/* If the points slide together by more than this many smaller radii for each radian, they are one
 * of many. Implicit shapes are flagged sooner, since their flats end abruptly. */
#define FLAT_SLIDE BY_PRECISION(1e3, 1e8)
#define IMPLICIT_FLAT_SLIDE BY_PRECISION(1e2, 1e4)

/* In the axes of a's patch. */
typedef struct {
    matrix2 by_mismatch, by_turn; /* δn for g, and for ω */
    real radius[2];               /* Ca */
} normal_compliance;

INLINE vector2 normal_turn(const normal_compliance *c, vector2 mismatch, vector2 turn) {
    vector2 first = apply2(&c->by_mismatch, mismatch);
    vector2 second = apply2(&c->by_turn, turn);
    vector2 result = {first.x + second.x, first.y + second.y};
    return result;
}

typedef struct {
    feature of[2];  /* each in its own axes */
    vector axes[2]; /* of a's patch */
    normal_compliance yield;
    contact_estimate next; /* after the step */
    real sure;             /* the least of the patches' together, over all directions */
    mask flat;             /* the points are not unique */
    real cone_dimension;   /* of the normals */
    mask settled;          /* the step was so short that `next` needs no evaluation */
} feature_model;

/* Ca + Cb + s I, with b's axes at an angle of this cosine and sine to a's. */
typedef struct {
    real a[2], b[2], b_xx, b_yy, b_xy;
    real determinant, trace;
} radii_sum;

INLINE radii_sum sum_radii(const real *a, const real *b, real common, vector2 angle) {
    radii_sum s = {{a[0] + common, a[1] + common},
                   {b[0], b[1]},
                   b[0] * square(angle.x) + b[1] * square(angle.y),
                   b[0] * square(angle.y) + b[1] * square(angle.x),
                   (b[0] - b[1]) * angle.x * angle.y,
                   REAL(0),
                   REAL(0)};
    s.determinant = s.a[0] * (s.a[1] + s.b_yy) + s.a[1] * s.b_xx + b[0] * b[1];
    s.trace = s.a[0] + s.a[1] + b[0] + b[1];
    return s;
}

/* How many of its eigenvalues are too small, or negative. */
INLINE real count_kinks(const radii_sum *s) {
    mask both = negate(greater(s->trace, REAL(2 * KINK_RADIUS)));
    return one_if(both) +
           one_if(both | negate(greater(s->determinant, REAL(KINK_RADIUS) * s->trace)));
}

/* Where both bodies are straight, the less flat one's point is held still. At a kink the normal is
 * given the smaller body's radius. Both keep the step and the derivatives finite. */
INLINE void set_compliance(const convex_pair *pair, real common, vector2 angle, feature_model *m,
                           real *radius_b) {
    const feature *a = &m->of[SIDE_A];
    const feature *b = &m->of[SIDE_B];
    real outer_a = pair->size[SIDE_A].outer_radius;
    real outer_b = pair->size[SIDE_B].outer_radius;
    real smaller = pair->plane < 0 ? minimum(outer_a, outer_b) : REAL(1);
    real *radius_a = m->yield.radius;
    mask parallel = less(absolute(angle.y), REAL(LEVEL_SLOPE));
    mask crossed = less(absolute(angle.x), REAL(LEVEL_SLOPE));
    vector2 snapped = {where(negate(crossed), angle.x), where(negate(parallel), angle.y)};
    radii_sum s = sum_radii(a->radius, b->radius, absolute(common) + REAL(KINK_RADIUS), snapped);
    real inverse = reciprocal(s.determinant);
    real together = a->radius[0] * ((s.a[1] * s.b_xx + s.b[0] * s.b[1]) * inverse) +
                    a->radius[1] * ((s.a[0] * s.b_yy + s.b[0] * s.b[1]) * inverse);
    mask loose = greater(together, REAL(FLAT_SLIDE) * smaller);
    bool implicit = has_implicit(pair);
    m->flat = implicit ? greater(together, REAL(IMPLICIT_FLAT_SLIDE) * smaller) : loose;
#define FLATNESS(at, outer)                                 \
    ((REAL(4) * minimum((at)->radius[0], (at)->radius[1]) + \
      maximum((at)->radius[0], (at)->radius[1])) *          \
     (REAL(1) + REAL(0.1) * (outer)))
    mask hold_a = less(FLATNESS(a, outer_a), FLATNESS(b, outer_b));
#undef FLATNESS
    real limit = REAL(0.1 * FLAT_SLIDE) * smaller;
    UNROLLED for (int k = 0; k < 2; k++) {
        radius_a[k] = where(negate(loose & hold_a & greater(a->radius[k], limit)), a->radius[k]);
        radius_b[k] =
            where(negate(loose & negate(hold_a) & greater(b->radius[k], limit)), b->radius[k]);
    }

    radii_sum sure = sum_radii(a->safe_radius, b->safe_radius, REAL(0), snapped);
    m->sure = implicit ? REAL(0) : sure.determinant * reciprocal(sure.trace + REAL(TINY));
    sure = sum_radii(a->safe_radius, b->safe_radius, absolute(common), snapped);
    s = sum_radii(radius_a, radius_b, common, angle);
    real kinks = count_kinks(&s);
    m->cone_dimension = maximum(kinks, count_kinks(&sure));
    s = sum_radii(radius_a, radius_b, choose(greater(kinks, REAL(0)), smaller, common), angle);
    inverse = reciprocal(s.determinant);
    real product = s.b[0] * s.b[1];
    matrix2 by_mismatch = {(s.a[1] + s.b_yy) * inverse, -s.b_xy * inverse, -s.b_xy * inverse,
                           (s.a[0] + s.b_xx) * inverse};
    matrix2 by_turn = {(s.a[1] * s.b_xx + product) * inverse, s.a[1] * s.b_xy * inverse,
                       s.a[0] * s.b_xy * inverse, (s.a[0] * s.b_yy + product) * inverse};
    m->yield.by_mismatch = by_mismatch;
    m->yield.by_turn = by_turn;
}

OUTLINED void linearise_features(const convex_pair *pair, const contact_estimate *at,
                                 feature_model *m) {
    const feature *a = &m->of[SIDE_A];
    const feature *b = &m->of[SIDE_B];
    find_feature(&pair->shape[SIDE_A], at->points.a, at->normal, &m->of[SIDE_A]);
    find_feature(&pair->shape[SIDE_B], at->points.b, normal_of_b(pair, at->normal), &m->of[SIDE_B]);
    const vector n = a->normal;
    m->axes[0] = a->tangent;
    m->axes[1] = cross(n, a->tangent);
    vector normal_b = apply_transposed(&pair->to_b, b->normal);
    vector2 angle = to_plane(m->axes, apply_transposed(&pair->to_b, b->tangent));
    real shrink = reciprocal_root(square(angle.x) + square(angle.y));
    angle.x *= shrink;
    angle.y *= shrink;
    vector2 turn = to_plane(m->axes, scale(reciprocal(dot(normal_b, n)), normal_b));

    core_points points = {a->point, b->point};
    vector w = difference_of(pair, points);
    vector target = pair->offset;
    real common = dot(n, subtract(target, w));
    if (pair->growth && pair->plane < 0) {
        common = pair->margin;
        target = scale((dot(n, w) + common) * reciprocal(dot(n, pair->direction)), pair->direction);
    }
    vector2 mismatch = to_plane(m->axes, subtract(target, w));
    real radius_b[2];
    set_compliance(pair, common, angle, m, radius_b);

    vector2 step = normal_turn(&m->yield, mismatch, turn);
    vector2 slide_a = {m->yield.radius[0] * step.x, m->yield.radius[1] * step.y};
    /* Along each of b's axes. A straight one takes up what is left, and any other must leave none.
     */
    matrix2 to_b = {angle.x, angle.y, -angle.y, angle.x};
    vector2 left = {slide_a.x + common * step.x - mismatch.x,
                    slide_a.y + common * step.y - mismatch.y};
    vector2 turn_b = {turn.x - step.x, turn.y - step.y};
    left = apply2(&to_b, left);
    turn_b = apply2(&to_b, turn_b);
    real long_radius = REAL(1) + absolute(common);
    vector2 slide_b = {choose(greater(radius_b[0], long_radius), left.x, radius_b[0] * turn_b.x),
                       choose(greater(radius_b[1], long_radius), left.y, radius_b[1] * turn_b.y)};
    m->next.normal = unit_vector(add(n, from_plane(m->axes, step)));
    m->next.points.a = add(a->point, from_plane(m->axes, slide_a));
    m->next.points.b =
        add(b->point, mix(slide_b.x, b->tangent, slide_b.y, cross(b->tangent, b->normal)));

    real noise = REAL(4 * LENGTH_NOISE) * (REAL(1) + largest(magnitudes(target)));
    real turned = square(step.x) + square(step.y) + square(turn_b.x) + square(turn_b.y);
    m->settled = less(turned, REAL(SMALL_TURN * SMALL_TURN)) & less(dot(normal_b, n), REAL(0)) &
                 less(absolute(slide_a.x), a->room[0] + noise) &
                 less(absolute(slide_a.y), a->room[1] + noise) &
                 less(absolute(slide_b.x), b->room[0] + noise) &
                 less(absolute(slide_b.y), b->room[1] + noise) &
                 less(absolute(left.x - slide_b.x) + absolute(left.y - slide_b.y), noise);
}

/* Steps the `wanted` lanes until they settle, and returns those that did. `at` stays where the
 * model was made, so that making it again there gives the same bits. */
INLINE mask refine(const convex_pair *pair, mask wanted, int most_rounds, contact_estimate *at,
                   feature_model *m, real *evaluations) {
    mask going = wanted;
    ROLLED for (int round = 1;; round++) {
        linearise_features(pair, at, m);
        *evaluations += one_if(going);
        going &= negate(m->settled) & is_finite(m->next.normal.x);
        if (round >= most_rounds || !any_lane(going)) {
            return wanted & m->settled;
        }
        *at = choose_estimate(going, &m->next, at);
    }
}

#endif

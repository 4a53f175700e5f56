/* Refinement: Newton's method on the two features that touch.
 *
 * It takes a search's estimate to full precision, follows a warm one, and leaves the linear system
 * that the derivatives come from. compliance.h derives that system. Between flat features one step
 * is exact. It is only a local method, so certify.h decides whether its result is kept. */
#ifndef ABUT_CONVEX_REFINE_H
#define ABUT_CONVEX_REFINE_H

#include "abi/field.h"
#include "convex/compliance.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/support.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* Works out one Newton step from the model's two features. */
OUTLINED void step_features(const convex_pair *pair, feature_model *model) {
    const feature *a = &model->of[SIDE_A];
    const feature *b = &model->of[SIDE_B];

    /* The tangent plane is a's. In it, b's axes are turned by `angle`, and its normal tilts by ω.
     */
    const vector n = a->normal;
    model->axes[0] = a->tangent;
    model->axes[1] = cross(n, a->tangent);
    vector normal_b = apply_transposed(&pair->to_b, b->normal);
    vector2 angle = to_plane(model->axes, apply_transposed(&pair->to_b, b->tangent));
    angle = scale2(reciprocal_root(square(angle.x) + square(angle.y)), angle);
    vector2 turn = to_plane(model->axes, scale(reciprocal(dot(normal_b, n)), normal_b));

    /* The mismatch g is from the points' difference to where it should be: under r for the
     * distance, and under the ray's crossing of the tangent plane for growth. */
    core_points points = {a->point, b->point};
    vector w = difference_of(pair, points);
    vector target = pair->offset;
    real common = dot(n, subtract(target, w));
    if (pair->both_grow) {
        common = pair->convex_radius;
        target = scale((dot(n, w) + common) * reciprocal(dot(n, pair->direction)), pair->direction);
    }
    vector2 mismatch = to_plane(model->axes, subtract(target, w));

    /* The normal's step δn, and a's slide. */
    real radius_b[2];
    set_compliance(pair, common, angle, model, radius_b);
    vector2 step = normal_turn(&model->compliance, mismatch, turn);
    vector2 slide_a = {model->compliance.radius[0] * step.x, model->compliance.radius[1] * step.y};

    /* b's slide, along each of its own axes. Along a straight one it takes up whatever mismatch is
     * left, since a huge radius times a tiny turn would be all rounding. */
    matrix2 to_b = {angle.x, angle.y, -angle.y, angle.x};
    vector2 left = {slide_a.x + common * step.x - mismatch.x,
                    slide_a.y + common * step.y - mismatch.y};
    left = apply2(&to_b, left);
    vector2 turn_b = apply2(&to_b, from_to(step, turn));
    real long_radius = REAL(1) + absolute(common);
    vector2 slide_b = {choose(greater(radius_b[0], long_radius), left.x, radius_b[0] * turn_b.x),
                       choose(greater(radius_b[1], long_radius), left.y, radius_b[1] * turn_b.y)};

    model->next.normal = unit_vector(add(n, from_plane(model->axes, step)));
    model->next.points.a = add(a->point, from_plane(model->axes, slide_a));
    model->next.points.b =
        add(b->point, combine(slide_b.x, b->tangent, slide_b.y, cross(b->tangent, b->normal)));

    /* It has converged if the normals face each other and hardly turned, each point stayed on its
     * feature, and no mismatch is left. */
    real noise = REAL(POINT_NOISE) * (REAL(1) + largest(magnitudes(target)));
    real turned = square(step.x) + square(step.y) + square(turn_b.x) + square(turn_b.y);
    mask aligned = less(turned, REAL(SMALL_TURN * SMALL_TURN)) & less(dot(normal_b, n), REAL(0));
    mask on_a = less(absolute(slide_a.x), a->room[0] + noise) &
                less(absolute(slide_a.y), a->room[1] + noise);
    mask on_b = less(absolute(slide_b.x), b->room[0] + noise) &
                less(absolute(slide_b.y), b->room[1] + noise);
    mask matched = less(absolute(left.x - slide_b.x) + absolute(left.y - slide_b.y), noise);
    model->converged = aligned & on_a & on_b & matched;
}

/* Finds the features at an estimate, and works out one Newton step from there. */
OUTLINED void linearise_features(const convex_pair *pair, const contact_estimate *at,
                                 feature_model *model) {
    find_feature(shape_of(pair, SIDE_A), at->points.a, at->normal, &model->of[SIDE_A]);
    find_feature(shape_of(pair, SIDE_B), at->points.b, normal_of_b(pair, at->normal),
                 &model->of[SIDE_B]);
    model->normal = at->normal;
    step_features(pair, model);
}

/* Steps the `wanted` lanes until they converge, and returns those that did. The result is
 * `model->next`. `at` stays where the model was made, so that making it again there gives the same
 * bits. */
INLINE mask refine(const convex_pair *pair, mask wanted, int max_steps, contact_estimate *at,
                   feature_model *model, real *evaluations) {
    mask active = wanted;
    ROLLED for (int steps = 1;; steps++) {
        linearise_features(pair, at, model);
        *evaluations += one_if(active);
        active &= mask_not(model->converged) & is_finite(model->next.normal.x);
        if (steps >= max_steps || !any_lane(active)) {
            return wanted & model->converged;
        }
        *at = choose_estimate(active, &model->next, at);
    }
}

#endif

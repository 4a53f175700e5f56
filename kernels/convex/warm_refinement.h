/* Follows a warm state by refinement, for a pair that is not polyhedral. */
#ifndef ABUT_CONVEX_WARM_REFINEMENT_H
#define ABUT_CONVEX_WARM_REFINEMENT_H

#include "abi/field.h"
#include "convex/certify.h"
#include "convex/compliance.h"
#include "convex/least_depth.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/refine.h"
#include "convex/tolerances.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

INLINE mask is_face(const feature *at) {
    return greater(minimum(at->radius[0], at->radius[1]), REAL(0.5 * STRAIGHT_RADIUS));
}

/* On a face, the least tilt sends the other body's deepest point far off, as round a standing
 * cylinder's rim, and Newton's method cannot follow it. This moves that point to its support point,
 * and the face's own to meet it. Returns those of the `wanted` lanes that have a face. */
INLINE mask reseat_on_face(const convex_pair *pair, const feature_model *model, mask wanted,
                           contact_estimate *at) {
    wanted &=
        (is_face(&model->of[SIDE_A]) | is_face(&model->of[SIDE_B])) & all_if(!has_implicit(pair));
    if (any_lane(wanted)) {
        const contact_estimate *last = &model->next;
        core_points deepest = support_points(pair, last->normal, wanted);
        vector move_a = reject_from(last->normal, subtract(deepest.a, last->points.a));
        vector move_b =
            reject_from(normal_of_b(pair, last->normal), subtract(deepest.b, last->points.b));
        core_points on_a = {add(last->points.a, apply_transposed(&pair->to_b, move_b)), deepest.b};
        core_points on_b = {deepest.a, add(last->points.b, apply(&pair->to_b, move_a))};
        mask a_is_flatter = greater(flatness(&model->of[SIDE_A], &pair->size[SIDE_A]),
                                    flatness(&model->of[SIDE_B], &pair->size[SIDE_B]));
        contact_estimate moved = {choose_points(a_is_flatter, on_a, on_b), last->normal};
        *at = choose_estimate(wanted, &moved, at);
    }
    return wanted;
}

/* If an implicit shape has moved far, the Newton search does better than more steps would. */
INLINE int warm_refinements(const convex_pair *pair, bool may_search) {
    return has_implicit(pair) && may_search ? MAX_IMPLICIT_REFINEMENTS : MAX_WARM_REFINEMENTS;
}

/* Certifies the `warm` lanes that it can follow. It makes the model even if there are none. */
OUTLINED void follow_warm_state(const convex_pair *pair, mask warm, int max_steps,
                                refinement *progress, feature_model *model, real *evaluations) {
    ROLLED for (bool reseated = false;; reseated = true) {
        mask followed = refine(pair, warm, max_steps, &progress->at, model, evaluations);
        if (!pair->both_grow) {
            followed =
                prove_least_depth(pair, &model->next, model->safe_radius, followed, evaluations);
        }
        certify(pair, followed, model, progress);
        if (reseated) {
            return;
        }
        warm = reseat_on_face(pair, model, warm & progress->unproved, &progress->at);
        if (!any_lane(warm)) {
            return;
        }
    }
}

#endif

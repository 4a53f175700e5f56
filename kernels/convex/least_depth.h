/* Certificates that a local minimum of the depth is the least, without EPA.
 *
 * It is if the Minkowski difference holds the whole ball about r whose radius is the depth d. With
 * w the contact, n its normal and m a direction at an angle x from n, that is
 *
 *   g(m) > d (1 - cos x),      where g(m) is how far the difference reaches along m beyond w.
 *
 * Each test here is sufficient, and none is necessary. */
#ifndef ABUT_CONVEX_LEAST_DEPTH_H
#define ABUT_CONVEX_LEAST_DEPTH_H

#include "abi/families.h"
#include "abi/field.h"
#include "convex/compliance.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/support.h"
#include "convex/tolerances.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/dispatch/by_family.h"
#include "simd/lanes.h"

/* A ball of this radius rolls freely inside the Minkowski difference, by the implicit shapes alone.
 * It then holds any smaller ball that touches its boundary from inside (Blaschke, 1916). */
INLINE real implicit_rolling_radius(const convex_pair *pair) {
    real sum = REAL(0);
    ROLLED for (int side = 0; side < 2; side++) {
        if (is_implicit(shape_of(pair, side))) {
            sum += rolling_radius(shape_of(pair, side));
        }
    }
    return sum;
}

/* The cores are apart, or overlap by less than that radius. */
INLINE mask is_within_rolling_depth(const convex_pair *pair, real depth) {
    const mask apart = less(depth, REAL(LENGTH_NOISE));
    if (has_implicit(pair) && any_lane(mask_not(apart))) {
        return apart | less(depth, implicit_rolling_radius(pair));
    }
    return apart;
}

/* The features hold the ball on the normal's side, and a cone from them to the centre holds the
 * rest of it, as long as
 *
 *   d (4 |w| + 2 ρ) < ρ n·w,      where ρ is the safe radius.
 *
 * This is also true for cores that are apart. */
INLINE mask features_hold_ball(const convex_pair *pair, const contact_estimate *at,
                               real safe_radius) {
    vector w = difference_of(pair, at->points);
    real depth = -distance_at(pair, at);
    return is_within_rolling_depth(pair, depth) |
           less(depth * (REAL(4) * length_of(w) + REAL(2) * safe_radius),
                safe_radius * dot(at->normal, w));
}

INLINE mask is_least_depth(const convex_pair *pair, const feature_model *model) {
    return features_hold_ball(pair, &model->next, model->safe_radius);
}

/* Points of the difference round w. Seen along n, their polygon holds a disc of this radius about
 * w, and none is lower than w by more than the drop. So g >= radius sin x - drop cos x up to 90°.
 */
typedef struct {
    real radius, drop;
} support_ring;

INLINE support_ring find_ring(const convex_pair *pair, vector w, vector n, mask wanted) {
    vector axes[2];
    axes[0] = perpendicular(n);
    axes[1] = cross(n, axes[0]);
    support_ring ring = {REAL(LARGEST), REAL(0)};
    vector2 points[RING_POINTS];

    /* The tilts are a quarter turn apart, and along no axis, where edges are likely to be level. */
    vector2 tilt = make_vector2(REAL(0.8 * RING_TANGENT), REAL(0.6 * RING_TANGENT));
    ROLLED for (int k = 0; k < RING_POINTS; k++) {
        vector m = unit_vector(add(n, from_plane(axes, tilt)));
        vector offset = subtract(difference_of(pair, support_points(pair, m, wanted)), w);
        points[k] = to_plane(axes, offset);
        ring.drop = maximum(-dot(n, offset), ring.drop);
        tilt = left_of(tilt);
    }
    UNROLLED for (int k = 0; k < RING_POINTS; k++) {
        vector2 side = from_to(points[k], points[(k + 1) % RING_POINTS]);
        real span = dot2(side, side);
        real distance = cross2(points[k], side) * reciprocal_root(span);
        ring.radius = choose(greater(span, REAL(POINT_NOISE * POINT_NOISE)),
                             minimum(distance, ring.radius), ring.radius);
    }
    ring.radius = zero_unless(less(ring.radius, REAL(LARGEST)), ring.radius);
    return ring;
}

/* A resting contact is often near the boundary of its features, though both bodies go on almost
 * level beyond it. A ring of support points shows that, in three ranges of x.
 *
 *   - Up to a first angle, the features hold the ball, or its depth is within the tolerance.
 *   - From there to 90° the ring does. Its bound is a sinusoid, so only the ends need testing.
 *   - Beyond 90° the ring and the centre do, if d (n·w + 2 radius + 2 |w|) < radius n·w. */
OUTLINED mask ring_holds_ball(const convex_pair *pair, const contact_estimate *at, real safe_radius,
                              mask wanted) {
    vector w = difference_of(pair, at->points);
    real depth = -distance_at(pair, at);
    support_ring ring = find_ring(pair, w, at->normal, wanted);

    /* The first angle is found as t = tan(x/2). Straight features give g >= ρ sin x / 2, and any
     * give g >= ρ x²/2 up to x = 1. */
    real inverse_depth = reciprocal(depth);
    real t = REAL(0.5) * minimum(square_root(REAL(2) * distance_tolerance(pair) * inverse_depth),
                                 REAL(TIE_ANGLE));
    bool straight = has_trait(shape_of(pair, SIDE_A)->family, TRAIT_POLYHEDRAL_CORE) &&
                    has_trait(shape_of(pair, SIDE_B)->family, TRAIT_POLYHEDRAL_CORE);
    real share = safe_radius * inverse_depth;
    real by_features = straight
                           ? REAL(FEATURE_MARGIN * 0.5) * share
                           : zero_unless(greater(REAL(FEATURE_MARGIN) * share, REAL(1)), REAL(0.5));
    t = minimum(maximum(t, by_features), REAL(1));

    real height = dot(at->normal, w);
    return wanted &
           greater(REAL(2) * t * (ring.radius - depth * t), ring.drop * (REAL(1) - square(t))) &
           less(depth * (height + REAL(2) * (ring.radius + length_of(w))), ring.radius * height);
}

/* Tries both tests in the `wanted` lanes, and counts the ring's support points. */
INLINE mask prove_least_depth(const convex_pair *pair, const contact_estimate *at, real safe_radius,
                              mask wanted, real *evaluations) {
    mask proved = wanted & features_hold_ball(pair, at, safe_radius);
    mask left = wanted & mask_not(proved);
    if (any_lane(left)) {
        proved |= ring_holds_ball(pair, at, safe_radius, left);
        *evaluations += zero_unless(left, REAL(RING_POINTS));
    }
    return proved;
}

#endif

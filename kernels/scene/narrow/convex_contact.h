/* The narrow phase of one vector of convex pairs.
 *
 * It takes two loaded bodies that have been joined for the distance, and knows nothing of geoms or
 * of where its contacts go. So a body may as well be one part of a larger shape. */
#ifndef ABUT_SCENE_NARROW_CONVEX_CONTACT_H
#define ABUT_SCENE_NARROW_CONVEX_CONTACT_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "convex/facing_pair.h"
#include "convex/manifold.h"
#include "convex/manifold_quantities.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/quantities.h"
#include "convex/solution.h"
#include "convex/warm_state.h"
#include "convex/world_contact.h"
#include "io/quantities.h"
#include "math/vector3.h"
#include "queries/distance.h"
#include "simd/lanes.h"

/* The contacts of one pair, in the world. */
typedef struct {
    vector normal; /* from a to b */
    real count;    /* of the points that are within the margin; the deepest is first */
    int max_count; /* of any lane */
    real points[MAX_POINTS][CONTACT_POINT_VALUES];
} pair_contacts;

typedef struct {
    int max_points;
    float manifold_angle;
} manifold_options;

/* Whether one axis shows the bodies to be farther apart than the margin. It costs one support
 * point. */
INLINE mask is_separating_axis(const convex_pair *pair, vector n, real margin) {
    real apart = dot(n, subtract(pair->offset, minkowski_support(pair, n, all_lanes()).w)) -
                 pair->convex_radius;
    return greater((apart - distance_tolerance(pair)) * pair->unit, margin);
}

INLINE void add_contact_point(const world_contact *contact, const contact_arms *at,
                              pair_contacts *result) {
    quantities values;
    set_point_values(contact, at, &values);
    real *point = result->points[result->max_count++];
    set_vector(point, vector_at(values.of[QUANTITY_POINT]));
    point[CONTACT_GAP] = values.of[QUANTITY_GAP][0];
}

/* Turns a solved distance into contact points, in the lanes that are `touching`. */
INLINE void find_contact_points(const convex_pair *pair, const convex_solution *solution,
                                mask touching, real margin, manifold_options options,
                                pair_contacts *result) {
    world_contact contact;
    place_contact(pair, solution, &contact);
    result->normal = contact.normal;
    if (!is_exact(shape_of(pair, SIDE_A)->family) || !is_exact(shape_of(pair, SIDE_B)->family)) {
        contact_arms at = main_arms(&contact); /* a smooth body touches at one point */
        add_contact_point(&contact, &at, result);
        result->count = one_if(touching);
        return;
    }
    manifold_request request = {
        manifold_sine(options.manifold_angle),
        choose(touching, (margin - contact.gap) * reciprocal(contact.unit), REAL(-1)), true,
        options.max_points};
    manifold m;
    m.motions = 0;
    find_manifold(pair, &solution->at, &request, &m);
    place_manifold(pair, &m);
    result->count = zero_unless(touching, m.count);
    ROLLED while (any_lane(greater(result->count, splat((scalar)result->max_count)))) {
        contact_arms at = point_arms(&contact, &m, &m.points[result->max_count]);
        add_contact_point(&contact, &at, result);
    }
}

/* Finds the contacts within `margin`, and returns the lanes that were solved. Unless it
 * `may_search`, it only follows `last` in the lanes of `warm`. That state is replaced with
 * the new one. */
INLINE mask collide_convex(const convex_pair *pair, real margin, manifold_options options,
                           bool may_search, mask warm, warm_state *last, pair_contacts *result) {
    convex_solution solution;
    solve_distance(pair, all_lanes(), warm, last, may_search, DETAIL_VALUES, &solution);
    *last = warm_state_of(pair, &solution);
    mask solved = solution.converged & is_finite(solution.value);
    mask touching =
        solved & mask_not(greater(pair->unit * (solution.value - pair->convex_radius), margin));
    result->count = REAL(0);
    result->max_count = 0;
    if (any_lane(touching)) {
        find_contact_points(pair, &solution, touching, margin, options, result);
    }
    return solved;
}

#endif

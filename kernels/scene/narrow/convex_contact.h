/* The narrow phase of one vector of convex pairs.
 *
 * It takes two loaded bodies that have been joined for the distance, and knows nothing of geoms or
 * of where its contacts go. So a body may as well be one part of a larger shape. */
#ifndef ABUT_SCENE_NARROW_CONVEX_CONTACT_H
#define ABUT_SCENE_NARROW_CONVEX_CONTACT_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_records.h"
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
#include "scene/narrow/tape.h"
#include "scene/narrow/two_boxes.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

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

/* What the contacts need of a solution, which can then leave a GPU's stack to the manifold. */
typedef struct {
    warm_state next;
    real distance; /* of the cores */
    mask solved;
} core_distance;

INLINE manifold_request solver_request(const world_contact *contact, mask touching, real margin,
                                       manifold_options options) {
    const manifold_request request = {
        manifold_sine(options.manifold_angle),
        choose(touching, (margin - contact->gap) * reciprocal(contact->unit), REAL(-1)), true,
        options.max_points};
    return request;
}

/* The manifold of two exact shapes, in the lanes that are `touching`. Unless it is null,
 * `provenances` gets each of MAX_POINTS points' for the tape. */
OUTLINED void add_manifold_points(const convex_pair *pair, contact_estimate main_contact,
                                  real distance, mask touching, real margin,
                                  manifold_options options, pair_contacts *result,
                                  real *provenances) {
    BORROW_SCRATCH(manifold_scratch, scratch, pair->scratch);
    world_contact contact;
    place_estimate(pair, &main_contact, distance, &contact);
    const manifold_request request = solver_request(&contact, touching, margin, options);
    facing_pair facing;
    manifold *m = find_manifold(pair, &main_contact, &request, 0, &facing, scratch);
    place_manifold(pair, m);

    result->normal = contact.normal;
    result->count = zero_unless(touching, m->count);
    ROLLED while (any_lane(greater(result->count, splat((scalar)result->max_count)))) {
        contact_arms at = point_arms(&contact, m, &m->points[result->max_count]);
        add_contact_point(&contact, &at, result);
    }
    ROLLED for (int k = 0; provenances && k < MAX_POINTS; k++) {
        const bool is_on_faces = m->has_faces && k < result->max_count;
        provenances[k] = is_on_faces ? provenance_of_point(&facing, &m->points[k]) : REAL(0);
    }
    RETURN_SCRATCH(scratch);
}

/* A smooth body touches at one point. */
INLINE void add_main_point(const convex_pair *pair, const contact_estimate *main_contact,
                           real distance, mask touching, pair_contacts *result) {
    world_contact contact;
    place_estimate(pair, main_contact, distance, &contact);
    result->normal = contact.normal;
    result->count = one_if(touching);
    contact_arms at = main_arms(&contact);
    add_contact_point(&contact, &at, result);
}

INLINE core_distance solve_cores(const convex_pair *pair, mask wanted, bool may_search, mask warm,
                                 warm_state last) {
    convex_solution solution;
    solve_distance(pair, wanted, warm, &last, may_search, DETAIL_VALUES, &solution);
    mask solved = solution.converged & is_finite(solution.value);
    core_distance found = {warm_state_of(pair, &solution), solution.value, solved};
    return found;
}

/* These are apart so that a kernel which never searches has neither EPA's code nor its stack. */
OUTLINED_ON_GPU core_distance follow_cores(const convex_pair *pair, mask warm, warm_state last) {
    return solve_cores(pair, all_lanes(), false, warm, last);
}

OUTLINED_ON_GPU core_distance search_cores(const convex_pair *pair, mask warm, warm_state last) {
    return solve_cores(pair, all_lanes(), true, warm, last);
}

INLINE bool are_two_boxes(const convex_pair *pair) {
    return has_trait(shape_of(pair, SIDE_A)->family, TRAIT_EXACT_BOX) &&
           has_trait(shape_of(pair, SIDE_B)->family, TRAIT_EXACT_BOX);
}

/* Two boxes that are beyond the margin need no witness. They leave no warm state to follow. */
INLINE core_distance part_boxes(const convex_pair *pair, real margin, warm_state last) {
    core_distance found = {last, REAL(0), no_lanes()};
    found.solved = solve_two_boxes(pair, &found.next.at, &found.distance);
    found.solved |= greater(pair->unit * found.distance, margin);
    return found;
}

/* Unless it `may_search`, this only follows `last` in the lanes of `warm`.
 *
 * On a GPU it borrows from `pair->scratch`, as add_manifold_points does, and has returned all by
 * its end. Any of a warp's threads may call either. */
INLINE core_distance find_core_distance(const convex_pair *pair, real margin, bool may_search,
                                        mask warm, const warm_state *last) {
    return may_search            ? search_cores(pair, warm, *last)
           : are_two_boxes(pair) ? part_boxes(pair, margin, *last)
                                 : follow_cores(pair, warm, *last);
}

INLINE mask is_within_margin(const convex_pair *pair, const core_distance *found, real margin) {
    return found->solved &
           mask_not(greater(pair->unit * (found->distance - pair->convex_radius), margin));
}

/* A pair with a smooth body has only its main point. */
INLINE bool has_manifold(const convex_pair *pair) {
    return is_exact(shape_of(pair, SIDE_A)->family) && is_exact(shape_of(pair, SIDE_B)->family);
}

#endif

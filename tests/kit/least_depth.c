/* Proves that a depth is the least, by branch and bound over the sphere of directions.
 *
 * The depth along n is the support function of the Minkowski difference a - b, so any point w of
 * that set bounds it from below by n·w. Over a spherical triangle, a positive n·w is least at a
 * vertex. So a triangle is cleared once one point's bound is high enough at all three vertices. */
#include <string.h>

#include "certificate.h"

/* The search rules out any depth that is less by this share. The certificate's local conditions
 * give the remaining digits. */
#define RESOLUTION 1e-3
#define MOST_SUBDIVISIONS 40

typedef struct {
    placed_body body[SIDES];
    double
        own_point[3]; /* witness_a - witness_b, the point of the difference that gave the depth */
    double cleared;   /* the bound that clears a triangle */
    double refuted;   /* a depth below this disproves the result */
    double least;     /* of the depths met */
} depth_search;

/* How far b must move along a unit direction to be clear of a, and the difference's support point.
 */
static double depth_along(const depth_search *search, const double *direction, double *point) {
    double opposite[3];
    double on_b[3];
    scale_vector(-1, direction, opposite);
    (void)support_function(&search->body[SIDE_A], direction, point);
    (void)support_function(&search->body[SIDE_B], opposite, on_b);
    combine(1, point, -1, on_b, point);
    return dot(direction, point);
}

static bool clears(const depth_search *search, const double *point, double triangle[3][3]) {
    return dot(triangle[0], point) >= search->cleared &&
           dot(triangle[1], point) >= search->cleared && dot(triangle[2], point) >= search->cleared;
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_SUBDIVISIONS bounds it */
static void search_triangle(depth_search *search, double triangle[3][3], int subdivisions) {
    if (search->least < search->refuted || clears(search, search->own_point, triangle)) {
        return;
    }
    double middle[3];
    double point[3];
    combine(1, triangle[0], 1, triangle[1], middle);
    combine(1, middle, 1, triangle[2], middle);
    normalise(middle, 3);
    search->least = fmin(search->least, depth_along(search, middle, point));
    if (clears(search, point, triangle)) {
        return;
    }
    require(subdivisions < MOST_SUBDIVISIONS, "the search for a lesser depth does not end");
    double midpoints[3][3];
    for (int k = 0; k < 3; k++) {
        combine(1, triangle[(k + 1) % 3], 1, triangle[(k + 2) % 3], midpoints[k]);
        normalise(midpoints[k], 3);
    }
    search_triangle(search, midpoints, subdivisions + 1);
    for (int k = 0; k < 3; k++) {
        double part[3][3];
        memcpy(part, midpoints, sizeof part);
        memcpy(part[k], triangle[k], sizeof part[k]);
        search_triangle(search, part, subdivisions + 1);
    }
}

void certify_least_depth(proof *p, const convex_pair *pair, const pair_result *result) {
    const pair_values *v = &result->values;
    double allowed = tolerances_of(pair, ABUT_FLOAT64).distance;
    double depth = -v->measure;
    depth_search search = {.body = {body_of(pair, SIDE_A), body_of(pair, SIDE_B)}};
    if (!(depth > allowed) || is_plane(&search.body[SIDE_A]) || is_plane(&search.body[SIDE_B])) {
        return;
    }

    /* DEEP excuses a lesser depth only if that too is beyond a quarter of the thinner width. */
    if (has_flag(result, ABUT_STATUS_DEEP)) {
        depth = fmin(depth, shallow_limit(pair));
    }
    combine(1, v->witness[SIDE_A], -1, v->witness[SIDE_B], search.own_point);
    search.least = depth;
    search.refuted = depth - allowed;
    search.cleared = (1 - RESOLUTION) * search.refuted;
    for (int octant = 0; octant < 8; octant++) {
        double triangle[3][3] = {{0}};
        for (int k = 0; k < 3; k++) {
            triangle[k][k] = octant >> k & 1 ? -1 : 1;
        }
        search_triangle(&search, triangle, 0);
    }
    claim_below(p, "the least depth", depth - search.least, allowed);
}

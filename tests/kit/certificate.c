#include "certificate.h"

#include <string.h>

/* A pair's bodies in the world, and the line between their centres. */
typedef struct {
    placed_body body[SIDES];
    double center[SIDES][3];
    double r[3];
    bool grows[SIDES]; /* in the growth query, all but a plane */
    tolerances allowed;
} geometry;

tolerances tolerances_of(const convex_pair *pair, abut_precision precision) {
    accuracy promised = accuracy_of(precision);
    double centers[SIDES][3];
    double radii = 0;
    double smaller_radius = INFINITY;
    for (int side = 0; side < SIDES; side++) {
        placed_body placed = body_of(pair, side);
        world_center(&placed, centers[side]);
        radii += placed.body->outer_radius;
        if (!is_plane(&placed)) {
            smaller_radius = fmin(smaller_radius, placed.body->outer_radius);
        }
    }
    tolerances t = {.rounding = promised.rounding,
                    .length = fmax(radii, distance_between(centers[SIDE_A], centers[SIDE_B])),
                    .alpha = promised.alpha,
                    .direction = promised.direction,
                    .derivative = promised.derivative};
    t.distance = promised.distance * smaller_radius + LENGTH_ROUNDINGS * t.rounding * t.length;
    return t;
}

static geometry geometry_of(const pair_solver *solver, const convex_pair *pair) {
    geometry g = {.allowed = tolerances_of(pair, solver->on.precision)};
    for (int side = 0; side < SIDES; side++) {
        g.body[side] = body_of(pair, side);
        g.grows[side] = solver->query == QUERY_GROWTH && !is_plane(&g.body[side]);
        world_center(&g.body[side], g.center[side]);
    }
    combine(1, g.center[SIDE_B], -1, g.center[SIDE_A], g.r);
    return g;
}

static bool both_grow(const geometry *g) { return g->grows[SIDE_A] && g->grows[SIDE_B]; }

/* The normal is from a to b, so it points out of a and into b. */
static void outward_normal(const pair_values *v, int side, double *outward) {
    scale_vector((side == SIDE_A ? 1 : -1) / norm(v->normal), v->normal, outward);
}

double shallow_limit(const convex_pair *pair) {
    double width =
        fmin(body_of(pair, SIDE_A).body->least_width, body_of(pair, SIDE_B).body->least_width);
    return width / 4;
}

/* float32 stops searching a deep overlap once it is within 1%, and flags it DEEP. Its witnesses may
 * then lie that far off the surfaces. This is 0 for any other result. */
static double early_stop_slack(const pair_solver *solver, const convex_pair *pair,
                               const pair_result *result) {
    double depth = -result->values.measure;
    bool deep = has_flag(result, ABUT_STATUS_DEEP) && depth > shallow_limit(pair);
    return solver->on.precision == ABUT_FLOAT32 && deep ? depth / 100 : 0;
}

/* How far a point is off a body's surface, if it may lie up to `sunk` under it. */
static double off_surface_by(const placed_body *placed, const double *point, double sunk) {
    double height = height_above_surface(placed, point);
    return worse(height, -height - sunk);
}

/* How far each body reaches from its centre along its outward normal. A plane's reach is 0. */
static void find_reaches(const geometry *g, const pair_values *v, double reach[SIDES]) {
    for (int side = 0; side < SIDES; side++) {
        double outward[3];
        double point[3];
        outward_normal(v, side, outward);
        reach[side] =
            support_function(&g->body[side], outward, point) - dot(outward, g->center[side]);
    }
}

/* Where the contact point is, given its witnesses: on a scaled body, or midway for the distance. */
static void point_of_witnesses(const geometry *g, double alpha, const double *on_a,
                               const double *on_b, double *point) {
    if (g->grows[SIDE_A]) {
        combine(1 - alpha, g->center[SIDE_A], alpha, on_a, point);
    } else if (g->grows[SIDE_B]) {
        combine(1 - alpha, g->center[SIDE_B], alpha, on_b, point);
    } else {
        combine(0.5, on_a, 0.5, on_b, point);
    }
}

/* The gap is measured along the line of centres if both bodies grow, and else along the normal. */
static void gap_direction(const geometry *g, const pair_values *v, double *direction) {
    memcpy(direction, both_grow(g) ? g->r : v->normal, sizeof(double[3]));
    normalise(direction, 3);
}

static double gap_of(const pair_solver *solver, const pair_values *v) {
    return solver->query == QUERY_GROWTH ? v->gap : v->measure;
}

static void certify_growth(proof *p, const geometry *g, const pair_values *v,
                           const double reach[SIDES], double approach) {
    const tolerances *allowed = &g->allowed;
    double alpha = v->measure;
    double reaches = reach[SIDE_A] + reach[SIDE_B];
    /* The poses' own rounding moves the centres, which matters where α is small. */
    double rounding = 2 * allowed->rounding * (allowed->length + norm(g->center[SIDE_B]));
    claim_near(p, "α, by the support planes", alpha, approach / reaches,
               allowed->alpha * fabs(alpha) + rounding / reaches);
    double gap = both_grow(g) ? (1 - 1 / alpha) * norm(g->r) : approach - reaches;
    claim_near(p, "gap", v->gap, gap, allowed->alpha * allowed->length);
    double separation = both_grow(g) ? (1 - 1 / alpha) * approach : gap;
    claim_near(p, "separation", v->separation, separation, allowed->distance);
    for (int side = 0; side < SIDES; side++) {
        double slope = radial_slope(&g->body[side], v->witness[side]);
        claim_near(p, "multipliers", v->multipliers[side], alpha * reach[side] / (reaches * slope),
                   allowed->direction * fmax(1, fabs(alpha)));
    }
}

void certify_values(proof *p, const pair_solver *solver, const convex_pair *pair,
                    const pair_result *result) {
    geometry g = geometry_of(solver, pair);
    const pair_values *v = &result->values;
    bool growth = solver->query == QUERY_GROWTH;
    int possible_flags = DEGENERATE | (growth ? 0 : ABUT_STATUS_DEEP);
    claim(p, "status", !has_flag(result, ~possible_flags));
    claim(p, "DEEP only in overlap", !has_flag(result, ABUT_STATUS_DEEP) || v->measure < 0);
    claim_near(p, "the normal's length", norm(v->normal), 1, g.allowed.alpha);
    if (!isfinite(p->error)) {
        return;
    }

    /* The support planes bound the measure from below. */
    double reach[SIDES];
    find_reaches(&g, v, reach);
    double approach = dot(v->normal, g.r) / norm(v->normal);
    if (growth) {
        certify_growth(p, &g, v, reach, approach);
    } else {
        claim_near(p, "distance, by the support planes", v->measure,
                   approach - reach[SIDE_A] - reach[SIDE_B], g.allowed.distance);
    }

    /* The witnesses bound it from above: they are on the bodies, and the gap apart. */
    double off_surface = growth ? g.allowed.alpha * g.allowed.length : g.allowed.distance;
    double expected[3];
    gap_direction(&g, v, expected);
    combine(1, v->witness[SIDE_A], gap_of(solver, v), expected, expected);
    claim_near_vector(p, "witnesses the gap apart", v->witness[SIDE_B], expected, off_surface);
    point_of_witnesses(&g, v->measure, v->witness[SIDE_A], v->witness[SIDE_B], expected);
    claim_near_vector(p, "point", v->point, expected, off_surface * fmax(1, fabs(v->measure)));

    /* A witness that is one of many need only be as deep as the true one, which is shown by now.
     * Nor is the normal pinned down where float32 stops a deep search early. */
    double slack = early_stop_slack(solver, pair, result);
    bool is_pinned = !has_flag(result, ABUT_STATUS_WITNESS_JACOBIAN_INVALID) && slack == 0;
    for (int side = 0; side < SIDES; side++) {
        double outward[3];
        outward_normal(v, side, outward);
        claim_below(p, "witness on its surface",
                    off_surface_by(&g.body[side], v->witness[side], 0) - slack, off_surface);
        if (is_pinned || is_plane(&g.body[side])) {
            claim_below(p, "normal to the surface at the witness",
                        normal_cone_error(&g.body[side], v->witness[side], outward),
                        g.allowed.direction);
        }
    }
}

void certify_gradient(proof *p, const pair_solver *solver, const convex_pair *pair,
                      const pair_result *result) {
    geometry g = geometry_of(solver, pair);
    const pair_values *v = &result->values;
    double reach[SIDES];
    find_reaches(&g, v, reach);
    double rate = solver->query == QUERY_GROWTH ? 1 / (reach[SIDE_A] + reach[SIDE_B]) : 1;
    for (int side = 0; side < SIDES; side++) {
        const pose *frame = &pair->pose[side];
        double force[3];
        double lever[3];
        double torque[3];
        outward_normal(v, side, force);
        scale_vector(-rate, force, force);
        combine(1, v->point, -1, frame->position, lever);
        cross(lever, force, torque);
        rotate(frame->rotation, -1, force, force);
        rotate(frame->rotation, -1, torque, torque);
        double allowed = g.allowed.direction * rate * fmax(1, norm(lever));
        claim_near_vector(p, "d_measure by turning", result->gradient[side], torque, allowed);
        claim_near_vector(p, "d_measure by sliding", result->gradient[side] + 3, force, allowed);
    }
}

/* Whether either body has a flat face that is level to within `angle`. */
static bool has_level_face(const geometry *g, const pair_values *v, double angle) {
    bool found = false;
    for (int side = 0; side < SIDES; side++) {
        double outward[3];
        outward_normal(v, side, outward);
        found |= room_on_level_face(&g->body[side], outward, angle, v->point) > -INFINITY;
    }
    return found;
}

/* Where the manifold is a line between two segments, a bound on the angle between them, seen along
 * the normal. Otherwise 0. */
static double manifold_skew(const pair_solver *solver, const convex_pair *pair,
                            const pair_result *result) {
    geometry g = geometry_of(solver, pair);
    const pair_values *v = &result->values;
    if (result->manifold_count != 2 || has_level_face(&g, v, solver->manifold_angle)) {
        return 0;
    }
    double segments[SIDES][3] = {{0}};
    for (int side = 0; side < SIDES; side++) {
        double outward[3];
        outward_normal(v, side, outward);
        if (!most_level_segment(&g.body[side], outward, segments[side])) {
            return 0;
        }
    }
    double across[3];
    cross(segments[SIDE_A], segments[SIDE_B], across);

    /* Each segment is foreshortened by its tilt, and the offset goes as the angle's tangent. */
    return fabs(dot(across, v->normal)) / pow(cos(solver->manifold_angle), 3);
}

void certify_manifold_points(proof *p, const pair_solver *solver, const convex_pair *pair,
                             const pair_result *result) {
    geometry g = geometry_of(solver, pair);
    const pair_values *v = &result->values;
    double allowed = g.allowed.distance;
    double gap = gap_of(solver, v);
    double along[3];
    gap_direction(&g, v, along);

    /* At each end of two askew segments, one witness is off its body by the skew over that length,
     * and at most by a tenth of the thinner body's inner radius. */
    double thinner = fmin(g.body[SIDE_A].body->least_width, g.body[SIDE_B].body->least_width);
    double length =
        distance_between(v->manifold_witness[SIDE_A][0], v->manifold_witness[SIDE_A][1]);
    double skew = fmin(manifold_skew(solver, pair, result) * length, thinner / 2 / 10);

    for (int k = 0; k < MANIFOLD_POINTS && k < result->manifold_count; k++) {
        const double *on_a = v->manifold_witness[SIDE_A][k];
        const double *on_b = v->manifold_witness[SIDE_B][k];
        double heights[SIDES];
        for (int side = 0; side < SIDES; side++) {
            /* A rounded body's witness is a convex radius from its core along the pair's normal,
             * and so under a surface that tilts by up to the manifold's angle. */
            double sunk = g.body[side].body->convex_radius * (1 - cos(solver->manifold_angle));
            heights[side] = off_surface_by(&g.body[side], v->manifold_witness[side][k], sunk) -
                            early_stop_slack(solver, pair, result);
        }
        claim_below(p, "manifold point on one body", fmin(heights[SIDE_A], heights[SIDE_B]),
                    allowed);
        claim_below(p, "manifold point on both bodies",
                    fmax(heights[SIDE_A], heights[SIDE_B]) - skew, allowed);

        /* Beyond the main contact's gap, the witnesses are apart along the normal alone. */
        double expected[3];
        double clearance = (v->manifold_gap[k] - gap) * dot(along, v->normal);
        combine(gap, along, clearance, v->normal, expected);
        combine(1, expected, 1, on_a, expected);
        claim_near_vector(p, "manifold_gap", on_b, expected, allowed);
        point_of_witnesses(&g, v->measure, on_a, on_b, expected);
        claim_near_vector(p, "manifold_points", v->manifold_points[k], expected,
                          allowed * fmax(1, fabs(v->measure)));
    }
}

/* Whether two level faces plainly share some area, seen along the normal. It tries points between
 * the centres, so it can miss a small overlap but never finds a false one. */
static bool faces_overlap(const geometry *g, const pair_values *v, double angle) {
    enum { PROBES = 5 };
    const double plain_room = 0.01;
    for (int probe = 0; probe < PROBES; probe++) {
        double room = INFINITY;
        for (int side = 0; side < SIDES; side++) {
            double outward[3];
            double point[3];
            outward_normal(v, side, outward);
            combine(1, v->witness[side], -1, v->witness[SIDE_A], point);
            combine(1, point, 1, g->center[SIDE_A], point);
            combine(1, point, probe / (PROBES - 1.0), g->r, point);
            room = fmin(room, room_on_level_face(&g->body[side], outward, angle, point));
        }
        if (room > plain_room) {
            return true;
        }
    }
    return false;
}

void certify_manifold_order(proof *p, const pair_solver *solver, const convex_pair *pair,
                            const pair_result *result) {
    const pair_values *v = &result->values;
    double allowed = tolerances_of(pair, solver->on.precision).distance;
    double gap = gap_of(solver, v);
    claim_near(p, "the manifold's deepest point first", v->manifold_gap[0], gap, allowed);
    for (int k = 1; k < MANIFOLD_POINTS && k < result->manifold_count; k++) {
        claim_below(p, "no manifold point deeper than the contact", gap - v->manifold_gap[k],
                    allowed);
        for (int earlier = 0; earlier < k; earlier++) {
            claim(p, "distinct manifold points",
                  distance_between(v->manifold_points[k], v->manifold_points[earlier]) > 0);
        }
    }
}

void certify_manifold_extent(proof *p, const pair_solver *solver, const convex_pair *pair,
                             const pair_result *result) {
    geometry g = geometry_of(solver, pair);
    const pair_values *v = &result->values;
    double count = result->manifold_count;
    claim(p, "manifold_count", count >= 1 && count <= MANIFOLD_POINTS);
    claim(p, "manifold_dim", result->manifold_dimension == fmin(count - 1, 2));
    claim(p, "normal_cone_dim",
          result->normal_cone_dimension >= 0 && result->normal_cone_dimension <= 2 &&
              (result->normal_cone_dimension > 0) ==
                  has_flag(result, ABUT_STATUS_NORMAL_JACOBIAN_INVALID));
    const double plainly_level = 0.99 * solver->manifold_angle;
    claim(p, "a polygon between level faces", count >= 3 || !faces_overlap(&g, v, plainly_level));
    for (int k = (int)fmax(count, 1); k < MANIFOLD_POINTS; k++) {
        const char *subject = "the manifold's padding";
        claim_near(p, subject, v->manifold_gap[k], v->manifold_gap[0], 0);
        claim_near_vector(p, subject, v->manifold_points[k], v->manifold_points[0], 0);
        for (int side = 0; side < SIDES; side++) {
            claim_near_vector(p, subject, v->manifold_witness[side][k],
                              v->manifold_witness[side][0], 0);
        }
    }
}

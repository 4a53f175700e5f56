#include "bounds_check.h"

#include "accuracy.h"
#include "convex_pairs.h"

/* How much larger than the least a bound may be. */
#define FEW_ROUNDINGS 256
/* A support point that takes a search is only this accurate. */
#define SEARCHED_SUPPORT_ERROR 1e-8

typedef struct {
    double lower[3];
    double upper[3];
    double center[3];
    double radius;
} body_bounds;

static void prove_aabb(proof *p, const placed_body *placed, const body_bounds *got, double slack) {
    for (int axis = 0; axis < 3; axis++) {
        double direction[3] = {0};
        double point[3];
        direction[axis] = 1;
        double upper_excess = got->upper[axis] - support_function(placed, direction, point);
        direction[axis] = -1;
        double lower_excess = -got->lower[axis] - support_function(placed, direction, point);
        claim(p, "an AABB that holds its body", upper_excess >= 0 && lower_excess >= 0);
        claim_below(p, "the least AABB", worse(upper_excess, lower_excess), slack);
    }
}

/* A hull's farthest point lies beyond one of its vertices. */
static void prove_hulls_sphere(proof *p, const placed_body *placed, const body_bounds *got,
                               double slack) {
    const convex_body *body = placed->body;
    double center[3];
    double farthest = 0;
    world_center(placed, center);
    for (int k = 0; k < body->vertex_count; k++) {
        farthest = fmax(farthest, distance_between(body->vertices[k], body->center));
    }
    claim_near_vector(p, "the bounding sphere's centre", got->center, center, slack);
    claim_near(p, "the bounding sphere's radius", got->radius, farthest + body->convex_radius,
               slack);
}

static void find_bounds(backend on, const int32_t *kinds, const pose *poses, int64_t count,
                        body_bounds *found) {
    abut_shapes *table = table_with_hulls();
    mirror kind_rows = mirror_integers(on, kinds, (size_t)count * sizeof *kinds);
    mirror pose_rows = mirror_reals(on, poses, (size_t)count * sizeof *poses);
    mirror found_rows = mirror_outputs(on, found, (size_t)count * sizeof *found);
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = count;
    geoms.precision = on.precision;
    geoms.shape_idx = mirrored_field(&kind_rows, kinds, sizeof *kinds, 0);
    geoms.pos = mirrored_field(&pose_rows, poses->position, sizeof *poses, 0);
    geoms.rot = mirrored_field(&pose_rows, poses->rotation, sizeof *poses, 0);
    abut_bounds_state bounds = abut_default_bounds();
    bounds.aabb_min = mirrored_field(&found_rows, found->lower, sizeof *found, 0);
    bounds.aabb_max = mirrored_field(&found_rows, found->upper, sizeof *found, 0);
    bounds.center = mirrored_field(&found_rows, found->center, sizeof *found, 0);
    bounds.radius = mirrored_field(&found_rows, &found->radius, sizeof *found, 0);
    abut_error error;
    abut_result code = abut_bounds(on.context, table, &geoms, &bounds, NULL, &error);
    require(code == ABUT_OK, error.message);
    close_mirror(&found_rows, found);
    close_mirror(&pose_rows, NULL);
    close_mirror(&kind_rows, NULL);
    abut_shapes_destroy(table);
}

proof check_bounds(backend on, int64_t rounds) {
    enum { BOUNDED_KINDS = KINDS_WITH_HULLS - 1 };
    int64_t count = rounds * BOUNDED_KINDS;
    int32_t *kinds = zeroed(count, sizeof *kinds);
    pose *poses = zeroed(count, sizeof *poses);
    body_bounds *found = zeroed(count, sizeof *found);
    uint64_t seed = 1;
    for (int64_t k = 0; k < count; k++) {
        int32_t place = (int32_t)(k % BOUNDED_KINDS);
        kinds[k] = place < BODY_PLANE ? place : place + 1;
        random_unit(&seed, poses[k].position, 3);
        poses[k].rotation[0] = 1;
        if (k >= BOUNDED_KINDS) {
            random_unit(&seed, poses[k].rotation, 4);
        }
        round_pose(&poses[k]);
    }
    find_bounds(on, kinds, poses, count, found);

    proof whole = {0};
    double slack = FEW_ROUNDINGS * accuracy_of(on.precision).rounding;
    for (int64_t k = 0; k < count; k++) {
        placed_body placed = {convex_body_of((body_kind)kinds[k]), poses[k]};
        proof p = {0};
        prove_aabb(&p, &placed, &found[k],
                   slack + (kinds[k] == BODY_SUPERELLIPSOID ? SEARCHED_SUPPORT_ERROR : 0));
        if (is_hull(placed.body)) {
            prove_hulls_sphere(&p, &placed, &found[k], slack);
        }
        merge_proof(&whole, p, k);
    }
    free(kinds);
    free(poses);
    free(found);
    return whole;
}

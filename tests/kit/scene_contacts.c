/* Proves a scene's contacts. Each pair's run of them is read as a distance and its manifold, and is
 * then held to the same certificate and reference as a query's result. */
#include <string.h>

#include "scene_check.h"

/* These do not excuse anything. They show that the crowds give the scene real work. */
#define LEAST_CONTACTS_PER_GEOM 0.5
#define LEAST_WITH_MANIFOLD 0.03 /* as a share of the pairs in contact */
#define MOST_UNLIKE 0.1          /* likewise, of those that a flag frees from the reference */

void collide_step(const scene_suite *suite, backend on, abut_scene *scene, int step,
                  contact_indices *indices, contact_reals *reals) {
    const environment *envs = suite->steps[step].envs;
    size_t count = (size_t)suite->env_count;
    const int unwritten = 0x7f;
    memset(indices, unwritten, count * sizeof *indices);
    mirror inputs = mirror_reals(on, envs, count * sizeof *envs);
    mirror index_rows = mirror_integers(on, indices, count * sizeof *indices);
    mirror real_rows = mirror_outputs(on, reals, count * sizeof *reals);
    abut_geoms_state geoms = mirrored_geoms(suite, on, &inputs, envs);
    abut_collisions_state found = abut_default_collisions();
    found.max_contacts = MOST_CONTACTS;
    found.pad = 1;
    found.n_contacts = mirrored_field(&index_rows, &indices->count, 0, sizeof *indices);
    found.status = mirrored_field(&index_rows, &indices->status, 0, sizeof *indices);
    found.geom_a = mirrored_field(&index_rows, &indices->geoms[0][SIDE_A], sizeof *indices->geoms,
                                  sizeof *indices);
    found.geom_b = mirrored_field(&index_rows, &indices->geoms[0][SIDE_B], sizeof *indices->geoms,
                                  sizeof *indices);
    found.pos = mirrored_field(&real_rows, reals->of->position, sizeof(contact), sizeof *reals);
    found.normal = mirrored_field(&real_rows, reals->of->normal, sizeof(contact), sizeof *reals);
    found.penetration =
        mirrored_field(&real_rows, &reals->of->penetration, sizeof(contact), sizeof *reals);
    abut_error error;
    require(abut_scene_collide(scene, &geoms, &found, NULL, &error) == ABUT_OK, error.message);
    close_mirror(&inputs, NULL);
    close_mirror(&index_rows, indices);
    close_mirror(&real_rows, reals);
}

static pair_result result_of_contacts(proof *p, const contact *contacts, int count) {
    pair_result result = {.manifold_count = count};
    pair_values *v = &result.values;
    scale_vector(-1, contacts->normal, v->normal);
    for (int k = 0; k < MANIFOLD_POINTS; k++) {
        const contact *c = &contacts[k < count ? k : 0];
        claim_near_vector(p, "one normal for a pair", c->normal, contacts->normal, 0);
        v->manifold_gap[k] = -c->penetration;
        memcpy(v->manifold_points[k], c->position, sizeof c->position);
        combine(1, c->position, c->penetration / 2, v->normal, v->manifold_witness[SIDE_A][k]);
        combine(1, c->position, -c->penetration / 2, v->normal, v->manifold_witness[SIDE_B][k]);
    }
    v->measure = v->manifold_gap[0];
    memcpy(v->point, v->manifold_points[0], sizeof v->point);
    memcpy(v->witness[SIDE_A], v->manifold_witness[SIDE_A][0], sizeof v->point);
    memcpy(v->witness[SIDE_B], v->manifold_witness[SIDE_B][0], sizeof v->point);
    return result;
}

/* A scene gives no flags for its pairs. So a pair has those that the same back end's distance query
 * raises for it, which check_convex keeps from being raised wholesale. */
static double query_status(pair_solver solver, backend on, const convex_pair *pair) {
    pair_result result;
    solver.on = on;
    solve_pairs(&solver, pair, 1, &result, NULL);
    return result.status;
}

/* As in MuJoCo, each end of a capsule is a ball that can touch a plane, whatever the tilt. */
static bool is_capsule_and_plane(const convex_pair *pair) {
    return fmin(pair->kind[SIDE_A], pair->kind[SIDE_B]) == BODY_CAPSULE &&
           fmax(pair->kind[SIDE_A], pair->kind[SIDE_B]) == BODY_PLANE;
}

static int capsule_ends_within(const convex_pair *pair, double margin) {
    int side = pair->kind[SIDE_A] == BODY_CAPSULE ? SIDE_A : SIDE_B;
    placed_body capsule = body_of(pair, side);
    placed_body plane = body_of(pair, side == SIDE_A ? SIDE_B : SIDE_A);
    int count = 0;
    for (int end = 0; end < capsule.body->vertex_count; end++) {
        double center[3];
        rotate(capsule.pose.rotation, 1, capsule.body->vertices[end], center);
        combine(1, center, 1, capsule.pose.position, center);
        count += height_above_surface(&plane, center) - capsule.body->convex_radius < margin;
    }
    return count;
}

/* A scene chooses its points from those of the whole manifold that are within the margin. */
static int points_within(const pair_solver *reference, const convex_pair *pair, double margin) {
    if (is_capsule_and_plane(pair)) {
        return capsule_ends_within(pair, margin);
    }
    const int32_t rows[SIDES] = {(int32_t)pair->kind[SIDE_A], (int32_t)pair->kind[SIDE_B]};
    abut_pairs_state state = abut_default_pairs();
    state.shapes_a = reference->table;
    state.shapes_b = reference->table;
    state.index_a = abut_single(&rows[SIDE_A]);
    state.index_b = abut_single(&rows[SIDE_B]);
    state.pos_a = abut_single(pair->pose[SIDE_A].position);
    state.pos_b = abut_single(pair->pose[SIDE_B].position);
    state.rot_a = abut_single(pair->pose[SIDE_A].rotation);
    state.rot_b = abut_single(pair->pose[SIDE_B].rotation);
    state.max_points = ABUT_MAX_POINTS;
    state.manifold_angle = reference->manifold_angle;
    int32_t count = 0;
    double gaps[ABUT_MAX_POINTS] = {0};
    abut_distances_state results = abut_default_distances();
    results.manifold_count = abut_single(&count);
    results.manifold_gap = abut_single(gaps);
    abut_error error;
    require(abut_distance(reference->on.context, &state, &results, NULL, &error) == ABUT_OK,
            error.message);
    int within = 0;
    for (int k = 0; k < count; k++) {
        within += gaps[k] < margin;
    }
    return within < MANIFOLD_POINTS ? within : MANIFOLD_POINTS;
}

/* Whether the scene has as many points as the reference, here or at a pose a rounding away. */
static bool has_every_point(const pair_solver *reference, abut_precision precision,
                            const near_pair *near, const pair_result *got) {
    const pair_values *expected = &near->expected.values;
    tolerances allowed = tolerances_of(&near->pair, precision);
    if (got->manifold_count == MANIFOLD_POINTS ||
        (near->expected.manifold_count == 1 && !is_capsule_and_plane(&near->pair))) {
        return true;
    }

    /* A first point that is elsewhere but as deep has tied with the contact, and stands for both.
     */
    bool tied =
        distance_between(got->values.point, expected->manifold_points[0]) > allowed.distance;
    uint64_t seed = 1;
    convex_pair nearby = near->pair;
    for (int k = 0; k < NEARBY_POSES; k++) {
        if (got->manifold_count + tied >=
            points_within(reference, &nearby, SCENE_MARGIN - allowed.distance)) {
            return true;
        }
        nearby = near->pair;
        nudge_pose(&seed, &nearby.pose[SIDE_B], rounding_nudge(precision));
    }
    return false;
}

/* Certifies the contacts, and holds their depth and normal to a range of the reference's. The first
 * position needs no more: it is on both bodies, and as deep as the reference's contact. */
static proof prove_against(const pair_solver *solver, const convex_pair *pair, pair_result got,
                           const pair_result *low, const pair_result *high, bool same_minimum) {
    tolerances allowed = tolerances_of(pair, solver->on.precision);
    int status = (int)got.status;
    proof p = {0};

    /* The first point may be any that ties for the deepest, as if the witness were one of many. */
    bool may_tie = got.manifold_count > 1 || high->manifold_count > 1;
    got.status = status | (may_tie ? ABUT_STATUS_WITNESS_JACOBIAN_INVALID : 0);
    certify_values(&p, solver, pair, &got);
    if (!holds(p)) {
        return p;
    }
    certify_manifold_points(&p, solver, pair, &got);
    certify_manifold_order(&p, solver, pair, &got);
    for (int k = 0; k < MANIFOLD_POINTS; k++) {
        claim_below(&p, "contacts within the margin", got.values.manifold_gap[k] - SCENE_MARGIN,
                    allowed.distance);
    }
    if (!same_minimum) {
        return p;
    }
    claim_in_range(&p, "penetration", &got.values.measure, &low->values.measure,
                   &high->values.measure, 1, allowed.distance);
    if (!(status & ABUT_STATUS_NORMAL_JACOBIAN_INVALID)) {
        bool flat = status & ABUT_STATUS_WITNESS_JACOBIAN_INVALID;
        claim_in_range(&p, "normal", got.values.normal, low->values.normal, high->values.normal, 3,
                       flat ? allowed.derivative : allowed.direction);
    }
    return p;
}

/* Proves one near pair's run of contacts. Sets `unlike` if a flag freed it from the reference. */
static proof prove_run(const scene_suite *suite, backend on, const near_pair *near,
                       const contact *contacts, int count, bool *unlike) {
    const pair_result *expected = &near->expected;
    pair_solver solver = suite->reference;
    solver.on = on;
    if (is_capsule_and_plane(&near->pair)) {
        solver.manifold_angle = M_PI / 2;
    }
    proof p = {0};
    *unlike = false;
    if (count == 0) {
        claim_below(&p, "a missing pair", SCENE_MARGIN - expected->values.measure,
                    tolerances_of(&near->pair, on.precision).distance);
        return p;
    }
    claim(&p, "at most max_points for a pair", count <= MANIFOLD_POINTS);
    pair_result got = result_of_contacts(&p, contacts, count);
    bool same_minimum = true;
    proof against = prove_against(&solver, &near->pair, got, expected, expected, same_minimum);
    if (!holds(against)) {
        got.status = query_status(suite->reference, on, &near->pair);
        solution_range range =
            range_within_rounding(&suite->reference, &near->pair, on.precision, expected);
        same_minimum = !is_another_minimum(&near->pair, on.precision, &got, expected);
        against = prove_against(&solver, &near->pair, got, &range.low.result, &range.high.result,
                                same_minimum);
        *unlike = true;
    }
    merge_proof(&p, against, near->env);
    if (same_minimum && !has_flag(&got, ABUT_STATUS_NORMAL_JACOBIAN_INVALID)) {
        claim(&p, "every manifold point within the margin",
              has_every_point(&suite->reference, on.precision, near, &got));
    }
    return p;
}

static void prove_padding(proof *p, const contact_indices *indices, const contact_reals *reals) {
    for (int k = indices->count; k < MOST_CONTACTS; k++) {
        const contact *c = &reals->of[k];
        claim(p, "the padding",
              indices->geoms[k][SIDE_A] == -1 && indices->geoms[k][SIDE_B] == -1 &&
                  norm(c->position) + norm(c->normal) + fabs(c->penetration) == 0);
    }
}

static bool is_contact_of(const contact_indices *indices, int k, const near_pair *near) {
    return k < indices->count && indices->geoms[k][SIDE_A] == near->geoms[SIDE_A] &&
           indices->geoms[k][SIDE_B] == near->geoms[SIDE_B];
}

proof prove_contacts(const scene_suite *suite, backend on, int step, const contact_indices *indices,
                     const contact_reals *reals) {
    const near_pair *near = suite->steps[step].near;
    const near_pair *end = near + suite->steps[step].near_count;
    struct {
        double contacts, touching, with_manifold, unlike;
    } tally = {0};
    proof whole = {0};
    for (int64_t env = 0; env < suite->env_count; env++) {
        proof p = {0};
        claim(&p, "status", indices[env].status == 0);
        claim(&p, "n_contacts", indices[env].count >= 0 && indices[env].count <= MOST_CONTACTS);
        if (!holds(p)) {
            merge_proof(&whole, p, env);
            return whole;
        }

        /* The near pairs are in the contacts' order, so each takes the next run, or an empty one.
         */
        int next = 0;
        for (; near < end && near->env == env; near++) {
            int first = next;
            while (is_contact_of(&indices[env], next, near)) {
                next++;
            }
            bool unlike = false;
            merge_proof(
                &p, prove_run(suite, on, near, reals[env].of + first, next - first, &unlike), env);
            tally.touching += next > first;
            tally.with_manifold += next > first + 1;
            tally.unlike += unlike;
        }
        claim(&p, "only near pairs, in order", next == indices[env].count);
        prove_padding(&p, &indices[env], &reals[env]);
        tally.contacts += next;
        merge_proof(&whole, p, env);
    }
    double geoms = suite->geom_count * (double)suite->env_count;
    proof shares = {0};
    claim(&shares, "enough contacts", tally.contacts >= LEAST_CONTACTS_PER_GEOM * geoms);
    claim(&shares, "enough manifolds", tally.with_manifold >= LEAST_WITH_MANIFOLD * tally.touching);
    claim(&shares, "few pairs flagged", tally.unlike <= MOST_UNLIKE * tally.touching);
    if (holds(whole)) { /* otherwise a wrong contact says more */
        merge_proof(&whole, shares, -1);
    }
    return whole;
}

proof check_contacts(const scene_suite *suite, backend on, abut_broad_phase broad_phase) {
    abut_scene *scene = make_scene(suite, on, broad_phase, false);
    contact_indices *indices = zeroed(suite->env_count, sizeof *indices);
    contact_reals *reals = zeroed(suite->env_count, sizeof *reals);
    proof whole = {0};
    for (int step = 0; step < SCENE_STEPS; step++) {
        collide_step(suite, on, scene, step, indices, reals);
        proof p = prove_contacts(suite, on, step, indices, reals);
        merge_proof(&whole, p, p.item);
    }
    free(indices);
    free(reals);
    abut_scene_destroy(scene);
    return whole;
}

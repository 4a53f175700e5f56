/* Draws the crowds, and finds by brute force which of their pairs are near. */
#include "scene_check.h"

/* The deviation of positions, over the cube root of the count of geoms. */
#define CROWD_SPREAD 0.5
/* In radians. A scene's manifold_angle is 0.2. */
#define RESTING_TILT 0.05
#define STEP_MOTION 0.01

/* One is against the order of its geoms, two are parent and child, and one has the plane. */
const int32_t listed_pairs[LISTED_PAIRS][SIDES] = {{0, 3}, {4, 1}, {2, 5}, {1, 2}, {6, 10}, {7, 8}};

/* One of each kind, and then more of all but the plane. */
static body_kind kind_of_geom(int geom) {
    const int stride = 7; /* shares no factor with the count of kinds */
    return (body_kind)(geom < BODY_KINDS ? geom : geom * stride % BODY_PLANE);
}

convex_pair pair_of_geoms(const environment *env, int a, int b) {
    return (convex_pair){.kind = {kind_of_geom(a), kind_of_geom(b)},
                         .pose = {env->poses[a], env->poses[b]}};
}

/* Every third geom rests on an earlier one, so that there are manifolds. */
static void draw_environment(uint64_t *seed, int geom_count, environment *env) {
    for (int geom = 0; geom < geom_count; geom++) {
        placed_body placed = {.body = convex_body_of(kind_of_geom(geom))};
        for (int k = 0; k < 3; k++) {
            placed.pose.position[k] = CROWD_SPREAD * cbrt(geom_count) * gaussian(seed);
        }
        random_unit(seed, placed.pose.rotation, 4);
        if (geom > 1 && pick(seed, 3) == 0) {
            int under = pick(seed, geom - 1);
            placed_body lower = {convex_body_of(kind_of_geom(under)), env->poses[under]};
            rest_on(seed, &lower, &placed, RESTING_TILT, SCENE_MARGIN);
        }
        round_pose(&placed.pose);
        env->poses[geom] = placed.pose;
    }
    for (int dof = 0; dof < SCENE_DOFS; dof++) {
        for (int k = 0; k < TWIST; k++) {
            env->joints[dof][k] = round(64 * gaussian(seed)) / 64; /* exact in float32 */
        }
    }
}

/* The filters drop a parent and its child, unless they are listed. */
static bool may_collide(int a, int b) {
    bool listed = false;
    for (int k = 0; k < LISTED_PAIRS; k++) {
        listed |= listed_pairs[k][SIDE_A] == a && listed_pairs[k][SIDE_B] == b;
    }
    return listed || b != a + 1;
}

/* Whether the support planes across the line of centres are more than twice the margin apart. */
static bool is_plainly_apart(const convex_pair *pair) {
    placed_body a = body_of(pair, SIDE_A);
    placed_body b = body_of(pair, SIDE_B);
    if (is_plane(&a) || is_plane(&b)) {
        return false;
    }
    double direction[3];
    double point[3];
    combine(1, b.pose.position, -1, a.pose.position, direction);
    normalise(direction, 3);
    double reach_of_a = support_function(&a, direction, point);
    scale_vector(-1, direction, direction);
    return -support_function(&b, direction, point) - reach_of_a > 2 * SCENE_MARGIN;
}

static void add_near_pair(scene_suite *suite, scene_step *step, near_pair near) {
    solve_pairs(&suite->reference, &near.pair, 1, &near.expected, NULL);
    proof p = {0};
    certify_values(&p, &suite->reference, &near.pair, &near.expected);
    if (holds(p)) {
        certify_least_depth(&p, &near.pair, &near.expected);
        certify_manifold_points(&p, &suite->reference, &near.pair, &near.expected);
        certify_manifold_extent(&p, &suite->reference, &near.pair, &near.expected);
    }
    merge_proof(&suite->proof, p, near.env);
    if (near.expected.values.measure > 2 * SCENE_MARGIN) {
        return;
    }
    bool full = (step->near_count & (step->near_count - 1)) == 0; /* the room doubles */
    if (full) {
        near_pair *grown = realloc(step->near, (size_t)(2 * step->near_count + 1) * sizeof near);
        require(grown, "out of memory");
        step->near = grown;
    }
    step->near[step->near_count++] = near;
}

static void find_near_pairs(scene_suite *suite, scene_step *step) {
    for (int64_t env = 0; env < suite->env_count; env++) {
        for (int a = 0; a < suite->geom_count; a++) {
            for (int b = a + 1; b < suite->geom_count; b++) {
                convex_pair pair = pair_of_geoms(&step->envs[env], a, b);
                if (may_collide(a, b) && !is_plainly_apart(&pair)) {
                    add_near_pair(suite, step, (near_pair){env, {a, b}, .pair = pair});
                }
            }
        }
    }
}

scene_suite open_scene_suite(int geom_count, int64_t env_count) {
    require(geom_count >= BODY_KINDS && geom_count <= MOST_GEOMS, "the count of geoms is unfit");
    scene_suite suite = {
        .reference = open_reference(QUERY_DISTANCE, abut_default_scene_options().manifold_angle),
        .geom_count = geom_count,
        .env_count = env_count};
    for (int step = 0; step < SCENE_STEPS; step++) {
        environment *envs = zeroed(env_count, sizeof *envs);
        for (int64_t env = 0; env < env_count; env++) {
            uint64_t seed = (uint64_t)(env * SCENE_STEPS + step);
            if (step == 0) {
                draw_environment(&seed, geom_count, &envs[env]);
                continue;
            }
            envs[env] = suite.steps[step - 1].envs[env];
            for (int geom = 0; geom < geom_count; geom++) {
                nudge_pose(&seed, &envs[env].poses[geom], STEP_MOTION);
                round_pose(&envs[env].poses[geom]);
            }
        }
        suite.steps[step].envs = envs;
        find_near_pairs(&suite, &suite.steps[step]);
    }
    return suite;
}

void close_scene_suite(scene_suite *suite) {
    close_reference(&suite->reference);
    for (int step = 0; step < SCENE_STEPS; step++) {
        free(suite->steps[step].envs);
        free(suite->steps[step].near);
    }
}

abut_scene *make_scene(const scene_suite *suite, backend on, abut_broad_phase broad_phase,
                       bool dense) {
    int32_t shapes[MOST_GEOMS];
    int32_t parents[MOST_GEOMS];
    int32_t first_dofs[MOST_GEOMS];
    int32_t dof_counts[MOST_GEOMS];
    for (int geom = 0; geom < MOST_GEOMS; geom++) {
        shapes[geom] = (int32_t)kind_of_geom(geom);
        parents[geom] = geom - 1;
        first_dofs[geom] = geom;
        dof_counts[geom] = geom < SCENE_DOFS;
    }
    abut_scene_info info = abut_default_scene_info();
    info.n_geoms = suite->geom_count;
    info.n_envs = suite->env_count;
    info.precision = on.precision;
    info.shapes = suite->reference.table;
    info.shape_idx = abut_rows(shapes, 1);
    info.parent_idx = abut_rows(parents, 1);
    info.n_dofs = SCENE_DOFS;
    info.dof_start = abut_rows(first_dofs, 1);
    info.dof_count = abut_rows(dof_counts, 1);
    info.n_pairs = LISTED_PAIRS;
    info.pairs = abut_rows(listed_pairs, SIDES);
    info.pairs_only = dense;
    abut_scene_options options = abut_default_scene_options();
    options.broad_phase = broad_phase;
    options.margin = SCENE_MARGIN;
    options.dense = dense;
    abut_error error;
    abut_scene *scene = abut_scene_create(on.context, &info, &options, &error);
    require(scene, error.message);
    return scene;
}

abut_geoms_state mirrored_geoms(const scene_suite *suite, backend on, const mirror *m,
                                const environment *envs) {
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = suite->geom_count;
    geoms.n_envs = suite->env_count;
    geoms.precision = on.precision;
    geoms.pos = mirrored_field(m, envs->poses->position, sizeof(pose), sizeof *envs);
    geoms.rot = mirrored_field(m, envs->poses->rotation, sizeof(pose), sizeof *envs);
    return geoms;
}

/* A scene's contacts, in their released order and signs, and its measures for planners. */
#include "checks.h"

enum { GEOMS = 3, ENVS = 2, PAIRS = 3, ROOM = 4, MUJOCO_PLANE = 0, MUJOCO_SPHERE = 2 };

/* The ground, and two spheres of radius 0.5. In the first environment the lower sphere is 0.1 into
 * the ground and the upper is 0.2 into the lower. In the second nothing touches. */
static const double positions[ENVS][GEOMS][3] = {{{0, 0, 0}, {0, 0, 0.4}, {0, 0, 1.2}},
                                                 {{0, 0, 0}, {0, 0, 1}, {3, 0, 5}}};

/* The last geom's link slides along one degree of freedom, and the other links have none. */
static abut_scene *make_scene(abut_context *context, abut_scene_options options) {
    static const int32_t types[GEOMS] = {MUJOCO_PLANE, MUJOCO_SPHERE, MUJOCO_SPHERE};
    static const double sizes[3] = {0.5, 0, 0};
    static const int32_t roots = -1;
    static const int32_t dof_start = 0;
    static const int32_t dof_counts[GEOMS] = {0, 0, 1};
    abut_scene_info info = abut_default_scene_info();
    info.n_geoms = GEOMS;
    info.n_envs = ENVS;
    info.host = ABUT_HOST_MUJOCO;
    info.type = abut_rows(types, 1);
    info.data = abut_single(sizes);
    info.n_links = GEOMS;
    info.parent_idx = abut_single(&roots);
    info.n_dofs = 1;
    info.dof_start = abut_single(&dof_start);
    info.dof_count = abut_rows(dof_counts, 1);
    abut_scene *scene = abut_scene_create(context, GUARDED(info), GUARDED(options), NULL);
    CHECK(scene != NULL);
    return scene;
}

static abut_geoms_state placed_geoms(void) {
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = GEOMS;
    geoms.n_envs = ENVS;
    geoms.pos = abut_strided(positions, 3, (int64_t)GEOMS * 3, 1);
    return geoms;
}

/* data[environment] */
static abut_field by_env(void *data) { return abut_strided(data, 0, 1, 0); }

/* data[environment][contact][component] */
static abut_field by_contact(void *data, int64_t components) {
    return abut_strided(data, components, ROOM * components, 1);
}

/* `sign` is 1 for Genesis's signs, and -1 for MuJoCo's. */
static void check_contacts(abut_context *context, abut_scene_options options, double sign) {
    struct {
        int32_t n_contacts[ENVS], needed[ENVS], status[ENVS];
        int32_t geom_a[ENVS][ROOM], geom_b[ENVS][ROOM];
        double pos[ENVS][ROOM][3], normal[ENVS][ROOM][3], penetration[ENVS][ROOM];
        double friction[ENVS][ROOM], sol_params[ENVS][ROOM][7];
    } got = {.status = {-1, -1}};
    const double friction[GEOMS] = {0.9, 0.3, 0.5};
    const double sol_params[GEOMS][7] = {{0.02}, {0.04}, {0.08}};
    abut_geoms_state geoms = placed_geoms();
    geoms.friction = abut_rows(friction, 1);
    geoms.sol_params = abut_rows(sol_params, 7);
    abut_collisions_state collisions = abut_default_collisions();
    collisions.max_contacts = ROOM;
    collisions.pad = 1;
    collisions.n_contacts = by_env(got.n_contacts);
    collisions.n_contacts_needed = by_env(got.needed);
    collisions.status = by_env(got.status);
    collisions.geom_a = by_contact(got.geom_a, 1);
    collisions.geom_b = by_contact(got.geom_b, 1);
    collisions.pos = by_contact(got.pos, 3);
    collisions.normal = by_contact(got.normal, 3);
    collisions.penetration = by_contact(got.penetration, 1);
    collisions.friction = by_contact(got.friction, 1);
    collisions.sol_params = by_contact(got.sol_params, 7);
    abut_solve_options solve = abut_default_solve_options();
    abut_scene *scene = make_scene(context, options);
    CHECK(abut_scene_collide(scene, GUARDED(geoms), GUARDED(collisions), GUARDED(solve), NULL) ==
          ABUT_OK);
    CHECK(got.status[0] == 0 && got.status[1] == 0);
    CHECK(got.n_contacts[0] == 2 && got.n_contacts[1] == 0);
    CHECK(memcmp(got.geom_a[0], (const int32_t[]){0, 1, -1, -1}, sizeof got.geom_a[0]) == 0);
    CHECK(memcmp(got.geom_b[0], (const int32_t[]){1, 2, -1, -1}, sizeof got.geom_b[0]) == 0);
    CHECK_NEAR(got.penetration[0], VALUE_TOLERANCE, sign * 0.1, sign * 0.2, 0, 0);
    CHECK_NEAR(got.pos[0][0], POINT_TOLERANCE, 0, 0, -0.05);
    CHECK_NEAR(got.pos[0][1], POINT_TOLERANCE, 0, 0, 0.8);
    CHECK_NEAR(got.normal[0][0], POINT_TOLERANCE, 0, 0, -sign);
    CHECK_NEAR(got.normal[0][1], POINT_TOLERANCE, 0, 0, -sign);
    CHECK_NEAR(got.friction[0], VALUE_TOLERANCE, 0.9, 0.5);
    CHECK_NEAR(got.sol_params[0][1], VALUE_TOLERANCE, 0.06);

    /* With room for one contact, the deeper is kept. */
    collisions.max_contacts = 1;
    CHECK(abut_scene_collide(scene, GUARDED(geoms), GUARDED(collisions), NULL, NULL) == ABUT_OK);
    CHECK(got.status[0] == ABUT_STATUS_CONTACTS_FULL);
    CHECK(got.n_contacts[0] == 1 && got.needed[0] == 2);
    CHECK_NEAR(got.penetration[0], VALUE_TOLERANCE, sign * 0.2);
    abut_scene_destroy(scene);
}

static void check_measures(abut_context *context) {
    abut_scene_options options = abut_default_scene_options();
    options.dense = 1;
    abut_scene *scene = make_scene(context, options);
    int32_t pairs[PAIRS][2];
    CHECK(abut_scene_pairs(scene, pairs, PAIRS) == PAIRS);
    CHECK(memcmp(pairs, (const int32_t[]){0, 1, 0, 2, 1, 2}, sizeof pairs) == 0);

    const double no_turn[3] = {0, 0, 0};
    const double along_z[3] = {0, 0, 1};
    double value[ENVS][PAIRS];
    double d_value[ENVS][PAIRS];
    double dd_value[ENVS][PAIRS];
    abut_geoms_state geoms = placed_geoms();
    abut_joints_state joints = abut_default_joints();
    joints.cdof_ang = abut_single(no_turn);
    joints.cdof_vel = abut_single(along_z);
    abut_measures_state measures = abut_default_measures();
    measures.distance = 1;
    measures.value = abut_strided(value, 1, PAIRS, 0);
    measures.d_value = abut_strided(d_value, 1, PAIRS, 1);
    measures.dd_value = abut_strided(dd_value, 1, PAIRS, 1);
    abut_solve_options solve = abut_default_solve_options();
    CHECK(abut_scene_measure(scene, GUARDED(geoms), GUARDED(joints), GUARDED(measures),
                             GUARDED(solve), NULL) == ABUT_OK);
    CHECK_NEAR(value[0], VALUE_TOLERANCE, -0.1, 0.7, -0.2);
    /* In the second environment the spheres' centres are (3, 0, 4) apart. */
    CHECK_NEAR(value[1], VALUE_TOLERANCE, 0.5, 4.5, 4);
    CHECK_NEAR(d_value[1], JACOBIAN_TOLERANCE, 0, 1, 0.8);
    CHECK_NEAR(dd_value[1], JACOBIAN_TOLERANCE, 0, 0, 0.36 / 5);

    measures = abut_default_measures(); /* The default is α, which needs no joints. */
    measures.value = abut_strided(value, 1, PAIRS, 0);
    CHECK(abut_scene_measure(scene, GUARDED(geoms), NULL, GUARDED(measures), NULL, NULL) ==
          ABUT_OK);
    CHECK_NEAR(value[0], VALUE_TOLERANCE, 0.8, 2.4, 0.8);
    abut_scene_destroy(scene);
}

int main(void) {
    abut_context_options on_cpu = abut_default_context_options();
    on_cpu.backend = ABUT_BACKEND_CPU;
    abut_context *context = abut_context_create(GUARDED(on_cpu), NULL);
    CHECK(context != NULL);
    abut_scene_options options = abut_default_scene_options();
    check_contacts(context, options, 1);
    options.signs = ABUT_HOST_MUJOCO;
    options.broad_phase = ABUT_BROAD_PHASE_TREE;
    check_contacts(context, options, -1);
    check_measures(context);
    abut_scene_destroy(NULL);
    abut_context_destroy(context);
}

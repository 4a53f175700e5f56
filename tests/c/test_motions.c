/* Sweeps and robots through the C API, on each back end. */
#include <string.h>

#include "common.h"
#include "motion_check.h"

static void prove_every_backend(proof (*check)(const landing_suite *, backend)) {
    landing_suite suite = open_landing_suite(5 / SAMPLE_DIVISOR);
    FOR_EACH_BACKEND (how) {
        expect_proved_on(check(&suite, backend_of(how)), backend_of(how));
    }
    close_landing_suite(&suite);
}

Test(motions, sweeps_agree_with_the_reference) { prove_every_backend(check_sweeps); }

Test(motions, a_robots_queries_agree_with_each_other_and_the_reference) {
    prove_every_backend(check_robot);
}

Test(motions, a_sweep_at_rest_is_the_distance) { prove_every_backend(check_sweeps_at_rest); }

/* There are more environments than the dense mode takes in one turn. */
Test(motions, a_fast_ball_does_not_pass_through_a_thin_wall) {
    enum { ENVS = 5000 };
    static double ends[ENVS][3];
    static double times[ENVS];
    for (int env = 0; env < ENVS; env++) {
        ends[env][0] = 2 + env;
    }
    abut_shapes *parts[] = {abut_box((double[]){0.001, 1, 1}, NULL), abut_sphere(0.01, NULL)};
    abut_shapes *table = abut_shapes_join(parts, 2, NULL);
    abut_scene_info info = abut_default_scene_info();
    info.n_geoms = 2;
    info.n_envs = ENVS;
    info.shapes = table;
    info.is_static = abut_rows((uint8_t[]){1, 0}, 1);
    abut_scene_options options = abut_default_scene_options();
    options.dense = 1;
    abut_scene *scene = abut_scene_create(NULL, &info, &options, NULL);
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = 2;
    geoms.n_envs = ENVS;
    geoms.pos = abut_single((double[]){-1, 0, 0});
    abut_geom_motions_state motions = abut_default_geom_motions();
    motions.end_pos = abut_strided(ends, 0, 3, 1);
    abut_sweeps_state sweeps = abut_default_sweeps();
    sweeps.time = abut_strided(times, 0, 1, 1);
    cr_assert(abut_scene_sweep(scene, &geoms, &motions, &sweeps, NULL, NULL) == ABUT_OK);
    for (int env = 0; env < ENVS; env++) {
        cr_assert(fabs(times[env] * (3 + env) - 0.989) < 1e-7);
    }
    abut_scene_destroy(scene);
    abut_shapes_destroy(table);
    abut_shapes_destroy(parts[0]);
    abut_shapes_destroy(parts[1]);
}

static void expect_refused(const abut_robot_info *info, const char *cause) {
    abut_error error = {ABUT_OK, ""};
    cr_expect(!abut_robot_create(info, &error) && strstr(error.message, cause), "%s: %s", cause,
              error.message);
}

Test(motions, a_bad_robot_is_refused_with_its_cause) {
    landing_suite suite = open_landing_suite(1);
    const abut_robot_info good = arm_info(suite.table);
    const int32_t one = 1;
    const int32_t plane = BODY_PLANE;
    const int32_t mesh = ROW_MESH;
    const double zeros[4] = {0};
#define EXPECT_REFUSED(member, value, cause) \
    {                                        \
        abut_robot_info info = good;         \
        info.member = value;                 \
        expect_refused(&info, cause);        \
    }
    EXPECT_REFUSED(n_qs, ARM_QS - 1, "joints_q_start[3]")
    EXPECT_REFUSED(links_parent_idx, abut_single(&one), "links_parent_idx[0]")
    EXPECT_REFUSED(links_quat, abut_single(zeros), "links_quat[1]")
    EXPECT_REFUSED(joints_axis, abut_single(zeros), "joints_axis[1]")
    EXPECT_REFUSED(joints_type, (abut_field){0}, "joints_type is NULL")
    EXPECT_REFUSED(geoms_link_idx, abut_single(&one), "is an obstacle")
    EXPECT_REFUSED(geoms_shape_idx, abut_single(&plane), "its link can move")
    EXPECT_REFUSED(geoms_shape_idx, abut_single(&mesh), "TriangleMesh")
    EXPECT_REFUSED(shapes, NULL, "shapes is NULL")
#undef EXPECT_REFUSED
    close_landing_suite(&suite);
}

/* Link 3 has no geom, so links 2 and 4 are adjacent. */
Test(motions, adjacent_links_are_not_paired) {
    landing_suite suite = open_landing_suite(1);
    abut_robot_info info = arm_info(suite.table);
    info.n_geoms -= ARM_OBSTACLES;
    info.n_obstacles = 0;
    abut_robot *arm = abut_robot_create(&info, NULL);
    const int32_t expected[3][2] = {{0, 2}, {0, 3}, {1, 3}};
    int32_t pairs[3][2];
    cr_expect(abut_robot_pairs(arm, pairs, 3) == 3 && memcmp(pairs, expected, sizeof pairs) == 0);
    abut_robot_destroy(arm);
    close_landing_suite(&suite);
}

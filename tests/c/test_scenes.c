/* Scenes through the C API, on each back end. */
#include "ball_crowds.h"
#include "common.h"
#include "host_rules.h"
#include "scene_check.h"

static void prove_every_backend(int geom_count, int64_t env_count, abut_broad_phase broad_phase) {
    scene_suite suite = open_scene_suite(geom_count, env_count);
    expect_proved(suite.proof, "the reference", ABUT_FLOAT64);
    FOR_EACH_BACKEND (how) {
        expect_proved_on(check_contacts(&suite, backend_of(how), broad_phase), backend_of(how));
    }
    close_scene_suite(&suite);
}

Test(scenes, contacts_from_the_list_are_true_and_complete) {
    prove_every_backend(FEW_GEOMS, 75 / SAMPLE_DIVISOR, ABUT_BROAD_PHASE_LIST);
}

Test(scenes, contacts_from_the_bvh_are_true_and_complete) {
    prove_every_backend(MANY_GEOMS, 20 / SAMPLE_DIVISOR, ABUT_BROAD_PHASE_TREE);
}

Test(scenes, the_dense_mode_is_proved_along_a_chain_of_joints) {
    scene_suite suite = open_scene_suite(FEW_GEOMS, 37 / SAMPLE_DIVISOR);
    FOR_EACH_BACKEND (how) {
        expect_proved_on(check_measures(&suite, backend_of(how)), backend_of(how));
    }
    close_scene_suite(&suite);
}

Test(scenes, the_contacts_derivatives_match_differences) {
    scene_suite suite = open_scene_suite(FEW_GEOMS, 75 / SAMPLE_DIVISOR);
    FOR_EACH_BACKEND (how) {
        expect_proved_on(check_contact_derivatives(&suite, backend_of(how)), backend_of(how));
    }
    close_scene_suite(&suite);
}

Test(scenes, threads_share_the_environments) {
    scene_suite suite = open_scene_suite(FEW_GEOMS, 300 / SAMPLE_DIVISOR);
    backend on = {open_backend(ABUT_BACKEND_CPU, 3), ABUT_FLOAT64};
    expect_proved(suite.proof, "the reference", ABUT_FLOAT64);
    expect_proved_on(check_contacts(&suite, on, ABUT_BROAD_PHASE_LIST), on);
    expect_proved_on(check_measures(&suite, on), on);
    expect_proved_on(check_contact_derivatives(&suite, on), on);
    abut_context_destroy(on.context);
    close_scene_suite(&suite);
}

Test(scenes, moving_balls_meet_static_boxes_and_overflow_is_reported) {
    const ball_crowd crowds[] = {{40, 20, 19, ABUT_BROAD_PHASE_LIST},
                                 {40, 300, 19, ABUT_BROAD_PHASE_LIST},
                                 {40, 20, 3, ABUT_BROAD_PHASE_TREE},
                                 {300, 300, 2, ABUT_BROAD_PHASE_AUTO}};
    FOR_EACH_BACKEND (how) {
        for (int k = 0; k < COUNT(crowds); k++) {
            expect_proved_on(check_ball_crowd(crowds[k], backend_of(how)), backend_of(how));
        }
    }
}

Test(scenes, materials_follow_mujoco_and_warm_states_replay) {
    FOR_EACH_BACKEND (how) {
        expect_proved_on(check_mixing(backend_of(how)), backend_of(how));
        expect_proved_on(check_saving(backend_of(how)), backend_of(how));
    }
}

Test(scenes, a_stopped_call_says_so_and_leaves_the_scene_fit) {
    abut_shapes *shape = abut_sphere(1, NULL);
    abut_scene_info info = abut_default_scene_info();
    info.n_geoms = 2;
    info.shapes = shape;
    info.shape_idx = abut_single((const int32_t[]){0});
    abut_scene *scene = abut_scene_create(NULL, &info, NULL, NULL);
    int stop = 1;
    abut_solve_options options = abut_default_solve_options();
    options.stop = &stop;

    const double positions[2][3] = {{0, 0, 0}, {0, 0, 1.5}};
    double depth = 0;
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = 2;
    geoms.pos = abut_rows(positions, 3);
    abut_collisions_state found = abut_default_collisions();
    found.max_contacts = 1;
    found.penetration = abut_single(&depth);
    double alpha = 0;
    abut_pairs_state pairs = abut_default_pairs();
    pairs.shapes_a = shape;
    pairs.shapes_b = shape;
    pairs.pos_b = abut_single(positions[1]);
    abut_contacts_state contacts = abut_default_contacts();
    contacts.alpha = abut_single(&alpha);

    abut_error error;
    cr_assert(abut_scene_collide(scene, &geoms, &found, &options, &error) == ABUT_ERROR_STOPPED);
    cr_assert(abut_contact(NULL, &pairs, &contacts, &options, &error) == ABUT_ERROR_STOPPED);
    ASSERT_SAYS(error, "stopped");
    cr_assert(depth == 0 && alpha == 0);
    stop = 0;
    cr_assert(abut_scene_collide(scene, &geoms, &found, &options, &error) == ABUT_OK);
    cr_assert(abut_contact(NULL, &pairs, &contacts, &options, &error) == ABUT_OK);
    ASSERT_NEAR(depth, 0.5, 1e-12);
    ASSERT_NEAR(alpha, 0.75, 1e-12);
    abut_scene_destroy(scene);
    abut_shapes_destroy(shape);
}

Test(scenes, threads_share_one_large_environment) {
    backend on = {open_backend(ABUT_BACKEND_CPU, 3), ABUT_FLOAT32};
    expect_proved_on(check_ball_crowd((ball_crowd){1500, 100, 1, ABUT_BROAD_PHASE_AUTO}, on), on);
    abut_context_destroy(on.context);
}

static void assert_static_refused(abut_scene *scene, const abut_static_state *poses,
                                  const char *words) {
    abut_error error = {ABUT_OK, ""};
    cr_assert(abut_scene_set_static(scene, poses, NULL, &error) == ABUT_ERROR_ARGUMENT);
    ASSERT_SAYS(error, words);
}

static double depth_of_ball_at(abut_scene *scene, const double position[3]) {
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = 2;
    geoms.moving_rows_only = true;
    geoms.pos = abut_single(position);
    double depth = NAN;
    abut_collisions_state found = abut_default_collisions();
    found.max_contacts = 1;
    found.penetration = abut_single(&depth);
    cr_assert(abut_scene_collide(scene, &geoms, &found, NULL, NULL) == ABUT_OK);
    return depth;
}

Test(scenes, a_static_pose_may_have_any_format_and_a_refusal_changes_nothing) {
    abut_shapes *parts[] = {abut_box((double[]){1, 2, 3}, NULL), abut_sphere(1, NULL)};
    abut_shapes *table = abut_shapes_join(parts, 2, NULL);
    abut_scene_info info = abut_default_scene_info();
    info.n_geoms = 2;
    info.shapes = table;
    info.is_static = abut_rows((const uint8_t[]){1, 0}, 1);
    abut_scene *scene = abut_scene_create(NULL, &info, NULL, NULL);
    ASSERT_NEAR(depth_of_ball_at(scene, (double[]){1.9, 0, 0}), 0.1, 1e-12);

    /* Each is a third of a turn about (1, 1, -1), which takes y to the world's x. */
    const double rotations[3][9] = {[ABUT_ROTATION_WXYZ] = {2, 2, 2, -2},
                                    [ABUT_ROTATION_XYZW] = {2, 2, -2, 2},
                                    [ABUT_ROTATION_MATRIX] = {0, 1.0001, 0, 0, 0, -1, -1, 0, 0}};
    abut_static_state poses = abut_default_static();
    poses.n_geoms = 1;
    poses.geom_idx = abut_rows((const int32_t[]){0, 1}, 1);
    poses.pos = abut_single((const double[]){10, 0, 0});
    for (int format = 0; format < COUNT(rotations); format++) {
        poses.rotation_format = (abut_rotation_format)format;
        poses.rot = abut_single(rotations[format]);
        cr_assert(abut_scene_set_static(scene, &poses, NULL, NULL) == ABUT_OK);
        ASSERT_NEAR(depth_of_ball_at(scene, (double[]){12.8, 0, 0}), 0.2, 1e-12);
        ASSERT_NEAR(depth_of_ball_at(scene, (double[]){10, 3.7, 0}), 0.3, 1e-12);
    }

    poses.pos = abut_single((const double[]){0, 0, 0});
    poses.n_geoms = 2;
    assert_static_refused(scene, &poses, "geom_idx[1] is 1");
    poses.n_geoms = 1;
    poses.rot = abut_single((const double[]){1, 0, 0, 0, 1, 0, 0, 0, -1});
    assert_static_refused(scene, &poses, "rot[0], of geom 0, is not a rotation");
    poses.pos = abut_single((const double[]){0, NAN, 0});
    assert_static_refused(scene, &poses, "pos[0], of geom 0, is not finite");
    poses.geom_idx.data = NULL;
    assert_static_refused(scene, &poses, "geom_idx is NULL");
    assert_static_refused(NULL, &poses, "scene is NULL");
    ASSERT_NEAR(depth_of_ball_at(scene, (double[]){12.8, 0, 0}), 0.2, 1e-12);
    abut_scene_destroy(scene);
    abut_shapes_destroy(table);
    abut_shapes_destroy(parts[0]);
    abut_shapes_destroy(parts[1]);
}

/* A plane and then one of each primitive, each reaching 0.3 down, in each simulator's own numbers.
 */
Test(scenes, each_simulators_types_and_sizes) {
    const int32_t types[2][6] = {{0, 1, 2, 3, 4, 5}, {0, 2, 4, 5, 3, 6}};
    const float sizes[2][6][7] = {
        {{0, 0, 1}, {0.3F}, {0.1F, 0.2F, 0.3F}, {0.1F, 0.6F}, {0.1F, 0.4F}, {0.2F, 0.2F, 0.6F}},
        {{5, 5, 1}, {0.3F}, {0.1F, 0.2F, 0.3F}, {0.1F, 0.3F}, {0.1F, 0.2F}, {0.1F, 0.1F, 0.3F}}};
    for (abut_host simulator = ABUT_HOST_GENESIS; simulator <= ABUT_HOST_MUJOCO; simulator++) {
        abut_scene_info info = abut_default_scene_info();
        info.n_geoms = 6;
        info.precision = ABUT_FLOAT32;
        info.host = simulator;
        info.type = abut_rows(types[simulator], 1);
        info.data = abut_rows(sizes[simulator], 7);
        abut_scene_options options = abut_default_scene_options();
        options.signs = simulator;
        abut_scene *scene = abut_scene_create(NULL, &info, &options, NULL);
        float positions[6][3] = {{0}};
        float depths[16];
        float normals[16][3];
        for (int geom = 1; geom < 6; geom++) {
            positions[geom][0] = (float)geom;
            positions[geom][2] = 0.29F;
        }
        abut_geoms_state geoms = abut_default_geoms();
        geoms.n_geoms = 6;
        geoms.precision = ABUT_FLOAT32;
        geoms.pos = abut_rows(positions, 3);
        int32_t count = 0;
        abut_collisions_state found = abut_default_collisions();
        found.max_contacts = 16;
        found.n_contacts = abut_single(&count);
        found.penetration = abut_rows(depths, 1);
        found.normal = abut_rows(normals, 3);
        cr_assert(abut_scene_collide(scene, &geoms, &found, NULL, NULL) == ABUT_OK && count == 11);
        for (int k = 0; k < count; k++) {
            ASSERT_NEAR((double)depths[k], simulator == ABUT_HOST_MUJOCO ? -0.01 : 0.01, 1e-6);
            ASSERT_NEAR((double)normals[k][2], simulator == ABUT_HOST_MUJOCO ? 1 : -1, 1e-6);
        }

        abut_error error;
        geoms.n_envs = 2;
        cr_assert(abut_scene_collide(scene, &geoms, &found, NULL, &error) == ABUT_ERROR_ARGUMENT);
        ASSERT_SAYS(error, "2 environments");
        abut_scene_destroy(scene);
        info.type = abut_single((const int32_t[]){7});
        cr_assert(!abut_scene_create(NULL, &info, NULL, &error));
        ASSERT_SAYS(error, simulator == ABUT_HOST_MUJOCO ? "geom 0: it is a mesh"
                                                         : "geom 0: it is a terrain");
    }
}

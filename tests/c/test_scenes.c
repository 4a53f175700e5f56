/* Scenes through the C API, on each back end. */
#include "common.h"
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

Test(scenes, threads_share_the_environments) {
    scene_suite suite = open_scene_suite(FEW_GEOMS, 300 / SAMPLE_DIVISOR);
    backend on = {open_backend(ABUT_BACKEND_CPU, 3), ABUT_FLOAT64};
    expect_proved(suite.proof, "the reference", ABUT_FLOAT64);
    expect_proved_on(check_contacts(&suite, on, ABUT_BROAD_PHASE_LIST), on);
    expect_proved_on(check_measures(&suite, on), on);
    abut_context_destroy(on.context);
    close_scene_suite(&suite);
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

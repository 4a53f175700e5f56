/* Scenes, bounds and the tree through the C API. The Python tests prove the answers themselves. */
#include "common.h"
#include "scenes.h"

Test(scenes, back_ends_agree) {
    FOR_EACH_BACKEND (how) {
        EXPECT_RIGHT(check_scene(how.context, how.precision, ABUT_BROAD_PHASE_LIST, 12, 75), how);
        EXPECT_RIGHT(check_scene(how.context, how.precision, ABUT_BROAD_PHASE_TREE, 37, 20), how);
    }
}

Test(scenes, threads_share_the_environments) {
    run how = {.context = open_backend(ABUT_BACKEND_CPU, 3)};
    EXPECT_RIGHT(check_scene(how.context, how.precision, ABUT_BROAD_PHASE_LIST, 12, 300), how);
    abut_context_destroy(how.context);
}

/* A plane and then one of each primitive, each reaching 0.3 down, in each host's own numbers. */
Test(scenes, each_hosts_types_and_sizes) {
    const int32_t types[2][6] = {{0, 1, 2, 3, 4, 5}, {0, 2, 4, 5, 3, 6}};
    const float sizes[2][6][7] = {
        {{0, 0, 1}, {0.3F}, {0.1F, 0.2F, 0.3F}, {0.1F, 0.6F}, {0.1F, 0.4F}, {0.2F, 0.2F, 0.6F}},
        {{5, 5, 1}, {0.3F}, {0.1F, 0.2F, 0.3F}, {0.1F, 0.3F}, {0.1F, 0.2F}, {0.1F, 0.1F, 0.3F}}};
    for (abut_host host = ABUT_HOST_GENESIS; host <= ABUT_HOST_MUJOCO; host++) {
        abut_scene_info info = abut_default_scene_info();
        info.n_geoms = 6;
        info.precision = ABUT_FLOAT32;
        info.host = host;
        info.type = abut_rows(types[host], 1);
        info.data = abut_rows(sizes[host], 7);
        abut_scene_options options = abut_default_scene_options();
        options.signs = host;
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
            ASSERT_NEAR((double)depths[k], host == ABUT_HOST_MUJOCO ? -0.01 : 0.01, 1e-6);
            ASSERT_NEAR((double)normals[k][2], host == ABUT_HOST_MUJOCO ? 1 : -1, 1e-6);
        }

        abut_error error;
        geoms.n_envs = 2;
        cr_assert(abut_scene_collide(scene, &geoms, &found, NULL, &error) == ABUT_ERROR_ARGUMENT);
        ASSERT_SAYS(error, "2 environments");
        abut_scene_destroy(scene);
        info.type = abut_single((const int32_t[]){7});
        cr_assert(!abut_scene_create(NULL, &info, NULL, &error));
        ASSERT_SAYS(error,
                    host == ABUT_HOST_MUJOCO ? "geom 0: it is a mesh" : "geom 0: it is a terrain");
    }
}

Test(scenes, bounds_go_into_a_tree) {
    enum { BODIES = 2000 };
    static double positions[BODIES][3];
    static double lower[BODIES][3];
    static double upper[BODIES][3];
    for (int k = 0; k < BODIES; k++) {
        positions[k][0] = k;
    }
    abut_shapes *rod = abut_capsule(0.25, 1, NULL);
    abut_geoms_state geoms = abut_default_geoms();
    abut_bounds_state bounds = abut_default_bounds();
    geoms.n_geoms = BODIES;
    geoms.pos = abut_rows(positions, 3);
    bounds.aabb_min = abut_rows(lower, 3);
    bounds.aabb_max = abut_rows(upper, 3);
    cr_assert(abut_bounds(NULL, rod, &geoms, &bounds, NULL, NULL) == ABUT_OK);
    ASSERT_NEAR(upper[5][2] - lower[5][0], 1.25 - 4.75, 1e-12);

    abut_tree *tree = abut_tree_create(NULL); /* boxes in a row would unbalance a plain one */
    int32_t ids[BODIES];
    int32_t found[2];
    for (int k = 0; k < BODIES; k++) {
        cr_assert(abut_tree_insert(tree, lower[k], upper[k], &ids[k], NULL) == ABUT_OK);
    }
    int64_t count = 0;
    cr_assert(abut_tree_remove(tree, ids[8], NULL) == ABUT_OK &&
              abut_tree_update(tree, ids[0], lower[9], upper[9], NULL) == ABUT_OK);
    cr_assert(abut_tree_query(tree, lower[8], upper[9], found, 2, &count, NULL) == ABUT_OK);
    cr_assert(count == 2 && found[0] + found[1] == ids[0] + ids[9]);
    cr_assert(abut_tree_query(tree, lower[0], upper[BODIES - 1], NULL, 0, &count, NULL) ==
                  ABUT_OK &&
              count == BODIES - 1);
    abut_tree_destroy(tree);
    abut_shapes_destroy(rod);
}

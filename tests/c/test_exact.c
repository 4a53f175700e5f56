/* Exact shapes and the signed distance through the C API, on each back end. */
#include "common.h"
#include "convex_check.h"

#define POSES_OF_EACH_PAIR (15 / SAMPLE_DIVISOR)

static void prove_every_backend(query asked) {
    convex_suite suite = open_convex_suite(asked, POSES_OF_EACH_PAIR);
    expect_proved(suite.proof, "the reference", ABUT_FLOAT64);
    FOR_EACH_BACKEND (how) {
        expect_proved_on(check_convex(&suite, backend_of(how)), backend_of(how));
    }
    close_convex_suite(&suite);
}

Test(exact, every_growth_contact_is_proved) { prove_every_backend(QUERY_GROWTH); }

Test(exact, every_distance_is_proved) { prove_every_backend(QUERY_DISTANCE); }

Test(exact, a_cube_rests_on_a_plane) {
    const double half[3] = {0.5, 0.5, 0.5};
    const double up[3] = {0, 0, 2};
    const double position[3] = {3, 4, 0.49};
    abut_shapes *ground = abut_plane(up, NULL, NULL);
    abut_shapes *cube = abut_box(half, NULL);
    abut_pairs_state pairs = abut_default_pairs();
    pairs.shapes_a = ground;
    pairs.shapes_b = cube;
    pairs.pos_b = abut_single(position);
    double distance = NAN;
    double points[4][3];
    double gaps[4];
    int32_t count = 0;
    abut_distances_state results = abut_default_distances();
    results.distance = abut_single(&distance);
    results.manifold_count = abut_single(&count);
    results.manifold_points = abut_single(points);
    results.manifold_gap = abut_single(gaps);
    cr_assert(abut_distance(NULL, &pairs, &results, NULL, NULL) == ABUT_OK && count == 4);
    ASSERT_NEAR(distance, -0.01, 1e-15);
    for (int k = 0; k < 4; k++) {
        ASSERT_NEAR(gaps[k], -0.01, 1e-15);
        ASSERT_NEAR(fabs(points[k][0] - 3) * fabs(points[k][1] - 4), 0.25, 1e-14);
        ASSERT_NEAR(points[k][2], -0.005, 1e-15);
    }

    abut_error error;
    pairs.max_points = 0;
    cr_assert(abut_distance(NULL, &pairs, &results, NULL, &error) == ABUT_ERROR_ARGUMENT);
    ASSERT_SAYS(error, "pairs.max_points is 0");
    pairs.max_points = 4;
    pairs.manifold_angle = NAN;
    cr_assert(abut_distance(NULL, &pairs, &results, NULL, &error) == ABUT_ERROR_ARGUMENT);
    ASSERT_SAYS(error, "pairs.manifold_angle");
    cr_assert(!abut_box(NULL, &error) && !abut_plane(NULL, NULL, &error));
    ASSERT_SAYS(error, "Plane: normal");
    abut_shapes_destroy(ground);
    abut_shapes_destroy(cube);
}

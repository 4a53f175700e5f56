/* Users' own shapes give what the same built-in shapes give, and unfit ones are refused. */
#include "common.h"
#include "own_shapes.h"

/* The twins are built in, and have no `center`, so only sets without one are compared this way. */
static void compare_with_twins(const shape_spec *specs, int count, pose_kind kind,
                               strictness strict) {
    shape_spec twins[8];
    for (int k = 0; k < count; k++) {
        twins[k] = specs[k];
        twins[k].own = false;
    }
    shape_set own = set_of(specs, count);
    shape_set built_in = set_of(twins, count);
    batch expected = random_batch(&built_in, kind, 450, 1);
    round_poses(&expected);
    solve(&expected, (run){.outputs = BITS(ALPHA, DD_ALPHA_AB)});
    FOR_EACH_BACKEND (how) {
        batch b = copy_of(&expected);
        b.set = &own;
        how.outputs = BITS(ALPHA, DD_ALPHA_AB);
        for (int warm = 0; warm < 2; warm++) {
            solve(&b, how);
            EXPECT_RIGHT(compare_batches(&b, &expected, how.precision, strict), how);
            carry_warm_state(&b, &b);
        }
        free_batch(&b);
    }
    free_batch(&expected);
    free_set(&own);
    free_set(&built_in);
}

Test(user_shapes, match_their_built_in_twins) {
    const shape_spec plain[] = {{SMOOTH_BOX, .size = {1, 0.6, 0.4}, .beta = 12, .own = true},
                                {ELLIPSOID, .size = {0.5, 1, 1.5}, .own = true},
                                {SUPERCYLINDER, .size = {1, 2}, .n = 8}};
    const shape_spec extreme[] = {
        {SMOOTH_BOX, .size = {1e-3, 1e-3, 1e-5}, .beta = 200, .own = true},
        {ELLIPSOID, .size = {1e-6, 1e-4, 1e-5}, .own = true},
        {SMOOTH_BOX, .size = {2e-3, 1e-3, 1e-3}, .beta = 1.9, .own = true}};
    compare_with_twins(plain, 3, FREE_POSES, EVERY_FIELD);
    compare_with_twins(extreme, 3, RANDOM_POSES, ALPHA_ONLY);
    compare_with_twins(extreme, 3, ALIGNED_POSES, ALPHA_ONLY);
}

Test(user_shapes, are_proved_about_their_own_centre_with_the_same_bits_in_any_order) {
    shape_set set = named_set("own");
    FOR_EACH_BACKEND (how) {
        batch b = random_batch(&set, FREE_POSES, 160, 2);
        solve(&b, how);
        for (int64_t pair = 0; pair < b.count && how.precision == ABUT_FLOAT64; pair++) {
            EXPECT_RIGHT(certify_pair(&b, pair), how);
        }
        batch expected = shuffled(&b, 1, NULL);
        batch again = copy_of(&expected);
        solve(&again, how);
        EXPECT_RIGHT(compare_bits(&again, &expected), how);
        free_batch(&b);
        free_batch(&expected);
        free_batch(&again);
    }
    free_set(&set);
}

/* Σ wᵢ yᵢ¹⁶ - dent·Σ yᵢ² - level. Its last parameters spoil the gradient and the Hessian. */
static void steep(const double *y, const double *p, double *phi, double *gradient,
                  double *hessian) {
    *phi = -p[4];
    memset(hessian, 0, 9 * sizeof *hessian);
    for (size_t k = 0; k < 3; k++) {
        *phi += p[k] * pow(y[k], 16) - p[3] * y[k] * y[k];
        gradient[k] = (16 * p[k] * pow(y[k], 15) - 2 * p[3] * y[k]) * (k == 1 ? 1 + p[5] : 1);
        hessian[4 * k] = 240 * p[k] * pow(y[k], 14) - 2 * p[3];
    }
    hessian[5] = p[6];
}

static abut_shapes *make_steep(const double parameters[7], abut_error *error) {
    abut_user_shape_info info = abut_default_user_shape_info();
    info.function = steep;
    info.parameters = parameters;
    info.n_parameters = 7;
    info.scale = 2;
    return abut_user_shape(&info, error);
}

/* On the diagonal, the surface is at 3^(-1/16) of the half width in each coordinate. */
Test(user_shapes, phi_may_be_steep_and_in_any_units) {
    const double widths[] = {1e-4, 1, 1e4};
    for (int k = 0; k < COUNT(widths); k++) {
        abut_error error = {ABUT_OK, ""};
        abut_shapes *shape = make_steep((double[7]){1, 1, 1, 0, pow(widths[k], 16)}, &error);
        cr_assert(shape, "%s", error.message);
        const float position[3] = {(float)widths[k], (float)widths[k], (float)widths[k]};
        float alpha = 0;
        abut_pairs_state pairs = abut_default_pairs();
        abut_contacts_state contacts = abut_default_contacts();
        pairs.precision = ABUT_FLOAT32;
        pairs.shapes_a = pairs.shapes_b = shape;
        pairs.pos_b = abut_single(position);
        contacts.alpha = abut_single(&alpha);
        cr_assert(abut_contact(NULL, &pairs, &contacts, NULL, NULL) == ABUT_OK);
        ASSERT_NEAR(alpha, pow(3, 1.0 / 16) / 4, 1e-6);
        abut_shapes_destroy(shape);
    }
}

Test(user_shapes, the_checker_names_what_is_wrong) {
    const struct {
        double parameters[7];
        const char *words;
    } cases[] = {{{1, 1, 1, 0, 1, 1e-3}, "the gradient is wrong at ("},
                 {{1, 1, 1, 0, 1, NAN}, "the gradient is wrong"},
                 {{1, 1, 1, 0, 1, 0, 0.01}, "the Hessian is wrong at ("},
                 {{1, 1, 1, 0.01, 1}, "not convex"},
                 {{1, 1, 0, 0, 1}, "unbounded"},
                 {{0, 0, 0, 0, 1}, "unbounded"},
                 {{1, 1, 1, 0, -1}, "centre is not inside"}};
    abut_error error;
    for (int k = 0; k < COUNT(cases); k++) {
        cr_assert(!make_steep(cases[k].parameters, &error) && error.code == ABUT_ERROR_ARGUMENT,
                  "case %d", k);
        ASSERT_SAYS(error, cases[k].words);
    }
    abut_user_shape_info info = own_info(true);
    info.name = "not a name";
    cr_assert_null(abut_user_shape(&info, &error));
    ASSERT_SAYS(error, "info.name");
    info.n_parameters = 6;
    cr_assert_null(abut_user_shape(&info, &error));
    ASSERT_SAYS(error, "info.parameters");
    info.function = NULL;
    cr_assert_null(abut_user_shape(&info, &error));
    ASSERT_SAYS(error, "info.function");
}

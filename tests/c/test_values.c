/* The values are right: against the reference, from first principles, and at the special poses. */
#include "common.h"

Test(values, match_the_reference) {
    FOR_EACH_BACKEND (how) {
        EXPECT_RIGHT(check_reference(how.context, how.precision), how);
    }
}

static void certify_set(shape_set set, pose_kind kind, int64_t count) {
    batch in_float64 = random_batch(&set, kind, count, 7);
    round_poses(&in_float64);
    batch in_float32 = copy_of(&in_float64);
    FOR_EACH_BACKEND (how) {
        how.outputs = VALUES;
        solve(how.precision == ABUT_FLOAT64 ? &in_float64 : &in_float32, how);
        for (int64_t pair = 0; pair < count && how.precision == ABUT_FLOAT64; pair++) {
            EXPECT_RIGHT(certify_pair(&in_float64, pair), how);
        }
        if (how.precision == ABUT_FLOAT32) {
            EXPECT_RIGHT(compare_batches(&in_float32, &in_float64, ABUT_FLOAT32, ALPHA_ONLY), how);
        }
    }
    free_batch(&in_float64);
    free_batch(&in_float32);
    free_set(&set);
}

Test(values, are_proved_on_the_named_sets) {
    const char *names[] = {"plain", "sharp", "thin", "ratio"};
    for (int k = 0; k < COUNT(names); k++) {
        certify_set(named_set(names[k]), RANDOM_POSES, 640);
        certify_set(named_set(names[k]), ALIGNED_POSES, 640);
    }
}

Test(values, are_proved_on_drawn_shapes) {
    certify_set(random_set(1, 63), RANDOM_POSES, 3000);
    certify_set(random_set(2, 63), ALIGNED_POSES, 3000);
}

Test(values, the_proof_rejects_a_slightly_wrong_alpha) {
    shape_set set = named_set("plain");
    batch b = random_batch(&set, RANDOM_POSES, 64, 1);
    solve(&b, (run){.outputs = VALUES});
    for (int64_t pair = 0; pair < b.count; pair++) {
        oracle_pair p = oracle_pair_of(&b, pair);
        double arms[2][3];
        double alpha = *row(&b, ALPHA, pair);
        memcpy(arms[0], row(&b, WITNESS_A, pair), sizeof arms[0]);
        combine(1, row(&b, WITNESS_B, pair), -1, p.r, arms[1]);
        cr_assert(alpha_error(&p, alpha, (const double(*)[3])arms, 1e-9) < 1e-9);
        cr_assert(alpha_error(&p, alpha * (pair % 2 ? 1 + 2e-9 : 1 - 2e-9),
                              (const double(*)[3])arms, 1e-9) > 1e-9);
    }
    free_batch(&b);
    free_set(&set);
}

/* Pointed cones that are also thin, off-centre, tiny or barely hold their centre. Two of a kind
 * can also have, on the way, gradients that are equal to the last bit. */
Test(values, are_proved_on_extreme_cones) {
    const shape_spec shapes[] = {
        {SMOOTH_CONE, .size = {1.50224, 0.0430987, 29.9624, 3.32915}, .beta = 1.14},
        {SMOOTH_CONE, .size = {21.1532, 6.31656, 21.2731, 6.19668}, .beta = 1.14},
        {SMOOTH_CONE, .size = {6.0246e-07, 0.000458055, 0.03, 0.0158657}, .beta = 200},
        {SMOOTH_CONE, .size = {0.0299991, 1.4622e-05, 0.000238409, 0.000103405}, .beta = 200},
        {SMOOTH_BOX, .size = {14, 14, 14}, .beta = 200},
        {SPHERE, .size = {30}},
        {SUPERELLIPSOID, .size = {0.0003, 0.03, 0.0003}, .n = 8}};
    certify_set(set_of(shapes, COUNT(shapes)), RANDOM_POSES, 2450);
    certify_set(set_of(shapes, COUNT(shapes)), ALIGNED_POSES, 2450);
}

Test(values, are_proved_at_the_most_faces) {
    static double A[3 * ABUT_MAX_FACES];
    static double b[ABUT_MAX_FACES];
    uint64_t seed = 1;
    for (size_t k = 0; k < ABUT_MAX_FACES; k++) {
        random_unit(&seed, A + 3 * k, 3);
        b[k] = 1;
    }
    const shape_spec shapes[] = {{SMOOTH_POLYTOPE, .n_faces = ABUT_MAX_FACES, .size = {1},
                                  .beta = 200, .A = A, .b = b, .outer = 1.01, .aspect = 1},
                                 {SUPERELLIPSOID, .size = {1, 2, 1}, .n = ABUT_MAX_EXPONENT}};
    certify_set(set_of(shapes, 2), RANDOM_POSES, 24);
}

static void assert_finite(const batch *b) {
    for (int field = ALPHA; field <= D_ALPHA_SIZE_B; field++) {
        for (int64_t k = 0; k < b->count * field_width(b, field); k++) {
            cr_assert(isfinite(b->fields[field][k]), "%s is not finite", field_name(field));
        }
    }
}

Test(values, coincident_centres_are_the_limit_along_z) {
    shape_set set = named_set("plain");
    FOR_EACH_BACKEND (how) {
        batch same = random_batch(&set, FREE_POSES, 64, 3);
        drop_field(&same, POS_A);
        batch near = copy_of(&same);
        batch elsewhere = copy_of(&same);
        solve(&elsewhere, how);
        for (int64_t pair = 0; pair < same.count; pair++) {
            memset(edit(&same, POS_B, pair), 0, 3 * sizeof(double));
            rotate(row(&same, ROT_A, pair), 1, (double[]){0, 0, 1e-9}, edit(&near, POS_B, pair));
        }
        batch warmed = copy_of(&same);
        carry_warm_state(&elsewhere, &warmed);
        solve(&same, how);
        solve(&near, how);
        solve(&warmed, how);
        assert_finite(&same);
        EXPECT_RIGHT(compare_bits(&warmed, &same), how);
        for (int64_t pair = 0; pair < same.count; pair++) {
            cr_assert(*row(&same, ALPHA, pair) == 0 && *row(&same, OK, pair) == 1);
            cr_assert((int)*row(&same, STATUS, pair) & ABUT_STATUS_COINCIDENT);
            cr_assert(!((int)*row(&near, STATUS, pair) & ABUT_STATUS_COINCIDENT));
            const int limits[] = {POINT, NORMAL, WITNESS_A, WITNESS_B, GAP, SEPARATION, D_ALPHA};
            for (int k = 0; k < COUNT(limits); k++) {
                for (int part = 0; part < field_width(&same, limits[k]); part++) {
                    ASSERT_NEAR(row(&same, limits[k], pair)[part],
                                row(&near, limits[k], pair)[part],
                                accuracy_of(how.precision).direction);
                }
            }
        }
        free_batch(&same);
        free_batch(&near);
        free_batch(&warmed);
        free_batch(&elsewhere);
    }
    free_set(&set);
}

Test(values, flat_on_flat_is_flagged_and_right) {
    const shape_spec cube = {SMOOTH_BOX, .size = {1, 1, 1}, .beta = 200};
    shape_set set = set_of(&cube, 1);
    FOR_EACH_BACKEND (how) {
        batch b = {.set = &set, .count = 1};
        memcpy(edit(&b, POS_B, 0), (double[]){0.3, -0.2, 3}, 3 * sizeof(double));
        solve(&b, how);
        assert_finite(&b);
        double tolerance = accuracy_of(how.precision).alpha;
        cr_assert(*row(&b, STATUS, 0) == ABUT_STATUS_WITNESS_JACOBIAN_INVALID &&
                  *row(&b, OK, 0) == 1);
        ASSERT_NEAR(*row(&b, ALPHA, 0), 1.5, tolerance);
        ASSERT_NEAR(*row(&b, SEPARATION, 0), 1, tolerance);
        ASSERT_NEAR(row(&b, NORMAL, 0)[2], 1, tolerance);
        ASSERT_NEAR(row(&b, D_ALPHA, 0)[5], 0.5, tolerance);
        free_batch(&b);
    }
    free_set(&set);
}

Test(values, lose_nothing_far_from_the_origin) {
    shape_set set = named_set("paper");
    FOR_EACH_BACKEND (how) {
        batch near = random_batch(&set, RANDOM_POSES, 64, 5);
        batch far = copy_of(&near);
        for (int64_t k = 0; k < 3 * near.count; k++) {
            near.fields[POS_B][k] = round(near.fields[POS_B][k] * 64) / 64;
            edit(&far, POS_A, 0)[k] = 65536;
            far.fields[POS_B][k] = 65536 + near.fields[POS_B][k];
        }
        how.outputs = EVERY_OUTPUT & ~(BIT(POINT) | BIT(WITNESS_A) | BIT(WITNESS_B));
        solve(&near, how);
        solve(&far, how);
        EXPECT_RIGHT(compare_bits(&far, &near), how);
        free_batch(&near);
        free_batch(&far);
    }
    free_set(&set);
}

/* Seeded properties: symmetries of the contact, and warm starts. */
#include "common.h"
#include "spoil.h"

#define PAIRS 640

static void multiply(batch *b, int field, double factor) {
    for (int64_t k = 0; k < b->count * field_width(b, field); k++) {
        b->fields[field][k] *= factor;
    }
}

static void swap(batch *b, int first, int second) {
    double *kept = b->fields[first];
    b->fields[first] = b->fields[second];
    b->fields[second] = kept;
}

Test(properties, swapping_the_bodies) {
    shape_set set = named_set("plain");
    FOR_EACH_BACKEND (how) {
        batch b = random_batch(&set, FREE_POSES, PAIRS, 1);
        batch swapped = copy_of(&b);
        swap(&swapped, INDEX_A, INDEX_B);
        swap(&swapped, POS_A, POS_B);
        swap(&swapped, ROT_A, ROT_B);
        solve(&b, how);
        solve(&swapped, how);
        for (int value = 0; value < VALUE_FIELDS; value++) {
            swap(&swapped, D_ALPHA + value, D_ALPHA_A + value);
        }
        for (int first = 0; first < 3; first++) {
            int base = (int[]){ALPHA, D_ALPHA, D_ALPHA_A}[first] - ALPHA;
            swap(&swapped, base + WITNESS_A, base + WITNESS_B);
            multiply(&swapped, base + NORMAL, -1);
            drop_field(&swapped, base + MULTIPLIERS);
        }
        swap(&swapped, DD_ALPHA, DD_ALPHA_A);
        swap(&swapped, D_ALPHA_SIZE_A, D_ALPHA_SIZE_B);
        drop_field(&swapped, DD_ALPHA_AB);
        EXPECT_RIGHT(compare_batches(&swapped, &b, how.precision, EVERY_FIELD), how);
        free_batch(&b);
        free_batch(&swapped);
    }
    free_set(&set);
}

/* Turns a field whose rows are world vectors, or the columns of their Jacobians. */
static void turn_field(batch *b, int field, const double *turn, const double *shift) {
    int64_t columns = field_width(b, field) / 3;
    for (int64_t k = 0; k < b->count * columns; k++) {
        double *at = edit(b, field, k / columns) + k % columns;
        double v[3] = {at[0], at[columns], at[2 * columns]};
        rotate(turn, 1, v, v);
        at[0] = v[0] + shift[0];
        at[columns] = v[1] + shift[1];
        at[2 * columns] = v[2] + shift[2];
    }
}

Test(properties, moving_both_rigidly) {
    const double turn[4] = {0.5, -0.1, 0.7, 0.5};
    const double shift[3] = {1, -2, 0.5};
    const double none[3] = {0};
    shape_set set = named_set("plain");
    FOR_EACH_BACKEND (how) {
        batch b = random_batch(&set, FREE_POSES, PAIRS, 2);
        batch there = copy_of(&b);
        turn_field(&there, POS_A, turn, shift);
        turn_field(&there, POS_B, turn, shift);
        for (int64_t pair = 0; pair < PAIRS; pair++) {
            compose(turn, row(&b, ROT_A, pair), edit(&there, ROT_A, pair));
            compose(turn, row(&b, ROT_B, pair), edit(&there, ROT_B, pair));
        }
        solve(&b, how);
        solve(&there, how);
        for (int value = POINT; value <= WITNESS_B; value++) {
            turn_field(&b, value, turn, value == NORMAL ? none : shift);
            turn_field(&b, D_ALPHA + value - ALPHA, turn, none);
            turn_field(&b, D_ALPHA_A + value - ALPHA, turn, none);
        }
        EXPECT_RIGHT(compare_batches(&there, &b, how.precision, EVERY_FIELD), how);
        free_batch(&b);
        free_batch(&there);
    }
    free_set(&set);
}

static shape_set in_other_units(const shape_set *set, double unit, double offsets[8]) {
    shape_spec specs[8];
    for (int k = 0; k < 8; k++) {
        specs[k] = set->specs[k];
        specs[k].outer = 0;
        for (int face = 0; face < specs[k].n_faces; face++) {
            offsets[face] = unit * set->specs[k].b[face];
            specs[k].b = offsets;
        }
        for (int part = 0; part < 4 && specs[k].type != SMOOTH_POLYTOPE; part++) {
            specs[k].size[part] *= unit;
        }
    }
    return set_of(specs, 8);
}

/* Both by new shapes and by per-pair sizes. */
Test(properties, changing_units) {
    shape_set set = named_set("plain");
    for (int way = 0; way < 4; way++) {
        double unit = way % 2 ? 1e6 : 1e-6;
        double offsets[8];
        shape_set other = in_other_units(&set, unit, offsets);
        FOR_EACH_BACKEND (how) {
            how.outputs = VALUES | JACOBIANS;
            batch b = random_batch(&set, FREE_POSES, PAIRS, 3);
            batch scaled = copy_of(&b);
            scaled.set = way < 2 ? &other : &set;
            if (way >= 2) {
                give_sizes(&scaled);
                multiply(&scaled, SIZE_A, unit);
                multiply(&scaled, SIZE_B, unit);
            }
            multiply(&scaled, POS_A, unit);
            multiply(&scaled, POS_B, unit);
            solve(&b, how);
            solve(&scaled, how);
            for (int value = ALPHA; value <= SEPARATION; value++) {
                double back = value == ALPHA || value == NORMAL ? 1 : 1 / unit;
                double *jacobian = scaled.fields[D_ALPHA + value - ALPHA];
                multiply(&scaled, value, back);
                for (int64_t k = 0; k < 6 * b.count * field_width(&b, value); k++) {
                    jacobian[k] *= k % 6 < 3 ? back : back * unit;
                }
            }
            EXPECT_RIGHT(compare_batches(&scaled, &b, how.precision, EVERY_FIELD), how);
            free_batch(&b);
            free_batch(&scaled);
        }
        free_set(&other);
    }
    free_set(&set);
}

Test(properties, scaling_r_scales_alpha_alone) {
    const double factors[] = {1e-9, 0.37, 1e9};
    shape_set set = named_set("plain");
    FOR_EACH_BACKEND (how) {
        for (int k = 0; k < COUNT(factors); k++) {
            how.outputs = BIT(ALPHA) | BIT(NORMAL) | BIT(WITNESS_A) | BIT(POINT) | BIT(STATUS);
            batch b = random_batch(&set, RANDOM_POSES, PAIRS, 4);
            batch scaled = copy_of(&b);
            multiply(&scaled, POS_B, factors[k]);
            solve(&b, how);
            solve(&scaled, how);
            multiply(&scaled, ALPHA, 1 / factors[k]);
            multiply(&scaled, POINT, 1 / factors[k]);
            EXPECT_RIGHT(compare_batches(&scaled, &b, how.precision, EVERY_FIELD), how);
            free_batch(&b);
            free_batch(&scaled);
        }
    }
    free_set(&set);
}

static double mean_evaluations(const batch *b) {
    double sum = 0;
    for (int64_t pair = 0; pair < b->count; pair++) {
        sum += *row(b, ITERATIONS, pair);
    }
    return sum / (double)b->count;
}

Test(warm, starts_agree_with_cold_ones_and_save_work) {
    shape_set set = named_set("paper");
    batch start = sweep_batch(&set, PAIRS, -1e-4);
    batch cold = sweep_batch(&set, PAIRS, 1e-4);
    FOR_EACH_BACKEND (how) {
        batch before = sweep_batch(&set, PAIRS, 0);
        batch warm = copy_of(&cold);
        solve(&start, how);
        carry_warm_state(&start, &before);
        solve(&before, how);
        /* The first warm step has no slide to predict from. */
        cr_expect(mean_evaluations(&before) < (how.precision == ABUT_FLOAT32 ? 2.5 : 3.5));
        solve(&cold, how);
        carry_warm_state(&before, &warm);
        run in_place = how;
        in_place.warm_in_place = true;
        solve(&warm, in_place);
        EXPECT_RIGHT(compare_batches(&warm, &cold, how.precision, EVERY_FIELD), how);
        cr_expect(mean_evaluations(&warm) < 0.5 * mean_evaluations(&cold));
        cr_expect(how.precision == ABUT_FLOAT64 || mean_evaluations(&warm) <= 1.5);
        carry_warm_state(&warm, &warm);
        solve(&warm, how);
        cr_expect(mean_evaluations(&warm) == 1, "unmoved pairs took %g evaluations",
                  mean_evaluations(&warm));
        free_batch(&before);
        free_batch(&warm);
    }
    free_batch(&start);
    free_batch(&cold);
    free_set(&set);
}

static double garble(uint64_t *seed, double value, int kind) {
    const double specials[] = {0, NAN, INFINITY, -1, 1e30, 1e-30, 0.5, 1};
    return kind == 0   ? specials[pick(seed, COUNT(specials))]
           : kind == 1 ? gaussian(seed)
                       : value * (1 + 0.3 * gaussian(seed));
}

Test(warm, stale_and_garbled_states_cost_only_time) {
    shape_set sets[] = {named_set("thin"), named_set("sharp"), random_set(3, 18)};
    uint64_t seed = 5;
    for (int k = 0; k < COUNT(sets); k++) {
        batch cold = random_batch(&sets[k], RANDOM_POSES, 2000, 6);
        round_poses(&cold);
        solve(&cold, (run){.outputs = VALUES | BIT(WARM_OUT)});
        FOR_EACH_BACKEND (how) {
            how.outputs = VALUES;
            batch warm = copy_of(&cold);
            for (int64_t pair = 0; pair < warm.count; pair++) {
                int kind = (int)(pair % 5);
                int width = abut_warm_size();
                double *state = edit(&warm, WARM_IN, pair);
                double stretch = log_uniform(&seed, 0.02, 50);
                for (int part = 0; part < width; part++) {
                    double own = row(&cold, WARM_OUT, pair)[part];
                    state[part] =
                        kind == 3 ? row(&cold, WARM_OUT, pair - 1)[part] /* the pose has jumped */
                        : kind == 4
                            ? own * (part < 6 ? stretch : 1) /* consistent, but off both surfaces */
                        : pick(&seed, 3) ? own
                                         : garble(&seed, own, kind);
                }
            }
            solve(&warm, how);
            EXPECT_RIGHT(compare_batches(&warm, &cold, how.precision, ALPHA_ONLY), how);
            free_batch(&warm);
        }
        free_batch(&cold);
        free_set(&sets[k]);
    }
}

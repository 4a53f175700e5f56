/* A pair's bits do not depend on its batch, layout, neighbours or threads. */
#include <fenv.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"
#include "spoil.h"

Test(batches, any_size_and_order) {
    shape_set set = random_set(4, 27);
    FOR_EACH_BACKEND (how) {
        batch whole = random_batch(&set, FREE_POSES, 1000, 1);
        batch nearby = copy_of(&whole);
        solve(&nearby, how);
        carry_warm_state(&nearby, &whole);
        for (int64_t pair = 0; pair < whole.count; pair++) { /* some stay warm, and some jump */
            edit(&whole, POS_B, pair)[0] *= 1 + 0.01 * (double)(pair % 50);
        }
        solve(&whole, how);
        int64_t order[1000];
        batch mixed = shuffled(&whole, 2, order);
        for (int64_t count = 0; count <= 1000; count += count < 35 ? 1 : 965) {
            batch expected = select_pairs(&whole, order, count ? count : 1);
            batch part = select_pairs(&mixed, NULL, expected.count);
            solve(&part, how);
            EXPECT_RIGHT(compare_bits(&part, &expected), how);
            free_batch(&part);
            free_batch(&expected);
        }
        free_batch(&whole);
        free_batch(&mixed);
        free_batch(&nearby);
    }
    free_set(&set);
}

/* Pairs that finish early beside ones that take long, with many exact zeros. */
Test(batches, any_neighbours) {
    shape_set set = random_set(6, 45);
    batch expected = random_batch(&set, ALIGNED_POSES, 6000, 1);
    FOR_EACH_BACKEND (how) {
        how.outputs = VALUES | BIT(WARM_OUT);
        solve(&expected, how);
        batch mixed = shuffled(&expected, 1, NULL);
        batch again = copy_of(&mixed);
        solve(&again, how);
        EXPECT_RIGHT(compare_bits(&again, &mixed), how);
        free_batch(&mixed);
        free_batch(&again);
    }
    free_batch(&expected);
    free_set(&set);
}

Test(batches, any_layout) {
    const int64_t environments[] = {1, 3, 37, 333};
    shape_set set = named_set("paper");
    FOR_EACH_BACKEND (how) {
        batch expected = random_batch(&set, FREE_POSES, 333, 2);
        batch b = copy_of(&expected);
        solve(&expected, how);
        for (int k = 0; k < LAYOUT_COUNT * COUNT(environments); k++) {
            run other = how;
            other.layout = (layout)(k % LAYOUT_COUNT);
            other.n_envs = environments[k / LAYOUT_COUNT];
            solve(&b, other);
            EXPECT_RIGHT(compare_bits(&b, &expected), other);
        }
        free_batch(&b);
        free_batch(&expected);
    }
    free_set(&set);
}

Test(batches, each_output_can_be_asked_for_alone) {
    shape_set set = named_set("paper");
    FOR_EACH_BACKEND (how) {
        batch expected = random_batch(&set, FREE_POSES, 41, 3);
        batch b = copy_of(&expected);
        solve(&expected, how);
        for (int field = ALPHA; field <= D_ALPHA_SIZE_B; field++) {
            run alone = how;
            alone.outputs = BIT(field);
            solve(&b, alone);
        }
        EXPECT_RIGHT(compare_bits(&b, &expected), how);
        free_batch(&b);
        free_batch(&expected);
    }
    free_set(&set);
}

Test(batches, any_rotation_format) {
    shape_set set = named_set("plain");
    FOR_EACH_BACKEND (how) {
        batch expected = random_batch(&set, FREE_POSES, 128, 4);
        solve(&expected, how);
        for (abut_rotation_format format = ABUT_ROTATION_WXYZ; format <= ABUT_ROTATION_MATRIX;
             format++) {
            batch b = with_rotations_as(&expected, format);
            for (int64_t k = 0; k < b.count * field_width(&b, ROT_B); k++) {
                b.fields[ROT_B][k] *= format == ABUT_ROTATION_MATRIX ? 1.0002
                                      : k / 4 % 2                    ? -1e20
                                                                     : 1e-20;
            }
            solve(&b, how);
            EXPECT_RIGHT(compare_batches(&b, &expected, how.precision, EVERY_FIELD), how);
            free_batch(&b);
        }
        free_batch(&expected);
    }
    free_set(&set);
}

static void check_failed(const batch *b, int64_t pair, int status) {
    cr_assert(*row(b, STATUS, pair) == status, "pair %d has status %g", (int)pair,
              *row(b, STATUS, pair));
    for (int field = ALPHA; field < FIELD_COUNT; field++) {
        for (int k = 0; k < field_width(b, field) && field != STATUS; k++) {
            double value = row(b, field, pair)[k];
            cr_assert(field <= MULTIPLIERS ? isnan(value) : value == 0, "%s of pair %d is %g",
                      field_name(field), (int)pair, value);
        }
    }
}

Test(batches, bad_pairs_fail_alone) {
    shape_set set = named_set("plain");
    FOR_EACH_BACKEND (how) {
        for (abut_rotation_format format = ABUT_ROTATION_XYZW; format <= ABUT_ROTATION_MATRIX;
             format++) {
            batch plain = random_batch(&set, FREE_POSES, 640, 5);
            batch good = with_rotations_as(&plain, format);
            give_sizes(&good);
            random_cotangents(&good, 1);
            batch bad = copy_of(&good);
            run product = how;
            product.outputs = TWISTS;
            int expected[640] = {0};
            for (int pair = 0; pair < 640; pair += 3) {
                expected[pair] = spoil_pair(&bad, pair, pair / 3);
            }
            solve(&good, how);
            solve(&bad, how);
            solve(&good, product);
            solve(&bad, product);
            for (int64_t pair = 0; pair < 640; pair++) {
                batch got = select_pairs(&bad, &pair, 1);
                batch clean = select_pairs(&good, &pair, 1);
                if (expected[pair]) {
                    check_failed(&bad, pair, expected[pair]);
                } else {
                    EXPECT_RIGHT(compare_bits(&got, &clean), how);
                }
                free_batch(&got);
                free_batch(&clean);
            }
            free_batch(&plain);
            free_batch(&good);
            free_batch(&bad);
        }
    }
    free_set(&set);
}

Test(batches, any_floating_point_mode_and_it_is_restored) {
    shape_set set = named_set("sharp");
    FOR_EACH_BACKEND (how) {
        batch expected = random_batch(&set, RANDOM_POSES, 100, 6);
        batch b = copy_of(&expected);
        staged s;
        solve(&expected, how);
        stage(&s, &b, how);
        fesetround(FE_UPWARD);
        feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
        solve_staged(&s);
        int raised = fetestexcept(FE_ALL_EXCEPT);
        volatile double one = 1;
        volatile double tiny = 1e-308;
        cr_assert(raised == 0 && one + tiny > 1 && tiny / 4 > 0);
        fesetenv(FE_DFL_ENV);
        fetch_staged(&s, &b);
        EXPECT_RIGHT(compare_bits(&b, &expected), how);
        free_staged(&s);
        free_batch(&b);
        free_batch(&expected);
    }
    free_set(&set);
}

typedef struct {
    run how;
    const batch *expected;
    discrepancy found;
} repeat;

static void *solve_again(void *argument) {
    repeat *r = argument;
    batch b = copy_of(r->expected);
    for (int round = 0; round < 3 && r->found.error == 0; round++) {
        solve(&b, r->how);
        r->found = compare_bits(&b, r->expected);
    }
    free_batch(&b);
    return NULL;
}

static batch solved_alone(const shape_set *set) {
    batch sorted = random_batch(set, RANDOM_POSES, 5003, 7);
    batch b = shuffled(&sorted, 1, NULL);
    solve(&b, (run){.precision = ABUT_FLOAT32, .outputs = VALUES | BIT(D_POINT)});
    free_batch(&sorted);
    return b;
}

Test(threads, any_number_and_several_callers_at_once) {
    shape_set set = named_set("plain");
    batch expected = solved_alone(&set);
    for (int threads = 0; threads <= 7; threads += threads + 1) {
        abut_context *context = open_backend(ABUT_BACKEND_CPU, threads);
        cr_assert(threads == 0 ? abut_context_threads(context) >= 1
                               : abut_context_threads(context) == threads);
        repeat callers[3];
        pthread_t handles[3];
        for (int k = 0; k < 3; k++) {
            callers[k] =
                (repeat){{context, ABUT_FLOAT32, VALUES | BIT(D_POINT), .options.threads = k},
                         &expected,
                         {.error = 0}};
            cr_assert(pthread_create(&handles[k], NULL, solve_again, &callers[k]) == 0);
        }
        for (int k = 0; k < 3; k++) {
            pthread_join(handles[k], NULL);
            EXPECT_RIGHT(callers[k].found, callers[k].how);
        }
        abut_context_destroy(context);
    }
    free_batch(&expected);
    free_set(&set);
}

/* Neither the thread sanitizer nor the emulator can start a thread in a forked child. */
#ifndef PLAIN_RUNNER_H
static int count_threads(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long threads = 0;
    while (status && fgets(line, sizeof line, status)) {
        threads = strncmp(line, "Threads:", 8) == 0 ? strtol(line + 8, NULL, 10) : threads;
    }
    return status && fclose(status) == 0 ? (int)threads : 0;
}

Test(threads, start_again_after_fork) {
    shape_set set = named_set("plain");
    batch expected = solved_alone(&set);
    repeat r = {{open_backend(ABUT_BACKEND_CPU, 3), ABUT_FLOAT32, .outputs = VALUES},
                &expected,
                {.error = 0}};
    solve_again(&r);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        solve_again(&r);
        bool threaded = count_threads() >= 3;
        abut_context_destroy(r.how.context);
        _exit(r.found.error == 0 && threaded ? 0 : 1);
    }
    int status = -1;
    cr_assert(waitpid(child, &status, 0) == child && status == 0, "the child ended with %d",
              status);
    solve_again(&r);
    EXPECT_RIGHT(r.found, r.how);
    abut_context_destroy(r.how.context);
    free_batch(&expected);
    free_set(&set);
}
#endif

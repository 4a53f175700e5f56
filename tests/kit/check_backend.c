/* Holds one back end to the reference file and to the scalar back end. It needs no test framework,
 * so that it runs under emulators and on bare GPU machines.
 *
 *   abut_check_backend NAME [PAIRS FOR EACH ORDERED PAIR OF SHAPES] */
#include "audit.h"
#include "exact_pairs.h"
#include "scenes.h"
#include "spoil.h"

static int passed, failed;

static void report(const char *check, const run *how, finding f) {
    *(f.error <= 1 ? &passed : &failed) += 1;
    if (!(f.error <= 1)) {
        printf("FAILED %s, float%d: %s of pair %lld is out by %g tolerances\n", check,
               how->precision == ABUT_FLOAT32 ? 32 : 64, field_name(f.field), (long long)f.pair,
               f.error);
    }
}

/* Solves it on the back end and in scalar float64. The results stay in the batch. */
static void compare(const char *check, batch *b, run how, strictness strict) {
    static abut_context *scalar;
    scalar = scalar ? scalar : open_backend(ABUT_BACKEND_SCALAR, 1);
    round_poses(b);
    batch expected = select_pairs(b, NULL, b->count);
    drop_field(&expected, WARM_IN);
    for (int product = 0; product <= (b->fields[COTANGENT] != NULL); product++) {
        how.outputs = product ? TWISTS : how.outputs;
        solve(&expected, (run){.context = scalar, .outputs = how.outputs});
        solve(b, how);
    }
    report(check, &how, compare_batches(b, &expected, how.precision, strict));
    free_batch(&expected);
}

static void check_inputs(const shape_set *set, run how, int64_t count) {
    batch plain = random_batch(set, FREE_POSES, count, 1);
    give_sizes(&plain);
    random_cotangents(&plain, 2);
    for (abut_rotation_format format = ABUT_ROTATION_WXYZ; format <= ABUT_ROTATION_MATRIX;
         format++) {
        batch b = with_rotations_as(&plain, format);
        for (int pair = 1; pair < count; pair += 5) {
            spoil_pair(&b, pair, pair / 5);
        }
        compare("every output, with bad pairs among good", &b, how, EVERY_FIELD);
        free_batch(&b);
    }
    free_batch(&plain);
}

static void check_warm_states(const shape_set *set, run how, int64_t count) {
    batch b = random_batch(set, RANDOM_POSES, count, 3);
    compare("cold", &b, how, EVERY_FIELD);
    carry_warm_state(&b, &b);
    for (int64_t pair = 0; pair < count; pair++) { /* unmoved, moved, jumped, garbled, coincident */
        double *position = edit(&b, POS_B, pair);
        position[0] *= (double[]){1, 1.01, -1, 1, 1}[pair % 5];
        combine(pair % 5 != 4, position, 0, position, position);
        edit(&b, WARM_IN, pair)[pair % abut_warm_size()] *= pair % 5 == 3 ? NAN : 1;
    }
    how.warm_in_place = true;
    compare("warm", &b, how, EVERY_FIELD);
    finding saved = {0, ITERATIONS, 0};
    for (int64_t pair = 0; pair < count; pair += 5) {
        saved.error += *row(&b, ITERATIONS, pair) == 1 ? 0 : 500 / (double)count;
    }
    report("99% of unmoved pairs take one evaluation", &how, saved);
    free_batch(&b);
}

static void check_bits(const shape_set *set, run how, int64_t count) {
    batch whole = random_batch(set, FREE_POSES, count, 4);
    solve(&whole, how);
    for (int k = 0; k < 2 * LAYOUT_COUNT; k++) {
        batch expected = shuffled(&whole, (uint64_t)k, NULL);
        how.layout = (layout)(k / 2);
        how.n_envs = k % 2 ? 7 : 1;
        expected.count = (k == 0 ? 1 : expected.count - k) / how.n_envs * how.n_envs;
        batch b = select_pairs(&expected, NULL, expected.count);
        solve(&b, how);
        report("the same bits in any layout, order and size", &how, compare_bits(&b, &expected));
        free_batch(&b);
        free_batch(&expected);
    }
    for (int field = ALPHA; field <= D_ALPHA_SIZE_B; field++) {
        batch b = select_pairs(&whole, NULL, 3);
        solve(&b, (run){.context = how.context, .precision = how.precision, .outputs = BIT(field)});
        report("each output alone", &how, compare_bits(&b, &whole));
        free_batch(&b);
    }
    free_batch(&whole);
}

int main(int argc, char **argv) {
    require(argc > 1, "usage: abut_check_backend NAME [PAIRS FOR EACH ORDERED PAIR OF SHAPES]");
    abut_context_options options = abut_default_context_options();
    abut_error error;
    options.backend = backend_named(argv[1]);
    run how = {.context = abut_context_create(&options, &error), .outputs = EVERY_OUTPUT};
    require(how.context, error.message);
    int64_t each = argc > 2 ? strtol(argv[2], NULL, 10) : 5;
    require(each > 0, "the count of pairs must be positive");
    shape_set sets[] = {named_set("plain"), named_set("sharp"), named_set("thin"),
                        named_set("ratio"), random_set(5, 27),  named_set("own")};
    for (; how.precision <= ABUT_FLOAT32; how.precision++) {
        report("the reference file", &how, check_reference(how.context, how.precision));
        for (int query = 0; query < 2; query++) {
            report(query ? "distances" : "exact shapes", &how,
                   check_exact_pairs(how.context, how.precision, query, each));
        }
        report("a scene's list", &how,
               check_scene(how.context, how.precision, ABUT_BROAD_PHASE_LIST, 12, each));
        report("a scene's tree", &how,
               check_scene(how.context, how.precision, ABUT_BROAD_PHASE_TREE, 37, each / 2 + 1));
        check_inputs(&sets[0], how, 64 * each + 3);
        check_inputs(&sets[5], how, 16 * each + 3);
        check_warm_states(&sets[0], how, 64 * each + 3);
        check_bits(&sets[0], how, 64 * each + 3);
        for (int k = 2; k < 2 * COUNT(sets); k++) {
            batch b =
                random_batch(&sets[k / 2], k % 2 ? ALIGNED_POSES : RANDOM_POSES, 50 * each, 5);
            compare(sets[k / 2].name, &b,
                    (run){.context = how.context, .precision = how.precision, .outputs = VALUES},
                    ALPHA_ONLY);
            free_batch(&b);
        }
    }
    for (int k = 0; k < COUNT(sets); k++) {
        free_set(&sets[k]);
    }
    abut_context_destroy(how.context);
    printf("%s: %d passed, %d failed\n", argv[1], passed, failed);
    return failed != 0;
}

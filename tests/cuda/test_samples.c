/* The emulator runs what nvcc makes of samples.cu, and finds no race in it. */
#include <criterion/criterion.h>
#include <stdio.h>

#include "ptx_kit.h"

TestSuite(samples, .init = set_up);

static void run_sample(const char *kernel, unsigned blocks, unsigned threads, unsigned shared) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *file = fopen(SAMPLES_PTX, "r");
    cr_assert(file && getdelim(&text, &bytes, 0, file) > 0 && fclose(file) == 0);
    cr_assert_str_eq(run_module(text, kernel, blocks, threads, shared).kernel, kernel);
    free(text);
}

Test(samples, block_scan) {
    run_sample("block_scan", 1, 128, 0);
    for (uint32_t k = 0; k < 128; k++) {
        cr_assert_eq(words[k], k * (k + 1) / 2);
    }
}

Test(samples, compact) {
    run_sample("compact", 3, 64, 0);
    cr_assert_eq(words[0], 64);
    for (uint32_t k = 0; k < 64; k++) {
        cr_assert_eq(words[1 + k], 3 * k);
    }
}

Test(samples, groups) {
    run_sample("groups", 1, 32, 0);
    for (uint32_t k = 0; k < 32; k++) {
        cr_assert_eq(words[k], 8 * (k / 8 + 1));
    }
}

Test(samples, locked_count) {
    run_sample("locked_count", 3, 64, 0);
    cr_assert_eq(words[1], 192);
}

Test(samples, last_block_sums) {
    run_sample("last_block_sums", 5, 96, 0);
    cr_assert_eq(words[1], 480 * 479 / 2);
}

Test(samples, wait_for_later_block) {
    run_sample("wait_for_later_block", 20, 1, 0);
    cr_assert_eq(words[0], 20);
}

Test(samples, warps_take_turns_at_a_work_queue) {
    run_sample("work_queue", 4, 64, 0);
    for (int k = 1; k <= 8; k++) {
        cr_assert_eq(words[k], 10);
    }
}

Test(samples, tables) {
    run_sample("tables", 1, 4, 0);
    const uint32_t expected[] = {2 + 'a', 4 + 'b', 9 + 'a', 'b' - 7};
    cr_assert_arr_eq(words, expected, sizeof expected);
}

Test(samples, reverse) {
    run_sample("reverse", 1, 32, 32 * sizeof(int));
    for (uint32_t k = 0; k < 32; k++) {
        cr_assert_eq(words[k], 31 - k);
    }
}

/* The GPU's scratch pool. The tests run on a GPU and on the emulator. They claim all of the pool
 * but one bank, so that a small batch needs far more loans than there is room for. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/scratch_pool.h"
#include "backends/cuda_scratch.h"
#include "convex_pairs.h"
#include "driver_calls.h"

#define ALL_PAGES (~0U)
#define BANK_BYTES ((size_t)SCRATCH_BANK_PAGES * SCRATCH_PAGE_BYTES)

enum { FREE_BANK = 5, WARP_THREADS = 32 };

static abut_context *context;
static scratch_pool *pool; /* on the device */

static abut_context *open_gpu(void) {
    abut_error error;
    abut_context_options options = abut_default_context_options();
    options.backend = ABUT_BACKEND_CUDA;
    abut_context *opened = abut_context_create(&options, &error);
    require(opened, error.message);
    return opened;
}

static void set_up(void) {
    context = open_gpu();
    require(abut_cuda_retain_scratch(0, &pool, NULL) == ABUT_OK, "there is no pool");
}

static void tear_down(void) {
    abut_cuda_release_scratch(0);
    abut_context_destroy(context);
}

TestSuite(scratch, .init = set_up, .fini = tear_down);

static void copy(void *to, const void *from, size_t bytes) {
    cr_assert(abut_copy(context, to, from, bytes, NULL, NULL) == ABUT_OK);
}

/* Gives every bank these claims, but for FREE_BANK, which gets none. */
static void set_claims(unsigned others) {
    unsigned claimed[SCRATCH_BANKS];
    for (int bank = 0; bank < SCRATCH_BANKS; bank++) {
        claimed[bank] = bank == FREE_BANK ? 0 : others;
    }
    copy(pool->claimed, claimed, sizeof claimed);
}

static void expect_claims(unsigned others) {
    unsigned claimed[SCRATCH_BANKS];
    copy(claimed, pool->claimed, sizeof claimed);
    for (int bank = 0; bank < SCRATCH_BANKS; bank++) {
        cr_assert(claimed[bank] == (bank == FREE_BANK ? 0 : others), "bank %d has the claims %x",
                  bank, claimed[bank]);
    }
}

/* Each test has a process of its own, and so a pool that starts as zeros. */
static bool was_written(int bank) {
    unsigned char *bytes = zeroed(BANK_BYTES, 1);
    copy(bytes, pool->pages[(size_t)bank * SCRATCH_BANK_PAGES], BANK_BYTES);
    bool written = false;
    for (size_t k = 0; k < BANK_BYTES; k++) {
        written |= bytes[k] != 0;
    }
    free(bytes);
    return written;
}

static void expect_only_the_free_bank_was_used(void) {
    cr_assert(was_written(FREE_BANK));
    cr_assert(!was_written(FREE_BANK - 1) && !was_written(FREE_BANK + 1));
    expect_claims(ALL_PAGES);
}

static char *read_text(const char *path) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *file = fopen(path, "r");
    require(file && getdelim(&text, &bytes, 0, file) > 0 && fclose(file) == 0,
            "cannot read the PTX");
    return text;
}

Test(scratch, warps_wait_for_pages_and_never_share_one) {
    enum { BLOCKS = 6, BLOCK_THREADS = 2 * WARP_THREADS, THREADS = BLOCKS * BLOCK_THREADS };
    void *device = NULL;
    void *module = NULL;
    void *kernel = NULL;
    char *ptx = read_text(BORROWERS_PTX);
    int *kept_on_device = abut_allocate(context, THREADS * sizeof(int), NULL);
    void *parameters[] = {(void *)&pool, (void *)&kept_on_device};
    set_claims(ALL_PAGES);
    DRIVER(cuDevicePrimaryCtxRetain, (void **, int), &device, 0);
    DRIVER(cuCtxPushCurrent_v2, (void *), device);
    DRIVER(cuModuleLoadData, (void **, const void *), &module, ptx);
    DRIVER(cuModuleGetFunction, (void **, void *, const char *), &kernel, module, "borrow");
    DRIVER(cuLaunchKernel,
           (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
            void **, void **),
           kernel, BLOCKS, 1, 1, BLOCK_THREADS, 1, 1, 0, NULL, parameters, NULL);

    int kept[THREADS];
    copy(kept, kept_on_device, sizeof kept);
    for (int thread = 0; thread < THREADS; thread++) {
        cr_assert(kept[thread] == 1, "thread %d lost its marks", thread);
    }
    expect_only_the_free_bank_was_used();
    DRIVER(cuModuleUnload, (void *), module);
    DRIVER(cuCtxPopCurrent_v2, (void **), &device);
    DRIVER(cuDevicePrimaryCtxRelease_v2, (int), 0);
    abut_free(context, kept_on_device);
    free(ptx);
}

static bool have_same_bits(const void *first, const void *second, size_t bytes) {
    return memcmp(first, second, bytes) == 0;
}

/* Deep overlaps borrow for EPA, and every pair borrows for its manifold. */
static void solve_in_one_bank(abut_precision precision) {
    enum { PAIRS = 20 * WARP_THREADS + 7 };
    const body_kind kinds[] = {BODY_BOX, BODY_CYLINDER, BODY_POLYTOPE};
    const pair_solver solver = {{context, precision}, QUERY_DISTANCE, convex_table(), 0.05};
    convex_pair *pairs = zeroed(PAIRS, sizeof *pairs);
    pair_result *crowded = zeroed(PAIRS, sizeof *crowded);
    pair_result *roomy = zeroed(PAIRS, sizeof *roomy);
    uint64_t seed = 1;
    for (int k = 0; k < PAIRS; k++) {
        pairs[k] = draw_pair(&seed, kinds[k % COUNT(kinds)], kinds[k / COUNT(kinds) % COUNT(kinds)],
                             k % 2 ? POSE_RANDOM : POSE_RESTING);
    }
    set_claims(ALL_PAGES);
    solve_pairs(&solver, pairs, PAIRS, crowded, NULL);
    expect_only_the_free_bank_was_used();
    set_claims(0);
    solve_pairs(&solver, pairs, PAIRS, roomy, NULL);
    expect_claims(0);

    int overlapping = 0;
    for (int k = 0; k < PAIRS; k++) {
        overlapping += roomy[k].values.measure < 0;
        cr_assert(have_same_bits(&crowded[k], &roomy[k], sizeof *roomy), "pair %d differs", k);
    }
    cr_assert(overlapping > PAIRS / 4, "only %d pairs overlap", overlapping);
    free(pairs);
    free(crowded);
    free(roomy);
    abut_shapes_destroy(solver.table);
}

Test(scratch, a_full_pool_changes_no_bit_in_float32) { solve_in_one_bank(ABUT_FLOAT32); }

Test(scratch, a_full_pool_changes_no_bit_in_float64) { solve_in_one_bank(ABUT_FLOAT64); }

Test(scratch, contexts_share_the_pool_and_it_outlasts_each) {
    set_claims(ALL_PAGES);
    abut_context *first = context;
    context = open_gpu();
    abut_context_destroy(first);
    expect_claims(ALL_PAGES);
    solve_in_one_bank(ABUT_FLOAT32);
}

/* A test is a pair of placed geoms that may collide. abi/scene_records.h describes the runs and the
 * spans, by which a CPU culls whole links before their geoms. */
#include "scene/pair_tests.h"

#include <stdbool.h>
#include <stdlib.h>

#include "abi/pair_filter.h"
#include "abi/scene_records.h"
#include "abut/core.h"
#include "core/error.h"
#include "scene/pair_list.h"
#include "scene/reading.h"
#include "scene/state.h"

/* A run ends with a body once it has this many geoms. Bodies that follow one another are most often
 * joined, and so lie close together. */
#define MIN_RUN_GEOMS 5

static bool is_placed(const scene_tables *tables, int geom) {
    const int slot = tables->geoms[geom].slot;
    return slot < tables->placed.count && tables->placed.geoms[slot] == geom;
}

static abut_result list_placed_pairs(const scene_tables *tables, bool pairs_only, pair_list *list,
                                     abut_error *error) {
    list->room = tables->given_count;
    list->pairs = abut_allocate_table(list->room, sizeof *list->pairs, error);
    if (!list->pairs) {
        return ABUT_ERROR_MEMORY;
    }
    for (int k = 0; k < tables->pair_count; k++) {
        const pair_record *pair = &tables->pairs[k];
        if (pair->pair_index < tables->given_count && is_placed(tables, pair->a) &&
            is_placed(tables, pair->b)) {
            list->pairs[list->count] = *pair;
            list->pairs[list->count].pair_index = list->count;
            list->count++;
        }
    }
    list->given_count = list->count;
    if (pairs_only) {
        return ABUT_OK;
    }
    return abut_add_filtered_pairs(tables, tables->placed.geoms, tables->placed.count, list, error);
}

static abut_result set_tests(scene_tables *tables, const pair_list *list, abut_error *error) {
    tables->tests = abut_allocate_table(list->count, sizeof *tables->tests, error);
    tables->listed_tests = abut_allocate_table(list->count, sizeof *tables->listed_tests, error);
    if (!tables->tests || !tables->listed_tests) {
        return ABUT_ERROR_MEMORY;
    }
    for (int k = 0; k < list->count; k++) {
        const pair_record *pair = &list->pairs[k];
        const geom_record *a = &tables->geoms[pair->a];
        const geom_record *b = &tables->geoms[pair->b];
        if (!(a->is_static && b->is_static) || pair->pair_index < list->given_count) {
            tables->tests[tables->test_count] = (slot_pair){a->slot, b->slot};
            tables->listed_tests[tables->test_count] =
                find_listed(tables->pairs, tables->pair_count, pair->a, pair->b);
            tables->test_count++;
        }
    }
    return ABUT_OK;
}

static const geom_record *geom_in_slot(const scene_tables *tables, int slot) {
    return &tables->geoms[tables->placed.geoms[slot]];
}

/* The world's own geoms may be anywhere, so they never share a run with those that move. */
static bool ends_run(const scene_tables *tables, int first, int next) {
    const geom_record *last = geom_in_slot(tables, next - 1);
    const geom_record *own = geom_in_slot(tables, next);
    return next - first == MAX_RUN_GEOMS || own->fixed != last->fixed ||
           (next - first >= MIN_RUN_GEOMS && own->weld != last->weld);
}

/* Also writes each slot's run. */
static void find_runs(scene_tables *tables, int *run_of_slot) {
    for (int slot = 0; slot < tables->placed.count; slot++) {
        if (slot == 0 || ends_run(tables, tables->runs[tables->run_count - 1].first, slot)) {
            tables->runs[tables->run_count++].first = slot;
        }
        tables->runs[tables->run_count - 1].end = slot + 1;
        run_of_slot[slot] = tables->run_count - 1;
    }
}

static void find_spans(scene_tables *tables, const int *run_of_slot) {
    const slot_pair *tests = tables->tests;
    for (int first = 0; first < tables->test_count;) {
        test_span span = {first, first + 1, tests[first].a, run_of_slot[tests[first].b]};
        while (span.end < tables->test_count && tests[span.end].a == span.a &&
               run_of_slot[tests[span.end].b] == span.run) {
            span.end++;
        }
        tables->spans[tables->span_count++] = span;
        first = span.end;
    }
}

static abut_result group_tests(scene_tables *tables, abut_error *error) {
    tables->runs = abut_allocate_table(tables->placed.count, sizeof *tables->runs, error);
    tables->spans = abut_allocate_table(tables->test_count, sizeof *tables->spans, error);
    int *run_of_slot = abut_allocate_table(tables->placed.count, sizeof *run_of_slot, error);
    const bool has_memory = tables->runs && tables->spans && run_of_slot;
    if (has_memory) {
        find_runs(tables, run_of_slot);
        find_spans(tables, run_of_slot);
    }
    free(run_of_slot);
    return has_memory ? ABUT_OK : ABUT_ERROR_MEMORY;
}

abut_result abut_list_tests(scene_tables *tables, bool pairs_only, abut_error *error) {
    pair_list list = {0};
    abut_result result = list_placed_pairs(tables, pairs_only, &list, error);
    if (result == ABUT_OK) {
        result = set_tests(tables, &list, error);
    }
    free(list.pairs);
    TRY(result);
    return group_tests(tables, error);
}

/* With EMULATOR_PROFILE set, prints where each launch spent its instructions. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"

void begin_profile(launch *l) {
    if (!getenv("EMULATOR_PROFILE")) {
        return;
    }
    l->profile = allocate((size_t)l->module->function_count, sizeof *l->profile);
    for (int k = 0; k < l->module->function_count; k++) {
        l->profile[k].function = k;
    }
}

/* A mangled name gives each part's length, and then the part. The function's own is the last of a
 * nested name, and otherwise the first. */
static void print_plain_name(const char *name) {
    size_t length = strlen(name);
    if (strncmp(name, "_Z", 2) == 0) {
        bool is_nested = name[2] == 'N';
        const char *rest = name + 2 + strspn(name + 2, "NL");
        do {
            char *part = NULL;
            length = strtoul(rest, &part, 10);
            length = strnlen(part, length);
            name = part;
            rest = part + length;
        } while (is_nested && isdigit((unsigned char)*rest));
    }
    (void)fprintf(stderr, "%.*s\n", (int)length, name);
}

static int busiest_first(const void *left, const void *right) {
    int64_t a = ((const function_counts *)left)->warp_instructions;
    int64_t b = ((const function_counts *)right)->warp_instructions;
    return (a < b) - (a > b);
}

void end_profile(launch *l) {
    if (!l->profile) {
        return;
    }
    int count = l->module->function_count;
    qsort(l->profile, (size_t)count, sizeof *l->profile, busiest_first);
    (void)fprintf(stderr, "Launch %lld, %s, %u blocks of %u\n%14s %14s %6s %8s  %s\n",
                  (long long)l->totals->launches - 1, l->kernel->name, l->blocks, l->threads,
                  "all warps", "longest warp", "lanes", "sectors", "function");
    for (int k = 0; k < count && l->profile[k].warp_instructions > 0; k++) {
        const function_counts *f = &l->profile[k];
        double lanes = (double)f->lane_instructions / (double)f->warp_instructions / WARP_SIZE;
        (void)fprintf(stderr, "%14lld %14lld %5.0f%% ", (long long)f->warp_instructions,
                      (long long)f->in_longest_warp, 100 * lanes);
        if (f->sectors_asked > 0) {
            double use = (double)f->bytes_asked / (double)f->sectors_asked / EMULATOR_SECTOR_BYTES;
            (void)fprintf(stderr, "%7.0f%%  ", 100 * use);
        } else {
            (void)fprintf(stderr, "%8s  ", "");
        }
        print_plain_name(l->module->functions[f->function].name);
    }
    free(l->profile);
}

/* abut_height_field: checks the heights, and builds the pyramid of their maxima. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abi/composite_table.h"
#include "abi/families.h"
#include "abi/shape_table.h"
#include "abut/composites.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "composites/common.h"
#include "core/arguments.h"
#include "core/error.h"
#include "shapes/checks.h"
#include "shapes/table.h"

#define NAME "HeightField"

_Static_assert(ABUT_MAX_FIELD_SAMPLES - 1 == 1 << GRID_INDEX_BITS, "a cell's index fits its bits");

static abut_result read_info(abut_height_field_info *info, const abut_height_field_info *given,
                             abut_error *error) {
    TRY(abut_read_struct(info, sizeof *info, END_OF(abut_height_field_info, diagonal), given,
                         "info", error));
    if (info->n_x < 2 || info->n_y < 2 || info->n_x > ABUT_MAX_FIELD_SAMPLES ||
        info->n_y > ABUT_MAX_FIELD_SAMPLES) {
        return REFUSE(error, NAME ": there are %lld by %lld heights; each side must have 2 to %d",
                      (long long)info->n_x, (long long)info->n_y, ABUT_MAX_FIELD_SAMPLES);
    }
    if (!info->heights) {
        return REFUSE(error, NAME ": info.heights is NULL");
    }
    TRY(abut_check_length(NAME, "spacing[0]", info->spacing[0], error));
    TRY(abut_check_length(NAME, "spacing[1]", info->spacing[1], error));
    if (!(hypot(info->origin[0], info->origin[1]) <= MAX_LENGTH)) {
        return REFUSE(error, NAME ": origin must be finite, and no longer than %g", MAX_LENGTH);
    }
    return abut_check_count("info", "diagonal", info->diagonal, 0, ABUT_DIAGONAL_ANTI, error);
}

/* The box reaches down by the field's longer side, so that a scene finds a body that has sunk. */
static abut_result set_values(const abut_height_field_info *info, shape_record *record,
                              abut_error *error) {
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (int64_t k = 0; k < info->n_x * info->n_y; k++) {
        const double height = info->heights[k];
        if (!(fabs(height) <= MAX_LENGTH)) {
            return REFUSE(error,
                          NAME ": heights[%lld, %lld] is %g; each must be finite, and at most %g "
                               "in size",
                          (long long)(k / info->n_y), (long long)(k % info->n_y), height,
                          MAX_LENGTH);
        }
        lowest = height < lowest ? height : lowest;
        highest = height > highest ? height : highest;
    }
    const double samples[2] = {(double)info->n_x, (double)info->n_y};
    const double sides[2] = {(samples[0] - 1) * info->spacing[0],
                             (samples[1] - 1) * info->spacing[1]};
    const double lower[3] = {info->origin[0], info->origin[1], lowest - fmax(sides[0], sides[1])};
    const double upper[3] = {info->origin[0] + sides[0], info->origin[1] + sides[1], highest};
    abut_store_composite_box(lower, upper, record);
    memcpy(record->values + VALUE_SPACING, info->spacing, sizeof info->spacing);
    memcpy(record->values + VALUE_SAMPLES, samples, sizeof samples);
    memcpy(record->values + VALUE_FIRST_SAMPLE, info->origin, sizeof info->origin);
    record->values[VALUE_DIAGONAL] = info->diagonal == ABUT_DIAGONAL_MAIN ? 1 : -1;
    record->values[VALUE_LOWEST] = lowest;
    record->values[VALUE_HIGHEST] = highest;
    return ABUT_OK;
}

static int64_t nodes_along(int64_t samples, int level) { return ((samples - 2) >> level) + 1; }

/* Writes where each level starts, and where the last ends. Returns the count of levels. */
static int plan_levels(const abut_height_field_info *info, int starts[MAX_PYRAMID_LEVELS + 1]) {
    int level = 0;
    starts[0] = starts[1] = 0;
    while (nodes_along(info->n_x, level) * nodes_along(info->n_y, level) > 1) {
        level++;
        starts[level + 1] =
            starts[level] + (int)(nodes_along(info->n_x, level) * nodes_along(info->n_y, level));
    }
    return level + 1;
}

/* A node of level 1 has up to 3 by 3 samples. */
static float highest_sample(const abut_height_field_info *info, int64_t i, int64_t j) {
    double highest = -INFINITY;
    for (int64_t x = 2 * i; x <= 2 * i + 2 && x < info->n_x; x++) {
        for (int64_t y = 2 * j; y <= 2 * j + 2 && y < info->n_y; y++) {
            const double height = info->heights[x * info->n_y + y];
            highest = height > highest ? height : highest;
        }
    }
    return abut_round_up(highest);
}

static float highest_child(const float *children, int64_t rows, int64_t columns, int64_t i,
                           int64_t j) {
    float highest = -INFINITY;
    for (int64_t x = 2 * i; x < 2 * i + 2 && x < rows; x++) {
        for (int64_t y = 2 * j; y < 2 * j + 2 && y < columns; y++) {
            highest = fmaxf(highest, children[x * columns + y]);
        }
    }
    return highest;
}

static void fill_level(const abut_height_field_info *info, const int *starts, int level,
                       float *pyramid) {
    float *node = pyramid + starts[level];
    for (int64_t i = 0; i < nodes_along(info->n_x, level); i++) {
        for (int64_t j = 0; j < nodes_along(info->n_y, level); j++) {
            *node++ = level == 1 ? highest_sample(info, i, j)
                                 : highest_child(pyramid + starts[level - 1],
                                                 nodes_along(info->n_x, level - 1),
                                                 nodes_along(info->n_y, level - 1), i, j);
        }
    }
}

abut_shapes *abut_height_field(const abut_height_field_info *info, abut_error *error) {
    abut_height_field_info checked;
    shape_record record = {.header.family = FAMILY_HEIGHT_FIELD};
    if (read_info(&checked, info, error) != ABUT_OK ||
        set_values(&checked, &record, error) != ABUT_OK) {
        return NULL;
    }
    int starts[MAX_PYRAMID_LEVELS + 1];
    const int level_count = plan_levels(&checked, starts);
    const size_t sample_count = (size_t)(checked.n_x * checked.n_y);
    const size_t item_count = (sample_count + HEIGHT_PADDING + ITEM_REALS - 1) / ITEM_REALS;
    double *heights = calloc(item_count, ITEM_REALS * sizeof *heights);
    float *pyramid = calloc((size_t)starts[level_count] + 1, sizeof *pyramid);

    abut_shapes *shapes = NULL;
    if (heights && pyramid) {
        memcpy(heights, checked.heights, sample_count * sizeof *heights);
        for (int level = 1; level < level_count; level++) {
            fill_level(&checked, starts, level, pyramid);
        }
        set_section(&record, SECTION_HEIGHTS, heights, (int)item_count);
        set_section(&record, SECTION_PYRAMID, pyramid, starts[level_count]);
        set_section(&record, SECTION_PYRAMID_LEVELS, starts, level_count);
        shapes = abut_sheet_table(&record, error);
    } else {
        abut_set_error(error, ABUT_ERROR_MEMORY, NAME ": no memory for %zu heights", sample_count);
    }
    free(heights);
    free(pyramid);
    return shapes;
}

#include "shapes/table.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cuda_backend.h"
#include "core/error.h"

#define MAX_ROWS (1 << 26) /* of shapes, or of faces */
#define PADDING_RATE 1e4   /* 2^-rate is zero in both precisions */

#define SIZE_COUNT(NAME, name, sizes) sizes,
static const int size_counts[FAMILY_COUNT] = {ALL_FAMILIES(SIZE_COUNT)};

/* The block holds faces and values in float64, the same in float32, and then the headers. Each run
 * of reals is a multiple of four, which keeps the faces aligned. */
static size_t real_count(const abut_shapes *shapes) {
    size_t reals = (size_t)shapes->face_count * FACE_VALUES + (size_t)shapes->count * SHAPE_VALUES;
    return (reals + 3) / 4 * 4;
}

shape_table abut_table_view(const abut_shapes *shapes, const void *block,
                            abut_precision precision) {
    size_t reals = real_count(shapes);
    size_t item = precision == ABUT_FLOAT32 ? 4 : 8;
    const char *faces = (const char *)block + (precision == ABUT_FLOAT32 ? 8 * reals : 0);
    shape_table view = {.headers = (const void *)((const char *)block + 12 * reals),
                        .values = faces + item * FACE_VALUES * (size_t)shapes->face_count,
                        .faces = faces,
                        .exact_faces = block,
                        .rough_faces = (const void *)((const char *)block + 8 * reals),
                        .count = shapes->count,
                        .size_count = shapes->size_count};
    return view;
}

const user_record *abut_table_user(const abut_shapes *shapes, int row) {
    shape_table view = abut_table_view(shapes, shapes->block, ABUT_FLOAT64);
    const void *rows = view.exact_faces + (size_t)view.headers[row].first_face * FACE_VALUES;
    return view.headers[row].family == FAMILY_USER ? rows : NULL;
}

/* Polytopes share a vector if their face counts are within a factor of two. */
static int group_of(const shape_record *record) {
    int order = record->header.order;
    if (record->faces) {
        for (order = 0; 1 << order < record->header.order; order++) {
        }
    }
    return order * FAMILY_COUNT + record->header.family;
}

static void fill_block(abut_shapes *shapes, const shape_record *records) {
    size_t reals = real_count(shapes);
    double *faces = (void *)shapes->block;
    double *values = faces + (size_t)shapes->face_count * FACE_VALUES;
    float *rounded = (void *)(faces + reals);
    shape_header *headers = (void *)(rounded + reals);
    faces[FACE_VALUES - 1] = PADDING_RATE;
    size_t next_face = 1;
    for (int k = 0; k < shapes->count; k++) {
        const shape_record *record = &records[k];
        headers[k] = record->header;
        headers[k].group = group_of(record);
        headers[k].first_face = (int)next_face;
        memcpy(values + (size_t)k * SHAPE_VALUES, record->values, sizeof record->values);
        if (record->faces) {
            size_t count = (size_t)record->header.rows;
            memcpy(faces + next_face * FACE_VALUES, record->faces,
                   count * FACE_VALUES * sizeof *faces);
            next_face += count;
        }
    }
    for (size_t k = 0; k < reals; k++) {
        rounded[k] =
            fabs(faces[k]) <= FLT_MAX ? (float)faces[k] : 0; /* a user's rows hold other things */
    }
}

abut_shapes *abut_table_create(const shape_record *records, int count, abut_error *error) {
    abut_shapes layout = {.count = count, .face_count = 1, .size_count = 1};
    for (int k = 0; k < count; k++) {
        int sizes = size_counts[records[k].header.family];
        layout.size_count = sizes > layout.size_count ? sizes : layout.size_count;
        layout.face_count += records[k].header.rows;
        layout.families |= 1U << records[k].header.family;
        if (layout.face_count > MAX_ROWS) {
            (void)REFUSE(error, "a table holds at most %d faces", MAX_ROWS);
            return NULL;
        }
    }
    layout.bytes = 12 * real_count(&layout) + (size_t)count * sizeof(shape_header);
    layout.block = calloc(layout.bytes, 1);
    layout.device_copies = calloc(MAX_DEVICES, sizeof *layout.device_copies);
    abut_shapes *shapes = malloc(sizeof *shapes);
    if (!shapes || !layout.block || !layout.device_copies) {
        free(shapes);
        free(layout.block);
        free((void *)layout.device_copies);
        abut_set_error(error, ABUT_ERROR_MEMORY, "no memory for a table of %d shapes", count);
        return NULL;
    }
    *shapes = layout;
    fill_block(shapes, records);
    unsigned long long last = 0;
    for (int row = 0; row < count; row++) {
        const user_record *user = abut_table_user(shapes, row);
        if (user && user->identity != last) {
            last = user->identity;
            shapes->user_sources = (shapes->user_sources * 0x9e3779b97f4a7c15ULL + last) | 1;
        }
    }
    return shapes;
}

static abut_result count_shapes(abut_shapes *const *tables, int n_tables, int *count,
                                abut_error *error) {
    if (!tables || n_tables < 1) {
        return REFUSE(error, "tables is empty; a table needs at least one shape");
    }
    for (int k = 0; k < n_tables; k++) {
        if (!tables[k]) {
            return REFUSE(error, "tables[%d] is NULL", k);
        }
        *count += tables[k]->count;
        if (*count > MAX_ROWS) {
            return REFUSE(error, "a table holds at most %d shapes", MAX_ROWS);
        }
    }
    return ABUT_OK;
}

abut_shapes *abut_shapes_join(abut_shapes *const *tables, int n_tables, abut_error *error) {
    int count = 0;
    if (count_shapes(tables, n_tables, &count, error) != ABUT_OK) {
        return NULL;
    }
    shape_record *records = calloc((size_t)count, sizeof *records);
    shape_record *next = records;
    if (!records) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "no memory for a table of %d shapes", count);
        return NULL;
    }
    for (int k = 0; k < n_tables; k++) {
        shape_table view = abut_table_view(tables[k], tables[k]->block, ABUT_FLOAT64);
        for (size_t row = 0; row < (size_t)view.count; row++, next++) {
            next->header = view.headers[row];
            memcpy(next->values, (const double *)view.values + row * SHAPE_VALUES,
                   sizeof next->values);
            if (next->header.rows > 0) {
                next->faces =
                    (const double *)view.faces + (size_t)next->header.first_face * FACE_VALUES;
            }
        }
    }
    abut_shapes *joined = abut_table_create(records, count, error);
    free(records);
    return joined;
}

int abut_shapes_count(const abut_shapes *shapes) { return shapes ? shapes->count : 0; }

int abut_shapes_size_count(const abut_shapes *shapes) { return shapes ? shapes->size_count : 0; }

void abut_shapes_destroy(abut_shapes *shapes) {
    if (shapes) {
        abut_cuda_drop_table(shapes);
        free((void *)shapes->device_copies);
        free(shapes->block);
        free(shapes);
    }
}

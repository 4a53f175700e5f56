/* A shape table: one block of memory that holds no pointers, so that a GPU can take it whole. */
#ifndef ABUT_SOURCE_SHAPES_TABLE_H
#define ABUT_SOURCE_SHAPES_TABLE_H

#include <stdatomic.h>

#include "abi/families.h"
#include "abi/shape_table.h"
#include "abut/contact.h"

#define MAX_DEVICES 64

/* Where each part of the block starts, in bytes. Reals are held twice, by abut_precision, and a
 * section of anything else has one offset for both. */
typedef struct {
    size_t headers;
    size_t values[2];
    size_t sections[SECTION_COUNT][2];
} table_layout;

struct abut_shapes {
    int count, size_count;
    unsigned families;               /* one bit for each that it holds */
    unsigned long long user_sources; /* a hash of the users' shapes' sources, or 0 if it has none */
    table_layout layout;
    size_t bytes;
    unsigned char *block;
    /* Made on first use. Each copy holds a reference to its device's primary context. */
    _Atomic(void *) *device_copies;
};

/* One shape, as a constructor describes it. Of the header it gives the family, the exponent and the
 * count of each range. */
typedef struct {
    shape_header header;
    double values[SHAPE_VALUES];
    const void *items[SECTION_COUNT]; /* with reals in float64 */
} shape_record;

abut_shapes *abut_table_create(const shape_record *records, int count, abut_error *error);

/* Frees the host's memory alone. abut_shapes_destroy frees the GPUs' copies first. */
void abut_table_free(abut_shapes *shapes);

/* NULL unless the row is a user's shape. */
const user_record *abut_table_user(const abut_shapes *shapes, int row);

/* The kernels' view of the table's block, or of a copy of it. */
shape_table abut_table_view(const abut_shapes *shapes, const void *block, abut_precision precision);

#endif

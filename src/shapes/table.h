/* A shape table: one block of memory that holds no pointers, so that a GPU can take it whole. */
#ifndef ABUT_SOURCE_SHAPES_TABLE_H
#define ABUT_SOURCE_SHAPES_TABLE_H

#include <stdatomic.h>

#include "abi/pair_job.h"
#include "abut/contact.h"

#define MAX_DEVICES 64

struct abut_shapes {
    int count, face_count, size_count;
    unsigned families;               /* one bit for each that it holds */
    unsigned long long user_sources; /* a hash of the users' shapes' sources, or 0 if it has none */
    size_t bytes;
    unsigned char *block;
    /* Made on first use. Each copy holds a reference to its device's primary context. */
    _Atomic(void *) *device_copies;
};

/* One shape, as a constructor describes it. */
typedef struct {
    shape_header header;
    double values[SHAPE_VALUES];
    const double *faces; /* header.rows of them, or NULL */
} shape_record;

abut_shapes *abut_table_create(const shape_record *records, int count, abut_error *error);

/* NULL unless the row is a user's shape. */
const user_record *abut_table_user(const abut_shapes *shapes, int row);

/* The kernels' view of the table's block, or of a copy of it. */
shape_table abut_table_view(const abut_shapes *shapes, const void *block, abut_precision precision);

#endif

/* Joins shape tables, by making a new one from the records of all their rows. */
#include <stdlib.h>

#include "abut/core.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "shapes/table.h"

static abut_result count_shapes(abut_shapes *const *tables, int n_tables, int *count,
                                abut_error *error) {
    if (!tables || n_tables < 1) {
        return REFUSE(error, "tables is empty; a table needs at least one shape");
    }
    *count = 0;
    for (int k = 0; k < n_tables; k++) {
        if (!tables[k]) {
            return REFUSE(error, "tables[%d] is NULL", k);
        }
        *count += tables[k]->count;
        if (*count > MAX_TABLE_ROWS) {
            return REFUSE(error, "a table holds at most %d shapes", MAX_TABLE_ROWS);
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
    if (!records) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "no memory for a table of %d shapes", count);
        return NULL;
    }
    int next = 0;
    for (int k = 0; k < n_tables; k++) {
        for (int row = 0; row < tables[k]->count; row++) {
            records[next++] = abut_table_record(tables[k], row);
        }
    }
    abut_shapes *joined = abut_table_create(records, count, error);
    free(records);
    return joined;
}

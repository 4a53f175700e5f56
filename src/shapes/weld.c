/* Finds equal points by sorting them. */
#include "shapes/weld.h"

#include <stdlib.h>

#include "abut/core.h"
#include "core/error.h"
#include "shapes/geometry.h"

typedef struct {
    const double *point;
    int index;
} numbered_point;

static int compare_points(const double a[3], const double b[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (a[axis] != b[axis]) {
            return a[axis] < b[axis] ? -1 : 1;
        }
    }
    return 0;
}

static int compare_numbered_points(const void *left, const void *right) {
    const numbered_point *a = left;
    const numbered_point *b = right;
    int order = compare_points(a->point, b->point);
    return order != 0 ? order : a->index - b->index;
}

abut_result abut_weld(const hull_point *points, int count, int *welded, abut_error *error) {
    numbered_point *sorted = calloc((size_t)count, sizeof *sorted);
    if (!sorted) {
        return FAIL(error, ABUT_ERROR_MEMORY, "no memory to join a mesh's equal vertices");
    }
    for (int k = 0; k < count; k++) {
        sorted[k] = (numbered_point){points[k], k};
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_numbered_points);
    int first = 0;
    for (int k = 0; k < count; k++) {
        if (compare_points(sorted[k].point, sorted[first].point) != 0) {
            first = k;
        }
        welded[sorted[k].index] = sorted[first].index;
    }
    free(sorted);
    return ABUT_OK;
}

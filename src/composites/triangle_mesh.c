/* abut_triangle_mesh: cleans a mesh as files have it, and lays it out in the order of its tree. */
#include <math.h>
#include <stdbool.h>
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
#include "composites/item_tree.h"
#include "composites/mesh_features.h"
#include "core/arguments.h"
#include "core/error.h"
#include "shapes/geometry.h"
#include "shapes/table.h"
#include "shapes/weld.h"

#define NAME "TriangleMesh"
#define MAX_VERTICES (3 * ABUT_MAX_TRIANGLES)
#define LEAF_TRIANGLES 4

/* A triangle has no area if its height is below this share of its coordinates. */
#define NO_AREA_SHARE 1e-14

static abut_result read_info(abut_triangle_mesh_info *info, const abut_triangle_mesh_info *given,
                             abut_error *error) {
    TRY(abut_read_struct(info, sizeof *info, END_OF(abut_triangle_mesh_info, n_triangles), given,
                         "info", error));
    if (info->n_triangles < 1 || info->n_triangles > ABUT_MAX_TRIANGLES) {
        return REFUSE(error, NAME ": there are %lld triangles; expected 1 to %d",
                      (long long)info->n_triangles, ABUT_MAX_TRIANGLES);
    }
    if (info->n_vertices < 3 || info->n_vertices > (int64_t)MAX_VERTICES) {
        return REFUSE(error, NAME ": there are %lld vertices; expected 3 to %d",
                      (long long)info->n_vertices, MAX_VERTICES);
    }
    if (!info->vertices || !info->triangles) {
        return REFUSE(error, NAME ": info.%s is NULL", info->vertices ? "triangles" : "vertices");
    }
    for (int64_t k = 0; k < 3 * info->n_vertices; k++) {
        if (!(fabs(info->vertices[k]) <= MAX_LENGTH)) {
            return REFUSE(error,
                          NAME ": vertices[%lld] holds %g; each must be finite, with no coordinate "
                               "over %g in size",
                          (long long)(k / 3), info->vertices[k], MAX_LENGTH);
        }
    }
    for (int64_t k = 0; k < 3 * info->n_triangles; k++) {
        if (info->triangles[k] < 0 || info->triangles[k] >= info->n_vertices) {
            return REFUSE(error, NAME ": triangles[%lld] holds %d; it must be from 0 to %lld",
                          (long long)(k / 3), info->triangles[k], (long long)info->n_vertices - 1);
        }
    }
    return ABUT_OK;
}

/* A triangle's welded vertices in rising order, so that neither winding nor its start matters. */
typedef struct {
    int vertices[3];
    int number;
} sorted_triangle;

typedef struct {
    const hull_point *points;
    int *numbers; /* by the caller's vertex: the first that is equal, and later its place in `items`
                   */
    sorted_triangle *kept;
    boxed_item *boxes;
    tree_node *nodes;
    mesh_items items;
} mesh_work;

static int compare_integers(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static int compare_triangles(const void *left, const void *right) {
    const sorted_triangle *a = left;
    const sorted_triangle *b = right;
    for (int k = 0; k < 3; k++) {
        if (a->vertices[k] != b->vertices[k]) {
            return a->vertices[k] - b->vertices[k];
        }
    }
    return a->number - b->number;
}

/* Lists the triangles that have an area, each once, and returns their count. */
static int keep_triangles(const abut_triangle_mesh_info *info, const mesh_work *work) {
    int count = 0;
    for (int number = 0; number < info->n_triangles; number++) {
        sorted_triangle triangle = {.number = number};
        const double *corners[3];
        for (int k = 0; k < 3; k++) {
            triangle.vertices[k] = work->numbers[info->triangles[3 * number + k]];
            corners[k] = work->points[triangle.vertices[k]];
        }
        qsort(triangle.vertices, 3, sizeof *triangle.vertices, compare_integers);
        if (abut_triangle_height(corners) > NO_AREA_SHARE * abut_triangle_reach(corners)) {
            work->kept[count++] = triangle;
        }
    }
    qsort(work->kept, (size_t)count, sizeof *work->kept, compare_triangles);
    int distinct = 0;
    for (int k = 0; k < count; k++) {
        if (k == 0 || memcmp(work->kept[k].vertices, work->kept[distinct - 1].vertices,
                             sizeof work->kept->vertices) != 0) {
            work->kept[distinct++] = work->kept[k];
        }
    }
    return distinct;
}

static void box_triangles(const mesh_work *work) {
    for (int k = 0; k < work->items.triangle_count; k++) {
        const int *vertices = work->kept[k].vertices;
        double lower[3];
        double upper[3];
        for (int axis = 0; axis < 3; axis++) {
            const double a = work->points[vertices[0]][axis];
            const double b = work->points[vertices[1]][axis];
            const double c = work->points[vertices[2]][axis];
            lower[axis] = fmin(a, fmin(b, c));
            upper[axis] = fmax(a, fmax(b, c));
        }
        work->boxes[k] = abut_boxed_item(lower, upper, k);
    }
}

/* Vertices are numbered as the leaves come to them, so that those of one leaf are close in memory.
 */
static void order_by_leaves(mesh_work *work, int given_vertices) {
    mesh_items *items = &work->items;
    for (int k = 0; k < given_vertices; k++) {
        work->numbers[k] = NO_INDEX;
    }
    for (int place = 0; place < items->triangle_count; place++) {
        const sorted_triangle *triangle = &work->kept[work->boxes[place].number];
        items->triangles[place].number = triangle->number;
        for (int k = 0; k < 3; k++) {
            int *number = &work->numbers[triangle->vertices[k]];
            if (*number == NO_INDEX) {
                *number = items->vertex_count++;
                memcpy(items->vertices[*number], work->points[triangle->vertices[k]],
                       sizeof(hull_point));
            }
            items->triangles[place].vertices[k] = *number;
        }
    }
}

static abut_result fill_record(const abut_triangle_mesh_info *info, mesh_work *work,
                               shape_record *record, abut_error *error) {
    mesh_items *items = &work->items;
    if (!work->numbers || !work->kept || !work->boxes || !items->vertices || !items->triangles) {
        return FAIL(error, ABUT_ERROR_MEMORY, NAME ": no memory for %lld triangles",
                    (long long)info->n_triangles);
    }
    TRY(abut_weld(work->points, (int)info->n_vertices, work->numbers, error));
    items->triangle_count = keep_triangles(info, work);
    if (items->triangle_count == 0) {
        return REFUSE(error, NAME ": none of the triangles has any area");
    }
    box_triangles(work);
    work->nodes =
        abut_build_item_tree(work->boxes, items->triangle_count, LEAF_TRIANGLES, record, error);
    if (!work->nodes) {
        return ABUT_ERROR_MEMORY;
    }
    order_by_leaves(work, (int)info->n_vertices);
    TRY(abut_find_mesh_features(items, error));
    set_section(record, SECTION_MESH_VERTICES, items->vertices, items->vertex_count);
    set_section(record, SECTION_MESH_TRIANGLES, items->triangles, items->triangle_count);
    set_section(record, SECTION_MESH_RINGS, items->rings, items->ring_size);
    return ABUT_OK;
}

abut_shapes *abut_triangle_mesh(const abut_triangle_mesh_info *info, abut_error *error) {
    abut_triangle_mesh_info checked;
    if (read_info(&checked, info, error) != ABUT_OK) {
        return NULL;
    }
    const size_t vertices = (size_t)checked.n_vertices;
    const size_t triangles = (size_t)checked.n_triangles;
    mesh_work work = {.points = (const hull_point *)checked.vertices,
                      .numbers = calloc(vertices, sizeof *work.numbers),
                      .kept = calloc(triangles, sizeof *work.kept),
                      .boxes = calloc(triangles, sizeof *work.boxes),
                      .items.vertices = calloc(vertices, sizeof *work.items.vertices),
                      .items.triangles = calloc(triangles, sizeof *work.items.triangles)};
    shape_record record = {.header.family = FAMILY_TRIANGLE_MESH};
    abut_shapes *shapes = fill_record(&checked, &work, &record, error) == ABUT_OK
                              ? abut_sheet_table(&record, error)
                              : NULL;
    free(work.numbers);
    free(work.kept);
    free(work.boxes);
    free(work.nodes);
    free(work.items.vertices);
    free(work.items.triangles);
    free(work.items.rings);
    return shapes;
}

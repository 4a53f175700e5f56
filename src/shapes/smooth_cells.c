/* Lists, for each cell of a cube map, the faces of a smooth polytope that can carry weight there.
 *
 * The kernels evaluate only within the unsmoothed polytope. So along a ray, a face's term is at
 * most what it is where the ray leaves that polytope, or at the centre. The polytope lies under the
 * plane of any one face, and over a square of directions a term on that plane is greatest at a
 * corner. */
#include "shapes/smooth_cells.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "abi/shape_table.h"
#include "core/vectors.h"
#include "shapes/cube_map.h"

/* The terms sum to 1 on the surface. A list leaves out terms whose sum is below this. */
#define FLOAT32_NEGLIGIBLE 5e-7
#define FLOAT64_NEGLIGIBLE 1e-13

/* A face may be the outermost if its exponent can come this near to zero. */
#define OUTERMOST_SLACK 1e-3

/* A cell is bounded in parts, each under the face that is outermost at its middle. */
#define PARTS_PER_SIDE 2
#define CORNERS 4
enum { CELL_POINTS = PARTS_PER_SIDE * PARTS_PER_SIDE * CORNERS };

/* There is about a cell for each face. Coarser cells are taken if the lists would pass the limit.
 */
#define MIN_CELLS_PER_SIDE 4
#define MAX_CELLS_PER_SIDE 16
#define MAX_ITEMS (1 << 17)

/* Summing each lane's own list across its register costs as much as this many more faces. */
#define LIST_OVERHEAD 20

typedef struct {
    int face;
    double exponent; /* the greatest that its term can have in the cell */
} weighed_face;

static int by_falling_weight(const void *first, const void *second) {
    const weighed_face *a = first;
    const weighed_face *b = second;
    if (a->exponent != b->exponent) {
        return a->exponent < b->exponent ? 1 : -1;
    }
    return a->face - b->face;
}

static const smooth_face *outermost_face(const smooth_face *faces, int count,
                                         const double direction[3]) {
    const smooth_face *best = faces;
    double highest = -INFINITY;
    for (int k = 0; k < count; k++) {
        const double height = vector_dot(faces[k].normal, direction);
        if (height > highest) {
            highest = height;
            best = &faces[k];
        }
    }
    return best;
}

/* Points whose hull, with the centre, holds the polytope's part of the cell. Returns false if some
 * part is too wide for one plane to cover. */
static bool cover_cell(const smooth_face *faces, int count, int cell, int cells_per_side,
                       double points[CELL_POINTS][3]) {
    const double width = 1.0 / PARTS_PER_SIDE;
    for (int part = 0; part < PARTS_PER_SIDE * PARTS_PER_SIDE; part++) {
        const int column = part % PARTS_PER_SIDE;
        const int row = part / PARTS_PER_SIDE;
        double middle[3];
        abut_cell_direction(cell, cells_per_side, width * (column + 0.5), width * (row + 0.5),
                            middle);
        const smooth_face *cover = outermost_face(faces, count, middle);
        for (int corner = 0; corner < CORNERS; corner++) {
            double *point = points[CORNERS * part + corner];
            const int corner_column = column + corner % 2;
            const int corner_row = row + corner / 2;
            abut_cell_direction(cell, cells_per_side, width * corner_column, width * corner_row,
                                point);
            const double height = vector_dot(cover->normal, point);
            if (height <= 0) {
                return false;
            }
            for (int axis = 0; axis < 3; axis++) {
                point[axis] /= height;
            }
        }
    }
    return true;
}

/* Sorts all the faces by their weight in one cell, and writes the cell's three counts. */
static void weigh_faces(const smooth_face *faces, int count, int cell, int cells_per_side,
                        weighed_face *list, double item[ITEM_REALS]) {
    double points[CELL_POINTS][3];
    const bool is_covered = cover_cell(faces, count, cell, cells_per_side, points);
    for (int k = 0; k < count; k++) {
        double height = is_covered ? 0 : 1;
        for (int point = 0; point < CELL_POINTS && is_covered; point++) {
            const double there = vector_dot(faces[k].normal, points[point]);
            height = there > height ? there : height;
        }
        list[k] = (weighed_face){k, faces[k].rate * (fmin(height, 1) - 1)};
    }
    qsort(list, (size_t)count, sizeof *list, by_falling_weight);

    double left_out = 0;
    for (int k = count - 1; k >= 0; k--) {
        left_out += exp2(list[k].exponent);
        item[CELL_OUTERMOST] += list[k].exponent > -OUTERMOST_SLACK;
        item[CELL_IN_FLOAT32] += left_out > FLOAT32_NEGLIGIBLE;
        item[CELL_IN_FLOAT64] += left_out > FLOAT64_NEGLIGIBLE;
    }
}

static int whole_blocks(double faces) { return (int)ceil(faces / BLOCK_FACES) * BLOCK_FACES; }

static void write_list(const smooth_face *faces, const weighed_face *list, int length,
                       double *blocks) {
    const smooth_face padding = {.rate = PADDING_RATE};
    for (int k = 0; k < whole_blocks(length); k++) {
        const smooth_face *face = k < length ? &faces[list[k].face] : &padding;
        double *place = blocks + (size_t)(k - k % BLOCK_FACES) * ITEM_REALS + k % BLOCK_FACES;
        for (size_t part = 0; part < ITEM_REALS; part++) {
            place[part * BLOCK_FACES] = part < 3 ? face->normal[part] : face->rate;
        }
    }
}

/* Returns the mean length of the lists in float32, or infinity if they pass the limit. */
static double list_by_cell(const smooth_face *faces, int count, weighed_face *list,
                           smooth_items *items) {
    const int cell_count = CUBE_SIDES * items->cells_per_side * items->cells_per_side;
    double(*cells)[ITEM_REALS] = items->all + SUPPORT_STARTS;
    int next = whole_blocks(cell_count);
    double total = 0;
    memset(cells, 0, (size_t)next * sizeof *cells);
    for (int cell = 0; cell < cell_count; cell++) {
        weigh_faces(faces, count, cell, items->cells_per_side, list, cells[cell]);
        const int room = whole_blocks(cells[cell][CELL_IN_FLOAT64]);
        if (SUPPORT_STARTS + next + room > MAX_ITEMS) {
            return INFINITY;
        }
        cells[cell][CELL_FIRST] = next;
        write_list(faces, list, (int)cells[cell][CELL_IN_FLOAT64], cells[next]);
        next += room;
        total += whole_blocks(cells[cell][CELL_IN_FLOAT32]);
    }
    items->count = SUPPORT_STARTS + next;
    return total / cell_count;
}

/* Returns whether lists are worth having. */
static bool try_lists(const smooth_face *faces, int count, weighed_face *list,
                      smooth_items *items) {
    const double wanted = round(sqrt((double)count / CUBE_SIDES));
    items->cells_per_side = (int)fmin(fmax(wanted, MIN_CELLS_PER_SIDE), MAX_CELLS_PER_SIDE);
    double length = list_by_cell(faces, count, list, items);
    while (isinf(length) && items->cells_per_side > 1) {
        items->cells_per_side = items->cells_per_side * 2 / 3;
        length = list_by_cell(faces, count, list, items);
    }
    return length + LIST_OVERHEAD < count;
}

bool abut_list_smooth_faces(const smooth_face *faces, int count, smooth_items *items) {
    const bool may_list = count > BLOCK_FACES + LIST_OVERHEAD;
    weighed_face *list = malloc((size_t)count * sizeof *list);
    items->all =
        malloc((size_t)(may_list ? MAX_ITEMS : SUPPORT_STARTS + count) * sizeof *items->all);
    const bool has_memory = list && items->all;
    if (has_memory && !(may_list && try_lists(faces, count, list, items))) {
        _Static_assert(sizeof *faces == sizeof *items->all, "a face is one item");
        memcpy(items->all + SUPPORT_STARTS, faces, (size_t)count * sizeof *faces);
        items->count = SUPPORT_STARTS + count;
        items->cells_per_side = 0;
    }
    free(list);
    return has_memory;
}

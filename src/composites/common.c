/* What the constructors of composites share. */
#include "composites/common.h"

#include <math.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/table.h"

float abut_round_down(double value) {
    const float nearest = (float)value;
    return nearest > value ? nextafterf(nearest, -INFINITY) : nearest;
}

float abut_round_up(double value) { return -abut_round_down(-value); }

void abut_store_composite_box(const double lower[3], const double upper[3], shape_record *record) {
    proxy_ellipsoid box = {.basis = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    double center[3];
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = (lower[axis] + upper[axis]) / 2;
        box.semi_axes[axis] = (upper[axis] - lower[axis]) / 2;
    }
    abut_store_own_frame(&box, center, 1, record->values);
}

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define SET_SECTION(record, section, array) set_section(record, section, array, COUNT_OF(array))

/* The triangle lies in z = 0, with its vertices anticlockwise about z. The kernels give it those
 * vertices, and one block of candidates for all of its cube map's cells. */
abut_shapes *abut_sheet_table(shape_record *record, abut_error *error) {
    static const double vertices[][ITEM_REALS] = {{0, 0, 0, 0}, {0, 0, 0, 1}, {0, 0, 0, 2}};
    static const double planes[][ITEM_REALS] = {{0, 0, 1, 0}, {0, 0, -1, 0}};
    static const table_range loops[] = {{0, 3}, {3, 3}};
    static const int loop_vertices[] = {0, 1, 2, 2, 1, 0};
    static const int loop_neighbors[] = {1, 1, 1, 0, 0, 0};
    static const table_range vertex_edges[] = {{0, 2}, {2, 2}, {4, 2}};
    static const polytope_half_edge half_edges[] = {{1, 0}, {2, 1}, {0, 1}, {2, 0}, {0, 0}, {1, 1}};
    static const table_range cells[CUBE_SIDES] = {{0, 1}, {0, 1}, {0, 1}, {0, 1}, {0, 1}, {0, 1}};
    SET_SECTION(record, SECTION_VERTICES, vertices);
    SET_SECTION(record, SECTION_FACE_PLANES, planes);
    SET_SECTION(record, SECTION_FACE_LOOPS, loops);
    SET_SECTION(record, SECTION_LOOP_VERTICES, loop_vertices);
    SET_SECTION(record, SECTION_LOOP_NEIGHBORS, loop_neighbors);
    SET_SECTION(record, SECTION_VERTEX_EDGES, vertex_edges);
    SET_SECTION(record, SECTION_HALF_EDGES, half_edges);
    SET_SECTION(record, SECTION_CELLS, cells);
    return abut_table_create(record, 1, error);
}

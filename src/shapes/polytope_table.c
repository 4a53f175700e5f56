/* Makes the table of one exact polytope from its vertices and faces. */
#include "shapes/polytope_table.h"

#include <math.h>
#include <stddef.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/adjacency.h"
#include "shapes/cube_map.h"
#include "shapes/polytope_items.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/table.h"

/* The solver needs only an upper bound on the least width. So that the cost stays linear, it is
 * measured across the nearest face, and across about this many more. */
#define WIDTH_FACES 32

static double width_across(const polytope_items *items, int face) {
    const double *plane = items->face_planes[face];
    double lowest = 0;
    double highest = 0;
    for (int k = 0; k < items->vertex_count; k++) {
        double height = vector_dot(plane, items->vertices[k]);
        lowest = height < lowest ? height : lowest;
        highest = height > highest ? height : highest;
    }
    return highest - lowest;
}

/* A segment and a point have no faces, and no width. */
static double find_width(const polytope_items *items) {
    if (items->face_count == 0) {
        return 0;
    }
    int nearest = 0;
    for (int face = 1; face < items->face_count; face++) {
        nearest = items->face_planes[face][3] < items->face_planes[nearest][3] ? face : nearest;
    }
    double width = width_across(items, nearest);
    for (int face = 0; face < items->face_count; face += 1 + items->face_count / WIDTH_FACES) {
        width = fmin(width, width_across(items, face));
    }
    return items->outer_radius * width;
}

abut_shapes *abut_polytope_table(const polytope_items *items, shape_record *record,
                                 const double center[3], double scale, abut_error *error) {
    for (int k = 0; k < items->vertex_count; k++) {
        items->vertices[k][3] = k;
    }
    const proxy_ellipsoid unturned = {.basis = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    abut_store_own_frame(&unturned, center, scale, record->values);
    record->values[VALUE_OUTER_RADIUS] = items->outer_radius;
    record->values[VALUE_INNER_RADIUS] = items->inner_radius;
    record->values[VALUE_WIDTH] = find_width(items);

    abut_shapes *shapes = NULL;
    polytope_adjacency adjacency = {0};
    cube_map map = {0};
    if (abut_find_adjacency(items, &adjacency) && abut_build_cube_map(items, &map)) {
        record->values[VALUE_CELLS_PER_SIDE] = map.cells_per_side;
        set_section(record, SECTION_VERTICES, items->vertices, items->vertex_count);
        set_section(record, SECTION_FACE_PLANES, items->face_planes, items->face_count);
        set_section(record, SECTION_FACE_LOOPS, items->face_loops, items->face_count);
        set_section(record, SECTION_LOOP_VERTICES, items->loop_vertices, items->loop_vertex_count);
        set_section(record, SECTION_LOOP_NEIGHBORS, adjacency.loop_neighbors,
                    items->loop_vertex_count);
        set_section(record, SECTION_VERTEX_EDGES, adjacency.vertex_edges, items->vertex_count);
        set_section(record, SECTION_HALF_EDGES, adjacency.half_edges, adjacency.half_edge_count);
        set_section(record, SECTION_CELLS, map.cells, map.cell_count);
        set_section(record, SECTION_CANDIDATES, map.blocks, map.block_count * BLOCK_VERTICES);
        shapes = abut_table_create(record, 1, error);
    } else {
        abut_set_error(error, ABUT_ERROR_MEMORY, "no memory for a polytope of %d vertices",
                       items->vertex_count);
    }
    abut_free_adjacency(&adjacency);
    abut_free_cube_map(&map);
    return shapes;
}

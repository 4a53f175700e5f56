/* Finds out whether a polytope's loops close up, and if not hands its vertices to Qhull. */
#include "shapes/traced_loops.h"

#include <stdbool.h>
#include <stdlib.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "shapes/adjacency.h"
#include "shapes/polytope_items.h"
#include "shapes/polytope_table.h"
#include "shapes/table.h"

/* Euler's V - E + F = 2 holds, and every edge has its reverse in another face. */
static bool closes_up(const polytope_items *items) {
    polytope_adjacency adjacency = {0};
    int edge_count = items->loop_vertex_count / 2;
    bool is_closed = abut_find_adjacency(items, &adjacency) &&
                     items->vertex_count - edge_count + items->face_count == 2;
    for (int face = 0; is_closed && face < items->face_count; face++) {
        table_range loop = items->face_loops[face];
        for (int k = 0; k < loop.count; k++) {
            is_closed &= adjacency.loop_neighbors[loop.first + k] != face;
        }
    }
    abut_free_adjacency(&adjacency);
    return is_closed;
}

static abut_shapes *hull_of_vertices(const polytope_items *items, const double center[3],
                                     double scale) {
    double(*points)[3] = calloc((size_t)items->vertex_count, sizeof *points);
    if (!points) {
        return NULL;
    }
    for (int k = 0; k < items->vertex_count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            points[k][axis] = center[axis] + items->outer_radius * items->vertices[k][axis];
        }
    }
    abut_hull_info info = abut_default_hull_info();
    info.vertices = *points;
    info.n_vertices = items->vertex_count;
    info.center = center;
    info.scale = scale;
    abut_shapes *hull = abut_hull(&info, NULL);
    free(points);
    return hull;
}

abut_shapes *abut_traced_polytope_table(const polytope_items *items, shape_record *record,
                                        const double center[3], double scale, abut_error *error) {
    abut_shapes *hull = closes_up(items) ? NULL : hull_of_vertices(items, center, scale);
    return hull ? hull : abut_polytope_table(items, record, center, scale, error);
}

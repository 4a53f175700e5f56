/* Closes the cracks between a polytope's loops, by handing its vertices to the repair of hulls. */
#include "shapes/traced_loops.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/adjacency.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_frame.h"
#include "shapes/hull_items.h"
#include "shapes/polytope_table.h"
#include "shapes/surface.h"
#include "shapes/table.h"

/* In outer radii. Clipping leaves a face's vertices well within this of its plane. */
#define FLAT_HEIGHT 1e-13

static bool closes_up(const polytope_items *items) {
    polytope_adjacency adjacency = {0};
    bool is_closed = abut_find_adjacency(items, &adjacency) &&
                     2 * (items->vertex_count + items->face_count - SPHERE_CHARACTERISTIC) ==
                         items->loop_vertex_count;
    for (int face = 0; is_closed && face < items->face_count; face++) {
        table_range loop = items->face_loops[face];
        for (int k = 0; k < loop.count; k++) {
            /* An edge that has no reverse has its own face for a neighbour. */
            is_closed &= adjacency.loop_neighbors[loop.first + k] != face;
        }
    }
    abut_free_adjacency(&adjacency);
    return is_closed;
}

/* Any closed surface through all the points will do for a start. This one is a double pyramid,
 * whose tips are two anchors. It has 2 (count - 2) triangles. */
static void join_as_double_pyramid(const hull_frame *frame, int count, int32_t *triangles) {
    const int *tips = frame->anchors;
    int previous = count - 1;
    while (previous == tips[0] || previous == tips[1]) {
        previous--;
    }
    for (int point = 0; point < count; point++) {
        if (point == tips[0] || point == tips[1]) {
            continue;
        }
        for (int tip = 0; tip < 2; tip++) {
            *triangles++ = previous;
            *triangles++ = point;
            *triangles++ = tips[tip];
        }
        previous = point;
    }
}

/* The hull is found about the centre and in outer radii, as the traced items are. */
static abut_result mend(const polytope_items *traced, hull_point *points, int32_t *triangles,
                        hull_faces *faces, polytope_items *mended, abut_error *error) {
    for (int k = 0; k < traced->vertex_count; k++) {
        vector_add_scaled(points[k], 1, traced->vertices[k]);
    }
    hull_mesh mesh = {.points = (const hull_point *)points,
                      .point_count = traced->vertex_count,
                      .triangles = triangles,
                      .triangle_count = 2 * (traced->vertex_count - 2),
                      .dent_depth = INFINITY,
                      .flat_height = FLAT_HEIGHT};
    mesh.frame = abut_hull_frame(mesh.points, mesh.point_count);
    if (mesh.frame.dimension < 3) {
        return REFUSE(error, "Polytope: it is so thin that rounding hides its vertices");
    }
    join_as_double_pyramid(&mesh.frame, mesh.point_count, triangles);
    TRY(abut_find_solid_faces(&mesh, faces, error));
    const double origin[3] = {0};
    double center[3];
    TRY(abut_hull_items(&mesh, faces, origin, center, mended, error));
    mended->outer_radius *= traced->outer_radius;
    return ABUT_OK;
}

abut_shapes *abut_traced_polytope_table(const polytope_items *items, shape_record *record,
                                        const double center[3], double scale, abut_error *error) {
    if (closes_up(items)) {
        return abut_polytope_table(items, record, center, scale, error);
    }
    size_t point_count = (size_t)items->vertex_count;
    hull_point *points = calloc(point_count, sizeof *points);
    int32_t *triangles = calloc(2 * point_count, 3 * sizeof *triangles);
    hull_faces faces = {0};
    polytope_items mended = {0};
    abut_shapes *shapes = NULL;
    if (!points || !triangles || !abut_reserve_faces(&faces, point_count, 2 * point_count)) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %zu vertices",
                       point_count);
    } else if (mend(items, points, triangles, &faces, &mended, error) == ABUT_OK) {
        shapes = abut_polytope_table(&mended, record, center, scale, error);
    }
    free(points);
    free(triangles);
    abut_free_faces(&faces);
    free(mended.vertices);
    return shapes;
}

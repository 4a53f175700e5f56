/* Numbers a hull's vertices, and measures them and its face planes from its centre. */
#include "shapes/hull_items.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/checks.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_frame.h"
#include "shapes/hull_mesh.h"
#include "shapes/polytope_items.h"

/* The table measures in outer radii, so even a point needs one. */
#define POINT_OUTER_RADIUS 1e-6

#define NOT_A_VERTEX (-1)

/* Gives the points that are vertices of the hull their numbers, in order, and returns the count. */
static int number_vertices(const hull_mesh *mesh, hull_faces *faces, int *numbers) {
    for (int k = 0; k < faces->loop_point_count; k++) {
        numbers[faces->loop_points[k]] = true;
    }
    if (faces->face_count == 0) {
        for (int k = 0; k <= mesh->frame.dimension; k++) {
            numbers[mesh->frame.anchors[k]] = true;
        }
    }
    int count = 0;
    for (int point = 0; point < mesh->point_count; point++) {
        numbers[point] = numbers[point] ? count++ : NOT_A_VERTEX;
    }
    for (int k = 0; k < faces->loop_point_count; k++) {
        faces->loop_points[k] = numbers[faces->loop_points[k]];
    }
    return count;
}

/* A hull with no volume is put exactly in the plane, the line or the point of its centre. */
static void place_vertices(const hull_mesh *mesh, const int *numbers, const double center[3],
                           polytope_items *items) {
    const hull_frame *frame = &mesh->frame;
    for (int point = 0; point < mesh->point_count; point++) {
        if (numbers[point] == NOT_A_VERTEX || frame->dimension == 0) {
            continue;
        }
        double *vertex = items->vertices[numbers[point]];
        vector_subtract(mesh->points[point], center, vertex);
        for (int axis = frame->dimension; axis < 3; axis++) {
            vector_add_scaled(vertex, -vector_dot(frame->axes[axis], vertex), frame->axes[axis]);
        }
        items->outer_radius = fmax(items->outer_radius, vector_length(vertex));
    }
    if (frame->dimension == 0) {
        items->outer_radius = POINT_OUTER_RADIUS;
    }
    for (int k = 0; k < items->vertex_count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            items->vertices[k][axis] /= items->outer_radius;
        }
    }
}

/* Puts each plane of a solid through the highest vertex of its face, so that a point which the
 * kernels put on the face is on the body. Near a dent, other vertices stand above it. */
static void place_planes(polytope_items *items) {
    for (int face = 0; face < items->face_count; face++) {
        double *plane = items->face_planes[face];
        const int *loop = items->loop_vertices + items->face_loops[face].first;
        plane[3] = -INFINITY;
        for (int k = 0; k < items->face_loops[face].count; k++) {
            plane[3] = fmax(plane[3], vector_dot(plane, items->vertices[loop[k]]));
        }
    }
}

static bool surrounds_center_in_plane(const polytope_items *items) {
    int count = items->face_loops[0].count;
    for (int k = 0; k < count; k++) {
        double turn[3];
        vector_cross(items->vertices[items->loop_vertices[k]],
                     items->vertices[items->loop_vertices[(k + 1) % count]], turn);
        if (!(vector_dot(turn, items->face_planes[0]) > 0)) {
            return false;
        }
    }
    return true;
}

/* Whether the centre is inside the hull, within the space that the hull spans. */
static bool surrounds_center(const polytope_items *items, int dimension) {
    if (dimension == 1) {
        return vector_dot(items->vertices[0], items->vertices[1]) < 0;
    }
    if (dimension == 2) {
        return surrounds_center_in_plane(items);
    }
    return dimension == 0 || items->inner_radius > 0;
}

static abut_result check_center(const hull_frame *frame, const double center[3],
                                const polytope_items *items, abut_error *error) {
    bool is_inside = surrounds_center(items, frame->dimension);
    for (int axis = frame->dimension; axis < 3; axis++) {
        is_inside &= fabs(abut_frame_coordinate(frame, center, axis)) <= frame->negligible;
    }
    if (!is_inside) {
        return REFUSE(
            error,
            "Polytope: the centre (%g, %g, %g) is not inside the hull; give a center that "
            "is, or none",
            center[0], center[1], center[2]);
    }
    return ABUT_OK;
}

static abut_result find_vertices(const hull_mesh *mesh, hull_faces *faces, int *numbers,
                                 polytope_items *items, abut_error *error) {
    items->vertex_count = number_vertices(mesh, faces, numbers);
    if (items->vertex_count > ABUT_MAX_HULL_VERTICES) {
        return REFUSE(error, "Polytope: the hull has %d vertices; the limit is %d",
                      items->vertex_count, ABUT_MAX_HULL_VERTICES);
    }
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): every hull has a vertex. */
    items->vertices = calloc((size_t)items->vertex_count, sizeof *items->vertices);
    if (!items->vertices) {
        return FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %d vertices",
                    items->vertex_count);
    }
    place_vertices(mesh, numbers, faces->center, items);
    return abut_check_length("Polytope", "the distance of its farthest vertex", items->outer_radius,
                             error);
}

abut_result abut_hull_items(const hull_mesh *mesh, hull_faces *faces, polytope_items *items,
                            abut_error *error) {
    *items = (polytope_items){.face_planes = faces->planes,
                              .face_loops = faces->loops,
                              .loop_vertices = faces->loop_points,
                              .face_count = faces->face_count,
                              .loop_vertex_count = faces->loop_point_count,
                              .inner_radius = faces->inner_radius};
    int *numbers = calloc((size_t)mesh->point_count, sizeof *numbers);
    if (!numbers) {
        return FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %d vertices",
                    mesh->point_count);
    }
    abut_result result = find_vertices(mesh, faces, numbers, items, error);
    free(numbers);
    TRY(result);
    if (mesh->frame.dimension == 3) {
        place_planes(items);
    }
    return mesh->given_center ? check_center(&mesh->frame, faces->center, items, error) : ABUT_OK;
}

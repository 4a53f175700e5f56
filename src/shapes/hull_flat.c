/* Finds the two faces of a flat hull, whose outline is the boundary of its triangles.
 *
 * A flat mesh may have one side or two, or be a solid that was flattened, so its triangles need not
 * join up as a surface. But however they lie, they cover the way outwards from a vertex unless it
 * is on their boundary. Lengths here are along the frame's first two axes, from its origin. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/geometry.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_frame.h"
#include "shapes/hull_mesh.h"
#include "shapes/weld.h"

typedef struct {
    double angle; /* about the origin, with each axis measured in its own extent */
    int point;
} outline_vertex;

typedef struct {
    const hull_mesh *mesh;
    hull_point *points; /* in the plane */
    int *welded;
    bool *is_on_boundary; /* by point */
    outline_vertex *outline;
    int outline_count;
} flat_mesh;

static const hull_point origin = {0};

/* This is positive if they run anticlockwise. */
static double signed_area(const double a[3], const double b[3], const double c[3]) {
    double normal[3];
    abut_triangle_normal(a, b, c, normal);
    return normal[2] / 2;
}

/* Whether a triangle covers the way outwards from its vertex, or has it within a side as one that
 * closes a T-junction does. */
static bool covers_vertex(const double vertex[3], const double b[3], const double c[3],
                          double flat_height) {
    double to_b[3];
    double to_c[3];
    vector_subtract(b, vertex, to_b);
    vector_subtract(c, vertex, to_c);
    if (vector_dot(to_b, to_c) < 0 && abut_distance_to_segment(vertex, b, c) <= flat_height &&
        fmin(vector_length(to_b), vector_length(to_c)) > flat_height) {
        return true;
    }
    double area = signed_area(origin, to_b, to_c);
    return area != 0 && area * signed_area(origin, to_b, vertex) >= 0 &&
           area * signed_area(origin, vertex, to_c) >= 0;
}

static void mark_boundary(flat_mesh *flat) {
    const hull_mesh *mesh = flat->mesh;
    for (int k = 0; k < 3 * mesh->triangle_count; k++) {
        flat->is_on_boundary[flat->welded[mesh->triangles[k]]] = true;
    }
    for (int first = 0; first < 3 * mesh->triangle_count; first += 3) {
        const int32_t *triangle = mesh->triangles + first;
        for (int k = 0; k < 3; k++) {
            if (covers_vertex(flat->points[triangle[k]], flat->points[triangle[(k + 1) % 3]],
                              flat->points[triangle[(k + 2) % 3]], mesh->flat_height)) {
                flat->is_on_boundary[flat->welded[triangle[k]]] = false;
            }
        }
    }
}

static int compare_angles(const void *left, const void *right) {
    const outline_vertex *a = left;
    const outline_vertex *b = right;
    if (a->angle != b->angle) {
        return a->angle < b->angle ? -1 : 1;
    }
    return a->point - b->point;
}

static void order_boundary(flat_mesh *flat) {
    const double *extents = flat->mesh->frame.extents;
    for (int point = 0; point < flat->mesh->point_count; point++) {
        if (flat->is_on_boundary[point]) {
            const double *at = flat->points[point];
            double angle = atan2(at[1] / extents[1], at[0] / extents[0]);
            flat->outline[flat->outline_count++] = (outline_vertex){angle, point};
        }
    }
    qsort(flat->outline, (size_t)flat->outline_count, sizeof *flat->outline, compare_angles);
}

static const double *outline_point(const flat_mesh *flat, int place) {
    return flat->points[flat->outline[place % flat->outline_count].point];
}

/* Writes the outline without its collinear vertices, and returns their count. It starts from the
 * farthest vertex, which is a corner for certain. */
static int list_corners(const flat_mesh *flat, int *loop) {
    int first = 0;
    for (int k = 1; k < flat->outline_count; k++) {
        if (vector_length(outline_point(flat, k)) > vector_length(outline_point(flat, first))) {
            first = k;
        }
    }
    int count = 0;
    for (int k = first; k < first + flat->outline_count; k++) {
        if (count == 0 ||
            abut_distance_to_segment(outline_point(flat, k), flat->points[loop[count - 1]],
                                     outline_point(flat, k + 1)) > flat->mesh->flat_height) {
            loop[count++] = flat->outline[k % flat->outline_count].point;
        }
    }
    return count;
}

/* The outline must be convex, and the triangles must cover it once or twice. */
static bool fills_convex_outline(const flat_mesh *flat, const mesh_shadow *shadow) {
    double area = 0;
    for (int k = 0; k < flat->outline_count; k++) {
        area += signed_area(origin, outline_point(flat, k), outline_point(flat, k + 1));
    }
    bool is_filled =
        fabs(shadow->area - area) <= shadow->slack || shadow->area >= 2 * area - shadow->slack;
    return shadow->area > 0 && is_filled && !abut_spans_more_than(flat->mesh, area + shadow->slack);
}

static void add_back_to_back(const hull_frame *frame, int count, hull_faces *faces) {
    for (int k = 0; k < count; k++) {
        faces->loop_points[2 * count - 1 - k] = faces->loop_points[k];
    }
    for (int axis = 0; axis < 3; axis++) {
        faces->planes[0][axis] = frame->axes[2][axis] / vector_length(frame->axes[2]);
        faces->planes[1][axis] = -faces->planes[0][axis];
    }
    faces->loops[0] = (table_range){0, count};
    faces->loops[1] = (table_range){count, count};
    faces->face_count = FLAT_HULL_FACES;
    faces->loop_point_count = 2 * count;
}

static abut_result find_faces(flat_mesh *flat, hull_faces *faces, abut_error *error) {
    const hull_mesh *mesh = flat->mesh;
    for (int k = 0; k < mesh->point_count; k++) {
        flat->points[k][0] = abut_frame_coordinate(&mesh->frame, mesh->points[k], 0);
        flat->points[k][1] = abut_frame_coordinate(&mesh->frame, mesh->points[k], 1);
    }
    TRY(abut_weld((const hull_point *)flat->points, mesh->point_count, flat->welded, error));
    mark_boundary(flat);
    order_boundary(flat);
    mesh_shadow shadow = abut_mesh_shadow(mesh);
    if (!fills_convex_outline(flat, &shadow)) {
        return REFUSE(error, "Polytope: the mesh is not convex: it is flat, and its triangles do "
                             "not fill a convex outline");
    }
    add_back_to_back(&mesh->frame, list_corners(flat, faces->loop_points), faces);
    memcpy(faces->center, mesh->given_center ? mesh->given_center : shadow.centroid,
           sizeof faces->center);
    return ABUT_OK;
}

abut_result abut_find_flat_faces(const hull_mesh *mesh, hull_faces *faces, abut_error *error) {
    size_t count = (size_t)mesh->point_count;
    flat_mesh flat = {.mesh = mesh,
                      .points = calloc(count, sizeof *flat.points),
                      .welded = calloc(count, sizeof *flat.welded),
                      .is_on_boundary = calloc(count, sizeof *flat.is_on_boundary),
                      .outline = calloc(count, sizeof *flat.outline)};
    abut_result result;
    if (flat.points && flat.welded && flat.is_on_boundary && flat.outline) {
        result = find_faces(&flat, faces, error);
    } else {
        result = FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %zu vertices", count);
    }
    free(flat.points);
    free(flat.welded);
    free(flat.is_on_boundary);
    free(flat.outline);
    return result;
}

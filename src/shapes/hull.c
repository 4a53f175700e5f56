/* The constructor of a convex hull, from a mesh or from bare points. */
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abi/families.h"
#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/checks.h"
#include "shapes/geometry.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_frame.h"
#include "shapes/hull_items.h"
#include "shapes/hull_mesh.h"
#include "shapes/polytope_items.h"
#include "shapes/polytope_table.h"
#include "shapes/qhull.h"
#include "shapes/table.h"

/* A dent is put down to a file's rounding if it is within this share of the body's length, plus
 * this many float32 roundings of the largest coordinate. */
#define DENT_SHARE 1e-3
#define DENT_ROUNDINGS 4

/* Points are in one plane if they are within this many float64 roundings of it. That is kept
 * between two shares of the body's length, and under a share of its least extent. */
#define FLAT_ROUNDINGS 16
#define MIN_FLAT_SHARE 1e-14
#define MAX_FLAT_SHARE 5e-13
#define MAX_FLAT_SHARE_OF_THICKNESS 1e-3

static abut_result check_vertices(const abut_hull_info *info, abut_error *error) {
    TRY(abut_check_count("Polytope: info", "n_vertices", info->n_vertices, 1, ABUT_MAX_MESH_SIZE,
                         error));
    if (!info->vertices) {
        return REFUSE(error, "Polytope: info.vertices is NULL");
    }
    for (int64_t k = 0; k < 3 * info->n_vertices; k++) {
        if (!(fabs(info->vertices[k]) <= MAX_LENGTH)) {
            return REFUSE(error,
                          "Polytope: vertex %lld has the coordinate %g; each must be finite, and "
                          "at most %g in size",
                          (long long)(k / 3), info->vertices[k], MAX_LENGTH);
        }
    }
    return ABUT_OK;
}

static abut_result check_triangles(const abut_hull_info *info, abut_error *error) {
    TRY(abut_check_count("Polytope: info", "n_triangles", info->n_triangles, 0, ABUT_MAX_MESH_SIZE,
                         error));
    if (info->n_triangles > 0 && !info->triangles) {
        return REFUSE(error, "Polytope: info.triangles is NULL");
    }
    for (int64_t k = 0; k < 3 * info->n_triangles; k++) {
        if (info->triangles[k] < 0 || info->triangles[k] >= info->n_vertices) {
            return REFUSE(error,
                          "Polytope: triangle %lld has the index %d; it must be from 0 to %lld",
                          (long long)(k / 3), info->triangles[k], (long long)info->n_vertices - 1);
        }
    }
    return ABUT_OK;
}

static abut_result read_info(abut_hull_info *info, const abut_hull_info *given, abut_error *error) {
    TRY(abut_read_struct(info, sizeof *info, END_OF(abut_hull_info, radius), given, "info", error));
    TRY(abut_check_length("Polytope", "scale", info->scale, error));
    if (info->radius != 0) {
        TRY(abut_check_length("Polytope", "radius", info->radius, error));
    }
    if (info->center && !(vector_length(info->center) <= MAX_LENGTH)) {
        return REFUSE(error, "Polytope: center must be finite, and within %g of the origin",
                      MAX_LENGTH);
    }
    TRY(check_vertices(info, error));
    return check_triangles(info, error);
}

/* Copies the vertices that the triangles use. Each other place gets one of those too, so that the
 * triangles' indices hold, and errors can name them. With no triangles it copies every vertex. */
static void copy_used_vertices(const abut_hull_info *info, hull_point *points) {
    const hull_point *vertices = (const hull_point *)info->vertices;
    for (int64_t k = 0; k < info->n_vertices; k++) {
        memcpy(points[k], vertices[info->n_triangles > 0 ? info->triangles[0] : k], sizeof *points);
    }
    for (int64_t k = 0; k < 3 * info->n_triangles; k++) {
        memcpy(points[info->triangles[k]], vertices[info->triangles[k]], sizeof *points);
    }
}

static void set_tolerances(hull_mesh *mesh) {
    const hull_frame *frame = &mesh->frame;
    double length = frame->extents[0];
    mesh->dent_depth =
        DENT_SHARE * length + DENT_ROUNDINGS * frame->rounding * (FLT_EPSILON / DBL_EPSILON);
    double height = fmax(FLAT_ROUNDINGS * frame->rounding, MIN_FLAT_SHARE * length);
    double thickness = frame->dimension > 0 ? frame->extents[frame->dimension - 1] : 0;
    mesh->flat_height =
        fmin(height, fmin(MAX_FLAT_SHARE * length, MAX_FLAT_SHARE_OF_THICKNESS * thickness));
}

static abut_result find_faces(const hull_mesh *mesh, hull_faces *faces, abut_error *error) {
    if (mesh->frame.dimension > 0) {
        TRY(abut_check_length("Polytope", "the distance between its vertices",
                              mesh->frame.extents[0], error));
    }
    if (mesh->frame.dimension == 3) {
        return abut_find_solid_faces(mesh, faces, error);
    }
    if (mesh->frame.dimension == 2) {
        return abut_find_flat_faces(mesh, faces, error);
    }
    memcpy(faces->center, mesh->given_center ? mesh->given_center : mesh->frame.origin,
           sizeof faces->center);
    return ABUT_OK;
}

static abut_shapes *make_table(const abut_hull_info *info, const hull_mesh *mesh, hull_faces *faces,
                               abut_error *error) {
    polytope_items items = {0};
    abut_shapes *shapes = NULL;
    if (abut_hull_items(mesh, faces, &items, error) == ABUT_OK) {
        /* A polygon's family is that of any polytope with a convex radius. */
        shape_record record = {.header.family = info->radius > 0 ? FAMILY_POLYGON : FAMILY_POLYTOPE,
                               .values[VALUE_SIZE + 1] = info->radius};
        shapes = abut_polytope_table(&items, &record, faces->center, info->scale, error);
    }
    free(items.vertices);
    return shapes;
}

/* `frame` is that of all the vertices if it is known that they lie in a line or a plane, or NULL.
 */
static abut_shapes *from_mesh(const abut_hull_info *info, const hull_frame *frame,
                              abut_error *error) {
    size_t point_count = (size_t)info->n_vertices;
    size_t triangle_count = (size_t)info->n_triangles;
    hull_point *points = calloc(point_count, sizeof *points);
    hull_faces faces = {.planes = calloc(triangle_count + FLAT_HULL_FACES, sizeof *faces.planes),
                        .loops = calloc(triangle_count + FLAT_HULL_FACES, sizeof *faces.loops),
                        .loop_points = calloc(3 * triangle_count + FLAT_HULL_FACES * point_count,
                                              sizeof *faces.loop_points)};
    abut_shapes *shapes = NULL;
    if (points && faces.planes && faces.loops && faces.loop_points) {
        hull_mesh mesh = {.points = (const hull_point *)(frame ? info->vertices : *points),
                          .point_count = (int)point_count,
                          .triangles = info->triangles,
                          .triangle_count = (int)triangle_count,
                          .given_center = info->center};
        if (!frame) {
            copy_used_vertices(info, points);
        }
        mesh.frame = frame ? *frame : abut_hull_frame(mesh.points, mesh.point_count);
        set_tolerances(&mesh);
        if (find_faces(&mesh, &faces, error) == ABUT_OK) {
            shapes = make_table(info, &mesh, &faces, error);
        }
    } else {
        abut_set_error(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %zu vertices",
                       point_count);
    }
    free(points);
    free(faces.planes);
    free(faces.loops);
    free(faces.loop_points);
    return shapes;
}

static abut_shapes *through_qhull(const abut_hull_info *info, const hull_frame *frame, bool joggles,
                                  abut_error *error) {
    int32_t *triangles = NULL;
    int count = 0;
    abut_shapes *shapes = NULL;
    if (abut_run_qhull((const hull_point *)info->vertices, (int)info->n_vertices, frame, joggles,
                       &triangles, &count, error) == ABUT_OK) {
        abut_hull_info with_triangles = *info;
        with_triangles.triangles = triangles;
        with_triangles.n_triangles = count;
        shapes = from_mesh(&with_triangles, frame->dimension < 3 ? frame : NULL, error);
    }
    free(triangles);
    return shapes;
}

static abut_shapes *from_points(const abut_hull_info *info, abut_error *error) {
    hull_frame frame = abut_hull_frame((const hull_point *)info->vertices, (int)info->n_vertices);
    if (frame.dimension < 2) {
        return from_mesh(info, &frame, error);
    }
    /* Joggling changes only the triangles that are tried. The vertices stay as they were given. */
    abut_shapes *shapes = through_qhull(info, &frame, false, NULL);
    return shapes ? shapes : through_qhull(info, &frame, true, error);
}

abut_shapes *abut_hull(const abut_hull_info *info, abut_error *error) {
    abut_hull_info own;
    if (read_info(&own, info, error) != ABUT_OK) {
        return NULL;
    }
    return own.n_triangles > 0 ? from_mesh(&own, NULL, error) : from_points(&own, error);
}

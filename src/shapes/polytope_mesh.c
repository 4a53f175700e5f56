/* Reads a polytope's vertices and faces back from its table. */
#include <stdint.h>
#include <string.h>

#include "abi/families.h"
#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/cube_map.h"
#include "shapes/table.h"

static abut_result check_room(const void *array, const char *name, int64_t room, int count,
                              abut_error *error) {
    if (array && room < count) {
        return REFUSE(error, "mesh.%s is %lld, but the polytope has %d", name, (long long)room,
                      count);
    }
    return ABUT_OK;
}

/* The table measures from the centre, in outer radii. Its planes pass through their faces, and
 * so one that is near a dent must be moved out to hold every vertex. */
static void write_arrays(const shape_record *record, const abut_polytope_mesh *mesh) {
    const double *center = record->values + VALUE_CENTER;
    double outer_radius = record->values[VALUE_OUTER_RADIUS];
    const double(*vertices)[ITEM_REALS] =
        (const double(*)[ITEM_REALS])record->items[SECTION_VERTICES];
    const double(*planes)[ITEM_REALS] =
        (const double(*)[ITEM_REALS])record->items[SECTION_FACE_PLANES];
    const table_range *loops = record->items[SECTION_FACE_LOOPS];
    const int *loop_vertices = record->items[SECTION_LOOP_VERTICES];
    for (int64_t k = 0; mesh->vertices && k < mesh->n_vertices; k++) {
        memcpy(mesh->vertices + 3 * k, center, 3 * sizeof *center);
        vector_add_scaled(mesh->vertices + 3 * k, outer_radius, vertices[k]);
    }
    int32_t *next_index = mesh->indices;
    for (int64_t face = 0; face < mesh->n_faces; face++) {
        if (mesh->face_planes) {
            double *plane = mesh->face_planes + 4 * face;
            memcpy(plane, planes[face], 3 * sizeof *plane);
            plane[3] =
                outer_radius * abut_support_height(record, plane) + vector_dot(plane, center);
        }
        if (mesh->face_sizes) {
            mesh->face_sizes[face] = loops[face].count;
        }
        for (int k = 0; next_index && k < loops[face].count; k++) {
            *next_index++ = loop_vertices[loops[face].first + k];
        }
    }
}

abut_result abut_shapes_read_polytope(const abut_shapes *shapes, int index,
                                      abut_polytope_mesh *mesh, abut_error *error) {
    abut_polytope_mesh own;
    TRY(abut_read_struct(&own, sizeof own, END_OF(abut_polytope_mesh, center), mesh, "mesh",
                         error));
    if (!shapes) {
        return REFUSE(error, "shapes is NULL");
    }
    if (index < 0 || index >= shapes->count) {
        return REFUSE(error, "index is %d; it must be from 0 to %d", index, shapes->count - 1);
    }
    shape_record record = abut_table_record(shapes, index);
    if (record.header.geometry != GEOMETRY_POLYTOPE) {
        return REFUSE(error, "shape %d is not a hull, an exact polytope or a polygon", index);
    }
    int vertex_count = record.header.ranges[SECTION_VERTICES].count;
    int face_count = record.header.ranges[SECTION_FACE_PLANES].count;
    int index_count = record.header.ranges[SECTION_LOOP_VERTICES].count;
    TRY(check_room(own.vertices, "n_vertices", own.n_vertices, vertex_count, error));
    TRY(check_room(own.face_planes, "n_faces", own.n_faces, face_count, error));
    TRY(check_room(own.face_sizes, "n_faces", own.n_faces, face_count, error));
    TRY(check_room(own.indices, "n_indices", own.n_indices, index_count, error));
    mesh->n_vertices = vertex_count;
    mesh->n_faces = face_count;
    mesh->n_indices = index_count;
    memcpy(mesh->center, record.values + VALUE_CENTER, sizeof mesh->center);
    write_arrays(&record, mesh);
    return ABUT_OK;
}

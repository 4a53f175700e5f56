/* Builds a scene's shape table from the caller's table, and from the type and sizes by which a
 * simulator describes each geom that has no row there. */
#include "scene/geom_shapes.h"

#include <stdbool.h>
#include <stdlib.h>

#include "abi/scene_job.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "scene/reading.h"
#include "scene/state.h"

/* The values of info.type, as Genesis numbers them. */
enum {
    TYPE_ABSENT = -1,
    TYPE_PLANE,
    TYPE_SPHERE,
    TYPE_ELLIPSOID,
    TYPE_CYLINDER,
    TYPE_CAPSULE,
    TYPE_BOX,
    TYPE_MESH,
    TYPE_TERRAIN,
    TYPE_COUNT
};

/* By MuJoCo's mjtGeom. */
static const int types_from_mujoco[TYPE_COUNT] = {TYPE_PLANE,   TYPE_TERRAIN,   TYPE_SPHERE,
                                                  TYPE_CAPSULE, TYPE_ELLIPSOID, TYPE_CYLINDER,
                                                  TYPE_BOX,     TYPE_MESH};

/* How much of a constructor's message fits in an abut_error after the geom's number. */
#define CAUSE_LETTERS 230

static abut_shapes *shape_from_type(const abut_scene_info *info, int geom, abut_error *error) {
    bool is_mujoco = info->host == ABUT_HOST_MUJOCO;
    int type = abut_info_integer(&info->type, geom, 0, TYPE_ABSENT);
    if (is_mujoco && type >= 0 && type < TYPE_COUNT) {
        type = types_from_mujoco[type];
    }
    /* Genesis gives full lengths, and MuJoCo halves. Both give radii as they are. */
    double data[3];
    double halves[3];
    for (int k = 0; k < 3; k++) {
        data[k] = abut_info_real(info, &info->data, geom, k);
        halves[k] = is_mujoco ? data[k] : data[k] / 2;
    }
    static const double z_axis[3] = {0, 0, 1};
    switch (type) {
    case TYPE_PLANE:
        /* Genesis gives the normal. MuJoCo's is always z, and its sizes are only for drawing. */
        return abut_plane(is_mujoco ? z_axis : data, NULL, error);
    case TYPE_SPHERE:
        return abut_sphere(data[0], error);
    case TYPE_ELLIPSOID:
        return abut_ellipsoid(data, error);
    case TYPE_CYLINDER:
        return abut_cylinder(data[0], halves[1], error);
    case TYPE_CAPSULE:
        return abut_capsule(data[0], halves[1], error);
    case TYPE_BOX:
        return abut_box(halves, error);
    case TYPE_MESH:
        (void)REFUSE(error,
                     "it is a mesh; give its hull in info.shapes, and its row in info.shape_idx");
        return NULL;
    case TYPE_TERRAIN:
        (void)REFUSE(error, "it is a terrain; give its abut_height_field in info.shapes, and its "
                            "row in info.shape_idx");
        return NULL;
    default:
        (void)REFUSE(error, "it has no row in info.shapes, and its type, %d, is no convex shape",
                     type);
        return NULL;
    }
}

/* The tables that will be joined: the caller's, if there is one, and then one for each new shape.
 */
typedef struct {
    abut_shapes **tables;
    int count;
    int row_count;
} table_parts;

static void append_part(table_parts *parts, abut_shapes *table) {
    parts->tables[parts->count++] = table;
    parts->row_count += abut_shapes_count(table);
}

static abut_result assign_row(const abut_scene_info *info, int geom, geom_record *record,
                              table_parts *parts, abut_error *error) {
    int given_row = info->shapes ? abut_info_integer(&info->shape_idx, geom, 0, geom) : -1;
    if (given_row >= 0) {
        record->shape = given_row;
        return abut_check_index("shape_idx", geom, given_row, abut_shapes_count(info->shapes),
                                error);
    }
    abut_error cause = {ABUT_OK, ""};
    abut_shapes *made = shape_from_type(info, geom, &cause);
    if (!made) {
        return FAIL(error, cause.code, "geom %d: %.*s", geom, CAUSE_LETTERS, cause.message);
    }
    record->shape = parts->row_count;
    append_part(parts, made);
    return ABUT_OK;
}

static abut_result make_table(abut_scene *scene, const abut_scene_info *info, table_parts *parts,
                              abut_error *error) {
    for (int geom = 0; geom < info->n_geoms; geom++) {
        geom_record *record = &scene->tables.geoms[geom];
        if (record->shape == GEOM_NEEDS_SHAPE) {
            TRY(assign_row(info, geom, record, parts, error));
        }
    }
    /* A table cannot be empty, so a scene in which nothing collides gets a shape that no geom has.
     */
    abut_error cause = {ABUT_OK, ""};
    scene->shapes = parts->count > 0 ? abut_shapes_join(parts->tables, parts->count, &cause)
                                     : abut_sphere(1, &cause);
    return scene->shapes ? ABUT_OK : FAIL(error, cause.code, "%s", cause.message);
}

abut_result abut_read_geom_shapes(abut_scene *scene, const abut_scene_info *info,
                                  abut_error *error) {
    table_parts parts = {.tables = (abut_shapes **)abut_allocate_table(
                             info->n_geoms + 1, sizeof(abut_shapes *), error)};
    if (!parts.tables) {
        return ABUT_ERROR_MEMORY;
    }
    if (info->shapes) {
        /* Joining only reads it. */
        append_part(&parts, (abut_shapes *)info->shapes);
    }
    int first_made = parts.count;
    abut_result result = make_table(scene, info, &parts, error);
    for (int k = first_made; k < parts.count; k++) {
        abut_shapes_destroy(parts.tables[k]);
    }
    free((void *)parts.tables);
    return result;
}

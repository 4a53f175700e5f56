/* The faces of a hull, which is a solid or is flat. */
#ifndef ABUT_SOURCE_SHAPES_HULL_FACES_H
#define ABUT_SOURCE_SHAPES_HULL_FACES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "shapes/hull_frame.h"

/* The triangles over some points. Each point is one of theirs, or is equal to one. */
typedef struct {
    const hull_point *points;
    int point_count;
    const int32_t *triangles;
    int triangle_count;
    hull_frame frame;
    double dent_depth;  /* A mesh with a deeper dent is refused. */
    double flat_height; /* Points that are this near to a plane, or to a line, are on it. */
} hull_mesh;

typedef struct {
    double (*planes)[ITEM_REALS]; /* Only the unit normals are set. */
    table_range *loops;
    int *loop_points; /* indices of the mesh's points, anticlockwise from outside */
    int face_count, loop_point_count;
    double centroid[3];
} hull_faces;

/* Makes room for the faces of a mesh of this size. They must be freed even if it returns false. */
bool abut_reserve_faces(hull_faces *faces, size_t point_count, size_t triangle_count);

void abut_free_faces(hull_faces *faces);

abut_result abut_find_solid_faces(const hull_mesh *mesh, hull_faces *faces, abut_error *error);

/* These are two, back to back, and normal to the frame's last axis. */
abut_result abut_find_flat_faces(const hull_mesh *mesh, hull_faces *faces, abut_error *error);

#endif

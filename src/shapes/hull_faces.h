/* The faces of a hull, which is a solid or is flat. They come from its mesh's triangles. */
#ifndef ABUT_SOURCE_SHAPES_HULL_FACES_H
#define ABUT_SOURCE_SHAPES_HULL_FACES_H

#include "abi/shape_table.h"
#include "abut/core.h"
#include "shapes/hull_mesh.h"

#define FLAT_HULL_FACES 2

/* The caller gives the arrays. They have room for each triangle as a face, or for the faces of a
 * flat hull that has every point. */
typedef struct {
    double (*planes)[ITEM_REALS]; /* Only the unit normals are set. */
    table_range *loops;
    int *loop_points; /* indices of the mesh's points, anticlockwise from outside */
    int face_count, loop_point_count;
    double center[3];    /* the one that was given, or else the centroid */
    double inner_radius; /* about that centre, and 0 unless a solid's faces surround it */
} hull_faces;

abut_result abut_find_solid_faces(const hull_mesh *mesh, hull_faces *faces, abut_error *error);

/* These are back to back, and normal to the frame's last axis. */
abut_result abut_find_flat_faces(const hull_mesh *mesh, hull_faces *faces, abut_error *error);

#endif

/* A robot's constant tables.
 *
 * Its links and joints are reduced to a tree of bodies, each of which has one joint on its parent.
 * That joint is at the body's origin, and its axis is the body's z. Body 0 is the world. A link or
 * a geom is fixed in one body. */
#ifndef ABUT_ABI_ROBOT_TABLE_H
#define ABUT_ABI_ROBOT_TABLE_H

#include "abi/scene_records.h"

#define MAX_BODIES 129 /* so that one loan on a GPU holds the frames of a warp, in float64 */
#define WORLD_BODY 0
#define NO_OBSTACLE (-1)

/* A ball joint's four coordinates are a quaternion (w, x, y, z), which need not be unit. */
enum { JOINT_REVOLUTE, JOINT_PRISMATIC, JOINT_BALL };

typedef struct {
    int parent, joint;
    int coordinate;   /* its first */
    int first, depth; /* `chains` lists the bodies from the world's child down to this one, from
                         `first` on */
} body_record;

/* A mount is a pose in a body's frame. Its rotation is by rows. */
enum { MOUNT_ORIGIN = 0, MOUNT_ROTATION = 3, MOUNT_DISTANCE = 12, MOUNT_VALUES = 13 };

/* A body's reals start with its joint's mount on its parent. The joint's angle or slide is the
 * multiplier times its coordinate, plus the offset. */
enum { BODY_MULTIPLIER = MOUNT_VALUES, BODY_OFFSET, BODY_VALUES };

typedef struct {
    int body, row; /* the second is of the shape table */
    int obstacle;  /* its place among those whose poses a call may give */
} robot_geom;

/* A geom's reals are its mount, its local box, and how far its core reaches from its own origin. */
enum { GEOM_BOX = MOUNT_VALUES, GEOM_REACH = GEOM_BOX + LOCAL_BOX_VALUES, GEOM_VALUES };

typedef struct {
    int geoms[2];
    int common; /* the deepest body that carries both */
} robot_pair;

typedef struct {
    int body_count, link_count, pair_count, coordinate_count, obstacle_count;
    const body_record *bodies;
    const int *chains;
    const int *link_bodies;
    const robot_geom *geoms;
    const robot_pair *pairs;
    const void *body_values, *link_mounts, *geom_values;
} robot_table;

#endif

/* A robot: one block of memory that holds no pointers into itself, so that a GPU can take it whole.
 */
#ifndef ABUT_SOURCE_MOTION_ROBOT_BLOCK_H
#define ABUT_SOURCE_MOTION_ROBOT_BLOCK_H

#include <stddef.h>

#include "abi/robot_table.h"
#include "abut/contact.h"
#include "abut/robot.h"
#include "abut/shapes.h"
#include "core/fields.h"

/* Where each part of the block starts, in bytes. Reals are held once in each precision. */
typedef struct {
    size_t bodies, chains, link_bodies, geoms, pairs;
    size_t body_values[PRECISION_COUNT], link_mounts[PRECISION_COUNT], geom_values[PRECISION_COUNT];
} robot_layout;

struct abut_robot {
    robot_table counts;        /* its pointers are NULL */
    const abut_shapes *shapes; /* NULL if it has no geoms */
    robot_layout layout;
    size_t bytes;
    unsigned char *block;
    _Atomic(void *) *device_copies; /* as in a shape table */
};

/* The kernels' view of the block, or of a copy of it. */
robot_table abut_robot_view(const abut_robot *robot, const void *block, abut_precision precision);

#endif

/* Builds the tables from which derivatives by joint coordinates are taken. */
#ifndef ABUT_SOURCE_SCENE_JOINTS_H
#define ABUT_SOURCE_SCENE_JOINTS_H

#include <stdbool.h>

#include "abut/core.h"
#include "abut/scene.h"
#include "scene/state.h"

/* Fills in `links`, if the info says which degrees of freedom each has. A `dense` scene also gets
 * `dof_groups` and `moves`. Only that kind is refused for a tree that is out of order, since any
 * other may never need it. */
abut_result abut_read_joints(scene_tables *tables, const abut_scene_info *info, bool dense,
                             abut_error *error);

#endif

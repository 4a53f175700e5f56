/* Builds the tables from which the dense mode takes derivatives by joint coordinates. */
#ifndef ABUT_SOURCE_SCENE_JOINTS_H
#define ABUT_SOURCE_SCENE_JOINTS_H

#include "abut/core.h"
#include "abut/scene.h"
#include "scene/state.h"

/* Fills in `dof_groups`, and also `moves` if the info says which degrees of freedom each link has.
 */
abut_result abut_read_joints(scene_tables *tables, const abut_scene_info *info, abut_error *error);

#endif

/* Lists the pairs of a robot's geoms that may collide. */
#ifndef ABUT_SOURCE_MOTION_ROBOT_PAIRS_H
#define ABUT_SOURCE_MOTION_ROBOT_PAIRS_H

#include "abi/robot_table.h"
#include "abut/core.h"
#include "abut/robot.h"
#include "motion/body_tree.h"

/* The geoms have been checked. The caller frees `pairs`, even on failure. */
abut_result abut_list_robot_pairs(const abut_robot_info *info, const body_tree *tree,
                                  const robot_geom *geoms, robot_pair **pairs, int *count,
                                  abut_error *error);

#endif

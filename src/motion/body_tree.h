/* Reduces a robot's links and joints to the tree of bodies that abi/robot_table.h describes. */
#ifndef ABUT_SOURCE_MOTION_BODY_TREE_H
#define ABUT_SOURCE_MOTION_BODY_TREE_H

#include "abi/robot_table.h"
#include "abut/core.h"
#include "abut/robot.h"
#include "motion/mount.h"

typedef struct {
    int body;
    mount pose; /* in that body */
    /* The first of the links that it is welded to, by fixed or locked joints. */
    int weld;
} placed_link;

typedef struct {
    int body_count, chain_count;
    body_record bodies[MAX_BODIES];
    double values[MAX_BODIES][BODY_VALUES];
    placed_link *links; /* the caller gives it room */
} body_tree;

abut_result abut_build_body_tree(const abut_robot_info *info, body_tree *tree, abut_error *error);

/* The deepest body that carries both. */
int abut_common_body(const body_tree *tree, int a, int b);

#endif

/* Builds a robot's tree of bodies.
 *
 * Each joint that moves starts a body, whose frame is at the joint's anchor with z along its axis.
 * The link is then at the inverse of that frame in the new body. A free joint is three prismatic
 * ones and a ball. */
#include "motion/body_tree.h"

#include <math.h>

#include "abi/robot_table.h"
#include "abi/shape_table.h"
#include "abut/contact.h"
#include "abut/core.h"
#include "abut/robot.h"
#include "core/error.h"
#include "core/vectors.h"
#include "motion/mount.h"
#include "scene/reading.h"

_Static_assert(ABUT_MAX_ROBOT_JOINTS + 1 == MAX_BODIES, "each joint has a body, as the world has");

#define LOCKED (-1) /* in place of a coordinate */

typedef struct {
    int kind, coordinate;
    mount frame; /* in the link */
    double multiplier, offset;
} simple_joint;

static int coordinates_of(int type) {
    static const int counts[] = {[ABUT_JOINT_REVOLUTE] = 1,
                                 [ABUT_JOINT_PRISMATIC] = 1,
                                 [ABUT_JOINT_SPHERICAL] = 4,
                                 [ABUT_JOINT_FREE] = 7};
    return counts[type];
}

/* Gives a frame the rotation whose z is this unit vector. */
static void aim_frame(mount *frame, const double axis[3]) {
    mount rows = identity_mount();
    basis_about(axis, rows.rotation);
    const mount turn = abut_invert_mount(&rows);
    *frame = abut_compose_mounts(frame, &turn);
}

static mount locked_motion(const simple_joint *joint) {
    mount motion = identity_mount();
    if (joint->kind == JOINT_PRISMATIC) {
        motion.origin[2] = joint->offset;
        return motion;
    }
    motion.rotation[0][0] = motion.rotation[1][1] = cos(joint->offset);
    motion.rotation[1][0] = sin(joint->offset);
    motion.rotation[0][1] = -sin(joint->offset);
    return motion;
}

static abut_result add_simple_joint(body_tree *tree, const simple_joint *joint, placed_link *link,
                                    abut_error *error) {
    const mount anchor = abut_compose_mounts(&link->pose, &joint->frame);
    link->pose = abut_invert_mount(&joint->frame);
    if (joint->coordinate == LOCKED) {
        const mount motion = locked_motion(joint);
        const mount moved = abut_compose_mounts(&anchor, &motion);
        link->pose = abut_compose_mounts(&moved, &link->pose);
        return ABUT_OK;
    }
    if (tree->body_count == MAX_BODIES) {
        return REFUSE(error,
                      "the robot has more than %d joints that move; a free joint counts as 4",
                      ABUT_MAX_ROBOT_JOINTS);
    }
    const int body = tree->body_count++;
    const int depth = tree->bodies[link->body].depth + 1;
    tree->bodies[body] =
        (body_record){link->body, joint->kind, joint->coordinate, tree->chain_count, depth};
    tree->chain_count += depth;
    abut_store_mount(&anchor, tree->values[body]);
    tree->values[body][BODY_MULTIPLIER] = joint->multiplier;
    tree->values[body][BODY_OFFSET] = joint->offset;
    link->body = body;
    return ABUT_OK;
}

static abut_result add_free_joint(body_tree *tree, int first, placed_link *link,
                                  abut_error *error) {
    for (int k = 0; k < 3; k++) {
        simple_joint slide = {JOINT_PRISMATIC, first + k, identity_mount(), 1, 0};
        const mount axes = identity_mount();
        aim_frame(&slide.frame, axes.rotation[k]);
        TRY(add_simple_joint(tree, &slide, link, error));
    }
    const simple_joint ball = {JOINT_BALL, first + 3, identity_mount(), 1, 0};
    return add_simple_joint(tree, &ball, link, error);
}

/* The axis, the multiplier and the offset of a joint with one coordinate. */
static abut_result read_joint_line(const abut_robot_info *info, int index, simple_joint *joint,
                                   abut_error *error) {
    double axis[3] = {0, 0, 1};
    for (int k = 0; k < 3 && info->joints_axis.data; k++) {
        axis[k] = abut_read_real(&info->joints_axis, ABUT_FLOAT64, index, k);
    }
    const double length = vector_length(axis);
    if (!(length > 0 && isfinite(length))) {
        return REFUSE(error, "info.joints_axis[%d] is zero or not finite", index);
    }
    for (int k = 0; k < 3; k++) {
        axis[k] /= length;
    }
    aim_frame(&joint->frame, axis);
    if (info->joints_multiplier.data) {
        joint->multiplier = abut_read_real(&info->joints_multiplier, ABUT_FLOAT64, index, 0);
    }
    joint->offset = abut_read_real(&info->joints_offset, ABUT_FLOAT64, index, 0);
    if (!(fabs(joint->multiplier) + fabs(joint->offset) < MAX_LENGTH)) {
        return REFUSE(
            error,
            "info.joints_multiplier[%d] and joints_offset[%d] must be finite, and less than %g",
            index, index, MAX_LENGTH);
    }
    return ABUT_OK;
}

static abut_result add_joint(const abut_robot_info *info, int index, body_tree *tree,
                             placed_link *link, abut_error *error) {
    const int type = abut_info_integer(&info->joints_type, index, 0, ABUT_JOINT_FIXED);
    TRY(abut_check_index("joints_type", index, type, ABUT_JOINT_FREE + 1, error));
    if (type == ABUT_JOINT_FIXED) {
        return ABUT_OK;
    }
    const int first = abut_info_integer(&info->joints_q_start, index, 0, LOCKED);
    const int count = coordinates_of(type);
    if (first != LOCKED || count > 1) {
        TRY(abut_check_index("joints_q_start", index, first, info->n_qs - count + 1, error));
    }
    if (type == ABUT_JOINT_FREE) {
        return add_free_joint(tree, first, link, error);
    }
    const abut_field unturned = {0};
    simple_joint joint = {JOINT_BALL, first, identity_mount(), 1, 0};
    TRY(abut_read_mount("joints", &info->joints_pos, &unturned, index, &joint.frame, error));
    if (type != ABUT_JOINT_SPHERICAL) {
        joint.kind = type == ABUT_JOINT_REVOLUTE ? JOINT_REVOLUTE : JOINT_PRISMATIC;
        TRY(read_joint_line(info, index, &joint, error));
    }
    return add_simple_joint(tree, &joint, link, error);
}

/* The link's joints are from `first` up to `end`. */
static abut_result add_link(const abut_robot_info *info, int index, int first, int end,
                            body_tree *tree, abut_error *error) {
    const int parent = abut_info_integer(&info->links_parent_idx, index, 0, NO_LINK);
    if (parent < NO_LINK || parent >= index) {
        return REFUSE(error, "info.links_parent_idx[%d] is %d; it must be an earlier link, or -1",
                      index, parent);
    }
    const placed_link world = {WORLD_BODY, identity_mount(), index};
    const placed_link *above = parent == NO_LINK ? &world : &tree->links[parent];
    placed_link *link = &tree->links[index];
    *link = *above;
    if (first == end || abut_info_integer(&info->joints_type, first, 0, 0) != ABUT_JOINT_FREE) {
        mount own;
        TRY(abut_read_mount("links", &info->links_pos, &info->links_quat, index, &own, error));
        link->pose = abut_compose_mounts(&above->pose, &own);
    }
    for (int joint = first; joint < end; joint++) {
        TRY(add_joint(info, joint, tree, link, error));
    }
    link->weld = link->body == above->body ? above->weld : index;
    return ABUT_OK;
}

abut_result abut_build_body_tree(const abut_robot_info *info, body_tree *tree, abut_error *error) {
    tree->body_count = WORLD_BODY + 1;
    int joint = 0;
    for (int link = 0; link < info->n_links; link++) {
        const int first = joint;
        while (joint < info->n_joints &&
               abut_info_integer(&info->joints_link_idx, joint, 0, NO_LINK) == link) {
            joint++;
        }
        TRY(add_link(info, link, first, joint, tree, error));
    }
    if (joint < info->n_joints) {
        return REFUSE(
            error,
            "info.joints_link_idx[%d] is %d; it must be a link, and no less than the one before it",
            joint, abut_info_integer(&info->joints_link_idx, joint, 0, NO_LINK));
    }
    return ABUT_OK;
}

/* A parent's number is less than its child's. */
int abut_common_body(const body_tree *tree, int a, int b) {
    while (a != b) {
        int *later = a > b ? &a : &b;
        *later = tree->bodies[*later].parent;
    }
    return a;
}

/* Works out which degrees of freedom move each link: its own, and all that move its parent. */
#include "scene/joints.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "abut/core.h"
#include "abut/scene.h"
#include "core/error.h"
#include "scene/reading.h"
#include "scene/state.h"

/* A parent is an earlier link, so its row is already filled in. */
static abut_result fill_moves(scene_tables *tables, const abut_scene_info *info, int link,
                              abut_error *error) {
    size_t dofs = (size_t)info->n_dofs;
    unsigned char *row = tables->moves + (size_t)link * dofs;
    int parent = abut_info_parent(info, link);
    if (parent != NO_LINK) {
        memcpy(row, tables->moves + (size_t)parent * dofs, dofs);
    }
    int first = abut_info_integer(&info->dof_start, link, 0, 0);
    int count = abut_info_integer(&info->dof_count, link, 0, 0);
    if (count == 0) {
        return ABUT_OK;
    }
    bool in_range = count > 0 && first >= 0 && (int64_t)first + count <= info->n_dofs;
    if (!in_range || memchr(row + first, 1, dofs - (size_t)first)) {
        return REFUSE(error,
                      "link %d has %d degrees of freedom from %d on; they must be among "
                      "info.n_dofs, and after its parent's",
                      link, count, first);
    }
    memset(row + first, 1, (size_t)count);
    return ABUT_OK;
}

abut_result abut_read_joints(scene_tables *tables, const abut_scene_info *info, abut_error *error) {
    tables->dof_groups = abut_allocate_table(info->n_dofs, sizeof *tables->dof_groups, error);
    if (!tables->dof_groups) {
        return ABUT_ERROR_MEMORY;
    }
    for (int dof = 0; dof < info->n_dofs; dof++) {
        tables->dof_groups[dof] = abut_info_integer(&info->dof_group, dof, 0, dof);
    }
    if (!info->dof_start.data || !info->dof_count.data) {
        return ABUT_OK;
    }
    tables->moves =
        abut_allocate_table(tables->link_count * info->n_dofs, sizeof *tables->moves, error);
    if (!tables->moves) {
        return ABUT_ERROR_MEMORY;
    }
    for (int link = 0; link < tables->link_count; link++) {
        TRY(fill_moves(tables, info, link, error));
    }
    return ABUT_OK;
}

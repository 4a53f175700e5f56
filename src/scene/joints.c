/* Works out which degrees of freedom move each link: its own, and all that move its parent. */
#include "scene/joints.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abi/scene_records.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "core/error.h"
#include "scene/reading.h"
#include "scene/state.h"

/* A parent is an earlier link, so its record is already filled in. */
static abut_result read_link(link_record *links, const abut_scene_info *info, int link,
                             abut_error *error) {
    const int parent = abut_info_parent(info, link);
    const int parents_end = parent == NO_LINK ? 0 : links[parent].end_dof;
    const int count = abut_info_integer(&info->dof_count, link, 0, 0);
    const int first = count == 0 ? parents_end : abut_info_integer(&info->dof_start, link, 0, 0);
    if (count < 0 || first < parents_end || (int64_t)first + count > info->n_dofs) {
        return REFUSE(error,
                      "link %d has %d degrees of freedom from %d on; they must be among "
                      "info.n_dofs, and after its parent's",
                      link, count, first);
    }
    links[link] = (link_record){parent == NO_LINK ? NO_PARENT : parent, first, first + count};
    return ABUT_OK;
}

static abut_result read_links(scene_tables *tables, const abut_scene_info *info, bool dense,
                              abut_error *error) {
    tables->links = abut_allocate_table(tables->link_count, sizeof *tables->links, error);
    if (!tables->links) {
        return ABUT_ERROR_MEMORY;
    }
    for (int link = 0; link < tables->link_count; link++) {
        const abut_result result = read_link(tables->links, info, link, dense ? error : NULL);
        if (result != ABUT_OK) {
            free(tables->links);
            tables->links = NULL;
            return dense ? result : ABUT_OK;
        }
    }
    return ABUT_OK;
}

static abut_result fill_moves(scene_tables *tables, int64_t n_dofs, abut_error *error) {
    tables->moves = abut_allocate_table(tables->link_count * n_dofs, sizeof *tables->moves, error);
    if (!tables->moves) {
        return ABUT_ERROR_MEMORY;
    }
    for (int link = 0; link < tables->link_count; link++) {
        const link_record *record = &tables->links[link];
        unsigned char *row = tables->moves + link * n_dofs;
        if (record->parent != NO_PARENT) {
            memcpy(row, tables->moves + record->parent * n_dofs, (size_t)n_dofs);
        }
        memset(row + record->first_dof, 1, (size_t)(record->end_dof - record->first_dof));
    }
    return ABUT_OK;
}

abut_result abut_read_joints(scene_tables *tables, const abut_scene_info *info, bool dense,
                             abut_error *error) {
    if (info->dof_start.data && info->dof_count.data) {
        TRY(read_links(tables, info, dense, error));
    }
    if (!dense) {
        return ABUT_OK;
    }
    tables->dof_groups = abut_allocate_table(info->n_dofs, sizeof *tables->dof_groups, error);
    if (!tables->dof_groups) {
        return ABUT_ERROR_MEMORY;
    }
    for (int dof = 0; dof < info->n_dofs; dof++) {
        tables->dof_groups[dof] = abut_info_integer(&info->dof_group, dof, 0, dof);
    }
    return tables->links ? fill_moves(tables, info->n_dofs, error) : ABUT_OK;
}

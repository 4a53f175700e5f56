/* Lays out all of a scene's memory in one allocation on its back end. */
#ifndef ABUT_SOURCE_SCENE_WORKSPACE_H
#define ABUT_SOURCE_SCENE_WORKSPACE_H

#include "abi/scene_records.h"
#include "abut/contact.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "core/fields.h"

/* Allocates the scene's memory, copies its tables there, and points its job at all the parts. */
abut_result abut_create_workspace(abut_scene *scene, const abut_scene_options *options,
                                  abut_error *error);

/* The bytes in each of the bvh_arrays of one set of geoms. */
typedef struct {
    long long boxes, node_bounds, node_tags;
} bvh_bytes;

static inline bvh_bytes bytes_of_bvh(const geom_set *set, abut_precision precision) {
    const long long real_bytes = bytes_per_real(precision);
    const long long nodes = set->level_start[set->level_count];
    return (bvh_bytes){.boxes = real_bytes * WORLD_BOX_VALUES * set->count,
                       .node_bounds = real_bytes * AABB_VALUES * nodes,
                       .node_tags = (long long)sizeof(node_tag) * nodes};
}

#endif

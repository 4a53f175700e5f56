/* Builds a scene's tables of pairs: the excluded pairs of links, and the listed pairs of geoms.
 * Each of these needs the table of geoms, and they are called in this order. */
#ifndef ABUT_SOURCE_SCENE_PAIR_LIST_H
#define ABUT_SOURCE_SCENE_PAIR_LIST_H

#include "abut/core.h"
#include "abut/scene.h"
#include "scene/state.h"

abut_result abut_read_excluded(scene_tables *tables, const abut_scene_info *info,
                               abut_error *error);

/* Lists info.pairs. Their geoms then need shapes, whatever the filters say. `scene_margin` is
 * options.margin. */
abut_result abut_read_given_pairs(scene_tables *tables, const abut_scene_info *info,
                                  double scene_margin, abut_error *error);

/* Adds every pair that the filters leave, whatever its shapes, since a step may change those. */
abut_result abut_list_filtered_pairs(scene_tables *tables, int geom_count, abut_error *error);

#endif

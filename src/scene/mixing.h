/* Reads the rules by which MuJoCo mixes two geoms' materials, and the given pairs' own. */
#ifndef ABUT_SOURCE_SCENE_MIXING_H
#define ABUT_SOURCE_SCENE_MIXING_H

#include "abut/core.h"
#include "abut/scene.h"
#include "scene/state.h"

/* For any other host it makes no tables. */
abut_result abut_read_mixing(scene_tables *tables, const abut_scene_info *info, abut_error *error);

#endif

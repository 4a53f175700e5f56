/* Refuses a scene in which two height fields or triangle meshes could collide. */
#ifndef ABUT_SOURCE_SCENE_SHEET_PAIRS_H
#define ABUT_SOURCE_SCENE_SHEET_PAIRS_H

#include "abut/core.h"
#include "abut/scene.h"

/* The scene has its shapes, its filters and the caller's own pairs. */
abut_result abut_check_sheet_pairs(const abut_scene *scene, const abut_scene_info *info,
                                   abut_error *error);

#endif

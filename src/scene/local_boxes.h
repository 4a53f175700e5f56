/* Finds the local box of each shape in a scene's table. */
#ifndef ABUT_SOURCE_SCENE_LOCAL_BOXES_H
#define ABUT_SOURCE_SCENE_LOCAL_BOXES_H

#include "abut/core.h"
#include "abut/scene.h"

/* The scene already has its shapes and its precision. */
abut_result abut_find_local_boxes(abut_scene *scene, abut_error *error);

#endif

/* Plans a scene's broad phase. */
#ifndef ABUT_SOURCE_SCENE_BROAD_PLAN_H
#define ABUT_SOURCE_SCENE_BROAD_PLAN_H

#include "abut/core.h"
#include "abut/scene.h"

/* The scene's geoms already have their shapes, and its list has the caller's pairs. */
abut_result abut_plan_broad_phase(abut_scene *scene, const abut_scene_info *info,
                                  const abut_scene_options *options, abut_error *error);

#endif

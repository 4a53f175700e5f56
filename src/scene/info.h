/* Reads and checks a scene's constant description. */
#ifndef ABUT_SOURCE_SCENE_INFO_H
#define ABUT_SOURCE_SCENE_INFO_H

#include "abut/core.h"
#include "abut/scene.h"

/* Fills in the scene's shapes and tables, and chooses its broad phase. After a failure, whatever
 * it has allocated is left for abut_scene_destroy. */
abut_result abut_read_scene(abut_scene *scene, const abut_scene_info *info,
                            const abut_scene_options *options, abut_error *error);

#endif

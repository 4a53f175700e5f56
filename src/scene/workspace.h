/* Lays out all of a scene's memory in one allocation on its back end. */
#ifndef ABUT_SOURCE_SCENE_WORKSPACE_H
#define ABUT_SOURCE_SCENE_WORKSPACE_H

#include "abi/scene_job.h"
#include "abut/core.h"
#include "abut/scene.h"

/* Allocates the scene's memory, copies its tables there, and points its job at all the parts. */
abut_result abut_create_workspace(abut_scene *scene, const abut_scene_options *options,
                                  abut_error *error);

/* Points a copy of the scene's job at one of its scratches, for the block of environments that
 * starts at `first_env`. */
void abut_point_at_scratch(const abut_scene *scene, int scratch, long long first_env,
                           scene_job *job);

#endif

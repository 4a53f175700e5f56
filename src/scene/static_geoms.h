/* A scene's static geoms, which all its environments share. */
#ifndef ABUT_SOURCE_SCENE_STATIC_GEOMS_H
#define ABUT_SOURCE_SCENE_STATIC_GEOMS_H

#include "abi/scene_job.h"
#include "abut/core.h"
#include "abut/scene.h"

/* Puts them all at the identity. The scene already has its memory. */
abut_result abut_start_static_geoms(abut_scene *scene, abut_error *error);

/* Sets job->static_geoms, but for its table, in the job's own rotation format. The two arrays are
 * the scene's tables of those names, on the host or on the back end. */
void abut_point_at_static_geoms(const abut_scene *scene, const void *static_poses,
                                const int *row_shapes, scene_job *job);

#endif

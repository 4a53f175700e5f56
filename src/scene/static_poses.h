/* Reads and checks the poses of static geoms. Each function writes to a table that has
 * STATIC_POSE_VALUES reals for each static geom, in the scene's precision. */
#ifndef ABUT_SOURCE_SCENE_STATIC_POSES_H
#define ABUT_SOURCE_SCENE_STATIC_POSES_H

#include "abut/core.h"
#include "abut/scene.h"

void abut_write_identities(const abut_scene *scene, void *table);

/* It may have written some of the poses when it refuses one. */
abut_result abut_read_static_poses(const abut_scene *scene, const abut_static_state *given,
                                   void *table, abut_error *error);

#endif

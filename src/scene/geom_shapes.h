/* Gives each of a scene's geoms its shape. */
#ifndef ABUT_SOURCE_SCENE_GEOM_SHAPES_H
#define ABUT_SOURCE_SCENE_GEOM_SHAPES_H

#include "abut/core.h"
#include "abut/scene.h"

/* What a geom_record's `shape` is before the shapes are read. Only the first value remains. */
enum { GEOM_NEVER_COLLIDES = -1, GEOM_NEEDS_SHAPE = 0 };

/* Makes the scene's shape table, and gives each geom that needs a shape its row. */
abut_result abut_read_geom_shapes(abut_scene *scene, const abut_scene_info *info,
                                  abut_error *error);

#endif

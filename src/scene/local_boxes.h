/* Finds the local box of each shape in a table. */
#ifndef ABUT_SOURCE_SCENE_LOCAL_BOXES_H
#define ABUT_SOURCE_SCENE_LOCAL_BOXES_H

#include "abut/contact.h"
#include "abut/core.h"
#include "abut/shapes.h"

/* Makes a table of LOCAL_BOX_VALUES reals for each shape. The caller frees it, even on failure. */
abut_result abut_find_local_boxes(const abut_shapes *shapes, abut_precision precision, void **table,
                                  abut_error *error);

#endif

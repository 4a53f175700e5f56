/* A dynamic AABB tree in host memory, for bodies that come, move and go one at a time. Any number
 * of threads may query it while none changes it. A scene does not use it, and has its own BVH. */
#ifndef ABUT_TREE_H
#define ABUT_TREE_H

#include "abut/core.h"

typedef struct abut_tree abut_tree;

ABUT_API abut_tree *abut_tree_create(abut_error *error);

/* Accepts NULL. */
ABUT_API void abut_tree_destroy(abut_tree *tree);

/* The AABB must be finite. Its id is small and not negative, and may be given out again once the
 * AABB is removed. */
ABUT_API abut_result abut_tree_insert(abut_tree *tree, const double lower[3], const double upper[3],
                                      int32_t *id, abut_error *error);

/* Replaces an AABB, which keeps its id. */
ABUT_API abut_result abut_tree_update(abut_tree *tree, int32_t id, const double lower[3],
                                      const double upper[3], abut_error *error);

ABUT_API abut_result abut_tree_remove(abut_tree *tree, int32_t id, abut_error *error);

/* Counts the AABBs that touch this one, which may be infinite, and writes the ids of the first
 * `capacity` of them. */
ABUT_API abut_result abut_tree_query(const abut_tree *tree, const double lower[3],
                                     const double upper[3], int32_t *ids, int64_t capacity,
                                     int64_t *count, abut_error *error);

#endif

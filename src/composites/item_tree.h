/* Builds the bounding volume hierarchy over a mesh's triangles or a compound's parts. */
#ifndef ABUT_SOURCE_COMPOSITES_ITEM_TREE_H
#define ABUT_SOURCE_COMPOSITES_ITEM_TREE_H

#include "abi/composite_table.h"
#include "abut/core.h"
#include "shapes/table.h"

typedef struct {
    float lower[3], upper[3];
    int number; /* the caller's own */
} boxed_item;

/* Rounds the box outwards. */
boxed_item abut_boxed_item(const double lower[3], const double upper[3], int number);

/* Puts the items in the order of the leaves, of which none has more than `leaf_size`. It gives the
 * record its nodes and its box, and returns the nodes for the caller to free; or NULL, with `error`
 * set. */
tree_node *abut_build_item_tree(boxed_item *items, int count, int leaf_size, shape_record *record,
                                abut_error *error);

#endif

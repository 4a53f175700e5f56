/* abut_tree: a dynamic AABB tree, like Bullet's btDbvt or Box2D's b2DynamicTree. A scene does not
 * use it; it builds its own BVH at each step.
 *
 * Each of the caller's AABBs is a leaf, whose index is its id. A leaf is inserted where it adds the
 * least surface area. On the way back up, each node is refitted, and is rotated if one child is two
 * levels taller than the other. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "abut/core.h"
#include "abut/tree.h"
#include "core/error.h"

#define NO_NODE (-1)

/* A leaf's height is 0, and a node that is in the free list has this one. */
#define FREE_HEIGHT (-1)

/* The array of nodes doubles from the first size to the second. No balanced tree of that many is
 * as tall as the third. */
#define FIRST_CAPACITY 16
#define MAX_NODES (1 << 30)
#define MAX_HEIGHT 64

/* A little of the squared edge lengths is added to an area, to rank AABBs that have none. */
#define EDGE_WEIGHT 1e-6

/* An insertion's cost discounts slightly less than the child's present area. So of two children
 * that both hold the new leaf already, the smaller is chosen. */
#define PRESENT_AREA_WEIGHT 0.999

typedef struct {
    double lower[3], upper[3];
} aabb;

typedef struct {
    aabb bounds;
    int parent; /* or, in a free node, the next free node */
    int children[2];
    int height;
} tree_node;

struct abut_tree {
    tree_node *nodes;
    int capacity;
    int used; /* the nodes that have ever been taken, which come first */
    int root, first_free;
};

static aabb merged(const aabb *a, const aabb *b) {
    aabb both;
    for (int k = 0; k < 3; k++) {
        both.lower[k] = a->lower[k] < b->lower[k] ? a->lower[k] : b->lower[k];
        both.upper[k] = a->upper[k] > b->upper[k] ? a->upper[k] : b->upper[k];
    }
    return both;
}

/* AABBs that only touch count too. */
static bool overlap(const aabb *a, const aabb *b) {
    bool along_all = true;
    for (int k = 0; k < 3; k++) {
        along_all &= a->lower[k] <= b->upper[k] && b->lower[k] <= a->upper[k];
    }
    return along_all;
}

/* Half of the surface area, which is in proportion to how often a query will visit a node. */
static double area(const aabb *bounds) {
    double x = bounds->upper[0] - bounds->lower[0];
    double y = bounds->upper[1] - bounds->lower[1];
    double z = bounds->upper[2] - bounds->lower[2];
    return x * y + y * z + z * x + EDGE_WEIGHT * (x + y + z) * (x + y + z);
}

static double merged_area(const tree_node *a, const tree_node *b) {
    aabb both = merged(&a->bounds, &b->bounds);
    return area(&both);
}

static abut_result read_aabb(const abut_tree *tree, const double *lower, const double *upper,
                             bool must_be_finite, aabb *bounds, abut_error *error) {
    if (!tree) {
        return REFUSE(error, "tree is NULL");
    }
    if (!lower || !upper) {
        return REFUSE(error, "%s is NULL", lower ? "upper" : "lower");
    }
    for (int k = 0; k < 3; k++) {
        if (!(lower[k] <= upper[k]) || (must_be_finite && !isfinite(upper[k] - lower[k]))) {
            return REFUSE(error, "lower[%d] is %g and upper[%d] is %g; they must be %sin order", k,
                          lower[k], k, upper[k], must_be_finite ? "finite and " : "");
        }
        bounds->lower[k] = lower[k];
        bounds->upper[k] = upper[k];
    }
    return ABUT_OK;
}

static abut_result check_leaf(const abut_tree *tree, int id, abut_error *error) {
    if (!tree || id < 0 || id >= tree->used || tree->nodes[id].height != 0) {
        return REFUSE(error, "id %d is no box of this tree", id);
    }
    return ABUT_OK;
}

/* Makes room for a new leaf and the parent that it will need. */
static abut_result reserve_two_nodes(abut_tree *tree, abut_error *error) {
    if (tree->used + 2 <= tree->capacity) {
        return ABUT_OK;
    }
    size_t capacity = tree->capacity > 0 ? 2 * (size_t)tree->capacity : FIRST_CAPACITY;
    tree_node *nodes =
        capacity <= MAX_NODES ? realloc(tree->nodes, capacity * sizeof *nodes) : NULL;
    if (!nodes) {
        return FAIL(error, ABUT_ERROR_MEMORY, "no memory for a larger tree");
    }
    tree->nodes = nodes;
    tree->capacity = (int)capacity;
    return ABUT_OK;
}

/* There must be room for it. */
static int take_node(abut_tree *tree) {
    if (tree->first_free == NO_NODE) {
        return tree->used++;
    }
    int taken = tree->first_free;
    tree->first_free = tree->nodes[taken].parent;
    return taken;
}

static void release_node(abut_tree *tree, int index) {
    tree->nodes[index].height = FREE_HEIGHT;
    tree->nodes[index].parent = tree->first_free;
    tree->first_free = index;
}

/* With no parent, the new child becomes the root. */
static void replace_child(abut_tree *tree, int parent, int old_child, int new_child) {
    tree->nodes[new_child].parent = parent;
    if (parent == NO_NODE) {
        tree->root = new_child;
        return;
    }
    int *children = tree->nodes[parent].children;
    children[children[1] == old_child ? 1 : 0] = new_child;
}

/* Gives a node its two children, and refits its bounds and its height to them. */
static void set_children(tree_node *nodes, int parent, int first, int second) {
    nodes[first].parent = parent;
    nodes[second].parent = parent;
    tree_node *node = &nodes[parent];
    node->children[0] = first;
    node->children[1] = second;
    node->bounds = merged(&nodes[first].bounds, &nodes[second].bounds);
    int taller = nodes[first].height > nodes[second].height ? first : second;
    node->height = nodes[taller].height + 1;
}

/* Rebalances a node by swapping its short child with one of its tall child's children. The taller
 * of those rises, or if they are level, the one that leaves the lesser area below. */
static void rotate(tree_node *nodes, int parent, int tall_child, int short_child) {
    int first = nodes[tall_child].children[0];
    int second = nodes[tall_child].children[1];
    bool first_stays = nodes[first].height < nodes[second].height;
    if (nodes[first].height == nodes[second].height) {
        first_stays = merged_area(&nodes[first], &nodes[short_child]) <
                      merged_area(&nodes[second], &nodes[short_child]);
    }
    set_children(nodes, tall_child, short_child, first_stays ? first : second);
    set_children(nodes, parent, tall_child, first_stays ? second : first);
}

/* Refits and rebalances every node from this one to the root. */
static void refit_upwards(abut_tree *tree, int start) {
    tree_node *nodes = tree->nodes;
    for (int index = start; index != NO_NODE; index = nodes[index].parent) {
        int first = nodes[index].children[0];
        int second = nodes[index].children[1];
        bool second_is_taller = nodes[second].height > nodes[first].height;
        int tall_child = second_is_taller ? second : first;
        int short_child = second_is_taller ? first : second;
        if (nodes[tall_child].height - nodes[short_child].height > 1) {
            rotate(nodes, index, tall_child, short_child);
        } else {
            set_children(nodes, index, tall_child, short_child);
        }
    }
}

static double insertion_cost(const tree_node *subtree, const tree_node *leaf) {
    return merged_area(subtree, leaf) - PRESENT_AREA_WEIGHT * area(&subtree->bounds);
}

/* Descends to the best sibling for a leaf, and takes a node to be the parent of the two. */
static void attach_leaf(abut_tree *tree, int leaf) {
    if (tree->root == NO_NODE) {
        replace_child(tree, NO_NODE, NO_NODE, leaf);
        return;
    }
    tree_node *nodes = tree->nodes;
    int sibling = tree->root;
    while (nodes[sibling].height > 0) {
        int first = nodes[sibling].children[0];
        int second = nodes[sibling].children[1];
        double first_cost = insertion_cost(&nodes[first], &nodes[leaf]);
        double second_cost = insertion_cost(&nodes[second], &nodes[leaf]);
        sibling = second_cost < first_cost ? second : first;
    }
    int parent = take_node(tree);
    replace_child(tree, nodes[sibling].parent, sibling, parent);
    set_children(nodes, parent, sibling, leaf);
    refit_upwards(tree, nodes[parent].parent);
}

/* Puts a leaf's sibling in the place of their parent, and releases the parent. */
static void detach_leaf(abut_tree *tree, int leaf) {
    int parent = tree->nodes[leaf].parent;
    if (parent == NO_NODE) {
        tree->root = NO_NODE;
        return;
    }
    const int *children = tree->nodes[parent].children;
    int sibling = children[0] == leaf ? children[1] : children[0];
    int grandparent = tree->nodes[parent].parent;
    replace_child(tree, grandparent, parent, sibling);
    refit_upwards(tree, grandparent);
    release_node(tree, parent);
}

abut_tree *abut_tree_create(abut_error *error) {
    abut_tree *tree = calloc(1, sizeof *tree);
    if (!tree) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "no memory for a tree");
        return NULL;
    }
    tree->root = NO_NODE;
    tree->first_free = NO_NODE;
    return tree;
}

void abut_tree_destroy(abut_tree *tree) {
    if (tree) {
        free(tree->nodes);
        free(tree);
    }
}

abut_result abut_tree_insert(abut_tree *tree, const double lower[3], const double upper[3],
                             int32_t *id, abut_error *error) {
    aabb bounds;
    TRY(read_aabb(tree, lower, upper, true, &bounds, error));
    if (!id) {
        return REFUSE(error, "id is NULL");
    }
    TRY(reserve_two_nodes(tree, error));
    *id = take_node(tree);
    tree->nodes[*id] = (tree_node){
        .bounds = bounds, .parent = NO_NODE, .children = {NO_NODE, NO_NODE}, .height = 0};
    attach_leaf(tree, *id);
    return ABUT_OK;
}

/* This needs no room, since attaching takes back the node that detaching released. */
abut_result abut_tree_update(abut_tree *tree, int32_t id, const double lower[3],
                             const double upper[3], abut_error *error) {
    aabb bounds;
    TRY(read_aabb(tree, lower, upper, true, &bounds, error));
    TRY(check_leaf(tree, id, error));
    detach_leaf(tree, id);
    tree->nodes[id].bounds = bounds;
    attach_leaf(tree, id);
    return ABUT_OK;
}

abut_result abut_tree_remove(abut_tree *tree, int32_t id, abut_error *error) {
    TRY(check_leaf(tree, id, error));
    detach_leaf(tree, id);
    release_node(tree, id);
    return ABUT_OK;
}

abut_result abut_tree_query(const abut_tree *tree, const double lower[3], const double upper[3],
                            int32_t *ids, int64_t capacity, int64_t *count, abut_error *error) {
    aabb asked;
    TRY(read_aabb(tree, lower, upper, false, &asked, error));
    if (!count || (capacity > 0 && !ids)) {
        return REFUSE(error, "%s is NULL", count ? "ids" : "count");
    }
    int stack[MAX_HEIGHT + 1];
    int stack_size = 0;
    if (tree->root != NO_NODE) {
        stack[stack_size++] = tree->root;
    }
    int64_t found = 0;
    while (stack_size > 0) {
        int index = stack[--stack_size];
        const tree_node *node = &tree->nodes[index];
        if (!overlap(&node->bounds, &asked)) {
            continue;
        }
        if (node->height > 0) {
            stack[stack_size++] = node->children[0];
            stack[stack_size++] = node->children[1];
            continue;
        }
        if (found < capacity) {
            ids[found] = index;
        }
        found++;
    }
    *count = found;
    return ABUT_OK;
}

/* A tree of boxes. A leaf goes where it adds the least surface, and each node on the way back up is
 * rotated if one child is two levels taller than the other. */
#include "abut/tree.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "core/error.h"

#define NONE (-1)
#define FREE (-1) /* as a height */
#define MAX_NODES (1 << 30)
#define MAX_HEIGHT 64 /* of a balanced tree of that many */

typedef struct {
    double lower[3], upper[3];
} box;

typedef struct {
    box bounds;
    int parent; /* or the next free node */
    int children[2], height;
} node;

struct abut_tree {
    node *nodes;
    int room, used, root, free;
};

static box joined(const box *a, const box *b) {
    box both;
    for (int k = 0; k < 3; k++) {
        both.lower[k] = a->lower[k] < b->lower[k] ? a->lower[k] : b->lower[k];
        both.upper[k] = a->upper[k] > b->upper[k] ? a->upper[k] : b->upper[k];
    }
    return both;
}

/* The edges break ties between boxes that have no area. */
static double surface(box b) {
    double x = b.upper[0] - b.lower[0];
    double y = b.upper[1] - b.lower[1];
    double z = b.upper[2] - b.lower[2];
    return x * y + y * z + z * x + 1e-6 * (x + y + z) * (x + y + z);
}

static abut_result read_box(const abut_tree *tree, const double *lower, const double *upper,
                            bool finite, box *result, abut_error *error) {
    if (!tree || !lower || !upper) {
        return REFUSE(error, "%s is NULL", !tree ? "tree" : lower ? "upper" : "lower");
    }
    for (int k = 0; k < 3; k++) {
        result->lower[k] = lower[k];
        result->upper[k] = upper[k];
        if (!(lower[k] <= upper[k]) || (finite && !isfinite(upper[k] - lower[k]))) {
            return REFUSE(error, "lower[%d] is %g and upper[%d] is %g; they must be %sin order", k,
                          lower[k], k, upper[k], finite ? "finite and " : "");
        }
    }
    return ABUT_OK;
}

static abut_result check_leaf(const abut_tree *tree, int id, abut_error *error) {
    return tree && id >= 0 && id < tree->used && tree->nodes[id].height == 0
               ? ABUT_OK
               : REFUSE(error, "id %d is no box of this tree", id);
}

/* There must be room. */
static int take_node(abut_tree *tree) {
    int taken = tree->free == NONE ? tree->used++ : tree->free;
    tree->free = tree->free == NONE ? NONE : tree->nodes[taken].parent;
    return taken;
}

static void release_node(abut_tree *tree, int index) {
    tree->nodes[index].height = FREE;
    tree->nodes[index].parent = tree->free;
    tree->free = index;
}

static void replace_child(abut_tree *tree, int parent, int old, int with) {
    tree->nodes[with].parent = parent;
    if (parent == NONE) {
        tree->root = with;
    } else {
        tree->nodes[parent].children[tree->nodes[parent].children[1] == old] = with;
    }
}

static void adopt(node *nodes, int parent, int first, int second) {
    node *own = &nodes[parent];
    own->children[0] = first;
    own->children[1] = second;
    nodes[first].parent = nodes[second].parent = parent;
    own->bounds = joined(&nodes[first].bounds, &nodes[second].bounds);
    own->height = 1 + (nodes[first].height > nodes[second].height ? nodes[first].height
                                                                  : nodes[second].height);
}

/* Refits and balances from a node to the root. */
static void mend(abut_tree *tree, int index) {
    node *nodes = tree->nodes;
    for (; index != NONE; index = nodes[index].parent) {
        int *children = nodes[index].children;
        int side = nodes[children[1]].height > nodes[children[0]].height;
        int tall = children[side];
        int low = children[!side];
        if (nodes[tall].height < nodes[low].height + 2) {
            adopt(nodes, index, tall, low);
            continue;
        }
        int first = nodes[tall].children[0];
        int second = nodes[tall].children[1];
        bool first_sinks = nodes[first].height == nodes[second].height
                               ? surface(joined(&nodes[first].bounds, &nodes[low].bounds)) <
                                     surface(joined(&nodes[second].bounds, &nodes[low].bounds))
                               : nodes[first].height < nodes[second].height;
        adopt(nodes, tall, low, first_sinks ? first : second);
        adopt(nodes, index, tall, first_sinks ? second : first);
    }
}

/* It takes one node, and `detach` gives one back. */
static void attach(abut_tree *tree, int leaf) {
    node *nodes = tree->nodes;
    int sibling = tree->root;
    if (sibling == NONE) {
        replace_child(tree, NONE, NONE, leaf);
        return;
    }
    while (nodes[sibling].height > 0) {
        double costs[2];
        for (int side = 0; side < 2; side++) {
            const node *child = &nodes[nodes[sibling].children[side]];
            costs[side] = surface(joined(&child->bounds, &nodes[leaf].bounds)) -
                          0.999 * surface(child->bounds);
        }
        sibling = nodes[sibling].children[costs[1] < costs[0]];
    }
    int fork = take_node(tree);
    replace_child(tree, nodes[sibling].parent, sibling, fork);
    adopt(nodes, fork, sibling, leaf);
    mend(tree, nodes[fork].parent);
}

static void detach(abut_tree *tree, int leaf) {
    int fork = tree->nodes[leaf].parent;
    if (fork == NONE) {
        tree->root = NONE;
        return;
    }
    const node *own = &tree->nodes[fork];
    replace_child(tree, own->parent, fork, own->children[own->children[0] == leaf]);
    mend(tree, own->parent);
    release_node(tree, fork);
}

abut_tree *abut_tree_create(abut_error *error) {
    abut_tree *tree = calloc(1, sizeof *tree);
    if (!tree) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "no memory for a tree");
        return NULL;
    }
    tree->root = tree->free = NONE;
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
    box bounds;
    TRY(read_box(tree, lower, upper, true, &bounds, error));
    if (!id) {
        return REFUSE(error, "id is NULL");
    }
    if (tree->used + 2 > tree->room) {
        int room = tree->room ? 2 * (tree->room < MAX_NODES ? tree->room : 0) : 16;
        node *nodes = room ? realloc(tree->nodes, (size_t)room * sizeof *nodes) : NULL;
        if (!nodes) {
            return FAIL(error, ABUT_ERROR_MEMORY, "no memory for a larger tree");
        }
        tree->nodes = nodes;
        tree->room = room;
    }
    *id = take_node(tree);
    tree->nodes[*id] = (node){bounds, NONE, {NONE, NONE}, 0};
    attach(tree, *id);
    return ABUT_OK;
}

abut_result abut_tree_update(abut_tree *tree, int32_t id, const double lower[3],
                             const double upper[3], abut_error *error) {
    box bounds;
    TRY(read_box(tree, lower, upper, true, &bounds, error));
    TRY(check_leaf(tree, id, error));
    detach(tree, id);
    tree->nodes[id].bounds = bounds;
    attach(tree, id);
    return ABUT_OK;
}

abut_result abut_tree_remove(abut_tree *tree, int32_t id, abut_error *error) {
    TRY(check_leaf(tree, id, error));
    detach(tree, id);
    release_node(tree, id);
    return ABUT_OK;
}

abut_result abut_tree_query(const abut_tree *tree, const double lower[3], const double upper[3],
                            int32_t *ids, int64_t capacity, int64_t *count, abut_error *error) {
    box asked;
    TRY(read_box(tree, lower, upper, false, &asked, error));
    if (!count || (capacity > 0 && !ids)) {
        return REFUSE(error, "%s is NULL", count ? "ids" : "count");
    }
    int waiting[MAX_HEIGHT + 1] = {tree->root};
    *count = 0;
    for (int depth = tree->root != NONE; depth > 0;) {
        int index = waiting[--depth];
        const node *own = &tree->nodes[index];
        bool touches = true;
        for (int k = 0; k < 3; k++) {
            touches &=
                own->bounds.lower[k] <= asked.upper[k] && asked.lower[k] <= own->bounds.upper[k];
        }
        if (touches && own->height > 0) {
            waiting[depth++] = own->children[0];
            waiting[depth++] = own->children[1];
        } else if (touches && (*count)++ < capacity) {
            ids[*count - 1] = index;
        }
    }
    return ABUT_OK;
}

/* Splits each node by the surface area heuristic, over bins of the items' centres (Wald, "On fast
 * Construction of SAH-based Bounding Volume Hierarchies", 2007). */
#include "composites/item_tree.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "abi/composite_table.h"
#include "abi/shape_table.h"
#include "abut/core.h"
#include "composites/common.h"
#include "core/error.h"
#include "shapes/table.h"

#define BINS 12

boxed_item abut_boxed_item(const double lower[3], const double upper[3], int number) {
    boxed_item item = {.number = number};
    for (int axis = 0; axis < 3; axis++) {
        item.lower[axis] = abut_round_down(lower[axis]);
        item.upper[axis] = abut_round_up(upper[axis]);
    }
    return item;
}

/* Some items, and the box that holds them. */
typedef struct {
    float lower[3], upper[3];
    int count;
} item_bin;

static const item_bin empty_bin = {
    {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0};

static void add_box(item_bin *bin, const float lower[3], const float upper[3], int count) {
    for (int axis = 0; axis < 3; axis++) {
        bin->lower[axis] = lower[axis] < bin->lower[axis] ? lower[axis] : bin->lower[axis];
        bin->upper[axis] = upper[axis] > bin->upper[axis] ? upper[axis] : bin->upper[axis];
    }
    bin->count += count;
}

/* Half of the box's surface, times its count of items. */
static double cost_of(const item_bin *bin) {
    const double x = (double)bin->upper[0] - bin->lower[0];
    const double y = (double)bin->upper[1] - bin->lower[1];
    const double z = (double)bin->upper[2] - bin->lower[2];
    return (x * y + y * z + z * x) * bin->count;
}

/* The items of the bins before `first_right` go to the first child. */
typedef struct {
    int axis, first_right;
    double start, bins_per_length;
    double cost;
} tree_split;

static float center_of(const boxed_item *item, int axis) {
    return (item->lower[axis] + item->upper[axis]) / 2;
}

static int bin_of(const boxed_item *item, const tree_split *split) {
    const int bin = (int)((center_of(item, split->axis) - split->start) * split->bins_per_length);
    return bin < BINS ? bin : BINS - 1;
}

/* Replaces `best` if some split along this one's axis costs less. */
static void try_axis(const boxed_item *items, int count, tree_split split, tree_split *best) {
    item_bin bins[BINS];
    for (int bin = 0; bin < BINS; bin++) {
        bins[bin] = empty_bin;
    }
    for (int k = 0; k < count; k++) {
        add_box(&bins[bin_of(&items[k], &split)], items[k].lower, items[k].upper, 1);
    }
    /* The first bin and the last each hold an item, so neither side is ever empty. */
    double right_costs[BINS];
    item_bin side = empty_bin;
    for (int bin = BINS - 1; bin > 0; bin--) {
        add_box(&side, bins[bin].lower, bins[bin].upper, bins[bin].count);
        right_costs[bin] = cost_of(&side);
    }
    side = empty_bin;
    for (int bin = 1; bin < BINS; bin++) {
        add_box(&side, bins[bin - 1].lower, bins[bin - 1].upper, bins[bin - 1].count);
        split.first_right = bin;
        split.cost = cost_of(&side) + right_costs[bin];
        *best = split.cost < best->cost ? split : *best;
    }
}

/* Moves the first child's items to the front, and returns their count. Items that all have one
 * centre are halved as they are. */
static int partition(boxed_item *items, int count) {
    item_bin centers = empty_bin;
    for (int k = 0; k < count; k++) {
        const float center[3] = {center_of(&items[k], 0), center_of(&items[k], 1),
                                 center_of(&items[k], 2)};
        add_box(&centers, center, center, 1);
    }
    tree_split best = {.cost = INFINITY};
    for (int axis = 0; axis < 3; axis++) {
        const double length = (double)centers.upper[axis] - centers.lower[axis];
        if (length > 0) {
            try_axis(items, count, (tree_split){axis, 0, centers.lower[axis], BINS / length, 0},
                     &best);
        }
    }
    if (isinf(best.cost)) {
        return count / 2;
    }
    int left = 0;
    for (int k = 0; k < count; k++) {
        if (bin_of(&items[k], &best) < best.first_right) {
            const boxed_item moved = items[k];
            items[k] = items[left];
            items[left++] = moved;
        }
    }
    return left;
}

/* Whether only halving, from this depth on, is sure to keep every leaf within the limit. */
static bool must_halve(int depth, int count) {
    const int levels_left = MAX_TREE_DEPTH - depth - 1;
    return count > 1LL << levels_left;
}

static void fit_node(const boxed_item *items, tree_node *node) {
    item_bin all = empty_bin;
    for (int k = node->first; k < node->first + node->count; k++) {
        add_box(&all, items[k].lower, items[k].upper, 1);
    }
    memcpy(node->lower, all.lower, sizeof node->lower);
    memcpy(node->upper, all.upper, sizeof node->upper);
}

/* Every node starts as a leaf. Returns the count of them all. */
static int split_nodes(boxed_item *items, int count, int leaf_size, tree_node *nodes) {
    struct {
        int node, depth;
    } pending[TREE_STACK_SIZE] = {{0, 0}};
    nodes[0] = (tree_node){.count = count};
    int node_count = 1;
    for (int top = 1; top > 0;) {
        tree_node *node = &nodes[pending[--top].node];
        const int depth = pending[top].depth;
        fit_node(items, node);
        if (node->count <= leaf_size) {
            continue;
        }
        const int left = must_halve(depth, node->count)
                             ? node->count / 2
                             : partition(items + node->first, node->count);
        nodes[node_count] = (tree_node){.first = node->first, .count = left};
        nodes[node_count + 1] =
            (tree_node){.first = node->first + left, .count = node->count - left};
        node->first = node_count;
        node->count = 0;
        for (int child = 1; child >= 0; child--) {
            pending[top].node = node_count + child;
            pending[top++].depth = depth + 1;
        }
        node_count += 2;
    }
    return node_count;
}

tree_node *abut_build_item_tree(boxed_item *items, int count, int leaf_size, shape_record *record,
                                abut_error *error) {
    tree_node *nodes = aligned_alloc(_Alignof(tree_node), 2 * (size_t)count * sizeof *nodes);
    if (!nodes) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "no memory for a tree of %d items", count);
        return NULL;
    }
    set_section(record, SECTION_TREE_NODES, nodes, split_nodes(items, count, leaf_size, nodes));
    const double lower[3] = {nodes->lower[0], nodes->lower[1], nodes->lower[2]};
    const double upper[3] = {nodes->upper[0], nodes->upper[1], nodes->upper[2]};
    abut_store_composite_box(lower, upper, record);
    return nodes;
}

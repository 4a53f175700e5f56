/* Goes through the pairs of items that may be within a limit of each other, for one pair of geoms.
 *
 * The inner geom is a composite, and is searched once for each part of the outer geom. That one is
 * a compound, or else is convex and counts as its own only part. */
#ifndef ABUT_COMPOSITE_PAIR_WALK_H
#define ABUT_COMPOSITE_PAIR_WALK_H

#include "abi/composite_table.h"
#include "abi/shape_table.h"
#include "composite/height_grid.h"
#include "composite/item_search.h"
#include "composite/query_box.h"
#include "composite/view.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "simd/lanes.h"

/* The rounding in a coordinate of the inner geom's, as a share of the lengths that it came from. */
#define WALK_ROUNDING (4 * ROUNDING)

/* What a walk does next. */
enum { WALK_NEXT_PART, WALK_START_SEARCH, WALK_NEXT_ITEM };

typedef struct __attribute__((aligned(16))) {
    scalar whole[PART_VALUES]; /* an outer geom that is convex, as a part */
    composite_view outer;
    rigid_frame outer_frame; /* in the inner geom's axes */
    rigid_frame inner_frame; /* in the world */
    tree_cursor outer_cursor;

    /* A swept outer geom goes on to this frame, and its points stay within `sag` of their chords.
     */
    bool is_swept;
    rigid_frame end_frame;
    scalar sag;

    /* In a height field, the triangle beneath each part comes first. It gives a close limit. */
    bool starts_beneath;
    int state;
    int beneath;

    item_search search;
    int outer_item, inner_item; /* the pair that was found last */
} pair_walk;

INLINE const scalar *outer_part(const pair_walk *walk, int item) {
    return is_compound(walk->outer.family) ? part_of(&walk->outer, item) : walk->whole;
}

INLINE void set_walk_query(pair_walk *walk, oriented_part body) {
    item_search *search = &walk->search;
    oriented_part start = place_part(&walk->outer_frame, body);
    if (walk->is_swept) {
        const oriented_part end = place_part(&walk->end_frame, body);
        stretch_part(&start, &end, walk->sag);
    }
    set_query(&search->query, start);
    const oriented_part *placed = &search->query.body;
    search->noise =
        SCALAR(WALK_ROUNDING) * (triple_largest(triple_magnitudes(placed->frame.origin)) +
                                 triple_largest(triple_magnitudes(walk->inner_frame.origin)) +
                                 triple_largest(placed->half) + placed->radius);
}

/* A derivative must make the same pieces as its step did, so this is compiled once. */
OUTLINED void take_outer_item(pair_walk *walk, int item) {
    walk->outer_item = item;
    set_walk_query(walk, read_part(outer_part(walk, item)));
}

/* The caller has set the walk's two geoms. */
INLINE void start_walk(pair_walk *walk, scalar limit, bool grow, bool starts_beneath) {
    walk->search.limit = limit;
    walk->search.grow = grow;
    walk->starts_beneath = starts_beneath && is_height_field(walk->search.view.family);
    walk->state = WALK_NEXT_PART;
    clear_cursor(&walk->outer_cursor);
    push_node(&walk->outer_cursor, 0);
}

/* Whether the inner geom has any item near a node of the outer geom's tree. */
INLINE bool is_outer_node_near(pair_walk *walk, const tree_node *node) {
    const triple middle = middle_of_node(node);
    const oriented_part box = {
        {middle, {make_triple(1, 0, 0), make_triple(0, 1, 0), make_triple(0, 0, 1)}},
        triple_subtract(corner_of_node(node->upper), middle),
        0,
        middle,
        false};
    set_walk_query(walk, box);
    start_search(&walk->search);
    return next_item(&walk->search) != NO_ITEM;
}

/* This rises with a node's distance from the inner geom, as far as that is cheaply known. */
INLINE scalar rank_of_outer_node(const pair_walk *walk, const tree_node *node) {
    const triple middle = point_from(&walk->outer_frame, middle_of_node(node));
    const item_search *search = &walk->search;
    if (is_height_field(search->view.family)) {
        triple vertices[3];
        find_vertices(search, triangle_beneath(&search->grid, middle), vertices);
        return middle.z - vertices[0].z;
    }
    return triple_distance(middle, triple_at(values_of(&search->view) + VALUE_CENTER));
}

/* A compound's leaves have one part each. No bound on α holds for a whole node of them. */
OUTLINED int next_outer_item(pair_walk *walk) {
    tree_cursor *cursor = &walk->outer_cursor;
    ROLLED while (cursor->top > 0) {
        const int place = cursor->stack[--cursor->top];
        if (!is_compound(walk->outer.family)) {
            return 0;
        }
        const tree_node *nodes = nodes_of(&walk->outer);
        const tree_node *node = &nodes[place];
        if (node->count > 0) {
            return node->first;
        }
        if (walk->search.grow || is_outer_node_near(walk, node)) {
            const int nearer = rank_of_outer_node(walk, &nodes[node->first + 1]) <
                               rank_of_outer_node(walk, &nodes[node->first]);
            push_node(cursor, node->first + 1 - nearer);
            push_node(cursor, node->first + nearer);
        }
    }
    return NO_ITEM;
}

/* Moves on to the next pair of items, and returns false if there is none. */
INLINE bool walk_on(pair_walk *walk) {
    item_search *search = &walk->search;
    ROLLED for (;;) {
        if (walk->state == WALK_NEXT_PART) {
            const int item = next_outer_item(walk);
            if (item == NO_ITEM) {
                return false;
            }
            take_outer_item(walk, item);
            walk->state = WALK_START_SEARCH;
            walk->beneath = NO_ITEM;
            if (walk->starts_beneath) {
                walk->beneath = triangle_beneath(&search->grid, search->query.body.center);
                walk->inner_item = walk->beneath;
                if (is_grid_triangle_near(search, walk->beneath)) {
                    return true;
                }
            }
        }
        if (walk->state == WALK_START_SEARCH) {
            start_search(search);
            walk->state = WALK_NEXT_ITEM;
        }
        walk->inner_item = next_item(search);
        if (walk->inner_item == NO_ITEM) {
            walk->state = WALK_NEXT_PART;
        } else if (walk->inner_item != walk->beneath) {
            return true;
        }
    }
}

#endif

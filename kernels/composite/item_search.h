/* Goes through those of a composite's items that may be within a limit of a query box. The nearer
 * come first, and the caller may lower the limit as it goes. */
#ifndef ABUT_COMPOSITE_ITEM_SEARCH_H
#define ABUT_COMPOSITE_ITEM_SEARCH_H

#include "abi/composite_table.h"
#include "abi/shape_table.h"
#include "composite/height_grid.h"
#include "composite/query_box.h"
#include "composite/view.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

/* The nodes that are still to be visited, and the items that are left of a leaf. */
typedef struct {
    int stack[TREE_STACK_SIZE];
    int top;
    int next_item, end_item;
} tree_cursor;

typedef struct {
    composite_view view;
    height_grid grid; /* if it is a height field */
    query_box query;
    scalar limit; /* on the signed distance, or on α if the bodies `grow` */
    scalar noise; /* the rounding in a coordinate near the query */
    bool grow;

    tree_cursor cursor;
    grid_place first_cell, last_cell; /* that the query can reach */
    triple vertices[3];               /* of the triangle that was found last */
} item_search;

INLINE void push_node(tree_cursor *cursor, int node) {
    ASSERT(cursor->top < TREE_STACK_SIZE);
    cursor->stack[cursor->top++] = node;
}

INLINE void clear_cursor(tree_cursor *cursor) {
    cursor->top = cursor->next_item = cursor->end_item = 0;
}

/* The gap of the query's core at which it is beyond the limit. */
INLINE scalar core_limit(const item_search *search) {
    return search->limit + search->query.body.radius;
}

INLINE void find_vertices(const item_search *search, int item, triple *vertices) {
    if (is_height_field(search->view.family)) {
        grid_place corners[3];
        find_grid_corners(&search->grid, item, corners);
        UNROLLED for (int k = 0; k < 3; k++) {
            vertices[k] = sample_point(&search->grid, corners[k]);
        }
        return;
    }
    const mesh_triangle *triangle = triangle_of(&search->view, item);
    UNROLLED for (int k = 0; k < 3; k++) {
        vertices[k] = mesh_vertex(&search->view, triangle->vertices[k]);
    }
}

/* The unit normal about which the vertices run anticlockwise. A height field's points up. The first
 * edge is made a unit vector, so that a small triangle's normal does not underflow. */
INLINE triple normal_of_triangle(const triple *vertices) {
    const triple along = triple_unit(triple_subtract(vertices[1], vertices[0]));
    return triple_unit(
        triple_cross(along, triple_across(along, triple_subtract(vertices[2], vertices[0]))));
}

/* A tree. */

INLINE bool is_node_near(const item_search *search, const tree_node *node) {
    const triple lower = corner_of_node(node->lower);
    const triple upper = corner_of_node(node->upper);
    if (search->grow) {
        return scale_to_aabb(&search->query, lower, upper) < search->limit;
    }
    return gap_to_aabb(&search->query, lower, upper, core_limit(search)) < core_limit(search);
}

/* This rises with the distance of a node from the query. */
INLINE scalar rank_of_node(const query_box *query, const tree_node *node) {
    const triple lower = corner_of_node(node->lower);
    const triple upper = corner_of_node(node->upper);
    if (query->body.is_plane) {
        return gap_to_aabb(query, lower, upper, 0);
    }
    const triple middle = query->body.frame.origin;
    const triple apart = triple_subtract(triple_clamp(middle, lower, upper), middle);
    return triple_dot(apart, apart);
}

INLINE bool is_leaf_item_near(item_search *search, int item) {
    if (is_sheet(search->view.family)) {
        find_vertices(search, item, search->vertices);
        return gap_to_triangle(&search->query, search->vertices, core_limit(search)) <
               core_limit(search);
    }
    const oriented_part part = read_part(part_of(&search->view, item));
    return search->grow ||
           gap_to_part(&search->query, &part, core_limit(search)) < core_limit(search);
}

OUTLINED int next_in_tree(item_search *search) {
    tree_cursor *cursor = &search->cursor;
    const tree_node *nodes = nodes_of(&search->view);
    ROLLED while (cursor->next_item < cursor->end_item || cursor->top > 0) {
        if (cursor->next_item < cursor->end_item) {
            if (is_leaf_item_near(search, cursor->next_item++)) {
                return cursor->next_item - 1;
            }
            continue;
        }
        const tree_node *node = &nodes[cursor->stack[--cursor->top]];
        if (!is_node_near(search, node)) {
            continue;
        }
        if (node->count > 0) {
            cursor->next_item = node->first;
            cursor->end_item = node->first + node->count;
            continue;
        }
        const int nearer = rank_of_node(&search->query, &nodes[node->first + 1]) <
                           rank_of_node(&search->query, &nodes[node->first]);
        push_node(cursor, node->first + 1 - nearer);
        push_node(cursor, node->first + nearer);
    }
    return NO_ITEM;
}

/* A height field. On the stack, a node of its pyramid is its level and its two indices. */

#define GRID_INDEX_MASK ((1 << GRID_INDEX_BITS) - 1)

/* Pushes those of the 2 by 2 nodes from `first` on that have any of the query's cells. The one that
 * is nearest to the query's middle comes off first. */
INLINE void push_grid_nodes(item_search *search, int level, grid_place first) {
    const grid_place low = {search->first_cell.i >> level, search->first_cell.j >> level};
    const grid_place high = {search->last_cell.i >> level, search->last_cell.j >> level};
    const triple split = point_over(
        &search->grid, make_place((first.i + 1) << level, (first.j + 1) << level), SCALAR(0));
    const triple middle = search->query.body.frame.origin;
    const int farthest = (middle.x < split.x ? 2 : 0) + (middle.y < split.y ? 1 : 0);
    UNROLLED for (int k = 0; k < 4; k++) {
        const int i = first.i + (k ^ farthest) / 2;
        const int j = first.j + (k ^ farthest) % 2;
        if (i >= low.i && i <= high.i && j >= low.j && j <= high.j) {
            push_node(&search->cursor, (level << GRID_INDEX_BITS | i) << GRID_INDEX_BITS | j);
        }
    }
}

/* Starts from the few nodes that hold the cells which the query can reach. So the field's size
 * costs nothing. */
INLINE void start_in_grid(item_search *search) {
    const height_grid *grid = &search->grid;
    const query_box *query = &search->query;
    const triple middle = query->body.frame.origin;
    const scalar around =
        query->body.is_plane
            ? SCALAR(MAX_LENGTH)
            : clamp_scalar(core_limit(search), 0, SCALAR(MAX_LENGTH)) + search->noise;
    const scalar x = query->reach.x + around;
    const scalar y = query->reach.y + around;
    const grid_place first = {nearest_cell(grid_coordinate(grid, 0, middle.x - x), grid->cells.i),
                              nearest_cell(grid_coordinate(grid, 1, middle.y - y), grid->cells.j)};
    const grid_place last = {nearest_cell(grid_coordinate(grid, 0, middle.x + x), grid->cells.i),
                             nearest_cell(grid_coordinate(grid, 1, middle.y + y), grid->cells.j)};
    const int level = level_over(first, last);
    search->first_cell = first;
    search->last_cell = last;
    push_grid_nodes(search, level, make_place(first.i >> level, first.j >> level));
}

/* A node stands for its whole column, since the field is solid below. Within the column only the
 * vertical gap is a bound, since a body that has sunk is pushed up and never sideways. */
INLINE bool is_column_near(const item_search *search, int level, grid_place node) {
    const height_grid *grid = &search->grid;
    const query_box *query = &search->query;
    const scalar top = top_of_node(grid, level, node);
    const scalar bottom = query->body.frame.origin.z - query->reach.z;
    const scalar enough = core_limit(search);
    if (!query->body.is_plane && bottom - top >= enough) {
        return false;
    }
    const grid_place start = {node.i << level, node.j << level};
    const grid_place next = {(node.i + 1) << level, (node.j + 1) << level};
    const grid_place end = {next.i < grid->cells.i ? next.i : grid->cells.i,
                            next.j < grid->cells.j ? next.j : grid->cells.j};
    const triple upper = point_over(grid, end, top);
    if (query->body.is_plane) {
        const triple lower = point_over(grid, start, grid->values[VALUE_LOWEST]);
        return gap_to_aabb(query, lower, upper, enough) < enough;
    }
    const scalar outside = greater_of(enough, search->noise);
    const triple lower = point_over(grid, start, lesser_of(bottom, top));
    return gap_to_aabb(query, lower, upper, outside) < outside;
}

INLINE bool is_grid_triangle_near(item_search *search, int item) {
    const query_box *query = &search->query;
    const triple *vertices = search->vertices;
    find_vertices(search, item, search->vertices);
    if (query->body.is_plane) {
        return gap_to_triangle(query, vertices, core_limit(search)) < core_limit(search);
    }
    return gap_above(&query->body, vertices[0], normal_of_triangle(vertices)) < core_limit(search);
}

OUTLINED int next_in_grid(item_search *search) {
    tree_cursor *cursor = &search->cursor;
    ROLLED while (cursor->next_item < cursor->end_item || cursor->top > 0) {
        if (cursor->next_item < cursor->end_item) {
            if (is_grid_triangle_near(search, cursor->next_item++)) {
                return cursor->next_item - 1;
            }
            continue;
        }
        const int entry = cursor->stack[--cursor->top];
        const int level = entry >> 2 * GRID_INDEX_BITS;
        const grid_place node = {entry >> GRID_INDEX_BITS & GRID_INDEX_MASK,
                                 entry & GRID_INDEX_MASK};
        if (!is_column_near(search, level, node)) {
            continue;
        }
        if (level > 0) {
            push_grid_nodes(search, level - 1, make_place(2 * node.i, 2 * node.j));
        } else {
            cursor->next_item = first_triangle_of(&search->grid, node);
            cursor->end_item = cursor->next_item + 2;
        }
    }
    return NO_ITEM;
}

/* Either kind. The search has its query and its limit. */

OUTLINED void start_search(item_search *search) {
    clear_cursor(&search->cursor);
    if (is_height_field(search->view.family)) {
        start_in_grid(search);
    } else {
        push_node(&search->cursor, 0);
    }
}

/* Returns NO_ITEM once there is none left. */
INLINE int next_item(item_search *search) {
    return is_height_field(search->view.family) ? next_in_grid(search) : next_in_tree(search);
}

#endif

/* One lane's composite, as abi/composite_table.h lays it out. An item is one of its triangles or
 * parts, by its place in the table. */
#ifndef ABUT_COMPOSITE_VIEW_H
#define ABUT_COMPOSITE_VIEW_H

#include "abi/composite_table.h"
#include "abi/families.h"
#include "abi/shape_table.h"
#include "math/triple.h"
#include "simd/lanes.h"

#define NO_ITEM (-1)

typedef struct {
    const shape_table *table;
    const shape_header *header;
    int row, family;
} composite_view;

/* It serves for a convex shape too, which has no items. */
INLINE composite_view view_row(const shape_table *table, int row) {
    const composite_view view = {table, &table->headers[row], row, table->headers[row].family};
    return view;
}

INLINE const scalar *values_of(const composite_view *view) {
    return (const scalar *)view->table->values + (long long)view->row * SHAPE_VALUES;
}

INLINE long long first_in(const composite_view *view, int section) {
    return view->header->ranges[section].first;
}

INLINE bool is_composite(int family) { return has_trait(family, TRAIT_COMPOSITE); }
INLINE bool is_sheet(int family) { return has_trait(family, TRAIT_SHEET); }
INLINE bool is_height_field(int family) { return has_trait(family, TRAIT_HEIGHTS); }
INLINE bool is_compound(int family) { return is_composite(family) && !is_sheet(family); }

INLINE bool has_composite(int family_a, int family_b) {
    return is_composite(family_a) || is_composite(family_b);
}

INLINE const tree_node *nodes_of(const composite_view *view) {
    return view->table->tree_nodes + first_in(view, SECTION_TREE_NODES);
}

INLINE triple corner_of_node(const float *corner) {
    return make_triple((scalar)corner[0], (scalar)corner[1], (scalar)corner[2]);
}

INLINE triple middle_of_node(const tree_node *node) {
    return triple_scale(SCALAR(0.5),
                        triple_add(corner_of_node(node->lower), corner_of_node(node->upper)));
}

INLINE const scalar *part_of(const composite_view *view, int item) {
    return (const scalar *)view->table->parts + ITEM_REALS * first_in(view, SECTION_PARTS) +
           (long long)item * PART_VALUES;
}

/* The row of the table that has a part's shape. */
INLINE int row_of_part(const composite_view *view, const scalar *part) {
    return view->header->part_rows.first + (int)part[PART_ROW];
}

INLINE const mesh_triangle *triangle_of(const composite_view *view, int item) {
    return view->table->mesh_triangles + first_in(view, SECTION_MESH_TRIANGLES) + item;
}

INLINE triple mesh_vertex(const composite_view *view, int vertex) {
    return triple_at((const scalar *)view->table->mesh_vertices +
                     ITEM_REALS * (first_in(view, SECTION_MESH_VERTICES) + vertex));
}

/* The number that the caller knows an item by. */
INLINE int number_of_item(const composite_view *view, int item) {
    if (!is_composite(view->family)) {
        return NO_ITEM;
    }
    if (is_height_field(view->family)) {
        return item;
    }
    return is_sheet(view->family) ? triangle_of(view, item)->number
                                  : (int)part_of(view, item)[PART_NUMBER];
}

/* A convex shape counts as one. */
INLINE int count_items(const composite_view *view) {
    if (is_height_field(view->family)) {
        const scalar *samples = values_of(view) + VALUE_SAMPLES;
        return 2 * ((int)samples[0] - 1) * ((int)samples[1] - 1);
    }
    if (is_sheet(view->family)) {
        return view->header->ranges[SECTION_MESH_TRIANGLES].count;
    }
    return is_compound(view->family) ? view->header->ranges[SECTION_PARTS].count / PART_ITEMS : 1;
}

#endif

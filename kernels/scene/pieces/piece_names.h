/* The pieces that give a scene its contacts with a composite.
 *
 * A triangle taken alone would push a body sideways from edges that are inside the surface. So a
 * sheet is taken apart in another way, and each piece's contacts are kept only where it is the
 * surface:
 *
 *   a face        its whole plane
 *   a bent edge   its whole line
 *   a peak        a half-line from it into the sheet */
#ifndef ABUT_SCENE_PIECES_PIECE_NAMES_H
#define ABUT_SCENE_PIECES_PIECE_NAMES_H

#include "abi/composite_table.h"
#include "abi/scene_records.h"
#include "composite/composite_pair.h"
#include "composite/item_search.h"
#include "composite/pieces.h"
#include "composite/query_box.h"
#include "composite/sheet_triangle.h"
#include "composite/view.h"
#include "math/triple.h"
#include "scene/narrow/pair_cache.h"
#include "simd/lanes.h"

/* A line reaches this many of the body's radii each way, so that its ends play no part. */
#define LINE_REACH 2

/* A piece must have some length, so a bare peak is this share of an edge, twice over. */
#define PEAK_SHARE 1e-4

/* The key of two pieces that have a closed form. All of those can share a vector. */
#define CLOSED_FORM_KEY (~0ULL)

/* All that it takes to make a contact's two pieces again. */
typedef struct {
    int outer_item, inner_item;
    int feature;     /* of a sheet's triangle */
    bool is_flipped; /* as that triangle was opened */
    bool is_bare;    /* the feature itself, without the rest of its plane or its line */
} piece_name;

INLINE bool is_edge_feature(int which) {
    return which >= FEATURE_FIRST_EDGE && which < FEATURE_FIRST_PEAK;
}

INLINE piece make_sheet_piece(const item_search *search, const sheet_triangle *triangle, int which,
                              made_piece *room) {
    if (which == FEATURE_FACE) {
        return make_plane_piece(&search->view, triangle->vertices[0], triangle->normal, room);
    }
    const oriented_part *body = &search->query.body;
    const scalar reach = LINE_REACH * bounding_radius(body);
    triple middle;
    triple direction;
    if (is_edge_feature(which)) {
        const int k = which - FEATURE_FIRST_EDGE;
        const triple start = triangle->vertices[k];
        direction = triple_unit(triple_subtract(triangle->vertices[(k + 1) % 3], start));
        middle = triple_add_scaled(
            start, triple_dot(direction, triple_subtract(body->frame.origin, start)), direction);
    } else {
        const int corner = which - FEATURE_FIRST_PEAK;
        direction = axis_of_peak(search, triangle, corner);
        middle = triple_add_scaled(triangle->vertices[corner], -reach, direction);
    }
    return make_line_piece(&search->view, middle, direction, reach, room);
}

INLINE piece make_bare_piece(const item_search *search, const sheet_triangle *triangle, int which,
                             made_piece *room) {
    if (which == FEATURE_FACE) {
        return make_triangle_piece(&search->view, triangle->vertices, room);
    }
    const int first = (which - FEATURE_FIRST_EDGE) % 3;
    const triple start = triangle->vertices[first];
    const triple span = triple_subtract(triangle->vertices[(first + 1) % 3], start);
    const scalar half = is_edge_feature(which) ? SCALAR(0.5) : SCALAR(PEAK_SHARE);
    return make_line_piece(&search->view, triple_add_scaled(start, half, span), triple_unit(span),
                           half * triple_length(span), room);
}

/* Gives a lane the named pieces. Its walk has taken the outer item, and `triangle` is open if the
 * inner item is one. */
OUTLINED piece_key describe_pieces(composite_pair *c, int lane, piece_name name,
                                   const sheet_triangle *triangle) {
    composite_lane *own = &c->lanes[lane];
    const item_search *search = &own->walk.search;
    own->pieces[c->outer] = outer_piece(&own->walk, name.outer_item);
    if (!is_sheet(search->view.family)) {
        own->pieces[c->inner] = piece_of_part(&search->view, name.inner_item);
    } else if (name.is_bare) {
        own->pieces[c->inner] = make_bare_piece(search, triangle, name.feature, &own->room);
    } else {
        own->pieces[c->inner] = make_sheet_piece(search, triangle, name.feature, &own->room);
    }
    const bool is_closed =
        has_closed_form(own->pieces[SIDE_A].family) && has_closed_form(own->pieces[SIDE_B].family);
    return is_closed ? CLOSED_FORM_KEY : key_of_groups(own->pieces);
}

/* On a tape a name is four reals. float32 needs two of them for the inner item. */
#define ITEM_DIGIT_BITS 14

INLINE void tape_name(piece_name name, scalar *values) {
    values[0] = (scalar)name.outer_item;
    values[1] = (scalar)(name.inner_item >> ITEM_DIGIT_BITS);
    values[2] = (scalar)(name.inner_item & ((1 << ITEM_DIGIT_BITS) - 1));
    values[3] = (scalar)(4 * name.feature + 2 * name.is_bare + name.is_flipped);
}

/* A real that is not from 0 up to `end` gives 0, and clears `is_good`. */
INLINE int read_below(scalar value, int end, bool *is_good) {
    const bool fits = value >= 0 && value < (scalar)end;
    *is_good &= fits;
    return fits ? (int)value : 0;
}

/* Whatever the tape holds, the name is one of this pair's. */
INLINE piece_name read_name(const pair_walk *walk, const scalar *values, bool *is_good) {
    piece_name name;
    name.outer_item = read_below(values[0], count_items(&walk->outer), is_good);
    name.inner_item = read_below(values[1], 1 << ITEM_DIGIT_BITS, is_good) << ITEM_DIGIT_BITS |
                      read_below(values[2], 1 << ITEM_DIGIT_BITS, is_good);
    if (name.inner_item >= count_items(&walk->search.view)) {
        name.inner_item = 0;
        *is_good = false;
    }
    const int digits = read_below(values[3], 4 * FEATURE_COUNT, is_good);
    name.feature = digits / 4;
    name.is_bare = digits / 2 % 2 && name.feature != FEATURE_FACE;
    name.is_flipped = digits % 2;
    return name;
}

#endif

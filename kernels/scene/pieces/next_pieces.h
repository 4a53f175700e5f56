/* Which two pieces of a composite pair one lane solves next. */
#ifndef ABUT_SCENE_PIECES_NEXT_PIECES_H
#define ABUT_SCENE_PIECES_NEXT_PIECES_H

#include "abi/composite_table.h"
#include "abi/families.h"
#include "composite/composite_pair.h"
#include "composite/item_search.h"
#include "composite/pair_walk.h"
#include "composite/query_box.h"
#include "composite/sheet_triangle.h"
#include "composite/view.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "scene/pieces/claims.h"
#include "scene/pieces/contact_search.h"
#include "scene/pieces/ghosts.h"
#include "scene/pieces/piece_names.h"
#include "scene/pieces/solved_pieces.h"
#include "scene/pieces/thinning.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* A supporting plane is moved out by this share of the body's radius, which covers a support
 * point's error. */
#define SCREENING_SLACK 1e-4

/* Whether the open triangle lies in the last plane, but for the rounding of its vertices. */
INLINE bool is_in_last_plane(const contact_search *s) {
    const solved_plane *plane = &s->plane;
    bool is_in = plane->solved.name.outer_item == s->due.outer_item &&
                 triple_dot(plane->normal, s->triangle.normal) > SCALAR(PATCH_COSINE);
    UNROLLED for (int k = 0; k < 3; k++) {
        const triple vertex = s->triangle.vertices[k];
        const scalar off = triple_dot(plane->normal, triple_subtract(vertex, plane->point));
        const triple sizes = triple_add(triple_magnitudes(vertex), triple_magnitudes(plane->point));
        is_in = is_in && magnitude_of(off) <=
                             SCALAR(ROUNDING) * triple_dot(triple_magnitudes(plane->normal), sizes);
    }
    return is_in;
}

/* Takes up the next feature of the open triangle, and returns whether it needs a solve. */
INLINE bool take_feature(const pair_walk *walk, contact_search *s) {
    const item_search *search = &walk->search;
    const int which = lowest_bit((unsigned)s->features_left);
    s->features_left &= s->features_left - 1;
    s->due.feature = which;
    if (which >= FEATURE_FIRST_PEAK) {
        return may_touch_peak(search, s->triangle.vertices[which - FEATURE_FIRST_PEAK]);
    }
    /* A plane meets a sheet only at its peaks. */
    if (search->query.body.is_plane) {
        return false;
    }
    if (which != FEATURE_FACE) {
        open_edge(search, &s->triangle, which - FEATURE_FIRST_EDGE, &s->edge);
        return may_touch_edge(search, &s->edge);
    }
    if (is_in_last_plane(s)) {
        claim_plane(walk, s);
        return false;
    }
    return true;
}

/* A fine mesh has many triangles in the corners of a loose box. One search shows that most of them
 * are clear of the body, which saves a solve for each of their features. */
INLINE bool needs_screening(const pair_walk *walk, const contact_search *s) {
    const int family = outer_piece(walk, walk->outer_item).family;
    const bool fills_box =
        has_trait(family, TRAIT_SEGMENT_CORE | TRAIT_EXACT_BOX | TRAIT_HALF_SPACE);
    return !fills_box && !is_height_field(walk->search.view.family) &&
           !(s->features_left == 1 << FEATURE_FACE && is_in_last_plane(s));
}

/* The body's box has just been given the supporting plane that faces the open triangle. */
INLINE void take_screening(pair_walk *walk, contact_search *s) {
    item_search *search = &walk->search;
    search->query.support_offset -=
        search->noise + SCALAR(SCREENING_SLACK) * bounding_radius(&search->query.body);
    if (gap_to_triangle(&search->query, s->triangle.vertices, core_limit(search)) >=
        core_limit(search)) {
        s->features_left = 0;
    }
    s->purpose = SOLVE_FEATURE;
}

INLINE void take_up_held(pair_walk *walk, contact_search *s, const held_pieces *held, int purpose) {
    s->purpose = purpose;
    s->due = held->name;
    s->due.is_bare = purpose == SOLVE_STRAY;
    take_outer_item(walk, s->due.outer_item);
    open_triangle(&walk->search, s->due.inner_item, s->due.is_flipped, &s->triangle);
}

/* The walk is over. Returns whether a stray or a rescue is due. */
INLINE bool find_held_pieces(pair_walk *walk, contact_search *s) {
    const bool lacks_overlap = !has_overlapping_contact(s->found);
    const bool needs_rescue = lacks_overlap && is_held(&s->rescue);
    const bool has_stray = s->purpose == SOLVE_FEATURE && is_held(&s->stray) &&
                           is_deepest_gap(s->found, s->stray.gap) && !(needs_rescue && s->has_sunk);
    const bool needs_last_resort =
        lacks_overlap && !needs_rescue && s->is_known_to_overlap && is_held(&s->near_miss);
    if (has_stray) {
        take_up_held(walk, s, &s->stray, SOLVE_STRAY);
    } else if (s->has_sideways_stray || needs_last_resort) {
        take_up_held(walk, s, &s->near_miss, SOLVE_RESCUE);
    } else if (needs_rescue) {
        take_up_held(walk, s, &s->rescue, SOLVE_RESCUE);
    } else {
        return false;
    }
    return true;
}

/* Names the next pieces to solve in `due`, or returns false if there are none. */
OUTLINED bool find_next_pieces(pair_walk *walk, contact_search *s) {
    const item_search *search = &walk->search;
    s->due.is_bare = s->purpose == SOLVE_TO_CONFIRM;
    if (s->purpose == SOLVE_TO_CONFIRM || s->purpose == SOLVE_RESCUE) {
        return s->due.is_bare;
    }
    ROLLED while (s->purpose == SOLVE_FEATURE) {
        if (s->features_left) {
            if (take_feature(walk, s)) {
                return true;
            }
            continue;
        }
        if (!walk_on(walk)) {
            break;
        }
        const piece_name name = {walk->outer_item, walk->inner_item, FEATURE_FACE, false, false};
        s->due = name;
        if (!is_sheet(search->view.family)) {
            return true;
        }
        s->due.is_flipped = is_seen_from_behind(search, search->vertices);
        open_triangle(search, name.inner_item, s->due.is_flipped, &s->triangle);
        s->features_left = features_of(search, &s->triangle);
        if (needs_screening(walk, s)) {
            s->purpose = SOLVE_TO_SCREEN;
            s->due.is_bare = true;
            return true;
        }
    }
    drop_lone_seconds(s->found);
    return find_held_pieces(walk, s);
}

#endif

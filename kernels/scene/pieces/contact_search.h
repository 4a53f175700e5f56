/* The state of one lane's way through the pieces of a composite pair. next_pieces.h chooses what to
 * solve, and solved_pieces.h what to keep of each solve. */
#ifndef ABUT_SCENE_PIECES_CONTACT_SEARCH_H
#define ABUT_SCENE_PIECES_CONTACT_SEARCH_H

#include "abi/composite_table.h"
#include "abi/pair_fields.h"
#include "composite/pair_walk.h"
#include "composite/query_box.h"
#include "composite/sheet_triangle.h"
#include "composite/view.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "scene/pieces/found_contacts.h"
#include "scene/pieces/piece_names.h"
#include "scene/pieces/thinning.h"
#include "simd/lanes.h"

/* The contacts of one pair of pieces, in the world. The normal leads from the inner to the outer.
 */
typedef struct {
    piece_name name;
    int count;
    triple normal;
    triple positions[MAX_POINTS];
    scalar gaps[MAX_POINTS];
} solved_pieces;

/* The last plane that was solved. Every triangle in it shares that solve. */
typedef struct {
    solved_pieces solved;
    triple point, normal;     /* these and the next are in the sheet's axes */
    triple cores[MAX_POINTS]; /* the body's core at each contact */
} solved_plane;

/* A line's contacts, and what the sheet claims of them. */
typedef struct {
    solved_pieces solved;
    unsigned claimed; /* a bit for each */
    bool is_stray;    /* it claims none, though the body's core may overlap the feature */
} solved_line;

/* Pieces to come back to when the walk is over. */
typedef struct {
    piece_name name;
    scalar gap; /* LARGEST if there are none */
} held_pieces;

/* What the due pieces are being solved for. */
enum { SOLVE_FEATURE, SOLVE_TO_SCREEN, SOLVE_TO_CONFIRM, SOLVE_STRAY, SOLVE_RESCUE };

typedef struct {
    sheet_triangle triangle;
    sheet_edge edge; /* if that is what is being solved */
    int features_left;
    piece_name due;
    int purpose;
    solved_plane plane;

    /* A line goes on where the sheet does not, and may pass through a body that the sheet is clear
     * of. So a deep contact waits until the bare feature confirms it. */
    solved_line line;

    /* Where a body's corner is in a corner of the sheet, each line may leave it by a way that the
     * sheet does not have. If the deepest of those is deeper than every contact, its bare feature
     * gives one. */
    held_pieces stray;

    /* A corner that has sunk beside a ridge may leave even the bare edge sideways. The stray then
     * yields to the shallowest plane whose deepest point missed its triangle by less than its
     * depth. */
    bool has_sideways_stray;
    held_pieces near_miss;

    /* A bare feature has overlapped the body. If nothing else then gives a contact, the near miss
     * does. A line that was too deep for its bare feature to confirm may be that too. */
    bool is_known_to_overlap;

    /* A body that has sunk far may have no point that any face claims. It is then pushed out of the
     * shallowest plane of the triangles that it is known to have passed. */
    held_pieces rescue;
    bool has_sunk; /* its centre is below a height field */

    contact_set *found;
} contact_search;

INLINE scalar radius_of_composite(const composite_view *view) {
    return triple_length(triple_at(values_of(view) + VALUE_PROXY_AXES));
}

INLINE void start_contact_search(pair_walk *walk, scalar margin, contact_set *found,
                                 contact_search *s) {
    /* A contact at the very margin counts, and rounding must not hide it from the walk. */
    scalar size = radius_of_composite(&walk->search.view);
    if (is_compound(walk->outer.family)) {
        size = lesser_of(size, radius_of_composite(&walk->outer));
    } else if (!(walk->whole[PART_IS_PLANE] > 0)) {
        const oriented_part whole = read_part(walk->whole);
        size = lesser_of(size, bounding_radius(&whole));
    }
    start_walk(walk, margin + SCALAR(WALK_ROUNDING) * (size + magnitude_of(margin)), false, false);
    s->found = found;
    s->features_left = 0;
    s->plane.solved.name.outer_item = NO_ITEM;
    s->purpose = SOLVE_FEATURE;
    s->has_sunk = s->has_sideways_stray = s->is_known_to_overlap = false;
    s->stray.gap = s->near_miss.gap = s->rescue.gap = SCALAR(LARGEST);
    s->found->count = 0;
    s->found->size = size;
    s->found->noise = 0;
}

/* `first_normal` is null, or makes it the second contact in a groove. It is in the sheet's axes. */
INLINE void keep_point(const pair_walk *walk, contact_search *s, const solved_pieces *solved,
                       int point, const triple *first_normal) {
    const found_contact contact = {solved->positions[point],
                                   solved->normal,
                                   solved->gaps[point],
                                   solved->name,
                                   s->due.inner_item,
                                   first_normal != 0,
                                   first_normal ? direction_from(&walk->inner_frame, *first_normal)
                                                : solved->normal};
    s->found->noise = greater_of(s->found->noise, walk->search.noise);
    add_contact(walk, s->found, &contact);
}

INLINE bool is_held(const held_pieces *held) { return held->gap < SCALAR(LARGEST); }

INLINE void hold(held_pieces *held, const solved_pieces *solved) {
    held->name = solved->name;
    held->gap = solved->gaps[0];
}

INLINE bool is_shallower(const held_pieces *held, const solved_pieces *solved) {
    return !is_held(held) || solved->gaps[0] > held->gap;
}

/* Whether a gap is less than that of every contact so far, by more than rounding. */
INLINE bool is_deepest_gap(const contact_set *set, scalar gap) {
    return set->count == 0 || gap < set->contacts[deepest_of(set, all_contacts(set))].gap -
                                        set->noise - SCALAR(NOTABLE_DEPTH_SHARE) * set->size;
}

INLINE bool has_overlapping_contact(const contact_set *set) {
    return set->count > 0 && set->contacts[deepest_of(set, all_contacts(set))].gap < 0;
}

#endif

/* Drops the contacts with faces and edges that are buried in a geom: ghost contacts.
 *
 * A body that has sunk a little into one floor tile meets the side of the next. That tile is wholly
 * behind the plane of the contact with the first, so lifting the body out of one lifts it out of
 * both. A real step stands above that plane, and its contact stays. The same holds at a seam where
 * a mesh's triangles share no vertices. */
#ifndef ABUT_SCENE_PIECES_GHOSTS_H
#define ABUT_SCENE_PIECES_GHOSTS_H

#include "abi/composite_table.h"
#include "abi/families.h"
#include "abi/shape_table.h"
#include "composite/item_search.h"
#include "composite/pair_walk.h"
#include "composite/query_box.h"
#include "composite/view.h"
#include "convex/tolerances.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "scene/pieces/found_contacts.h"
#include "scene/pieces/piece_names.h"
#include "simd/lanes.h"

/* Two normals that differ by less than this, in radians, are taken for one. */
#define SAME_NORMAL_ANGLE 1e-3

/* The same for two triangles of one face, whose vertices may have been rounded. */
#define SAME_FACE_ANGLE 1e-2

/* A face of a part whose normal is within this of the contact's may stand for that normal. */
#define FLUSH_FACE_ANGLE 0.2

/* A ghost is a shorter way out of the other contact's overlap. So one that is deeper than the other
 * is real. But a sharp edge that is tilted and has sunk may be deeper beyond a seam, by this share
 * of its gap.
 */
#define GHOST_EXCESS_SHARE 0.25

/* A piece that may be buried, against the plane of another contact. The vectors are in the axes of
 * the piece's own geom, and the normals lead out of it. */
typedef struct {
    triple point, normal; /* of the other contact, on this geom's surface */
    triple own_normal;
    scalar lever; /* between the two contacts */
    scalar depth; /* the size of the other's gap */
    scalar size;  /* of the smaller body */
    scalar slack;
} burial_test;

/* Contacts that are far apart, with nearly the same normal, both bear the body. But one whose
 * normal is turned by more than the body's own curve could turn it over that lever adds nothing. */
INLINE bool is_turned_from(const burial_test *test, triple normal) {
    const scalar angle = triple_distance(test->own_normal, normal);
    return angle > SCALAR(SAME_NORMAL_ANGLE) && test->lever < 2 * test->size * angle;
}

INLINE bool is_point_behind(const burial_test *test, triple point) {
    const triple offset = triple_subtract(point, test->point);
    return triple_dot(test->normal, offset) <=
           test->slack + SCALAR(WALK_ROUNDING) * triple_largest(triple_magnitudes(offset));
}

INLINE bool is_box_behind(const burial_test *test, const oriented_part *part, triple normal) {
    return part->radius - gap_above(part, test->point, triple_opposite(normal)) <=
           test->slack + SCALAR(WALK_ROUNDING) * triple_largest(part->half);
}

INLINE bool is_hull_behind(const burial_test *test, const composite_view *shape,
                           const scalar *values, const oriented_part *part) {
    const table_range range = shape->header->ranges[SECTION_VERTICES];
    const scalar *vertex =
        (const scalar *)shape->table->vertices + ITEM_REALS * (long long)range.first;
    const scalar scale = values[PART_SIZE] * values_of(shape)[VALUE_OUTER_RADIUS];
    const triple center = triple_add_scaled(part->center, part->radius, test->normal);
    ROLLED for (int k = 0; k < range.count; k++, vertex += ITEM_REALS) {
        const triple lever = direction_from(&part->frame, triple_at(vertex));
        if (!is_point_behind(test, triple_add_scaled(center, scale, lever))) {
            return false;
        }
    }
    return true;
}

INLINE bool is_part_buried(const burial_test *test, const composite_view *compound, int item) {
    const scalar *values = part_of(compound, item);
    const oriented_part part = read_part(values);

    /* Where the body tips over a seam, the other contact has the body's normal and not the floor's.
     * This part's own face then stands for it, if the two planes are close between the contacts. */
    ROLLED for (int k = 0; k < 3; k++) {
        const triple axis = part.frame.axes[k];
        const triple face = triple_scale(triple_dot(axis, test->normal) < 0 ? -1 : 1, axis);
        const scalar tilt = triple_distance(face, test->normal);
        if (tilt < SCALAR(FLUSH_FACE_ANGLE) && tilt * test->lever <= test->depth + test->slack &&
            is_turned_from(test, face) && is_box_behind(test, &part, face)) {
            return true;
        }
    }
    if (is_box_behind(test, &part, test->normal)) {
        return true;
    }
    const composite_view shape = view_row(compound->table, row_of_part(compound, values));
    return has_trait(shape.family, TRAIT_LISTED_VERTICES) && is_point_behind(test, part.center) &&
           is_hull_behind(test, &shape, values, &part);
}

INLINE bool is_feature_buried(const burial_test *test, const item_search *search,
                              const found_contact *contact) {
    triple vertices[3];
    find_vertices(search, contact->owner, vertices);
    const int which = contact->name.feature;
    const int first = which == FEATURE_FACE ? 0 : (which - FEATURE_FIRST_EDGE) % 3;
    const int count = which == FEATURE_FACE ? 3 : is_edge_feature(which) ? 2 : 1;
    bool is_buried = true;
    UNROLLED for (int k = 0; k < 3; k++) {
        is_buried &= (k - first + 3) % 3 >= count || is_point_behind(test, vertices[k]);
    }
    return is_buried;
}

/* Whether `other` makes a ghost of `own`. The two must share one of their pieces, and it is the
 * piece on the other side that may be buried. */
OUTLINED bool is_ghost(const pair_walk *walk, const contact_set *set, const found_contact *own,
                       const found_contact *other) {
    const bool is_inner = own->name.outer_item == other->name.outer_item;
    if (is_inner && is_height_field(walk->search.view.family)) {
        return false; /* It has no seams, and no buried faces. */
    }
    if (!is_inner && (own->owner != other->owner || own->name.feature != other->name.feature)) {
        return false;
    }
    const oriented_part outer = read_part(outer_part(walk, own->name.outer_item));
    burial_test test;
    test.own_normal = own->normal;
    test.lever = triple_distance(own->position, other->position);
    test.size = lesser_of(bounding_radius(&outer), set->size);
    if (!is_turned_from(&test, other->normal)) {
        return false;
    }
    test.depth = magnitude_of(other->gap);
    test.slack = set->noise + SCALAR(TOLERANCES_APART * DISTANCE_TOLERANCE) * test.size;
    const scalar excess =
        outer.radius > 0 || own->gap >= 0 ? 0 : SCALAR(GHOST_EXCESS_SHARE) * test.depth;
    if (own->gap < other->gap - excess - test.slack) {
        return false;
    }
    test.point = point_in(&walk->inner_frame, witness_of(other, is_inner ? -1 : 1));
    test.normal = direction_in(&walk->inner_frame, other->normal);
    test.own_normal = direction_in(&walk->inner_frame, own->normal);
    if (is_inner && is_sheet(walk->search.view.family)) {
        return is_feature_buried(&test, &walk->search, own);
    }
    if (!is_inner) {
        test.point = point_in(&walk->outer_frame, test.point);
        test.normal = triple_opposite(direction_in(&walk->outer_frame, test.normal));
        test.own_normal = triple_opposite(direction_in(&walk->outer_frame, test.own_normal));
    }
    return is_part_buried(&test, is_inner ? &walk->search.view : &walk->outer,
                          is_inner ? own->owner : own->name.outer_item);
}

/* Two contacts may each bury the other's piece, as at the two sides of one corner. Those are two
 * ways out of one overlap, and the shorter is kept. But if their normals are close, they are two
 * measures of one depth, and the greater is kept. */
INLINE bool yields_to(const found_contact *own, const found_contact *other) {
    const bool are_close = triple_distance(own->normal, other->normal) < SCALAR(FLUSH_FACE_ANGLE);
    return are_close ? own->gap >= other->gap : own->gap <= other->gap;
}

INLINE bool is_first_of(const contact_set *set, const found_contact *first,
                        const found_contact *second) {
    return !first->is_second && first->gap < 0 &&
           triple_distance(first->normal, second->first_normal) < SCALAR(SAME_FACE_ANGLE) &&
           triple_distance(first->position, second->position) <=
               set->noise - 2 * (first->gap + second->gap);
}

/* Drops each second contact in a groove that has no first. Its corner has passed beside that
 * groove. The others then stand by themselves. */
OUTLINED void drop_lone_seconds(contact_set *set) {
    unsigned kept = 0;
    ROLLED for (int k = 0; k < set->count; k++) {
        bool stands = !set->contacts[k].is_second;
        ROLLED for (int j = 0; j < set->count && !stands; j++) {
            stands = is_first_of(set, &set->contacts[j], &set->contacts[k]);
        }
        kept |= (unsigned)stands << k;
    }
    keep_contacts(set, kept);
    ROLLED for (int k = 0; k < set->count; k++) { set->contacts[k].is_second = false; }
}

/* A contact that has been dropped buries no other, so some are always left. */
OUTLINED void drop_ghosts(const pair_walk *walk, contact_set *set) {
    unsigned kept = all_contacts(set);
    ROLLED for (int pass = 0, has_mutual = 0; pass <= has_mutual; pass++) {
        ROLLED for (int k = 0; k < set->count; k++) {
            const found_contact *own = &set->contacts[k];
            ROLLED for (int j = 0; j < set->count && kept >> k & 1; j++) {
                const found_contact *other = &set->contacts[j];
                const triple turn = triple_subtract(own->normal, other->normal);
                if (!(kept >> j & 1) ||
                    triple_dot(turn, turn) < SCALAR(SAME_NORMAL_ANGLE * SAME_NORMAL_ANGLE) ||
                    !is_ghost(walk, set, own, other)) {
                    continue;
                }
                const bool is_mutual = is_ghost(walk, set, other, own);
                has_mutual |= is_mutual;
                if (!is_mutual || (pass > 0 && yields_to(own, other))) {
                    kept &= ~(1U << k);
                }
            }
        }
    }
    keep_contacts(set, kept);
}

#endif

/* The contacts that one pair of geoms has gathered from its pieces. */
#ifndef ABUT_SCENE_PIECES_FOUND_CONTACTS_H
#define ABUT_SCENE_PIECES_FOUND_CONTACTS_H

#include "math/triple.h"
#include "scene/pieces/piece_names.h"
#include "simd/lanes.h"

/* A full set is thinned to half of this. Each contact has a bit in a word. */
#define MAX_FOUND_CONTACTS 32

/* Two contacts are one if they are within this share of the smaller geom's radius, and their
 * normals within this many radians. */
#define SAME_PLACE_SHARE 1e-3
#define SAME_CONTACT_ANGLE 1e-2

/* It is in the world, and its normal leads from the inner geom to the outer. */
typedef struct {
    triple position, normal;
    scalar gap;
    piece_name name;
    int owner; /* the inner item that it is on. Triangles in one plane share the first one's name */
    /* The second contact of a corner in a groove stands only beside the first, which has this
     * normal. */
    bool is_second;
    triple first_normal;
} found_contact;

typedef struct {
    found_contact contacts[MAX_FOUND_CONTACTS];
    int count;
    scalar size;  /* the smaller geom's radius */
    scalar noise; /* the rounding in a position */
} contact_set;

/* Keeps the contacts whose bits are set, in their order. */
INLINE void keep_contacts(contact_set *set, unsigned kept) {
    int count = 0;
    ROLLED for (int k = 0; k < set->count; k++) {
        if (kept >> k & 1 && count++ < k) {
            set->contacts[count - 1] = set->contacts[k];
        }
    }
    set->count = count;
}

INLINE unsigned all_contacts(const contact_set *set) {
    return set->count == MAX_FOUND_CONTACTS ? ~0U : (1U << set->count) - 1;
}

/* Returns whether the set has this contact already. Of the two, the deeper stays, unless it is only
 * the second in a groove. */
INLINE bool merge_contact(contact_set *set, const found_contact *contact) {
    const scalar reach = set->noise + SCALAR(SAME_PLACE_SHARE) * set->size;
    ROLLED for (int k = 0; k < set->count; k++) {
        found_contact *known = &set->contacts[k];
        const triple shift = triple_subtract(known->position, contact->position);
        if (triple_dot(shift, shift) <= reach * reach &&
            triple_distance(known->normal, contact->normal) < SCALAR(SAME_CONTACT_ANGLE)) {
            if (known->is_second != contact->is_second ? known->is_second
                                                       : contact->gap < known->gap - set->noise) {
                *known = *contact;
            }
            return true;
        }
    }
    return false;
}

/* On the inner geom's surface for a `way` of -1, and on the outer's for 1. */
INLINE triple witness_of(const found_contact *contact, scalar way) {
    return triple_add_scaled(contact->position, way * SCALAR(0.5) * contact->gap, contact->normal);
}

#endif

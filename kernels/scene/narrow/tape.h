/* The two numbers of a contact's tape that are not the main contact's own. */
#ifndef ABUT_SCENE_NARROW_TAPE_H
#define ABUT_SCENE_NARROW_TAPE_H

#include "abi/field.h"
#include "convex/clipping.h"
#include "convex/deepest_point.h"
#include "convex/facing_pair.h"
#include "convex/manifold_points.h"
#include "convex/pair.h"
#include "convex/reduction.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* A number that changes if either body moves relative to the other, in all but a rare direction. */
INLINE real pose_fingerprint(const convex_pair *pair) {
    const vector weights = {REAL(TIE_BREAKER_X), REAL(TIE_BREAKER_Y), REAL(TIE_BREAKER_Z)};
    const vector others = {weights.y, weights.z, weights.x};
    return dot(weights, add(pair->offset, pair->to_b.x)) + dot(others, pair->to_b.y);
}

/* A point's provenance is 0 for the main contact, and 1 more than its slot if a balance moved it. A
 * vertex of the overlap has its places on the two faces, as two digits in this base. */
#define PROVENANCE_BASE 64
#define PROVENANCE_DIGIT_OF_FACE (1 - AT_APEX)
#define MAX_PROVENANCE (PROVENANCE_BASE * PROVENANCE_BASE)

INLINE real provenance_of_point(const facing_pair *facing, const manifold_point *point) {
    real on[2];
    find_places(&facing->overlap, point->index, on);
    const real of_vertex = REAL(PROVENANCE_BASE) * (on[SIDE_A] + REAL(PROVENANCE_DIGIT_OF_FACE)) +
                           on[SIDE_B] + REAL(PROVENANCE_DIGIT_OF_FACE);
    const real of_moved = point->index - REAL(MOVED_INDEX - 1);
    return zero_unless(mask_not(is_main_contact(point)),
                       choose(greater(of_moved, REAL(0)), of_moved, of_vertex));
}

/* Returns the point's index, in which any vertex has 0, and gives its places on the faces. */
INLINE real read_provenance(real provenance, real *on) {
    provenance = zero_unless(greater(provenance, REAL(0)) & less(provenance, REAL(MAX_PROVENANCE)),
                             provenance);
    scalar first_digits[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const int digit = (int)LANE(provenance, lane) / PROVENANCE_BASE;
        first_digits[lane] = (scalar)digit;
    }
    const real first = load_lanes(first_digits);
    const mask is_vertex = greater(first, REAL(0));
    on[SIDE_A] = choose(is_vertex, first - REAL(PROVENANCE_DIGIT_OF_FACE), REAL(ON_FACE));
    on[SIDE_B] = choose(is_vertex,
                        provenance - REAL(PROVENANCE_BASE) * first - REAL(PROVENANCE_DIGIT_OF_FACE),
                        REAL(ON_FACE));
    const real other =
        choose(greater(provenance, REAL(0)), provenance + REAL(MOVED_INDEX - 1), REAL(NO_VERTEX));
    return zero_unless(mask_not(is_vertex), other);
}

#endif

/* One pair's expanding polytope. Here the lanes hold faces, since each pair's come and go in their
 * own way. Corners are numbered in the order that they were added. */
#ifndef ABUT_CONVEX_EPA_POLYTOPE_H
#define ABUT_CONVEX_EPA_POLYTOPE_H

#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/bits.h"
#include "simd/lanes.h"

#define HULL_CORNERS 64 /* the bits of a word */
#define HULL_FACES (2 * HULL_CORNERS)
#define NO_FACE 1e30 /* the depth of an empty slot, which nothing can see */

typedef struct {
    scalar normal[3][HULL_FACES];
    scalar depth[HULL_FACES];           /* of r below each face */
    scalar corner[HULL_CORNERS + 1][4]; /* from r; the last is a point inside */
    unsigned char face[HULL_FACES][4];  /* all wound the same way */
    int used, open;                     /* slots; those open are whole vectors */
} epa_polytope;

INLINE vector splat_point(const scalar *p) {
    return make_vector(splat(p[0]), splat(p[1]), splat(p[2]));
}

INLINE vector gather_points(const scalar *const *from) {
    real parts[4];
    gather_fours(from, parts);
    return vector_at(parts);
}

INLINE void store_point(scalar *to, vector v, int lane) {
    to[0] = LANE(v.x, lane);
    to[1] = LANE(v.y, lane);
    to[2] = LANE(v.z, lane);
    to[3] = 0;
}

/* A needle's normal is only as good as its shortest edge, so that is used as it stands. */
INLINE vector face_normal(const vector *at) {
    vector first = subtract(at[1], at[0]);
    vector second = subtract(at[2], at[1]);
    vector third = subtract(at[0], at[2]);
    real one = length_squared(first);
    real two = length_squared(second);
    real three = length_squared(third);
    mask by_first = less(one, minimum(two, three));
    mask by_second = less(two, three);
    vector shortest = choose_vector(by_first, first, choose_vector(by_second, second, third));
    return unit_vector(stable_cross(choose_vector(by_first, second, first), shortest));
}

/* Works out the planes of the listed faces. Rounding can fold one back over a neighbour in its
 * plane, which does no harm as long as both look outwards. */
STAGE void set_planes(epa_polytope *h, const unsigned char *fresh, int count) {
    for (; h->open < h->used; h->open += LANES) {
        UNROLLED for (int k = 0; k < 3; k++) { store_lanes(h->normal[k] + h->open, REAL(0)); }
        store_lanes(h->depth + h->open, REAL(NO_FACE));
    }
    ROLLED for (int first = 0; first < count; first += LANES) {
        int slot[LANES];
        const scalar *from[3][LANES];
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            slot[lane] = fresh[first + lane < count ? first + lane : count - 1];
            UNROLLED for (int c = 0; c < 3; c++) {
                from[c][lane] = h->corner[h->face[slot[lane]][c]];
            }
        }
        vector at[3] = {gather_points(from[0]), gather_points(from[1]), gather_points(from[2])};
        vector n = face_normal(at);
        n = scale(
            with_sign_of(dot(n, subtract(at[0], splat_point(h->corner[HULL_CORNERS]))), REAL(1)),
            n);
        real depth = choose(greater(length_squared(n), REAL(0.5)), dot(n, at[0]), REAL(NO_FACE));
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            h->normal[0][slot[lane]] = LANE(n.x, lane);
            h->normal[1][slot[lane]] = LANE(n.y, lane);
            h->normal[2][slot[lane]] = LANE(n.z, lane);
            h->depth[slot[lane]] = LANE(depth, lane);
        }
    }
}

/* The tetrahedron of the first four corners. */
INLINE void begin_hull(epa_polytope *h) {
    const unsigned char fresh[4] = {0, 1, 2, 3};
    UNROLLED for (int k = 0; k < 3; k++) {
        h->corner[HULL_CORNERS][k] =
            (h->corner[0][k] + h->corner[1][k] + h->corner[2][k] + h->corner[3][k]) / 4;
        h->face[k][0] = (unsigned char)((k + 1) % 3);
        h->face[k][1] = h->face[3][k] = (unsigned char)k;
        h->face[k][2] = 3;
    }
    h->used = 4;
    h->open = 0;
    set_planes(h, fresh, 4);
}

/* Of the 64 slots from `first`, the faces that the point is beyond by more than `clearance`. */
INLINE bit_set faces_below(const epa_polytope *h, int first, vector point, real clearance) {
    bit_set seen = 0;
    ROLLED for (int k = first; k < h->open && k < first + 64; k += LANES) {
        vector n = make_vector(load_lanes(h->normal[0] + k), load_lanes(h->normal[1] + k),
                               load_lanes(h->normal[2] + k));
        seen |= (bit_set)lane_bits(greater(dot(n, point) - load_lanes(h->depth + k), clearance))
                << (k - first);
    }
    return seen;
}

/* Replaces the faces that corner number `apex` sees with a fan from their outline to it. Returns
 * false if there is no room, which takes an outline that rounding has torn. `edges` is all zeros
 * before and after; meanwhile bit j of row i is the edge from corner i to corner j. */
STAGE bool expand_hull(epa_polytope *h, int apex, bit_set *edges) {
    unsigned char fresh[HULL_FACES];
    unsigned char horizon[3 * HULL_FACES][2];
    int seen = 0;
    int count = 0;
    ROLLED for (int first = 0; first < h->open; first += 64) {
        FOR_EACH_BIT (
            bit, faces_below(h, first, splat_point(h->corner[apex]), REAL(0.5 * LENGTH_NOISE))) {
            const unsigned char *face = h->face[fresh[seen++] = (unsigned char)(first + (int)bit)];
            edges[face[0]] |= 1ULL << face[1];
            edges[face[1]] |= 1ULL << face[2];
            edges[face[2]] |= 1ULL << face[0];
        }
    }
    ROLLED for (int k = 0; k < seen; k++) {
        const unsigned char *face = h->face[fresh[k]];
        UNROLLED for (int c = 0; c < 3; c++) {
            horizon[count][0] = face[c];
            horizon[count][1] = face[(c + 1) % 3];
            count += !(edges[face[(c + 1) % 3]] >> face[c] & 1);
        }
    }
    bool fits = count > 0 && h->used + count - seen <= HULL_FACES;
    ROLLED for (int k = 0; k < seen; k++) {
        const unsigned char *face = h->face[fresh[k]];
        edges[face[0]] = edges[face[1]] = edges[face[2]] = 0;
        h->depth[fresh[k]] = fits ? (scalar)NO_FACE : h->depth[fresh[k]];
    }
    if (!fits) {
        return false;
    }
    ROLLED for (int k = 0; k < count; k++) {
        fresh[k] = (unsigned char)(k < seen ? fresh[k] : h->used + k - seen);
        unsigned char *face = h->face[fresh[k]];
        face[0] = horizon[k][0];
        face[1] = horizon[k][1];
        face[2] = (unsigned char)apex;
    }
    h->used += count > seen ? count - seen : 0;
    set_planes(h, fresh, count);
    return true;
}

/* Of the 64 slots from `first`, the faces that are no deeper than `limit`. */
INLINE bit_set faces_within(const epa_polytope *h, int first, scalar limit) {
    bit_set found = 0;
    ROLLED for (int k = first; k < h->open && k < first + 64; k += LANES) {
        found |= (bit_set)lane_bits(negate(greater(load_lanes(h->depth + k), splat(limit))))
                 << (k - first);
    }
    return found;
}

/* The first face from slot `from` on that is no deeper than `limit`, or -1. */
INLINE int next_face(const epa_polytope *h, int from, scalar limit) {
    ROLLED for (int first = from & ~63; first < h->open; first += 64, from = first) {
        bit_set found = faces_within(h, first, limit) >> (from - first);
        if (found) {
            return from + lowest_bit(found);
        }
    }
    return -1;
}

INLINE int nearest_face(const epa_polytope *h) {
    real least = REAL(NO_FACE);
    ROLLED for (int k = 0; k < h->open; k += LANES) {
        least = minimum(load_lanes(h->depth + k), least);
    }
    scalar depth = LANE(least, 0);
    UNROLLED for (int lane = 1; lane < LANES; lane++) {
        depth = LANE(least, lane) < depth ? LANE(least, lane) : depth;
    }
    return next_face(h, 0, depth);
}

#endif

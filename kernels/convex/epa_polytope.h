/* The polytope that EPA expands, for one pair. Its vertices are measured from r.
 *
 * Here the lanes hold faces and not pairs, since each pair's faces come and go in their own way.
 * There is no heap and no adjacency: it scans all the faces, of which there are at most 128.
 *
 * Every array here has the columns of simd/scratch.h. */
#ifndef ABUT_CONVEX_EPA_POLYTOPE_H
#define ABUT_CONVEX_EPA_POLYTOPE_H

#include "convex/tolerances.h"
#include "math/vector3.h"
#include "simd/assertions.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

#define EPA_MAX_VERTICES BIT_SET_SIZE /* so that a vertex's edges are the bits of one word */
#define EPA_MAX_FACES (2 * EPA_MAX_VERTICES)
#define EPA_TORN_HORIZON (EPA_MAX_FACES + 1) /* no fan of this many fits, so no more are listed */
#define NO_FACE 1e30 /* the depth of an empty slot, which no point can see */

/* The fourth entry of a vertex or a face is padding. */
typedef struct {
    scalar normal[3][EPA_MAX_FACES * SCRATCH_COLUMNS];    /* outward, by component */
    scalar depth[EPA_MAX_FACES * SCRATCH_COLUMNS];        /* of r below each face */
    scalar vertex[EPA_MAX_VERTICES * SCRATCH_COLUMNS][4]; /* in the order that they were added */
    scalar interior[SCRATCH_COLUMNS][4];                  /* a point that tells in from out */
    /* Three vertices, all wound the same way. */
    unsigned char face[EPA_MAX_FACES * SCRATCH_COLUMNS][4];
    int used[SCRATCH_COLUMNS];        /* slots that have ever held a face */
    int initialised[SCRATCH_COLUMNS]; /* the same, rounded up to whole vectors */
} epa_polytope;

/* What adding a vertex needs for a moment. One serves the polytopes of all the lanes. */
typedef struct {
    /* Bit j of word i is the edge from vertex i to vertex j. The word of each vertex that has been
     * added is zero between uses. */
    bit_set edges[EPA_MAX_VERTICES * SCRATCH_COLUMNS];
    unsigned char visible[EPA_MAX_FACES * SCRATCH_COLUMNS];             /* the faces' slots */
    unsigned char horizon[(EPA_TORN_HORIZON + 1) * SCRATCH_COLUMNS][2]; /* each edge's vertices */
} epa_expansion;

/* The slots that a scan of the faces may read. */
INLINE int initialised_slots(const epa_polytope *polytope) {
    return polytope->initialised[own_column()];
}

INLINE void set_vertex(epa_polytope *polytope, int index, vector v, int lane) {
    ASSERT(index < EPA_MAX_VERTICES);
    polytope->vertex[in_column(index)][0] = LANE(v.x, lane);
    polytope->vertex[in_column(index)][1] = LANE(v.y, lane);
    polytope->vertex[in_column(index)][2] = LANE(v.z, lane);
    polytope->vertex[in_column(index)][3] = 0;
}

/* Puts one face's normal in one lane of `to`. */
INLINE void copy_normal(vector *to, const epa_polytope *polytope, int slot, int lane) {
    ASSERT(slot >= 0 && slot < initialised_slots(polytope));
    LANE(to->x, lane) = polytope->normal[0][in_column(slot)];
    LANE(to->y, lane) = polytope->normal[1][in_column(slot)];
    LANE(to->z, lane) = polytope->normal[2][in_column(slot)];
}

/* A sliver triangle's normal is only as good as its shortest edge, so that edge is used as it
 * stands. */
INLINE vector face_normal(const vector *at) {
    vector first = subtract(at[1], at[0]);
    vector second = subtract(at[2], at[1]);
    vector third = subtract(at[0], at[2]);
    mask first_shortest =
        less(length_squared(first), minimum(length_squared(second), length_squared(third)));
    mask second_shorter = less(length_squared(second), length_squared(third));
    vector shortest =
        choose_vector(first_shortest, first, choose_vector(second_shorter, second, third));
    return unit_vector(stable_cross(choose_vector(first_shortest, second, first), shortest));
}

/* New faces that have no plane yet. A vertex adds only a few, so those of several pairs wait here
 * to fill one vector. It starts with a count of zero. */
typedef struct {
    epa_polytope *polytopes[LANES];
    int slots[LANES];
    int count;
} face_queue;

/* Works out the normal and depth of each waiting face, and empties the queue. Rounding can fold a
 * face back over a neighbour in its plane, which does no harm as long as both look outwards. */
OUTLINED_ON_CPU void set_face_planes(face_queue *queue) {
    if (queue->count == 0) {
        return;
    }
    const scalar *vertices[3][LANES];
    const scalar *interiors[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int place = lane < queue->count ? lane : 0;
        const epa_polytope *polytope = queue->polytopes[place];
        UNROLLED for (int k = 0; k < 3; k++) {
            int index = polytope->face[in_column(queue->slots[place])][k];
            vertices[k][lane] = polytope->vertex[in_column(index)];
        }
        interiors[lane] = polytope->interior[own_column()];
    }
    vector at[3];
    UNROLLED for (int k = 0; k < 3; k++) { at[k] = gather_vectors(vertices[k]); }
    vector n = face_normal(at);
    real outwards = dot(n, subtract(at[0], gather_vectors(interiors)));
    n = scale(with_sign_of(outwards, REAL(1)), n);
    /* A face with no area has a normal of zero, rather than of length 1, and is left out. */
    real depth = choose(greater(length_squared(n), REAL(0.5)), dot(n, at[0]), REAL(NO_FACE));
    ROLLED for (int lane = 0; lane < queue->count; lane++) {
        epa_polytope *polytope = queue->polytopes[lane];
        int slot = queue->slots[lane];
        polytope->normal[0][in_column(slot)] = LANE(n.x, lane);
        polytope->normal[1][in_column(slot)] = LANE(n.y, lane);
        polytope->normal[2][in_column(slot)] = LANE(n.z, lane);
        polytope->depth[in_column(slot)] = LANE(depth, lane);
    }
    queue->count = 0;
}

/* Puts a face in a slot. The polytope must not be read until the queue has been emptied. */
INLINE void add_face(epa_polytope *polytope, int slot, int first, int second, int third,
                     face_queue *queue) {
    if (slot == initialised_slots(polytope)) {
        UNROLLED for (int k = 0; k < 3; k++) {
            store_lanes(polytope->normal[k] + in_column(slot), REAL(0));
        }
        store_lanes(polytope->depth + in_column(slot), REAL(NO_FACE));
        polytope->initialised[own_column()] += LANES;
    }
    polytope->face[in_column(slot)][0] = (unsigned char)first;
    polytope->face[in_column(slot)][1] = (unsigned char)second;
    polytope->face[in_column(slot)][2] = (unsigned char)third;
    queue->polytopes[queue->count] = polytope;
    queue->slots[queue->count] = slot;
    if (++queue->count == LANES) {
        set_face_planes(queue);
    }
}

/* Makes the tetrahedron of the first four vertices, which are already set. */
INLINE void begin_polytope(epa_polytope *polytope, face_queue *queue) {
    UNROLLED for (int k = 0; k < 4; k++) {
        polytope->interior[own_column()][k] =
            (polytope->vertex[in_column(0)][k] + polytope->vertex[in_column(1)][k] +
             polytope->vertex[in_column(2)][k] + polytope->vertex[in_column(3)][k]) /
            4;
    }
    polytope->used[own_column()] = 4;
    polytope->initialised[own_column()] = 0;
    /* Face 3 is the base (0, 1, 2), and face k joins its edge k to vertex 3. */
    ROLLED for (int k = 0; k < 3; k++) { add_face(polytope, k, (k + 1) % 3, k, 3, queue); }
    add_face(polytope, 3, 0, 1, 2, queue);
}

/* Whether a point is in front of each of the LANES faces from this slot on. */
INLINE mask sees_faces(const epa_polytope *polytope, vector point, int slot) {
    vector n = make_vector(load_lanes(polytope->normal[0] + in_column(slot)),
                           load_lanes(polytope->normal[1] + in_column(slot)),
                           load_lanes(polytope->normal[2] + in_column(slot)));
    real height = dot(n, point) - load_lanes(polytope->depth + in_column(slot));
    return greater(height, REAL(EPA_VISIBLE_HEIGHT));
}

/* Lists the slots of the faces that a point is in front of, and returns their count. */
INLINE int find_visible_faces(const epa_polytope *polytope, vector point, unsigned char *slots) {
    const int initialised = initialised_slots(polytope);
    int count = 0;
#if LANES == 1
    /* A GPU unrolls this, and so waits for several faces' loads at once. */
    for (int k = 0; k < initialised; k++) {
        if (sees_faces(polytope, point, k)) {
            slots[in_column(count++)] = (unsigned char)k;
        }
    }
#else
    ROLLED for (int first = 0; first < initialised; first += BIT_SET_SIZE) {
        bit_set visible = 0;
        ROLLED for (int k = first; k < initialised && k < first + BIT_SET_SIZE; k += LANES) {
            visible |= (bit_set)lane_bits(sees_faces(polytope, point, k)) << (k - first);
        }
        FOR_EACH_BIT (bit, visible) {
            slots[in_column(count++)] = (unsigned char)(first + bit);
        }
    }
#endif
    return count;
}

INLINE bool has_edge(const bit_set *edges, int from, int to) {
    return edges[in_column(from)] >> to & 1;
}

/* Lists the horizon: each edge of a visible face whose reverse is not an edge of another. Returns
 * the count of its edges. */
INLINE int find_horizon(const epa_polytope *polytope, int visible_count, epa_expansion *expansion) {
    const unsigned char *visible = expansion->visible;
    bit_set *edges = expansion->edges;
    unsigned char(*horizon)[2] = expansion->horizon;
    ROLLED for (int k = 0; k < visible_count; k++) {
        const unsigned char *face = polytope->face[in_column(visible[in_column(k)])];
        UNROLLED for (int from = 0; from < 3; from++) {
            edges[in_column(face[from])] |= 1ULL << face[(from + 1) % 3];
        }
    }
    int count = 0;
    ROLLED for (int k = 0; k < visible_count; k++) {
        const unsigned char *face = polytope->face[in_column(visible[in_column(k)])];
        UNROLLED for (int from = 0; from < 3; from++) {
            /* Every edge is written, and only one on the horizon is counted, which saves a branch.
             */
            horizon[in_column(count)][0] = face[from];
            horizon[in_column(count)][1] = face[(from + 1) % 3];
            count +=
                !has_edge(edges, face[(from + 1) % 3], face[from]) & (count < EPA_TORN_HORIZON);
        }
    }
    ROLLED for (int k = 0; k < visible_count; k++) {
        const unsigned char *face = polytope->face[in_column(visible[in_column(k)])];
        UNROLLED for (int from = 0; from < 3; from++) { edges[in_column(face[from])] = 0; }
    }
    return count;
}

/* Replaces the faces that vertex `apex` sees with a fan from their horizon to it. Returns false,
 * and changes nothing, if it sees none or if rounding has torn the horizon so that the fan has no
 * room. */
OUTLINED_ON_CPU bool expand_polytope(epa_polytope *polytope, int apex, epa_expansion *expansion,
                                     face_queue *queue) {
    const int used = polytope->used[own_column()];
    unsigned char *slots = expansion->visible;
    int removed =
        find_visible_faces(polytope, splat_vector(polytope->vertex[in_column(apex)]), slots);
    int added = find_horizon(polytope, removed, expansion);
    if (added == 0 || used + added - removed > EPA_MAX_FACES) {
        return false;
    }
    ROLLED for (int k = added; k < removed; k++) {
        polytope->depth[in_column(slots[in_column(k)])] = (scalar)NO_FACE;
    }

    /* The fan takes the removed faces' slots first, and then new ones. */
    ROLLED for (int k = 0; k < added; k++) {
        int slot = k < removed ? slots[in_column(k)] : used + k - removed;
        const unsigned char *edge = expansion->horizon[in_column(k)];
        add_face(polytope, slot, edge[0], edge[1], apex, queue);
    }
    polytope->used[own_column()] = added > removed ? used + added - removed : used;
    return true;
}

/* The first face from slot `from` on that is no deeper than `limit`, or -1. */
INLINE int next_face(const epa_polytope *polytope, int from, scalar limit) {
    ROLLED for (int first = from - from % BIT_SET_SIZE; first < initialised_slots(polytope);
                first += BIT_SET_SIZE) {
        bit_set within = 0;
        ROLLED for (int k = first; k < initialised_slots(polytope) && k < first + BIT_SET_SIZE;
                    k += LANES) {
            mask deeper = greater(load_lanes(polytope->depth + in_column(k)), splat(limit));
            within |= (bit_set)lane_bits(mask_not(deeper)) << (k - first);
        }
        within >>= from - first;
        if (within) {
            return from + lowest_bit(within);
        }
        from = first + BIT_SET_SIZE;
    }
    return -1;
}

/* The slot of the face that is nearest to r. */
INLINE int nearest_face(const epa_polytope *polytope) {
#if LANES == 1
    /* One lane can keep the slot as it goes, and so needs no second pass. */
    const int slots = initialised_slots(polytope);
    int nearest = 0;
    scalar least = (scalar)NO_FACE;
    for (int k = 0; k < slots; k++) {
        scalar depth = polytope->depth[in_column(k)];
        nearest = depth < least ? k : nearest;
        least = depth < least ? depth : least;
    }
    return nearest;
#else
    real least = REAL(NO_FACE);
    ROLLED for (int k = 0; k < initialised_slots(polytope); k += LANES) {
        least = minimum(load_lanes(polytope->depth + in_column(k)), least);
    }
    scalar depth = LANE(least, 0);
    UNROLLED for (int lane = 1; lane < LANES; lane++) {
        depth = LANE(least, lane) < depth ? LANE(least, lane) : depth;
    }
    return next_face(polytope, 0, depth);
#endif
}

/* With one polytope for each lane: moves each wanted lane on to its next face that is no deeper
 * than `limit`, and returns the lanes that had one. `cursor` starts at zero, and is left one past
 * its slot. */
INLINE mask next_face_per_lane(const epa_polytope *polytopes, real limit, mask wanted,
                               int *cursor) {
    real more = REAL(0);
    FOR_EACH_LANE (lane, wanted) {
        cursor[lane] = next_face(&polytopes[lane], cursor[lane], LANE(limit, lane)) + 1;
        LANE(more, lane) = (scalar)cursor[lane];
    }
    return greater(more, REAL(0));
}

#endif

/* The records in a scene's tables and in its workspace. */
#ifndef ABUT_ABI_SCENE_RECORDS_H
#define ABUT_ABI_SCENE_RECORDS_H

#include "abi/host_and_kernel.h"
#include "abi/pair_fields.h"

/* A GPU reads such a record, or each 16 bytes of it, with one instruction. */
#define WIDE_ALIGNED __attribute__((aligned(16)))

/* Each geom is in one of three classes.
 *
 *   - One that never collides is in no set, and a step does not read it.
 *   - A placed geom is given a box in each environment at each step. These are the geoms that move,
 *     and any static ones that are not worth a BVH.
 *   - The other static geoms have their boxes and their BVH once, for all environments. */
typedef struct {
    int shape; /* -1 if it never collides */
    int link, weld, parent_weld, fixed;
    int root; /* its row of root_com */
    unsigned contype, conaffinity;
    int is_static;
    int row;           /* its number among the static geoms, or else among the others */
    int slot;          /* its number in its geom_set */
    int in_given_pair; /* the caller has listed it with another, whatever the filters say */
    double margin;     /* its share of a pair's margin, or all of it if the greater is taken */
    /* This widens its box. It is no less than `margin` or 0, and is enough for any listed pair's.
     */
    double bounds_margin;
} geom_record;

/* Sorted by a, and then by b, which is the greater. */
typedef struct {
    int a, b;
    int pair_index; /* in the caller's order */
    int swapped;    /* the caller gave b first */
    double margin;
} pair_record;

#define NOT_LISTED (-1)

/* A link's own degrees of freedom are a run. They, and so `first_dof`, are never before the end of
 * its parent's. */
typedef struct {
    int parent;
    int first_dof, end_dof;
} link_record;

#define NO_PARENT (-1)

enum { FRICTION_MIX_GREATER, FRICTION_MIX_GEOMETRIC, FRICTION_MIX_LESSER };
enum { SOLVER_MIX_MEAN, SOLVER_MIX_SERIES };

/* The reals by which MuJoCo mixes a geom's materials with another's. */
enum { MIXING_PRIORITY, MIXING_CONDIM, MIXING_SOLMIX, MIXING_VALUES };

#define FRICTIONS 3 /* sliding, torsional and rolling */
#define SOLVER_PARAMETERS 7

/* The reals of a given pair's own materials. It has none if its condim is 0. */
enum {
    MATERIAL_CONDIM = 0,
    MATERIAL_FRICTIONS = 1,
    MATERIAL_PARAMETERS = MATERIAL_FRICTIONS + FRICTIONS,
    MATERIAL_VALUES = MATERIAL_PARAMETERS + SOLVER_PARAMETERS
};

/* A pair of placed geoms that the list tests, by their slots. They are sorted as pair_records are.
 */
typedef struct __attribute__((aligned(8))) {
    int a, b;
} slot_pair;

/* A run is a few placed geoms in a row, which are mostly one link or a short chain of them. A span
 * is the tests of one geom against one run, which a CPU skips if the geom misses the run's AABB. */
typedef struct {
    int first, end; /* slots */
} geom_run;
typedef struct {
    int first, end; /* tests */
    int a;          /* the first slot of them all */
    int run;
} test_span;

#define MAX_RUN_GEOMS 16

/* The reals of a shape's local box, which holds its core and is aligned with the geom's own axes. A
 * plane has its normal in place of the half extents. */
enum {
    LOCAL_CENTER = 0,
    LOCAL_CONVEX_RADIUS = 3,
    LOCAL_HALF_EXTENTS = 4,
    LOCAL_IS_PLANE = 7,
    LOCAL_BOX_VALUES = 8
};

/* The reals of a world_box, and of the AABB that it starts with; see scene/common/world_box.h. */
#define WORLD_BOX_VALUES 24
#define PADDED_AABB_VALUES 8

/* A static geom's pose. Its quaternion is (w, x, y, z, w), which serves for both orders. */
enum {
    STATIC_POSITION = 0,
    STATIC_MATRIX = 3,
    STATIC_WXYZ = 12,
    STATIC_XYZW = 13,
    STATIC_POSE_VALUES = 17
};

#define BVH_FAN_OUT 16 /* the children of a node; at least the widest vector */
#define BVH_MAX_LEVELS 6
#define BVH_KEY_BUFFERS 2 /* for the radix sort */
#define BVH_SLOT_BITS 22  /* the low bits of a sorting key, which hold its geom's slot */
#define AABB_VALUES 6     /* the lower corner, and the upper */

/* Some geoms in order of their numbers, and the form of a BVH over them. */
typedef struct {
    const int *geoms;
    int count;
    int level_count;
    int level_start[BVH_MAX_LEVELS + 1]; /* in nodes; leaves first, padded to BVH_FAN_OUT */
} geom_set;

/* What is true of all the geoms under a node. */
enum {
    NODE_ALL_FIXED = 1 << 0,
    NODE_ONE_WELD = 1 << 1, /* and they are all fixed, or none is */
    NODE_ONE_LINK = 1 << 2, /* likewise */
    NODE_NO_GIVEN_PAIR = 1 << 3
};

/* This lets a query skip a node whose geoms the filters would all drop. */
typedef struct WIDE_ALIGNED {
    int last_geom; /* the greatest under it, which is a leaf's only one; -1 if it has none */
    unsigned contype, conaffinity; /* the unions */
    int flags;
} node_tag;

/* The arrays of one set of geoms in one environment. */
typedef struct {
    void *boxes;       /* a world_box for each slot */
    void *node_bounds; /* [run of BVH_FAN_OUT nodes][AABB_VALUES][node] */
    node_tag *node_tags;
} bvh_arrays;

/* Two geoms that the mid phase could not part. Candidates are in order of a, b and part. */
typedef struct WIDE_ALIGNED {
    int a, b; /* the geoms, of which b is the greater */
    int part; /* always 0, since all of a composite's pieces are one candidate. Saved states have it
               */
    int listed; /* its place among the pair_records, or NOT_LISTED */
} candidate;

/* What the pair cache keeps of a candidate, beside its warm state. */
typedef struct WIDE_ALIGNED {
    int a, b, part;
    int was_touching;
} cached_pair;

/* The same as reals of the caller's. The pairs follow their count. */
enum { WARM_FIRST_PAIR = 1 };
enum {
    WARM_GEOM_A,
    WARM_GEOM_B,
    WARM_PART,
    WARM_TOUCHING,
    WARM_STATE,
    WARM_PAIR_VALUES = WARM_STATE + CONVEX_WARM_VALUES
};

/* What a candidate waits for. */
enum {
    STAGE_CLOSED_FORM,
    STAGE_CULL,
    STAGE_WARM,
    STAGE_COLD,
    STAGE_MANIFOLD,
    STAGE_COMPOSITE,
    STAGE_COUNT
};

/* A candidate's outcome is its count of contact points, with these flags. */
enum {
    OUTCOME_POINT_COUNT = 0xff,
    OUTCOME_HAS_WARM_STATE = 1 << 8,
    OUTCOME_FAILED = 1 << 9,
    OUTCOME_HAS_OWN_NORMALS = 1 << 10
};

/* A contact point is its position, and then its signed distance. */
enum { CONTACT_GAP = 3, CONTACT_POINT_VALUES = 4 };

/* A candidate's reals, in groups of four: its warm state, the normal from a to b, and its points.
 */
enum {
    CANDIDATE_WARM_STATE = 0,
    CANDIDATE_NORMAL = CONVEX_WARM_VALUES,
    CANDIDATE_POINTS = CONVEX_WARM_VALUES + 4,
    /* A pair with a composite has up to MAX_POINTS, and then a normal for each. */
    CANDIDATE_OWN_NORMALS = CANDIDATE_POINTS + CONTACT_POINT_VALUES * MAX_POINTS,
    COMPOSITE_CANDIDATE_VALUES = CANDIDATE_OWN_NORMALS + 4 * MAX_POINTS
};

/* A pair's main contact, as the convex solver has it. scene/narrow/tape.h describes the two numbers
 * that only a tape has. */
enum {
    MAIN_NORMAL = 0,
    MAIN_DISTANCE = 3, /* of the cores */
    MAIN_POINT_A = 4,
    TAPE_FINGERPRINT = 7,
    MAIN_POINT_B = 8,
    TAPE_PROVENANCE = 11,
    MAIN_CONTACT_VALUES = 12
};

/* A candidate that waits for its manifold has that from CANDIDATE_NORMAL on, which takes the room
 * of this many contact points. It is also each contact's tape. */
#define MAIN_CONTACT_POINTS 2
#define TAPE_VALUES MAIN_CONTACT_VALUES

/* The tape of a contact with a composite names its two pieces in this many reals. */
#define PIECE_TAPE_VALUES 4

/* A step that writes a tape adds this to each candidate's reals. The points' provenances follow the
 * part of the tape that they share. A pair with a composite has each point's name instead. */
HOST_AND_KERNEL int tape_room_for(int max_points, bool has_composites) {
    return has_composites ? PIECE_TAPE_VALUES * MAX_POINTS : TAPE_VALUES + (max_points + 3) / 4 * 4;
}

/* In a vector-Jacobian product, a candidate's reals are its gradient by a, and then that by b. */
enum { GRADIENT_POSITION = 0, GRADIENT_ROTATION = 3, GRADIENT_SIZE = 12, GRADIENT_VALUES = 16 };

/* On a GPU each stage has a queue for each kind of pair, so that a warp's lanes take one path. */
enum { KIND_HALF_SPACE, KIND_TWO_BOXES, KIND_TWO_HULLS, KIND_POLYHEDRAL, KIND_CURVED, KIND_COUNT };
enum { QUEUE_COUNT = STAGE_COUNT * KIND_COUNT };

typedef struct WIDE_ALIGNED {
    int pairs_found;  /* which may be more than there is room for */
    int cached_count; /* pairs in the cache, from the last step */
    int failures;     /* the STATUS_ flags of its geoms, during a step */
    int first_reals;  /* on a CPU, where its candidates' reals start in the scratch */
} environment_record;

#endif

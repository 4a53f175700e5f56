/* All that the host hands a scene's kernel. In its fields the inner axis is the environment. */
#ifndef ABUT_ABI_SCENE_JOB_H
#define ABUT_ABI_SCENE_JOB_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"

/* Each phase runs over the items of every environment, and none waits on another item of its own
 * phase. So a GPU needs no atomics, and the order of contacts never varies. Each comment gives the
 * phase's items; where there is none, the environment is its one item. */
enum {
    /* The broad phase: bounds, and then either the list of pairs or the BVH. */
    PHASE_BOUNDS, /* geoms */
    PHASE_PAIR_LIST,
    PHASE_BVH_FRAME,
    PHASE_BVH_KEYS,  /* leaves */
    PHASE_BVH_SORT,  /* on a GPU leaves, once for each step of a bitonic network */
    PHASE_BVH_LEVEL, /* the nodes of one level */
    PHASE_BVH_COUNT, /* leaves */
    PHASE_BVH_SUM,
    PHASE_BVH_FILL, /* leaves */

    /* The narrow phase, and its output. */
    PHASE_RECALL,
    PHASE_CULL, /* candidates */
    PHASE_WARM, /* candidates */
    PHASE_COLD, /* candidates */
    PHASE_CONTACTS,

    /* The dense mode, before and after its solve. */
    PHASE_GATHER, /* listed pairs */
    PHASE_JOINTS  /* listed pairs */
};

#define SOLVER_PARAMETERS 7
#define FRICTIONS 3    /* sliding, torsional and rolling */
#define BVH_FAN_OUT 16 /* the children of a node; at least the widest vector */
#define BVH_MAX_LEVELS 7
#define BVH_KEY_BUFFERS 2 /* for the radix sort */
#define BVH_GEOM_BITS 22  /* the low bits of a sorting key, which hold its geom */

#define AABB_VALUES 6 /* the lower corner, and the upper */

/* An environment's frame, which takes its geoms into the BVH's grid. */
enum { FRAME_MIDDLE = 0, FRAME_SPREAD = 3, FRAME_VALUES = 4 };

/* The components of a geom's bounds: its AABB, its bounding sphere, and for the closed forms its
 * core. A sphere's or capsule's core is center ± axis. A plane's axis is its normal, and its radius
 * is infinite. */
enum {
    BOUND_LOWER = 0,
    BOUND_UPPER = 3,
    BOUND_CENTER = 6,
    BOUND_RADIUS = 9,
    BOUND_AXIS = 10,
    BOUND_CONVEX_RADIUS = 13,
    BOUND_VALUES = 14
};

typedef struct {
    int shape; /* -1 if it never collides */
    int link, weld, parent_weld, fixed;
    int root; /* its row of root_com */
    unsigned contype, conaffinity;
    double margin;        /* its share of a pair's margin */
    double bounds_margin; /* that widens its bounds: no less, and enough for any listed pair's
                             margin */
} geom_record;

/* Sorted by a, and then by b, which is the greater. */
typedef struct {
    int a, b;
    int pair_index; /* in the caller's order */
    int swapped;    /* the caller gave b first */
    double margin;
} pair_record;

/* What a candidate waits for. The first three are in the order of their phases. */
enum { CANDIDATE_CULL, CANDIDATE_WARM, CANDIDATE_COLD, CANDIDATE_DONE, CANDIDATE_FAILED };

#define CLOSED_FORM_GROUP (~0ULL) /* spheres, capsules and planes */

/* A pair that the broad phase found. Its reals follow it. */
typedef struct {
    int a, b;       /* the geoms, of which b is the greater */
    int pair_index; /* among the listed pairs, or -1 */
    short stage;
    short point_count;        /* of its contacts, once it is done */
    unsigned long long group; /* that the candidates of one vector share */
} candidate_header;

/* A contact point is its position, and then its signed distance. */
enum { CONTACT_GAP = 3, CONTACT_POINT_VALUES = 4 };

/* A candidate's reals: the normal from a to b and the margin; the warm state; and for each point
 * its position and signed distance. The pair cache keeps only the header and the warm state. */
enum {
    CANDIDATE_NORMAL = 0,
    CANDIDATE_MARGIN = 3,
    CANDIDATE_WARM_STATE = 4,
    CANDIDATE_POINTS = CANDIDATE_WARM_STATE + WARM_VALUES
};

typedef struct {
    int pairs_found;     /* by the broad phase */
    int candidate_count; /* those of them that there is room for */
    int convex_count;    /* those of them that have no closed form */
    int cached_count;    /* pairs in the cache, from the last step */
    int plane_count;     /* geoms that the BVH leaves out */
} environment_record;

/* The integers of one pair in the dense mode, and its reals. The rows are those of the shape table.
 */
enum { DENSE_ROW_A, DENSE_ROW_B, DENSE_STATUS, DENSE_INTEGERS };
enum {
    DENSE_POSITION = 0,
    DENSE_ROTATION = 3,
    DENSE_SIZE = 12,
    DENSE_SIDE = 16, /* the same again for b */
    DENSE_WARM = 32,
    DENSE_MEASURE = DENSE_WARM + WARM_VALUES,
    DENSE_GRADIENT,                      /* a's, and b's */
    DENSE_HESSIAN = DENSE_GRADIENT + 12, /* a's, b's and the mixed block */
    DENSE_VALUES = DENSE_HESSIAN + 108
};

typedef struct {
    int phase;
    int level;                /* of the BVH, for PHASE_BVH_LEVEL */
    int sort_step, sort_span; /* a bitonic step's distance and run */
    int env_count, item_count, geom_count;
    int rotation_format, max_points;
    int own_frames_keep_sizes, pairs_only, mujoco_signs, pad;
    float manifold_angle;
    double least_friction, least_time_constant;
    body_fields geoms;
    field active, reset, frictions[FRICTIONS], friction_ratio, solver_parameters;

    /* Constant. */
    const geom_record *geom_records;
    const pair_record *pairs;           /* the listed ones */
    const unsigned long long *excluded; /* sorted: the lesser link, shifted, and the greater */
    int pair_count, excluded_count;

    /* The workspace. */
    field lower, upper, center, radius, axis, geom_status;
    environment_record *environments;
    char *candidates, *pair_cache;
    long long candidate_bytes, cached_pair_bytes; /* of one */
    int max_pairs;
    int level_count;
    int level_start[BVH_MAX_LEVELS + 1]; /* in nodes; leaves first, padded to BVH_FAN_OUT */
    int key_count;                       /* a power of two */
    unsigned long long *keys;            /* BVH_KEY_BUFFERS of key_count for each environment */
    void *bvh_nodes, *bvh_frames;
    int *offsets; /* of each geom's candidates */

    /* Written. */
    int max_contacts;
    field contact_count, contacts_needed, pairs_needed, status;
    field contact_geoms[2], contact_links[2], contact_pair, position, normal, penetration;
    field contact_frictions[FRICTIONS], contact_parameters;

    /* The dense mode. */
    int dof_count;
    const unsigned char *moves; /* [link][dof]: whether that one moves the link */
    const int *dof_groups;
    field dense, dense_integers;
    field angular, linear, link_jacobians, root_center;      /* read */
    field value, pair_status, joint_gradient, joint_hessian; /* written */
} scene_job;

#endif

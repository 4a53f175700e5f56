/* Scenes: from a simulator's geoms to its contacts, for every environment in one call. In these
 * fields pair_stride steps over whatever they list: geoms, links, degrees of freedom or contacts.
 */
#ifndef ABUT_SCENE_H
#define ABUT_SCENE_H

#include "abut/bounds.h"

#define ABUT_MAX_GEOMS (1 << 22)

/* The simulator whose conventions a scene follows. */
typedef enum abut_host { ABUT_HOST_GENESIS = 0, ABUT_HOST_MUJOCO = 1 } abut_host;

typedef enum abut_broad_phase {
    ABUT_BROAD_PHASE_AUTO = 0,
    ABUT_BROAD_PHASE_LIST = 1, /* tests every pair that the filters leave */
    ABUT_BROAD_PHASE_TREE = 2  /* a BVH, which gives the same pairs in the same order */
} abut_broad_phase;

/* How two frictions make one, and two sets of solver parameters. The numbers are those of MuJoCo's
 * opt.fricmix and opt.solmix. In series, the two geoms are springs, and the softer counts for more.
 */
typedef enum abut_friction_mix {
    ABUT_FRICTION_MIX_GREATER = 0,
    ABUT_FRICTION_MIX_GEOMETRIC = 1, /* the root of the product */
    ABUT_FRICTION_MIX_LESSER = 2
} abut_friction_mix;
typedef enum abut_solver_mix {
    ABUT_SOLVER_MIX_MEAN = 0,
    ABUT_SOLVER_MIX_SERIES = 1
} abut_solver_mix;

/* What never changes. It lies in host memory, and is read only when the scene is made. */
typedef struct abut_scene_info {
    size_t struct_size;
    int64_t n_geoms, n_envs;  /* both 1 by default */
    abut_precision precision; /* of the reals here, and of every step's */
    abut_host host;           /* the simulator whose numbers `type` and `data` hold */

    /* A geom is row shape_idx of `shapes`. Where that is negative, or there is no table, it is what
     * its type and data say; a mesh or a terrain is then refused. Without shape_idx, geom i is row
     * i. A geom that no filter lets collide is not looked at. */
    const abut_shapes *shapes;
    abut_field shape_idx, type; /* int32 */
    abut_field data;            /* [3]: Genesis's geoms_info.data, or MuJoCo's geom_size */

    /* Two geoms are dropped if their links are welded together, or are both fixed, or are parent
     * and child of which neither is fixed, or are excluded; or if neither's contype meets the
     * other's conaffinity. */
    abut_field link_idx;             /* int32: each geom is its own link by default */
    abut_field contype, conaffinity; /* int32: 1 by default */
    abut_field is_fixed;             /* uint8, by geom */
    abut_field margin; /* by geom; a pair's is the sum of its two. It may be negative */
    int64_t n_links;
    abut_field parent_idx; /* int32, by link: an earlier link; -1 or itself for a root */
    abut_field weld_idx;   /* int32, by link: the link that it moves with, itself by default */
    int64_t keep_parents;  /* if not 0, parent and child are not dropped */
    int64_t n_excluded;
    abut_field excluded; /* int32 [2]: links */

    /* These are kept whatever the filters say. If `pairs_only` is not 0, no others are. */
    int64_t n_pairs, pairs_only;
    abut_field pairs;       /* int32 [2]: geoms */
    abut_field pair_margin; /* in place of the geoms' */

    /* For derivatives by joint coordinates. A link's degrees of freedom are a run, and come after
     * those of its parent. */
    int64_t n_dofs;
    abut_field dof_start, dof_count; /* int32, by link; needed with cdof */
    abut_field root_idx; /* int32, by link: its row of root_com for cdof; itself by default */
    /* int32, by degree of freedom. Those that share a number turn as one rotation vector, as a ball
     * joint's three do. All differ by default. */
    abut_field dof_group;

    /* uint8, by geom. A static geom has one pose for all environments, which abut_scene_set_static
     * gives it, and it keeps the shape that it has here. It counts as fixed, so two of them collide
     * only if they are among the `pairs` above. */
    abut_field is_static;

    /* If this is not 0, a pair's margin is the greater of its geoms', as in MuJoCo before 3.5. */
    int64_t greater_margin;

    /* If the host is MuJoCo, these mix two geoms' materials. All of them come from the geom of the
     * higher priority. At equal priority condim is the greater, and the two rules give the rest. A
     * sol_params is a solref and then a solimp. Their mean is weighted by solmix; but unless both
     * solrefs are positive, it takes the lesser solref. */
    abut_friction_mix friction_mix;
    abut_solver_mix solver_mix;
    abut_field priority, condim; /* int32, by geom: 0 and 3 by default */
    abut_field solmix;           /* by geom: 1 by default */
    /* One of `pairs` whose condim is not 0 has these in place of its geoms' materials. */
    abut_field pair_condim;     /* int32 */
    abut_field pair_friction;   /* [3]: sliding, torsional and rolling */
    abut_field pair_sol_params; /* [7] */
} abut_scene_info;

static inline abut_scene_info abut_default_scene_info(void) {
    abut_scene_info info = ABUT_ZEROED;
    info.struct_size = sizeof info;
    info.n_geoms = info.n_envs = 1;
    return info;
}

typedef struct abut_scene_options {
    size_t struct_size;
    /* GENESIS: the normal is from b to a, and `penetration` is positive in overlap. MUJOCO: both
     * are the other way round. */
    abut_host signs;
    abut_broad_phase broad_phase;
    double margin; /* added to every pair's. Contacts this far apart are kept, as they are */
    double manifold_angle; /* as in abut_pairs_state, but 0.2 by default */
    int64_t max_points;    /* for each pair, 4 by default */
    int64_t max_pairs;     /* that one environment's mid phase may leave; 0 chooses */
    int64_t dense;         /* if not 0, makes room for abut_scene_measure and abut_scene_sweep */
    /* The floors of sliding friction and of sol_params[0]: 0.01 and 0. MuJoCo's own are 1e-5 and 0.
     */
    double least_friction, least_time_constant;
} abut_scene_options;

static inline abut_scene_options abut_default_scene_options(void) {
    abut_scene_options options = ABUT_ZEROED;
    options.struct_size = sizeof options;
    options.manifold_angle = 0.2;
    options.max_points = 4;
    options.least_friction = 0.01;
    return options;
}

/* An environment's status also holds the ABUT_STATUS_ failures of its geoms and pairs. Those give
 * no contacts, and the rest of it is unaffected. */
enum {
    ABUT_STATUS_CONTACTS_FULL = 1 << 12, /* the deepest were kept; see n_contacts_needed */
    ABUT_STATUS_PAIRS_FULL = 1 << 13     /* the last pairs were not looked at; see n_pairs_needed */
};

/* Contacts come in order of geom_a, then geom_b, which is the greater, and the deepest of a pair
 * first. The names are those of Genesis's contact_data. */
typedef struct abut_collisions_state {
    size_t struct_size;
    int64_t max_contacts; /* that each environment has room for */
    int64_t pad; /* if not 0, the rest of that room gets -1 for indices and 0 for reals, and a
                    skipped environment gets no contacts */
    abut_field n_contacts, n_contacts_needed, n_pairs_needed, status; /* int32, by environment */
    abut_field geom_a, geom_b, link_a, link_b;                        /* int32 */
    abut_field pair_idx;    /* int32: its place in abut_scene_pairs, or -1 if there is no list */
    abut_field pos, normal; /* [3]; the position is midway between the surfaces */
    abut_field penetration;
    /* For Genesis each friction is the greater, after the ratios, and sol_params is the mean. For
     * MuJoCo, see abut_scene_info. */
    abut_field friction, friction_torsional, friction_rolling;
    abut_field sol_params; /* [7] */
    abut_field condim;     /* int32; only if the host is MuJoCo */
    abut_field tape;       /* [abut_tape_size]: private numbers that derivatives.h's calls need */
    abut_field warm; /* [geoms.warm_size], by environment, active or not. It may be geoms.warm */
} abut_collisions_state;

/* How many reals one contact's tape holds. A later release may need more. */
ABUT_API int abut_tape_size(void);

/* The geoms.warm_size that has room for this many of an environment's candidates. Any more start
 * cold. Those with a plane, of spheres and capsules, or of two boxes need no room. */
ABUT_API int64_t abut_scene_warm_size(int32_t n_pairs);

static inline abut_collisions_state abut_default_collisions(void) {
    abut_collisions_state collisions = ABUT_ZEROED;
    collisions.struct_size = sizeof collisions;
    return collisions;
}

/* Each degree of freedom's unit twist, in world axes, about a point that each link names. */
typedef struct abut_joints_state {
    size_t struct_size;
    abut_field cdof_ang, cdof_vel; /* [3], by degree of freedom */
    abut_field link_jacobians;     /* in their place: [6][n_dofs] by link, the angular rows first */
    abut_field root_com;           /* [3], by link; the world's origin by default */
} abut_joints_state;

static inline abut_joints_state abut_default_joints(void) {
    abut_joints_state joints = ABUT_ZEROED;
    joints.struct_size = sizeof joints;
    return joints;
}

/* One for each of abut_scene_pairs. Two planes, or a pair with an absent geom, have
 * ABUT_STATUS_BAD_SHAPE. */
typedef struct abut_measures_state {
    size_t struct_size;
    int64_t distance;             /* if not 0, the value is the signed distance, and otherwise α */
    abut_field value, status;     /* the second is int32 */
    abut_field d_value, dd_value; /* [n_dofs] and [n_dofs][n_dofs], by the joint coordinates */
    abut_field normal, witness_a, witness_b; /* [3], in the world; from the pair's first geom */
    /* If `has_cutoff` is not 0, a pair whose value would be at least `cutoff` has that for its
     * value, and zeros for all else. Most such distances are then not solved for. */
    int64_t has_cutoff;
    double cutoff;
} abut_measures_state;

static inline abut_measures_state abut_default_measures(void) {
    abut_measures_state measures = ABUT_ZEROED;
    measures.struct_size = sizeof measures;
    return measures;
}

/* Owns the warm states and all the memory that a step needs, on the context's back end. It takes
 * one call at a time, and the context must outlive it. On CUDA each call's work follows the last
 * one's, even on another stream. A captured graph is not put in that order. */
typedef struct abut_scene abut_scene;

ABUT_API abut_scene *abut_scene_create(abut_context *context, const abut_scene_info *info,
                                       const abut_scene_options *options, abut_error *error);

/* Accepts NULL. Work that it put on a stream must have finished. */
ABUT_API void abut_scene_destroy(abut_scene *scene);

/* The poses of some of a scene's static geoms, in host memory and in the scene's precision. */
typedef struct abut_static_state {
    size_t struct_size;
    int64_t n_geoms;
    abut_rotation_format rotation_format;
    abut_field geom_idx; /* int32; required. Of a geom that is there twice, the last pose holds */
    abut_field pos, rot; /* [3], and [4] or [9]; the identity by default */
} abut_static_state;

static inline abut_static_state abut_default_static(void) {
    abut_static_state poses = ABUT_ZEROED;
    poses.struct_size = sizeof poses;
    return poses;
}

/* Moves static geoms, which start at the identity. The others stay where they are, and if a pose is
 * refused, all do. It builds their BVH again, so it is not meant for every step. On CUDA it follows
 * the work on the stream and waits for it; a captured step then sees the new poses. */
ABUT_API abut_result abut_scene_set_static(abut_scene *scene, const abut_static_state *poses,
                                           void *stream, abut_error *error);

/* The warm states decide the last bits of a step's results. These two calls keep them as bytes in
 * host memory, so that steps can be played again to the bit. On CUDA they follow the work on the
 * stream and wait for it.
 *
 * The first sets `size` to the bytes that it needs, and writes them if that is at most `capacity`.
 * The second takes those of a scene with the same geoms, environments and precision. Those of
 * another release may leave the scene cold, and so does a size of 0. */
ABUT_API abut_result abut_scene_save(const abut_scene *scene, void *saved, size_t capacity,
                                     size_t *size, void *stream, abut_error *error);
ABUT_API abut_result abut_scene_restore(abut_scene *scene, const void *saved, size_t size,
                                        void *stream, abut_error *error);

/* Writes up to `capacity` of the listed pairs of geoms, and returns how many there are. They are
 * info.pairs, in order, and then those that the filters leave. The second kind are listed only if
 * they are few enough to test one by one, or if options.dense is set. */
ABUT_API int64_t abut_scene_pairs(const abut_scene *scene, int32_t (*pairs)[2], int64_t capacity);

/* One step: the broad, mid and narrow phases, and each environment's contacts.
 *
 * A step allocates nothing, and on CUDA only puts work on the stream. Its fields are where
 * abut_allocate's memory is. geoms.shape_idx names rows of info.shapes. If info.host is MuJoCo,
 * geoms.size is a geom_size, and does not apply to polytopes unless geoms.sizes_scale_meshes is
 * set. */
ABUT_API abut_result abut_scene_collide(abut_scene *scene, const abut_geoms_state *geoms,
                                        const abut_collisions_state *collisions,
                                        const abut_solve_options *options, abut_error *error);

/* The dense mode, for planners: the measure of every listed pair, near or far, which is its α or
 * its signed distance. `joints` is needed only for derivatives. */
ABUT_API abut_result abut_scene_measure(abut_scene *scene, const abut_geoms_state *geoms,
                                        const abut_joints_state *joints,
                                        const abut_measures_state *measures,
                                        const abut_solve_options *options, abut_error *error);

#endif

/* Robots, for planners: from joint coordinates to collision checks, costs and their gradients. */
#ifndef ABUT_ROBOT_H
#define ABUT_ROBOT_H

#include "abut/contact.h"

/* The most joints that move, of which a free joint counts as four, and the most pairs of geoms. */
#define ABUT_MAX_ROBOT_JOINTS 128
#define ABUT_MAX_ROBOT_PAIRS (1 << 22)

/* The numbers are those of Genesis's JOINT_TYPE. */
typedef enum abut_joint_type {
    ABUT_JOINT_FIXED = 0,
    ABUT_JOINT_REVOLUTE = 1,  /* one coordinate, in radians */
    ABUT_JOINT_PRISMATIC = 2, /* one */
    ABUT_JOINT_SPHERICAL = 3, /* four: a quaternion (w, x, y, z), which need not be unit */
    /* Seven: a position and such a quaternion, which are the link's pose on its parent. The link's
     * own `pos` and `quat` are not used. */
    ABUT_JOINT_FREE = 4
} abut_joint_type;

/* A robot's constant tables, in host memory, with reals in float64 and quaternions as (w, x, y, z).
 * They are read only when the robot is made. A position that is absent is the origin, and a
 * quaternion the identity. */
typedef struct abut_robot_info {
    size_t struct_size;
    int64_t n_qs; /* the count of joint coordinates */

    int64_t n_links;
    abut_field links_parent_idx;      /* int32: an earlier link, or -1 for the world; required */
    abut_field links_pos, links_quat; /* [3] and [4]: on its parent, with its joints at zero */

    /* A link's joints move it one after the other, and come after those of all earlier links. */
    int64_t n_joints;
    abut_field joints_link_idx, joints_type; /* int32; required */
    abut_field joints_q_start;               /* int32: its first coordinate; required */
    abut_field joints_pos;                   /* [3]: its anchor, in the link's frame */
    abut_field joints_axis;                  /* [3], in the link's frame; z by default */
    /* A revolute or a prismatic joint moves by multiplier × coordinate + offset: 1 and 0 by
     * default. One that mimics another has the same q_start. One whose q_start is -1 is locked at
     * its offset. */
    abut_field joints_multiplier, joints_offset;

    const abut_shapes *shapes; /* it must outlive the robot; required if there are geoms */
    int64_t n_geoms;
    abut_field geoms_shape_idx;       /* int32: geom i is row i by default */
    abut_field geoms_link_idx;        /* int32: -1, which is the default, is the world */
    abut_field geoms_pos, geoms_quat; /* [3] and [4], on the link */
    /* The last so many geoms are obstacles, which are on the world. A call may give their poses. */
    int64_t n_obstacles;

    /* Every geom that moves is paired with every obstacle. Two other geoms are paired unless their
     * links cannot move against each other, or are excluded, or are adjacent. Links are adjacent if
     * only joints and links with no geoms are between them. */
    int64_t keep_adjacent; /* if not 0, adjacent links are paired too */
    int64_t n_excluded;
    abut_field excluded; /* int32 [2]: links */
    /* If this is not 0, `pairs` takes the place of all those that have no obstacle. Any whose
     * geoms cannot move against each other are still left out. */
    int64_t pairs_only, n_pairs;
    abut_field pairs; /* int32 [2]: geoms */
} abut_robot_info;

static inline abut_robot_info abut_default_robot_info(void) {
    abut_robot_info info = ABUT_ZEROED;
    info.struct_size = sizeof info;
    return info;
}

/* It never changes, so any number of calls may use it at once, on any back end and in either
 * precision. */
typedef struct abut_robot abut_robot;

/* Returns NULL with `error` set on failure. */
ABUT_API abut_robot *abut_robot_create(const abut_robot_info *info, abut_error *error);

/* Accepts NULL. Work that it put on a stream must have finished. */
ABUT_API void abut_robot_destroy(abut_robot *robot);

/* Writes up to `capacity` of its pairs of geoms, and returns how many there are. */
ABUT_API int64_t abut_robot_pairs(const abut_robot *robot, int32_t (*pairs)[2], int64_t capacity);

/* n_configurations × n_envs of them. In all fields below pair_stride steps over configurations. */
typedef struct abut_configurations_state {
    size_t struct_size;
    int64_t n_configurations, n_envs; /* both 1 by default */
    abut_precision precision;
    abut_rotation_format rotation_format; /* of the obstacles */
    abut_field q;                         /* [n_qs]; required */
    /* [n_qs]. Given this, each item is the straight segment from q to here, and each pair counts
     * with its least distance on that, as in sweep.h. For a path's segments it is q, one knot on.
     */
    abut_field q_end;
    /* [n_obstacles][3], and [n_obstacles][4] or [9]: those of the robot's info by default. */
    abut_field obstacles_pos, obstacles_rot;
} abut_configurations_state;

static inline abut_configurations_state abut_default_configurations(void) {
    abut_configurations_state configurations = ABUT_ZEROED;
    configurations.struct_size = sizeof configurations;
    configurations.n_configurations = configurations.n_envs = 1;
    return configurations;
}

typedef struct abut_links_state {
    size_t struct_size;
    abut_field status;    /* int32: ABUT_STATUS_BAD_POSE if a coordinate is bad */
    abut_field pos, quat; /* [n_links][3] and [n_links][4], in the world */
    /* [n_links][6][n_qs]: its angular velocity and then its origin's, in the world's axes. */
    abut_field jacobians;
} abut_links_state;

static inline abut_links_state abut_default_links(void) {
    abut_links_state links = ABUT_ZEROED;
    links.struct_size = sizeof links;
    return links;
}

/* An item that has failed is not free, and has a NaN value and zero gradients. */
typedef struct abut_checks_state {
    size_t struct_size;
    abut_field status;  /* int32: ABUT_STATUS_ failures */
    abut_field is_free; /* uint8; only of abut_robot_is_free */
    /* int32: of abut_robot_pairs, the first that collides, or for a clearance the nearest; or -1.
     */
    abut_field pair_idx;
    abut_field value;                /* the clearance or the cost */
    abut_field d_value, d_value_end; /* [n_qs]: by q and by q_end */
    abut_field d_value_obstacles;    /* [n_obstacles][6]: by their body twists [ω; v] */
} abut_checks_state;

static inline abut_checks_state abut_default_checks(void) {
    abut_checks_state checks = ABUT_ZEROED;
    checks.struct_size = sizeof checks;
    return checks;
}

/* A configuration's pairs that are nearer than a cutoff, in the order of abut_robot_pairs. A slot
 * that is not in use has -1 for its pair, the cutoff for its distance, and zeros for all else. */
typedef struct abut_near_pairs_state {
    size_t struct_size;
    int64_t max_pairs; /* the slots that each configuration has */
    /* int32. If more pairs are near than there are slots, the last are left out, and the status has
     * ABUT_STATUS_PAIRS_FULL. */
    abut_field status, n_pairs, n_pairs_needed;
    abut_field pair_idx;                     /* int32 [max_pairs] */
    abut_field distance;                     /* [max_pairs] */
    abut_field normal, witness_a, witness_b; /* [max_pairs][3], in the world; from a to b */
    abut_field d_distance;                   /* [max_pairs][n_qs] */
    abut_field dd_distance;                  /* [max_pairs][n_qs][n_qs] */
    abut_field d_distance_obstacle; /* [max_pairs][6]: by the body twist of b, if it is one */
} abut_near_pairs_state;

static inline abut_near_pairs_state abut_default_near_pairs(void) {
    abut_near_pairs_state near = ABUT_ZEROED;
    near.struct_size = sizeof near;
    return near;
}

/* Each of these runs where its arrays are, as abut_contact does, and allocates nothing. */

/* Forward kinematics. It takes no q_end. */
ABUT_API abut_result abut_robot_link_poses(abut_context *context, const abut_robot *robot,
                                           const abut_configurations_state *configurations,
                                           const abut_links_state *links,
                                           const abut_solve_options *options, abut_error *error);

/* Whether every pair's distance is positive. For a segment, that it is free is a proof. */
ABUT_API abut_result abut_robot_is_free(abut_context *context, const abut_robot *robot,
                                        const abut_configurations_state *configurations,
                                        const abut_checks_state *checks,
                                        const abut_solve_options *options, abut_error *error);

/* The least signed distance of any pair, or the cutoff if that is less. */
ABUT_API abut_result abut_robot_clearance(abut_context *context, const abut_robot *robot,
                                          const abut_configurations_state *configurations,
                                          double cutoff, const abut_checks_state *checks,
                                          const abut_solve_options *options, abut_error *error);

/* The sum over the pairs of max(margin - distance, 0)². */
ABUT_API abut_result abut_robot_cost(abut_context *context, const abut_robot *robot,
                                     const abut_configurations_state *configurations, double margin,
                                     const abut_checks_state *checks,
                                     const abut_solve_options *options, abut_error *error);

/* The constraints of an SQP or an interior-point solver. It takes no q_end. */
ABUT_API abut_result abut_robot_near_pairs(abut_context *context, const abut_robot *robot,
                                           const abut_configurations_state *configurations,
                                           double cutoff, const abut_near_pairs_state *near,
                                           const abut_solve_options *options, abut_error *error);

#endif

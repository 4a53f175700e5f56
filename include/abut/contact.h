/* Growth contact: the least common scale α at which two bodies, each scaled about its own centre,
 * share a point. */
#ifndef ABUT_CONTACT_H
#define ABUT_CONTACT_H

#include "abut/context.h"
#include "abut/core.h"
#include "abut/shapes.h"

/* The most pairs in one call, and the most points in one contact manifold. */
#define ABUT_MAX_BATCH ((int64_t)1 << 37)
#define ABUT_MAX_POINTS 8

typedef enum abut_precision { ABUT_FLOAT64 = 0, ABUT_FLOAT32 = 1 } abut_precision;

typedef enum abut_rotation_format {
    ABUT_ROTATION_WXYZ = 0, /* quaternions, which need not be unit */
    ABUT_ROTATION_XYZW = 1,
    ABUT_ROTATION_MATRIX = 2 /* body to world, by rows; orthonormal to within 1e-3 */
} abut_rotation_format;

/* A pair's status is a set of these flags. */
enum {
    /* Failures. The pair's values are NaN, its derivatives zero and its warm state cold. */
    ABUT_STATUS_BAD_POSE = 1 << 0,  /* not finite, a zero quaternion, or not a rotation matrix */
    ABUT_STATUS_BAD_SHAPE = 1 << 1, /* an index outside the table, invalid sizes, or two planes */
    ABUT_STATUS_NOT_CONVERGED = 1 << 2,
    ABUT_STATUS_FAILED = 0xff, /* the mask of all failures */
    /* Remarks on a result that can be trusted. */
    ABUT_STATUS_COINCIDENT = 1 << 8, /* α = 0; the rest is the limit as b nears along a's +z */
    ABUT_STATUS_WITNESS_JACOBIAN_INVALID = 1 << 9, /* flat on flat: the point is one of many */
    ABUT_STATUS_NORMAL_JACOBIAN_INVALID = 1 << 10, /* the normal is one of many */
    ABUT_STATUS_DEEP = 1 << 11 /* this depth parts the bodies, but a lesser one might too */
};

/* The input: n_pairs × n_envs pairs of bodies. Fields hold reals of the given precision unless they
 * say otherwise, and all lie in host memory or all on one GPU. */
typedef struct abut_pairs_state {
    size_t struct_size;
    int64_t n_pairs, n_envs; /* both 1 by default */
    abut_precision precision;
    abut_rotation_format rotation_format;
    const abut_shapes *shapes_a, *shapes_b; /* required; they may be the same table */
    abut_field index_a, index_b;            /* int32: the row of the table; 0 by default */
    abut_field pos_a, pos_b;                /* [3]: the origin by default */
    abut_field rot_a, rot_b;                /* [4] or [9]: the identity by default */
    abut_field size_a, size_b; /* [abut_shapes_size_count]: the table's sizes by default */
    abut_field warm;           /* [abut_warm_size]: from an earlier solve; zeros are cold */
    int64_t max_points;        /* K, for each manifold: from 1 to ABUT_MAX_POINTS, 4 by default */
    /* The tilt in radians, up to 0.5, that still lets a face or edge into the manifold: 0.02. */
    double manifold_angle;
} abut_pairs_state;

static inline abut_pairs_state abut_default_pairs(void) {
    abut_pairs_state pairs = ABUT_ZEROED;
    pairs.struct_size = sizeof pairs;
    pairs.n_pairs = pairs.n_envs = 1;
    pairs.max_points = 4;
    pairs.manifold_angle = 0.02;
    return pairs;
}

/* The output. Points and normals are in the frame that the poses were given in. Fields must not
 * overlap each other or the input, except that `warm` may be the input's own. */
typedef struct abut_contacts_state {
    size_t struct_size;
    abut_field alpha;                /* below 1 overlapping, 1 touching, above 1 apart */
    abut_field point;                /* [3]: where the scaled bodies touch */
    abut_field normal;               /* [3]: unit, from a to b */
    abut_field witness_a, witness_b; /* [3]: the point, taken back to each real surface */
    abut_field gap;                  /* (1 - 1/α) |r|, where r joins the centres */
    abut_field separation;           /* (1 - 1/α) r·normal */
    abut_field multipliers;          /* [2]: λa and λb */
    abut_field iterations;           /* int32: the solver's evaluations of the two shapes */
    abut_field status;               /* int32: ABUT_STATUS_ flags */
    abut_field ok;                   /* uint8: 1 if the values can be trusted */
    abut_field warm;                 /* [abut_warm_size]: for the next solve */

    /* [components][6]: by b's body twist ξ = [ω; v], applied as g Exp(ξ), with a held still. */
    abut_field d_alpha, d_point, d_normal, d_witness_a, d_witness_b, d_gap, d_separation;
    abut_field d_multipliers;
    /* The same by a's body twist, with b held still. */
    abut_field d_alpha_a, d_point_a, d_normal_a, d_witness_a_a, d_witness_b_a, d_gap_a;
    abut_field d_separation_a, d_multipliers_a;

    /* [6][6]: blocks of the Hessian of α(ga Exp(ξa), gb Exp(ξb)). The last has a's rows. */
    abut_field dd_alpha, dd_alpha_a, dd_alpha_ab;
    abut_field d_alpha_size_a, d_alpha_size_b; /* [abut_shapes_size_count] */

    /* The contact manifold. The deepest point is first, and is repeated to pad it to K points. */
    abut_field manifold_count;  /* int32 */
    abut_field manifold_dim;    /* int32: 0 for a point, 1 for a line and 2 for an area */
    abut_field normal_cone_dim; /* int32: the same for the set of normals */
    abut_field manifold_points, manifold_witness_a, manifold_witness_b; /* [K][3] */
    abut_field manifold_gap;                                            /* [K] */
    /* [K][components][6] */
    abut_field d_manifold_points, d_manifold_witness_a, d_manifold_witness_b, d_manifold_gap;
    abut_field d_manifold_points_a, d_manifold_witness_a_a, d_manifold_witness_b_a,
        d_manifold_gap_a;

    /* By each body's sizes: [components][abut_shapes_size_count], after [K] for the manifold's.
     * Between two smooth shapes these take a solve of their own, which is several times slower. */
    abut_field d_point_size_a, d_normal_size_a, d_witness_a_size_a, d_witness_b_size_a;
    abut_field d_point_size_b, d_normal_size_b, d_witness_a_size_b, d_witness_b_size_b;
    abut_field d_gap_size_a, d_gap_size_b, d_separation_size_a, d_separation_size_b;
    abut_field d_manifold_points_size_a, d_manifold_witness_a_size_a, d_manifold_witness_b_size_a;
    abut_field d_manifold_points_size_b, d_manifold_witness_a_size_b, d_manifold_witness_b_size_b;
    abut_field d_manifold_gap_size_a, d_manifold_gap_size_b;

    /* int32: the part or the triangle of each body that the result is for; see composites.h. It is
     * -1 for a convex body, and in a pair that has failed. */
    abut_field part_a, part_b;
} abut_contacts_state;

static inline abut_contacts_state abut_default_contacts(void) {
    abut_contacts_state contacts = ABUT_ZEROED;
    contacts.struct_size = sizeof contacts;
    return contacts;
}

/* A loss's gradient by each output (read; zero by default), and by each body's pose (written): as
 * a body twist, or in the pose's own numbers. */
typedef struct abut_contact_gradients {
    size_t struct_size;
    abut_field alpha, point, normal, witness_a, witness_b, gap, separation, multipliers;
    abut_field manifold_points, manifold_witness_a, manifold_witness_b, manifold_gap;
    abut_field twist_a, twist_b; /* [6] */
    abut_field pos_a, pos_b;     /* [3] */
    abut_field rot_a, rot_b;     /* [4] or [9], through the normalisation of the rotation given */
} abut_contact_gradients;

static inline abut_contact_gradients abut_default_contact_gradients(void) {
    abut_contact_gradients gradients = ABUT_ZEROED;
    gradients.struct_size = sizeof gradients;
    return gradients;
}

/* How many reals one pair's warm state holds. Their meaning is private, and a stale or garbled
 * state costs only time. */
ABUT_API int abut_warm_size(void);

/* Solves every pair. On CUDA it only puts work on the stream. A NULL context is the fastest CPU
 * back end on the calling thread, and NULL options are the defaults. What it returns is about the
 * call: each pair has its own status. */
ABUT_API abut_result abut_contact(abut_context *context, const abut_pairs_state *pairs,
                                  const abut_contacts_state *contacts,
                                  const abut_solve_options *options, abut_error *error);

/* The vector-Jacobian product, which never forms the Jacobians. Given the warm state that the solve
 * of the same poses wrote, it costs about one evaluation. */
ABUT_API abut_result abut_contact_vjp(abut_context *context, const abut_pairs_state *pairs,
                                      const abut_contact_gradients *gradients,
                                      const abut_solve_options *options, abut_error *error);

#endif

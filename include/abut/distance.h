/* Signed distance: the Euclidean distance of two bodies that are apart, and minus the least
 * translation that parts two that overlap. All that is not said here is as in contact.h. */
#ifndef ABUT_DISTANCE_H
#define ABUT_DISTANCE_H

#include "abut/contact.h"

typedef struct abut_distances_state {
    size_t struct_size;
    abut_field distance;
    abut_field point;                /* [3]: midway between the witnesses */
    abut_field normal;               /* [3]: unit, from a to b */
    abut_field witness_a, witness_b; /* [3]: witness_b - witness_a = distance normal */
    abut_field iterations, status, ok, warm;

    abut_field d_distance, d_point, d_normal, d_witness_a, d_witness_b;
    abut_field d_distance_a, d_point_a, d_normal_a, d_witness_a_a, d_witness_b_a;
    abut_field dd_distance, dd_distance_a, dd_distance_ab;
    abut_field d_distance_size_a, d_distance_size_b;

    /* Each point's gap is its own signed distance along the normal. */
    abut_field manifold_count, manifold_dim, normal_cone_dim;
    abut_field manifold_points, manifold_witness_a, manifold_witness_b, manifold_gap;
    abut_field d_manifold_points, d_manifold_witness_a, d_manifold_witness_b, d_manifold_gap;
    abut_field d_manifold_points_a, d_manifold_witness_a_a, d_manifold_witness_b_a,
        d_manifold_gap_a;

    abut_field d_point_size_a, d_normal_size_a, d_witness_a_size_a, d_witness_b_size_a;
    abut_field d_point_size_b, d_normal_size_b, d_witness_a_size_b, d_witness_b_size_b;
    abut_field d_manifold_points_size_a, d_manifold_witness_a_size_a, d_manifold_witness_b_size_a;
    abut_field d_manifold_points_size_b, d_manifold_witness_a_size_b, d_manifold_witness_b_size_b;
    abut_field d_manifold_gap_size_a, d_manifold_gap_size_b;

    abut_field part_a, part_b;
} abut_distances_state;

static inline abut_distances_state abut_default_distances(void) {
    abut_distances_state distances = ABUT_ZEROED;
    distances.struct_size = sizeof distances;
    return distances;
}

typedef struct abut_distance_gradients {
    size_t struct_size;
    abut_field distance, point, normal, witness_a, witness_b;
    abut_field manifold_points, manifold_witness_a, manifold_witness_b, manifold_gap;
    abut_field twist_a, twist_b, pos_a, pos_b, rot_a, rot_b;
} abut_distance_gradients;

static inline abut_distance_gradients abut_default_distance_gradients(void) {
    abut_distance_gradients gradients = ABUT_ZEROED;
    gradients.struct_size = sizeof gradients;
    return gradients;
}

/* Solves every pair, by GJK where the bodies are apart and by EPA where they overlap. */
ABUT_API abut_result abut_distance(abut_context *context, const abut_pairs_state *pairs,
                                   const abut_distances_state *distances,
                                   const abut_solve_options *options, abut_error *error);

/* The vector-Jacobian product, as abut_contact_vjp. */
ABUT_API abut_result abut_distance_vjp(abut_context *context, const abut_pairs_state *pairs,
                                       const abut_distance_gradients *gradients,
                                       const abut_solve_options *options, abut_error *error);

#endif

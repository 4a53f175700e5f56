/* The derivatives of a scene's contacts: of their pos, normal and penetration, by the geoms' poses
 * and sizes, or by the joint coordinates.
 *
 * Each call takes the `geoms` that a step was given, and the `collisions` that it wrote. Of those
 * it reads n_contacts, geom_a, geom_b, pos, normal and tape, which are all required. It reads
 * nothing that a step leaves in the scene, and changes no warm state, so the scene may have stepped
 * on. It does use the scene's memory, and so counts as the scene's one call at a time.
 *
 * Static geoms are constants, and must be where they were for the step. Contacts that do not belong
 * to these geoms get derivatives of NaN. An environment that is not active has no contacts. Nothing
 * is allocated, and on CUDA work is only put on the stream. */
#ifndef ABUT_DERIVATIVES_H
#define ABUT_DERIVATIVES_H

#include "abut/scene.h"

/* Tangents, or a loss's gradients. Those that are read are zero by default. */
typedef struct abut_scene_derivatives {
    size_t struct_size;
    /* By contact, as in abut_collisions_state. */
    abut_field pos, normal; /* [3] */
    abut_field penetration;
    /* By geom, with the rows and components of abut_geoms_state's pos, rot and size. A rotation's
     * is in its own numbers, through its normalisation. */
    abut_field geom_pos, geom_rot, geom_size;
} abut_scene_derivatives;

static inline abut_scene_derivatives abut_default_scene_derivatives(void) {
    abut_scene_derivatives derivatives = ABUT_ZEROED;
    derivatives.struct_size = sizeof derivatives;
    return derivatives;
}

/* The vector-Jacobian product. It reads the gradients by the contacts, and writes those by every
 * geom. */
ABUT_API abut_result abut_scene_vjp(abut_scene *scene, const abut_geoms_state *geoms,
                                    const abut_collisions_state *collisions,
                                    const abut_scene_derivatives *gradients,
                                    const abut_solve_options *options, abut_error *error);

/* The Jacobian-vector product. It reads the geoms' tangents, and writes the contacts'. The rest of
 * their room gets zeros if collisions.pad is set. */
ABUT_API abut_result abut_scene_jvp(abut_scene *scene, const abut_geoms_state *geoms,
                                    const abut_collisions_state *collisions,
                                    const abut_scene_derivatives *tangents,
                                    const abut_solve_options *options, abut_error *error);

/* By contact, and padded as abut_scene_jvp's results are. */
typedef struct abut_scene_jacobians_state {
    size_t struct_size;
    int64_t n_dofs;             /* the columns of joints.link_jacobians; 0 for info.n_dofs */
    abut_field d_pos, d_normal; /* [3][n_dofs] */
    abut_field d_penetration;   /* [n_dofs] */
} abut_scene_jacobians_state;

static inline abut_scene_jacobians_state abut_default_scene_jacobians(void) {
    abut_scene_jacobians_state jacobians = ABUT_ZEROED;
    jacobians.struct_size = sizeof jacobians;
    return jacobians;
}

/* The Jacobians by the joint coordinates. A contact slides over both bodies as they move, so d_pos
 * is not the Jacobian of a point that is fixed in either. */
ABUT_API abut_result abut_scene_jacobians(abut_scene *scene, const abut_geoms_state *geoms,
                                          const abut_collisions_state *collisions,
                                          const abut_joints_state *joints,
                                          const abut_scene_jacobians_state *jacobians,
                                          const abut_solve_options *options, abut_error *error);

#endif

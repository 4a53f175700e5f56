/* Where bodies are, and their bounds in the world. */
#ifndef ABUT_BOUNDS_H
#define ABUT_BOUNDS_H

#include "abut/contact.h"

/* n_geoms × n_envs bodies. In these fields pair_stride steps over geoms. */
typedef struct abut_geoms_state {
    size_t struct_size;
    int64_t n_geoms, n_envs; /* both 1 by default */
    abut_precision precision;
    abut_rotation_format rotation_format;
    abut_field pos, rot;  /* [3], and [4] or [9] */
    abut_field shape_idx; /* int32: the table's row, or -1 if this environment lacks it */
    abut_field size;      /* as in abut_pairs_state; the table's sizes by default */

    /* For a scene's contacts. Each is 0 by default, and friction_ratio is 1. */
    abut_field friction, friction_torsional, friction_rolling, friction_ratio;
    abut_field sol_params; /* [7] */
    /* uint8, one for each environment. One that is not active is skipped, and all of its outputs
     * are left as they are. One that is reset forgets its warm states. */
    abut_field active, reset;
    /* For a scene that has static geoms, whose rows of pos, rot, shape_idx and size are never read.
     * If this is not 0, those four leave such rows out. n_geoms and the materials still count every
     * geom. */
    int64_t moving_rows_only;
    /* For a scene whose host is MuJoCo. If this is not 0, a polytope's row of `size` is its scale
     * and its radius, as for any other host. */
    int64_t sizes_scale_meshes;
    /* For a scene's contacts: pairs of links that get none in this step, each environment with its
     * own, as a weld that is made at run time needs. A link of -1 makes a pair void. Every
     * candidate is compared with each, so they should be few. */
    int64_t n_excluded;
    abut_field excluded; /* int32 [2] */
    /* For a scene's contacts: each environment's warm state as a value, which collisions.warm gave.
     * It takes the place of the scene's own, so the step's bits depend on its arguments alone.
     * Zeros are cold, and a stale or garbled state costs only time. */
    int64_t warm_size; /* of this field and that one; see abut_scene_warm_size */
    abut_field warm;   /* [warm_size] */
} abut_geoms_state;

static inline abut_geoms_state abut_default_geoms(void) {
    abut_geoms_state geoms = ABUT_ZEROED;
    geoms.struct_size = sizeof geoms;
    geoms.n_geoms = geoms.n_envs = 1;
    return geoms;
}

/* A plane's bounds are infinite. Those of a geom that is absent or has failed are NaN. */
typedef struct abut_bounds_state {
    size_t struct_size;
    abut_field aabb_min, aabb_max; /* [3]: the least AABB, widened by a few roundings */
    abut_field center, radius;     /* [3] and 1: a bounding sphere about the body's centre */
    abut_field status;             /* int32: ABUT_STATUS_ failures */
} abut_bounds_state;

static inline abut_bounds_state abut_default_bounds(void) {
    abut_bounds_state bounds = ABUT_ZEROED;
    bounds.struct_size = sizeof bounds;
    return bounds;
}

/* Writes each geom's bounds in the world. It runs where its arrays are, as abut_contact does. */
ABUT_API abut_result abut_bounds(abut_context *context, const abut_shapes *shapes,
                                 const abut_geoms_state *geoms, const abut_bounds_state *bounds,
                                 const abut_solve_options *options, abut_error *error);

#endif

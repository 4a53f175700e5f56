/* Rays against shapes and scenes. In these fields pair_stride steps over rays. */
#ifndef ABUT_RAYS_H
#define ABUT_RAYS_H

#include <float.h>

#include "abut/bounds.h"
#include "abut/scene.h"

/* n_rays in each of geoms.n_envs environments, in the geoms' precision and in the world's axes. */
typedef struct abut_rays_state {
    size_t struct_size;
    int64_t n_rays;               /* 1 by default */
    abut_field origin, direction; /* [3] and [3]; required. A direction may have any length but 0 */
    double max_distance;          /* no limit by default */
    /* For a scene: uint8, by geom. Rays pass through a geom that has 0, as through a robot's own.
     */
    abut_field visible;
} abut_rays_state;

static inline abut_rays_state abut_default_rays(void) {
    abut_rays_state rays = ABUT_ZEROED;
    rays.struct_size = sizeof rays;
    rays.n_rays = 1;
    rays.max_distance = DBL_MAX;
    return rays;
}

/* Where each ray first crosses a surface. One that starts inside a body, or inside one of a
 * compound's parts, may be leaving it there.
 *
 * A miss has an infinite distance, -1 for its indices, and zeros for all else. A ray fails if it is
 * not finite or has no direction, or if a geom that it could see has a bad pose or shape. It then
 * has NaN values and zero derivatives. */
typedef struct abut_ray_hits_state {
    size_t struct_size;
    abut_field hit;    /* uint8 */
    abut_field status; /* int32: ABUT_STATUS_ failures */
    abut_field distance;
    abut_field point;  /* [3] */
    abut_field normal; /* [3]: unit and outward; a mesh's faces the ray's origin */
    abut_field geom;   /* int32: the scene's geom; without a scene it is 0 for a hit */
    abut_field part;   /* int32: as part_a in abut_contacts_state */

    /* The distance's gradients. The last two are by the geom that was hit. */
    abut_field d_distance_origin, d_distance_direction; /* [3] and [3] */
    abut_field d_distance;                              /* [6]: by its body twist [ω; v] */
    abut_field d_distance_size;                         /* [the table's count of sizes] */
} abut_ray_hits_state;

static inline abut_ray_hits_state abut_default_ray_hits(void) {
    abut_ray_hits_state hits = ABUT_ZEROED;
    hits.struct_size = sizeof hits;
    return hits;
}

/* Casts ray i at geom i alone, so rays.n_rays must be geoms.n_geoms. For many rays at one body,
 * give the geoms' fields a pair_stride of 0. It runs where its arrays are, as abut_contact does. */
ABUT_API abut_result abut_ray_cast(abut_context *context, const abut_shapes *shapes,
                                   const abut_geoms_state *geoms, const abut_rays_state *rays,
                                   const abut_ray_hits_state *hits,
                                   const abut_solve_options *options, abut_error *error);

/* Casts each environment's rays at all of its geoms that can collide. Of two that are hit at one
 * distance, it gives the lesser. It leaves the scene's warm states as they are. */
ABUT_API abut_result abut_scene_ray_cast(abut_scene *scene, const abut_geoms_state *geoms,
                                         const abut_rays_state *rays,
                                         const abut_ray_hits_state *hits,
                                         const abut_solve_options *options, abut_error *error);

#endif

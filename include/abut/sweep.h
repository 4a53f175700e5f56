/* Continuous collision detection: the time of impact and the least distance of moving pairs.
 *
 * From time 0 to 1 each body's origin goes in a straight line, and the body turns about it at a
 * constant rate, by the shorter arc. All that is not said here is as in distance.h. */
#ifndef ABUT_SWEEP_H
#define ABUT_SWEEP_H

#include "abut/contact.h"
#include "abut/scene.h"

/* The poses at time 1 of the pairs whose abut_pairs_state has those at time 0. As there, one that
 * is absent is the origin or the identity. So a body at rest has the same field in both. */
typedef struct abut_motions_state {
    size_t struct_size;
    abut_field end_pos_a, end_pos_b; /* [3] */
    abut_field end_rot_a, end_rot_b; /* [4] or [9] */
    double margin;                   /* the signed distance that counts as an impact */
    /* If `has_cutoff` is not 0, a least distance above `cutoff` is not looked for, which is faster.
     * Such a miss has the cutoff for its distance, and zeros for all that goes with that. */
    int64_t has_cutoff;
    double cutoff;
} abut_motions_state;

static inline abut_motions_state abut_default_motions(void) {
    abut_motions_state motions = ABUT_ZEROED;
    motions.struct_size = sizeof motions;
    return motions;
}

/* A miss is a proof: rounding and tolerances can only turn a near miss into a hit. A call is faster
 * if it asks for nothing but `hit`, `status`, `time` and the gradients of that. */
typedef struct abut_sweeps_state {
    size_t struct_size;
    abut_field hit;    /* uint8 */
    abut_field status; /* int32: ABUT_STATUS_ failures. Such a pair has no hit, and no proof */
    abut_field time;   /* the first at which the distance is at most the margin, or infinity */

    /* The least signed distance over the motion. If the bodies overlap, it is at least as deep as
     * the least translation that parts them all the way, so that its gradient leads out. */
    abut_field distance;
    abut_field time_of_distance;

    /* [3], in the world: at the impact, or for a miss at the least distance. */
    abut_field normal, witness_a, witness_b;

    /* [6]: by the body twist [ω; v] of each of the four poses. The time's are zero for a miss, and
     * for an impact at time 0. */
    abut_field d_time_start_a, d_time_end_a, d_time_start_b, d_time_end_b;
    abut_field d_distance_start_a, d_distance_end_a, d_distance_start_b, d_distance_end_b;
} abut_sweeps_state;

static inline abut_sweeps_state abut_default_sweeps(void) {
    abut_sweeps_state sweeps = ABUT_ZEROED;
    sweeps.struct_size = sizeof sweeps;
    return sweeps;
}

/* Sweeps every pair. It runs where its arrays are, as abut_contact does, and reads no warm state.
 */
ABUT_API abut_result abut_sweep(abut_context *context, const abut_pairs_state *pairs,
                                const abut_motions_state *motions, const abut_sweeps_state *sweeps,
                                const abut_solve_options *options, abut_error *error);

/* The poses at time 1 of a scene's geoms, laid out as those of its abut_geoms_state. */
typedef struct abut_geom_motions_state {
    size_t struct_size;
    abut_field end_pos, end_rot;
    double margin; /* for every pair, in place of the scene's own margins */
    int64_t has_cutoff;
    double cutoff;
} abut_geom_motions_state;

static inline abut_geom_motions_state abut_default_geom_motions(void) {
    abut_geom_motions_state motions = ABUT_ZEROED;
    motions.struct_size = sizeof motions;
    return motions;
}

/* Sweeps each of abut_scene_pairs, in a scene that was made with options.dense. Static geoms stay
 * where they are. It takes no geoms.active. */
ABUT_API abut_result abut_scene_sweep(abut_scene *scene, const abut_geoms_state *geoms,
                                      const abut_geom_motions_state *motions,
                                      const abut_sweeps_state *sweeps,
                                      const abut_solve_options *options, abut_error *error);

#endif

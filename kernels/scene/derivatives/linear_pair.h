/* One vector of pairs whose contacts have been linearised, and where those contacts are. */
#ifndef ABUT_SCENE_DERIVATIVES_LINEAR_PAIR_H
#define ABUT_SCENE_DERIVATIVES_LINEAR_PAIR_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "io/fields.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "scene/common/workspace.h"
#include "scene/derivatives/closed_form_rates.h"
#include "scene/derivatives/convex_model.h"
#include "scene/derivatives/convex_rates.h"
#include "scene/derivatives/pair_motion.h"
#include "scene/derivatives/touching_pairs.h"
#include "scene/narrow/candidates.h"
#include "scene/narrow/convex_contact.h"
#include "simd/lanes.h"

typedef struct {
    candidate_lanes lanes;
    /* A lane's items repeat its last contact, for as long as another lane has more. */
    lane_items contacts[MAX_POINTS];
    real count;
    written_contacts written;
    bool adds; /* its gradients are added to those of the pair's earlier contacts */
    mask ok;   /* the contacts were found again as they were written */

    vector origins[2];
    matrix rotations[2];
    int size_counts[2]; /* of the sizes that derivatives are taken by */

    /* One of these is null. */
    const closed_form_model *closed_form;
    const convex_model *convex;
} linear_pair;

/* A contact's normal and its penetration are this multiple of a pair's normal and its gap. */
INLINE real output_sign(const scene_job *job) { return job->mujoco_signs ? REAL(1) : REAL(-1); }

INLINE bool is_static_side(const scene_job *job, const linear_pair *pair, int side) {
    return pair->lanes.sources[side] != &job->geoms;
}

/* Finds the geoms and the contacts. More than `most` of them were not written by a step. */
OUTLINED_ON_CPU void open_touching_pairs(const scene_job *job, const lane_items *which, int most,
                                         linear_pair *pair) {
    open_candidates(job, which, &pair->lanes);
    int starts[LANES];
    int lengths[LANES];
    scalar counts[LANES];
    int longest = 0;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        starts[lane] = outcomes_of(job, which->inner[lane])[which->outer[lane]];
        lengths[lane] = count_own_contacts(job, which->inner[lane], which->outer[lane]);
        counts[lane] = (scalar)lengths[lane];
        longest = lengths[lane] > longest ? lengths[lane] : longest;
    }
    pair->count = load_lanes(counts);
    pair->ok = mask_not(greater(pair->count, splat((scalar)most)));
    pair->written.max_count = longest < most ? longest : most;
    ROLLED for (int k = 0; k < pair->written.max_count; k++) {
        lane_items *items = &pair->contacts[k];
        items->consecutive = LANES == 1;
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            items->inner[lane] = which->inner[lane];
            items->outer[lane] = starts[lane] + (k < lengths[lane] ? k : lengths[lane] - 1);
        }
        pair->written.points[k] = read_vector(&job->position, items);
    }
    pair->written.normal = scale(output_sign(job), read_vector(&job->normal, &pair->contacts[0]));
    pair->adds = false;
    pair->closed_form = 0;
    pair->convex = 0;
}

/* The same for contact number `point` alone, which every lane must have. */
OUTLINED_ON_CPU void open_one_contact(const scene_job *job, const lane_items *which, int point,
                                      linear_pair *pair) {
    open_candidates(job, which, &pair->lanes);
    lane_items *items = &pair->contacts[0];
    items->consecutive = LANES == 1;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        items->inner[lane] = which->inner[lane];
        items->outer[lane] = outcomes_of(job, which->inner[lane])[which->outer[lane]] + point;
    }
    pair->count = REAL(1);
    pair->ok = all_lanes();
    pair->written.max_count = 1;
    pair->written.points[0] = read_vector(&job->position, items);
    pair->written.normal = scale(output_sign(job), read_vector(&job->normal, items));
    pair->adds = point > 0;
    pair->closed_form = 0;
    pair->convex = 0;
}

/* The rates of the normal from a to b, and of each written contact's position and gap. */
INLINE void find_contact_rates(const linear_pair *pair, const pair_motion *motion,
                               pair_contacts *rates) {
    if (pair->closed_form) {
        find_closed_form_rates(pair->closed_form, motion, rates);
    } else {
        find_convex_rates(pair->convex, motion, rates);
    }
}

#endif

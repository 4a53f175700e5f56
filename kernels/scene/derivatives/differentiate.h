/* The middle phase of a derivative: linearises one vector of touching pairs, and takes the call's
 * product. */
#ifndef ABUT_SCENE_DERIVATIVES_DIFFERENTIATE_H
#define ABUT_SCENE_DERIVATIVES_DIFFERENTIATE_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "convex/manifold.h"
#include "convex/pair.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "scene/common/placing.h"
#include "scene/common/world_box.h"
#include "scene/derivatives/closed_form_rates.h"
#include "scene/derivatives/convex_model.h"
#include "scene/derivatives/forward.h"
#include "scene/derivatives/linear_pair.h"
#include "scene/derivatives/reverse.h"
#include "scene/narrow/candidates.h"
#include "scene/narrow/closed_form.h"
#include "scene/narrow/convex_contact.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

INLINE void take_product(const scene_job *job, const linear_pair *pair) {
    if (job->product == PRODUCT_VJP) {
        store_gradients(job, pair);
    } else if (job->product == PRODUCT_JVP) {
        write_tangents(job, pair);
    } else {
        write_joint_columns(job, pair);
    }
}

/* How many of a side's `own` sizes the call takes derivatives by. */
INLINE int count_sizes(const scene_job *job, const linear_pair *pair, int side, int own) {
    const int columns = job->geoms.shapes.size_count;
    const bool is_wanted = job->geom_rates.size.data && !is_static_side(job, pair, side);
    return !is_wanted ? 0 : own < columns ? own : columns;
}

INLINE int count_family_sizes(const scene_job *job, const linear_pair *pair, int side, int family) {
    const bool keeps_sizes = job->own_frames_keep_sizes && has_trait(family, TRAIT_OWN_FRAME);
    return count_sizes(job, pair, side, keeps_sizes ? 0 : size_count(family));
}

/* The lanes may be of any families that have a closed form. */
OUTLINED void differentiate_closed_form(const scene_job *job, const lane_items *which) {
    linear_pair pair;
    closed_form_model model;
    open_touching_pairs(job, which, CLOSED_FORM_POINTS, &pair);
    ROLLED for (int side = 0; side < 2; side++) {
        const body_fields *from = pair.lanes.sources[side];
        oriented_box box;
        model.bodies[side] = load_simple_body(job, from, &pair.lanes.geoms[side], &box);
        pair.origins[side] = read_vector(&from->position, &pair.lanes.geoms[side]);
        model.levers[side] = subtract(box.center, pair.origins[side]);
        /* A plane's box has its normal in place of its third axis. */
        const matrix columns = make_matrix(box.axes[0].direction, box.axes[1].direction,
                                           cross(box.axes[0].direction, box.axes[1].direction));
        pair.rotations[side] = transpose(&columns);
        pair.size_counts[side] = count_sizes(job, &pair, side, CLOSED_FORM_SIZES);
    }
    pair.ok &= linearise_closed_form(&pair.written, job->manifold_angle, &model);
    pair.closed_form = &model;
    take_product(job, &pair);
}

INLINE void read_tape(const scene_job *job, const linear_pair *pair, taped_contact *taped) {
    real values[TAPE_VALUES];
    read_reals(&job->tape, &pair->contacts[0], TAPE_VALUES, values);
    taped->at.normal = vector_at(values + MAIN_NORMAL);
    taped->at.points.a = vector_at(values + MAIN_POINT_A);
    taped->at.points.b = vector_at(values + MAIN_POINT_B);
    taped->distance = values[MAIN_DISTANCE];
    taped->fingerprint = values[TAPE_FINGERPRINT];
    taped->provenances[0] = values[TAPE_PROVENANCE];
    ROLLED for (int k = 1; k < pair->written.max_count; k++) {
        read_reals_from(&job->tape, &pair->contacts[k], TAPE_PROVENANCE, 1, &taped->provenances[k]);
    }
}

/* A GPU's stack has no room for these. */
typedef struct {
    manifold_scratch finding;
    convex_model models[SCRATCH_COLUMNS];
    linear_pair pairs[SCRATCH_COLUMNS];
} derivative_scratch;

/* The lanes share their families. */
OUTLINED void differentiate_convex(const scene_job *job, const lane_items *which) {
    BORROW_SCRATCH(derivative_scratch, scratch, job->pool);
    linear_pair *pair = &scratch->pairs[own_column()];
    convex_model *model = &scratch->models[own_column()];
    open_touching_pairs(job, which, job->max_points, pair);
    convex_pair bodies;
    load_candidate_pair(job, &pair->lanes, &bodies);
    ROLLED for (int side = 0; side < 2; side++) {
        pair->origins[side] = place_of(&bodies, side)->origin;
        pair->rotations[side] = place_of(&bodies, side)->rotation;
        pair->size_counts[side] =
            count_family_sizes(job, pair, side, shape_of(&bodies, side)->family);
    }
    taped_contact taped;
    read_tape(job, pair, &taped);
    const manifold_options options = {job->max_points, job->manifold_angle};
    model->pair = &bodies;
    pair->ok &= linearise_convex(&taped, &pair->written, pair->lanes.margin, options,
                                 job->geom_rates.size.data != 0, &scratch->finding, model);
    pair->convex = model;
    take_product(job, pair);
    RETURN_SCRATCH(scratch);
}

#endif

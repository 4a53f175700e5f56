/* abut_scene_collide: one step of a scene, from its geoms' poses to each environment's contacts. */
#include <stdint.h>

#include "abi/field.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "abut/bounds.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "core/arguments.h"
#include "core/error.h"
#include "scene/call.h"
#include "scene/phases.h"
#include "scene/state.h"

/* The order of a job's frictions. */
enum { SLIDING, TORSIONAL, ROLLING };

/* The geoms' properties that are mixed into each contact's. */
static void bind_materials(scene_call *call, const abut_geoms_state *geoms) {
    int count = call->job.geom_count;
    BIND_INPUT(call, geoms, friction, frictions[SLIDING], count, 1);
    BIND_INPUT(call, geoms, friction_torsional, frictions[TORSIONAL], count, 1);
    BIND_INPUT(call, geoms, friction_rolling, frictions[ROLLING], count, 1);
    BIND_INPUT(call, geoms, friction_ratio, friction_ratio, count, 1);
    BIND_INPUT(call, geoms, sol_params, solver_parameters, count, SOLVER_PARAMETERS);
}

static abut_result bind_exclusions(scene_call *call, const abut_geoms_state *geoms,
                                   abut_error *error) {
    TRY(abut_check_count("geoms", "n_excluded", geoms->n_excluded, 0, MAX_SCENE_PAIRS, error));
    if (geoms->n_excluded == 0) {
        return ABUT_OK;
    }
    if (!geoms->excluded.data) {
        return REFUSE(error, "geoms.excluded is NULL, but geoms.n_excluded is not 0");
    }
    call->job.excluded_now_count = (int)geoms->n_excluded;
    BIND(call, geoms, excluded, excluded_now, geoms->n_excluded, 2, ELEMENT_INT32, FIELD_READ);
    return ABUT_OK;
}

int64_t abut_scene_warm_size(int32_t n_pairs) {
    return WARM_FIRST_PAIR + (int64_t)WARM_PAIR_VALUES * (n_pairs > 0 ? n_pairs : 0);
}

static abut_result bind_warm_values(scene_call *call, const abut_geoms_state *geoms,
                                    const abut_collisions_state *collisions, abut_error *error) {
    if (!geoms->warm.data && !collisions->warm.data) {
        return ABUT_OK;
    }
    TRY(abut_check_count("geoms", "warm_size", geoms->warm_size, WARM_FIRST_PAIR, INT32_MAX,
                         error));
    call->job.warm_size = (int)geoms->warm_size;
    BIND_INPUT(call, geoms, warm, warm_in, 1, call->job.warm_size);
    BIND_OUTPUT(call, collisions, warm, warm_out, 1, call->job.warm_size);
    return ABUT_OK;
}

/* The outputs that each environment has one of. */
static void bind_counts(scene_call *call, const abut_collisions_state *collisions) {
    BIND_INTEGER_OUTPUT(call, collisions, n_contacts, contact_count, 1);
    BIND_INTEGER_OUTPUT(call, collisions, n_contacts_needed, contacts_needed, 1);
    BIND_INTEGER_OUTPUT(call, collisions, n_pairs_needed, pairs_needed, 1);
    BIND_INTEGER_OUTPUT(call, collisions, status, status, 1);
}

static void bind_contacts(scene_call *call, const abut_collisions_state *collisions) {
    int room = call->job.max_contacts;
    BIND_INTEGER_OUTPUT(call, collisions, geom_a, contact_geoms[SIDE_A], room);
    BIND_INTEGER_OUTPUT(call, collisions, geom_b, contact_geoms[SIDE_B], room);
    BIND_INTEGER_OUTPUT(call, collisions, link_a, contact_links[SIDE_A], room);
    BIND_INTEGER_OUTPUT(call, collisions, link_b, contact_links[SIDE_B], room);
    BIND_INTEGER_OUTPUT(call, collisions, pair_idx, contact_pair, room);
    BIND_OUTPUT(call, collisions, pos, position, room, 3);
    BIND_OUTPUT(call, collisions, normal, normal, room, 3);
    BIND_OUTPUT(call, collisions, penetration, penetration, room, 1);
    BIND_OUTPUT(call, collisions, friction, contact_frictions[SLIDING], room, 1);
    BIND_OUTPUT(call, collisions, friction_torsional, contact_frictions[TORSIONAL], room, 1);
    BIND_OUTPUT(call, collisions, friction_rolling, contact_frictions[ROLLING], room, 1);
    BIND_OUTPUT(call, collisions, sol_params, contact_parameters, room, SOLVER_PARAMETERS);
    BIND_INTEGER_OUTPUT(call, collisions, condim, contact_condim, room);
    BIND_OUTPUT(call, collisions, tape, tape, room, TAPE_VALUES);
    if (collisions->tape.data) {
        call->job.candidate_values += call->job.tape_room;
    }
}

abut_result abut_scene_collide(abut_scene *scene, const abut_geoms_state *geoms,
                               const abut_collisions_state *collisions,
                               const abut_solve_options *options, abut_error *error) {
    scene_call call;
    TRY(abut_begin_scene_call(&call, scene, geoms, options, error));
    abut_collisions_state fields;
    TRY(abut_read_collisions(&call, &fields, collisions, error));
    if (fields.condim.data && !call.job.mixing_rules) {
        return REFUSE(error, "collisions.condim is only for a scene whose host is MuJoCo");
    }
    bind_materials(&call, &call.geoms);
    TRY(bind_exclusions(&call, &call.geoms, error));
    TRY(bind_warm_values(&call, &call.geoms, &fields, error));
    bind_counts(&call, &fields);
    if (fields.max_contacts > 0) {
        bind_contacts(&call, &fields);
    }
    TRY(abut_apply_call_binding(&call, error));
    return abut_run_pipeline(&call, PIPELINE_COLLIDE, error);
}

/* Fills the tables that kernels/scene/output/materials.h reads. */
#include "scene/mixing.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/scene_records.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/fields.h"
#include "scene/reading.h"
#include "scene/state.h"

#define DEFAULT_CONDIM 3
#define MAX_CONDIM 6

/* A priority is held as a real, and float32 has every integer up to this. */
#define MAX_PRIORITY (1 << 24)

static abut_result check_range(const char *name, int item, double value, double least,
                               double greatest, abut_error *error) {
    if (!(value >= least && value <= greatest)) {
        return REFUSE(error, "info.%s[%d] is %.9g; it must be from %.9g to %.9g", name, item, value,
                      least, greatest);
    }
    return ABUT_OK;
}

static abut_result read_geom_rules(scene_tables *tables, const abut_scene_info *info, int geom,
                                   abut_error *error) {
    double rules[MIXING_VALUES];
    rules[MIXING_PRIORITY] = abut_info_integer(&info->priority, geom, 0, 0);
    rules[MIXING_CONDIM] = abut_info_integer(&info->condim, geom, 0, DEFAULT_CONDIM);
    rules[MIXING_SOLMIX] = info->solmix.data ? abut_info_real(info, &info->solmix, geom, 0) : 1;
    TRY(check_range("priority", geom, rules[MIXING_PRIORITY], -MAX_PRIORITY, MAX_PRIORITY, error));
    TRY(check_range("condim", geom, rules[MIXING_CONDIM], 1, MAX_CONDIM, error));
    if (!isfinite(rules[MIXING_SOLMIX])) {
        return REFUSE(error, "info.solmix[%d] is not finite", geom);
    }
    abut_store_reals(tables->mixing_rules, info->precision, (int64_t)geom * MIXING_VALUES, rules,
                     MIXING_VALUES);
    return ABUT_OK;
}

static abut_result read_pair_materials(scene_tables *tables, const abut_scene_info *info, int pair,
                                       abut_error *error) {
    double materials[MATERIAL_VALUES];
    materials[MATERIAL_CONDIM] = abut_info_integer(&info->pair_condim, pair, 0, 0);
    TRY(check_range("pair_condim", pair, materials[MATERIAL_CONDIM], 0, MAX_CONDIM, error));
    for (int k = 0; k < FRICTIONS; k++) {
        materials[MATERIAL_FRICTIONS + k] = abut_info_real(info, &info->pair_friction, pair, k);
    }
    for (int k = 0; k < SOLVER_PARAMETERS; k++) {
        materials[MATERIAL_PARAMETERS + k] = abut_info_real(info, &info->pair_sol_params, pair, k);
    }
    abut_store_reals(tables->pair_materials, info->precision, (int64_t)pair * MATERIAL_VALUES,
                     materials, MATERIAL_VALUES);
    return ABUT_OK;
}

abut_result abut_read_mixing(scene_tables *tables, const abut_scene_info *info, abut_error *error) {
    if (info->host != ABUT_HOST_MUJOCO) {
        const bool has_rules = info->priority.data || info->condim.data || info->solmix.data ||
                               info->pair_condim.data || info->friction_mix || info->solver_mix;
        return has_rules ? REFUSE(error, "info has rules of mixing, which are only for a scene "
                                         "whose host is MuJoCo")
                         : ABUT_OK;
    }
    TRY(abut_check_count("info", "friction_mix", info->friction_mix, 0, ABUT_FRICTION_MIX_LESSER,
                         error));
    TRY(abut_check_count("info", "solver_mix", info->solver_mix, 0, ABUT_SOLVER_MIX_SERIES, error));
    const size_t real_bytes = (size_t)bytes_per_real(info->precision);
    tables->mixing_rules = abut_allocate_table(info->n_geoms, MIXING_VALUES * real_bytes, error);
    tables->pair_materials =
        abut_allocate_table(info->n_pairs, MATERIAL_VALUES * real_bytes, error);
    if (!tables->mixing_rules || !tables->pair_materials) {
        return ABUT_ERROR_MEMORY;
    }
    for (int geom = 0; geom < info->n_geoms; geom++) {
        TRY(read_geom_rules(tables, info, geom, error));
    }
    for (int pair = 0; pair < info->n_pairs; pair++) {
        TRY(read_pair_materials(tables, info, pair, error));
    }
    return ABUT_OK;
}

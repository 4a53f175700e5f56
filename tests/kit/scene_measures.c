/* Proves the dense mode. Its gradient must be the certified force's work along each joint, and its
 * Hessian the central difference of that as the joints move the whole chain. */
#include <string.h>

#include "scene_check.h"

#define JOINT_STEP 1e-6
#define LEAST_COMPARED 0.8 /* the share of Hessians that no flag may excuse */

enum { MEASURE_REALS = sizeof(joint_measure) / sizeof(double) };

typedef struct {
    joint_measure of[LISTED_PAIRS];
} environment_measures;

/* One listed pair, with the joints that carry its two geoms. */
typedef struct {
    convex_pair pair;
    const int32_t *geoms;
    double joints[SCENE_DOFS][TWIST];
} jointed_pair;

/* Turns a point about the origin and then shifts it: a world twist's motion, to first order. */
static void carry_point(const double *turn, const double *shift, double *point) {
    rotate(turn, 1, point, point);
    combine(1, point, 1, shift, point);
}

/* Moving one joint carries every geom and joint beyond it. The second-order error of carry_point is
 * the same both ways, so it cancels in a central difference. */
static jointed_pair with_joint_moved(jointed_pair moved, int dof, double step) {
    double angular[3];
    double shift[3];
    double turn[4];
    scale_vector(step, moved.joints[dof], angular);
    scale_vector(step, moved.joints[dof] + 3, shift);
    quaternion_of(angular, turn);
    for (int side = 0; side < SIDES; side++) {
        if (moved.geoms[side] >= dof) {
            pose *own = &moved.pair.pose[side];
            carry_point(turn, shift, own->position);
            compose(turn, own->rotation, own->rotation);
        }
    }
    for (int later = dof + 1; later < SCENE_DOFS; later++) {
        double *twist = moved.joints[later];
        double moment[3];
        rotate(turn, 1, twist, twist);
        cross(shift, twist, moment);
        carry_point(turn, moment, twist + 3);
    }
    return moved;
}

/* The rate of the measure along each joint, from its gradient by each body's own twist. */
static void joint_gradient(const jointed_pair *at, const pair_result *result, double *gradient) {
    for (int dof = 0; dof < SCENE_DOFS; dof++) {
        gradient[dof] = 0;
        for (int side = 0; side < SIDES; side++) {
            const pose *own = &at->pair.pose[side];
            double angular[3];
            double linear[3];
            cross(at->joints[dof], own->position, linear);
            combine(1, linear, 1, at->joints[dof] + 3, linear);
            rotate(own->rotation, -1, at->joints[dof], angular);
            rotate(own->rotation, -1, linear, linear);
            if (at->geoms[side] >= dof) {
                gradient[dof] +=
                    dot(angular, result->gradient[side]) + dot(linear, result->gradient[side] + 3);
            }
        }
    }
}

static joint_measure expected_measure(const pair_solver *reference, const jointed_pair *at,
                                      pair_result *result) {
    enum { POSES = 1 + 2 * SCENE_DOFS }; /* unmoved, and then each joint forward and back */
    jointed_pair moved[POSES];
    convex_pair pairs[POSES];
    pair_result results[POSES];
    double gradients[POSES][SCENE_DOFS];
    for (int k = 0; k < POSES; k++) {
        moved[k] =
            k == 0 ? *at : with_joint_moved(*at, (k - 1) / 2, k % 2 ? JOINT_STEP : -JOINT_STEP);
        pairs[k] = moved[k].pair;
    }
    solve_pairs(reference, pairs, POSES, results, NULL);
    for (int k = 0; k < POSES; k++) {
        joint_gradient(&moved[k], &results[k], gradients[k]);
    }
    *result = results[0];
    joint_measure expected = {.value = result->values.measure};
    for (int i = 0; i < SCENE_DOFS; i++) {
        expected.gradient[i] = gradients[0][i];
        for (int j = 0; j < SCENE_DOFS; j++) {
            expected.hessian[i][j] =
                (gradients[2 * j + 1][i] - gradients[2 * j + 2][i]) / (2 * JOINT_STEP);
        }
    }
    return expected;
}

static void compare_measures(proof *p, const pair_solver *solver, const convex_pair *pair,
                             const joint_measure *got, int status, const joint_measure *low,
                             const joint_measure *high) {
    tolerances allowed = tolerances_of(pair, solver->on.precision);
    claim_in_range(p, "value", &got->value, &low->value, &high->value, 1,
                   solver->query == QUERY_GROWTH ? allowed.alpha * scale_of(&low->value, 1)
                                                 : allowed.distance);
    if (status & DEGENERATE) {
        return;
    }
    const int entries = SCENE_DOFS * SCENE_DOFS;
    claim_in_range(p, "d_value", got->gradient, low->gradient, high->gradient, SCENE_DOFS,
                   allowed.derivative * scale_of(low->gradient, SCENE_DOFS));
    claim_in_range(p, "dd_value", (const double *)got->hessian, (const double *)low->hessian,
                   (const double *)high->hessian, entries,
                   allowed.derivative * scale_of((const double *)low->hessian, entries));
}

/* Sets `compared` unless a flag excused the derivatives. */
static proof prove_measure(const pair_solver *reference, backend on, const jointed_pair *at,
                           const joint_measure *got, int status, bool *compared) {
    pair_solver solver = *reference;
    solver.on = on;
    proof p = {0};
    pair_result result;
    joint_measure low = expected_measure(reference, at, &result);
    joint_measure high = low;
    certify_values(&p, reference, &at->pair, &result);
    certify_gradient(&p, reference, &at->pair, &result);
    claim(&p, "status", (status & ~(DEGENERATE | ABUT_STATUS_DEEP)) == 0);
    for (int k = 0; k < MEASURE_REALS; k++) {
        claim(&p, "finite measures", isfinite(((const double *)got)[k]));
    }
    proof direct = p;
    compare_measures(&direct, &solver, &at->pair, got, status, &low, &high);
    *compared = !(status & DEGENERATE);
    if (holds(direct)) {
        return direct;
    }

    /* A deep overlap may have settled in another local minimum, which cannot be a lesser one. */
    if (status & ABUT_STATUS_DEEP && -low.value > shallow_limit(&at->pair)) {
        certify_least_depth(&p, &at->pair, &result);
        claim_below(&p, "a depth that parts the bodies", got->value - low.value,
                    tolerances_of(&at->pair, on.precision).distance);
        *compared = false;
        return p;
    }
    uint64_t seed = 1;
    for (int k = 0; k < NEARBY_POSES; k++) {
        jointed_pair nearby = *at;
        nudge_pose(&seed, &nearby.pair.pose[SIDE_B], rounding_nudge(on.precision));
        joint_measure next = expected_measure(reference, &nearby, &result);
        widen_range((double *)&low, (double *)&high, (const double *)&next, MEASURE_REALS);
    }
    compare_measures(&p, &solver, &at->pair, got, status, &low, &high);
    return p;
}

static void measure_step(const scene_suite *suite, backend on, abut_scene *scene, query asked,
                         const environment *envs, environment_measures *got,
                         int32_t (*statuses)[LISTED_PAIRS]) {
    size_t count = (size_t)suite->env_count;
    memset(statuses, -1, count * sizeof *statuses);
    mirror inputs = mirror_reals(on, envs, count * sizeof *envs);
    mirror status_rows = mirror_integers(on, statuses, count * sizeof *statuses);
    mirror rows = mirror_outputs(on, got, count * sizeof *got);
    abut_geoms_state geoms = mirrored_geoms(suite, on, &inputs, envs);
    abut_joints_state joints = abut_default_joints();
    joints.cdof_ang = mirrored_field(&inputs, envs->joints[0], sizeof *envs->joints, sizeof *envs);
    joints.cdof_vel =
        mirrored_field(&inputs, envs->joints[0] + 3, sizeof *envs->joints, sizeof *envs);
    abut_measures_state measures = abut_default_measures();
    measures.distance = asked == QUERY_DISTANCE;
    measures.status = mirrored_field(&status_rows, statuses, sizeof(int32_t), sizeof *statuses);
    measures.value = mirrored_field(&rows, &got->of->value, sizeof *got->of, sizeof *got);
    measures.d_value = mirrored_field(&rows, got->of->gradient, sizeof *got->of, sizeof *got);
    measures.dd_value = mirrored_field(&rows, got->of->hessian, sizeof *got->of, sizeof *got);
    abut_error error;
    require(abut_scene_measure(scene, &geoms, &joints, &measures, NULL, &error) == ABUT_OK,
            error.message);
    close_mirror(&inputs, NULL);
    close_mirror(&status_rows, statuses);
    close_mirror(&rows, got);
}

static void check_query(proof *whole, const scene_suite *suite, backend on, query asked) {
    pair_solver reference = suite->reference;
    reference.query = asked;
    abut_scene *scene = make_scene(suite, on, ABUT_BROAD_PHASE_AUTO, true);
    environment_measures *got = zeroed(suite->env_count, sizeof *got);
    int32_t(*statuses)[LISTED_PAIRS] = zeroed(suite->env_count, sizeof *statuses);

    for (int call = 0; call < 2; call++) {
        const environment *envs = suite->steps[call].envs;
        measure_step(suite, on, scene, asked, envs, got, statuses);
        double compared_count = 0;
        for (int64_t env = 0; env < suite->env_count; env++) {
            for (int k = 0; k < LISTED_PAIRS; k++) {
                const int32_t *geoms = listed_pairs[k];
                jointed_pair at = {pair_of_geoms(&envs[env], geoms[SIDE_A], geoms[SIDE_B]),
                                   .geoms = geoms};
                memcpy(at.joints, envs[env].joints, sizeof at.joints);
                bool compared = false;
                proof p = prove_measure(&reference, on, &at, &got[env].of[k], statuses[env][k],
                                        &compared);
                merge_proof(whole, p, env);
                compared_count += compared;
            }
        }
        claim(whole, "few measures flagged",
              compared_count >= LEAST_COMPARED * LISTED_PAIRS * (double)suite->env_count);
    }
    free(got);
    free(statuses);
    abut_scene_destroy(scene);
}

proof check_measures(const scene_suite *suite, backend on) {
    proof whole = {0};
    check_query(&whole, suite, on, QUERY_GROWTH);
    check_query(&whole, suite, on, QUERY_DISTANCE);
    return whole;
}

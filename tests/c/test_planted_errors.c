/* Shows that the proofs can fail: one wrong number in one pair or environment must be caught. The
 * results are float32's, whose tolerances are the widest. */
#include "common.h"
#include "scene_check.h"

/* As shares of a number's size, or of 1 if that is larger. Each is a few tolerances. */
#define VALUE_ERROR 0.005
#define DERIVATIVE_ERROR 0.05

/* There are hundreds of derivatives. A stride that shares no factor with 6 meets every column. */
#define DERIVATIVE_STRIDE 5

typedef struct {
    convex_suite suite;
    backend on;
    int64_t pair;
    solution got;
    pair_product product;
} proved_pair;

static bool is_accepted(const proved_pair *t) {
    bool ill_conditioned = false;
    return holds(prove_pair(&t->suite, t->on, t->pair, &t->got, &t->product, &ill_conditioned));
}

/* Finds the first pair that has a full manifold and no flag, and solves it in float32. */
static void open_proved_pair(proved_pair *t, query asked) {
    *t = (proved_pair){.suite = open_convex_suite(asked, 1)};
    t->on = (backend){t->suite.reference.on.context, ABUT_FLOAT32};
    pair_solver solver = t->suite.reference;
    solver.on = t->on;
    do {
        t->pair++;
        cr_assert(t->pair < t->suite.count);
        solve_pairs(&solver, &t->suite.pairs[t->pair], 1, &t->got.result, &t->got.derivatives);
    } while (t->got.result.manifold_count < MANIFOLD_POINTS || t->got.result.status != 0);
    multiply_jacobians(&solver, &t->suite.pairs[t->pair], 1, &t->product);
    cr_assert(is_accepted(t));
}

/* Spoils reals of one block in turn: by a share of the block's scale, and with NaN. */
static void assert_block_is_watched(proved_pair *t, const char *name, void *block, size_t bytes,
                                    double share, int stride) {
    double *reals = block;
    int count = (int)(bytes / sizeof(double));
    double error = share * scale_of(reals, count);
    for (int k = 0; k < count; k += stride) {
        double right = reals[k];
        reals[k] = right + (k % 2 ? error : -error);
        cr_assert(!is_accepted(t), "an error in number %d of %s passed", k, name);
        reals[k] = NAN;
        cr_assert(!is_accepted(t), "NaN in number %d of %s passed", k, name);
        reals[k] = right;
    }
}

static void assert_pair_is_watched(query asked) {
    proved_pair t;
    open_proved_pair(&t, asked);
    pair_result *result = &t.got.result;
    pair_derivatives *d = &t.got.derivatives;
    for (output out = 0; out < OUTPUT_COUNT; out++) {
        const output_span *span = &output_spans[out];
        size_t bytes = (size_t)span->count * sizeof(double);
        assert_block_is_watched(&t, span->name, (double *)&result->values + span->first, bytes,
                                VALUE_ERROR, 1);
        for (int side = 0; side < SIDES; side++) {
            assert_block_is_watched(&t, span->jacobian_name, &d->jacobian[side][span->first],
                                    bytes * TWIST, DERIVATIVE_ERROR, DERIVATIVE_STRIDE);
            if (out != OUTPUT_MULTIPLIERS) {
                assert_block_is_watched(&t, "a Jacobian by sizes", &d->by_size[side][span->first],
                                        bytes * MOST_SIZES, DERIVATIVE_ERROR,
                                        out == OUTPUT_MEASURE ? 1 : DERIVATIVE_STRIDE);
            }
        }
    }
    assert_block_is_watched(&t, "the gradient", result->gradient, sizeof result->gradient,
                            DERIVATIVE_ERROR, 1);
    assert_block_is_watched(&t, "the Hessian", d->hessian, sizeof d->hessian, DERIVATIVE_ERROR,
                            DERIVATIVE_STRIDE);
    assert_block_is_watched(&t, "the product", &t.product, sizeof t.product, DERIVATIVE_ERROR, 1);

    /* The flags of a good result excuse no wrong value, and a failure is never excused. */
    result->status = ABUT_STATUS_WITNESS_JACOBIAN_INVALID;
    cr_assert(is_accepted(&t));
    assert_block_is_watched(&t, "a flagged pair's values", &result->values,
                            offsetof(pair_values, gap), VALUE_ERROR, 1);
    result->status = ABUT_STATUS_NOT_CONVERGED;
    cr_assert(!is_accepted(&t));
    close_convex_suite(&t.suite);
}

Test(planted_errors, in_one_growth_contact) { assert_pair_is_watched(QUERY_GROWTH); }

Test(planted_errors, in_one_distance) { assert_pair_is_watched(QUERY_DISTANCE); }

/* Two boxes that overlap at a vertex have three local minima of the depth, one along each axis. */
Test(planted_errors, in_which_minimum_is_the_depth) {
    const double overlaps[3] = {0.05, 0.051, 0.1};
    const double *half = convex_body_of(BODY_BOX)->size;
    convex_pair pair = {.kind = {BODY_BOX, BODY_BOX},
                        .pose = {{.rotation = {1}}, {.rotation = {1}}}};
    combine(2, half, -1, overlaps, pair.pose[SIDE_B].position);
    for (int axis = 0; axis < 3; axis++) {
        pair_result result = {.values.measure = -overlaps[axis], .status = ABUT_STATUS_DEEP};
        result.values.witness[SIDE_A][axis] = overlaps[axis];
        proof p = {0};
        certify_least_depth(&p, &pair, &result);
        cr_assert(holds(p) == (axis == 0));
    }
}

/* One environment's contacts without contact k. */
static void drop_contact(contact_indices *indices, contact_reals *reals, int k) {
    size_t later = (size_t)(MOST_CONTACTS - 1 - k);
    memmove(indices->geoms + k, indices->geoms + k + 1, later * sizeof *indices->geoms);
    memmove(reals->of + k, reals->of + k + 1, later * sizeof *reals->of);
    indices->count--;
}

Test(planted_errors, in_one_contact_of_a_scene) {
    enum { ENVS = 2, CONTACT_REALS = sizeof(contact) / sizeof(double) };
    static contact_indices indices[ENVS];
    static contact_reals reals[ENVS];
    scene_suite suite = open_scene_suite(FEW_GEOMS, ENVS);
    backend on = {suite.reference.on.context, ABUT_FLOAT32};
    abut_scene *scene = make_scene(&suite, on, ABUT_BROAD_PHASE_LIST, false);
    collide_step(&suite, on, scene, 0, indices, reals);
    cr_assert(holds(prove_contacts(&suite, on, 0, indices, reals)));
    for (int env = 0; env < ENVS; env++) {
        const contact_indices right_indices = indices[env];
        const contact_reals right_reals = reals[env];
        for (int k = 0; k < right_indices.count; k++) {
            contact *spoilt = &reals[env].of[k];
            /* DEEP lets a float32 depth be out by 1%. */
            double error = VALUE_ERROR + fabs(spoilt->penetration) / 50;
            combine(1, spoilt->position, error, spoilt->normal, spoilt->position);
            cr_assert(!holds(prove_contacts(&suite, on, 0, indices, reals)), "moved contact %d", k);
            reals[env] = right_reals;
            spoilt->penetration += error;
            cr_assert(!holds(prove_contacts(&suite, on, 0, indices, reals)), "deeper contact %d",
                      k);
            reals[env] = right_reals;
            ((double *)spoilt)[k % CONTACT_REALS] = NAN;
            cr_assert(!holds(prove_contacts(&suite, on, 0, indices, reals)), "NaN in contact %d",
                      k);
            reals[env] = right_reals;
            drop_contact(&indices[env], &reals[env], k);
            bool at_margin = -right_reals.of[k].penetration > SCENE_MARGIN - VALUE_ERROR;
            cr_assert(at_margin || !holds(prove_contacts(&suite, on, 0, indices, reals)),
                      "lost contact %d", k);
            indices[env] = right_indices;
            reals[env] = right_reals;
        }
    }
    abut_scene_destroy(scene);
    close_scene_suite(&suite);
}

#include "hull_check.h"

#include <string.h>

#include "staging.h"

/* Growth divides by how far the two bodies reach along the normal, which for these is nil when they
 * are parallel. */
static bool both_are_flat(body_kind a, body_kind b) {
    return (a == BODY_SHEET || a == BODY_PLANE) && (b == BODY_SHEET || b == BODY_PLANE);
}

/* Each round has each hull with itself and every earlier kind, on sides that alternate. */
static void draw_hull_pairs(convex_suite *suite, int64_t rounds) {
    static const pose_style styles[] = {POSE_RANDOM, POSE_RESTING, POSE_SQUARE, POSE_RESTING,
                                        POSE_RANDOM};
    int64_t most = rounds * (KINDS_WITH_HULLS - BODY_KINDS) * KINDS_WITH_HULLS;
    uint64_t seed = 1;
    suite->pairs = zeroed(most, sizeof *suite->pairs);
    suite->styles = zeroed(most, sizeof *suite->styles);
    for (int64_t round = 0; round < rounds; round++) {
        for (body_kind hull = BODY_KINDS; hull < KINDS_WITH_HULLS; hull++) {
            for (body_kind other = 0; other <= hull; other++) {
                int64_t turn = round + hull + other;
                pose_style style = styles[turn % COUNT(styles)];
                if (suite->reference.query == QUERY_GROWTH && both_are_flat(hull, other)) {
                    style = POSE_RANDOM;
                }
                suite->styles[suite->count] = style;
                suite->pairs[suite->count++] = turn % 2 ? draw_pair(&seed, hull, other, style)
                                                        : draw_pair(&seed, other, hull, style);
            }
        }
    }
}

convex_suite open_hull_suite(query asked, int64_t rounds) {
    backend scalar = {open_backend(ABUT_BACKEND_SCALAR, 1), ABUT_FLOAT64};
    convex_suite suite = {
        .reference = {scalar, asked, table_with_hulls(), abut_default_pairs().manifold_angle}};
    draw_hull_pairs(&suite, rounds);
    prove_reference(&suite);
    return suite;
}

/* A hull's state holds numbers of its vertices, by which the solver reads the table. So each pair
 * gets another pair's state, or its own with some numbers that are no vertex's. The address
 * sanitizer and the emulator catch a read outside the table. */
static convex_pair *with_garbled_states(const convex_suite *suite) {
    static const double strays[] = {-1, 0.5, 17, 1986, 65536, 0x1p31, -0x1p31, 1e30, INFINITY, NAN};
    convex_pair *pairs = zeroed(suite->count, sizeof *pairs);
    uint64_t seed = 2;
    for (int64_t pair = 0; pair < suite->count; pair++) {
        bool foreign = pick(&seed, 2);
        int64_t source = foreign ? pick(&seed, (int)suite->count) : pair;
        pairs[pair] = suite->pairs[pair];
        memcpy(pairs[pair].warm, suite->expected[source].result.warm, sizeof pairs[pair].warm);
        for (int k = 0; k < 2 && !foreign; k++) {
            pairs[pair].warm[pick(&seed, abut_warm_size())] = strays[pick(&seed, COUNT(strays))];
        }
    }
    return pairs;
}

proof check_hulls(const convex_suite *suite, backend on) {
    proof whole = check_convex(suite, on);
    convex_pair *garbled = with_garbled_states(suite);
    proof from_garbled = check_from_states(suite, on, garbled);
    merge_proof(&whole, from_garbled, from_garbled.item);
    free(garbled);
    return whole;
}

/* Both queries with hulls of many vertices, on each back end. */
#include "common.h"
#include "hull_check.h"

/* Even under qemu it takes them all. With one pose each, the shares that are flagged are noise. */
#define POSES_OF_EACH_PAIR 5

static void prove_every_backend(query asked) {
    convex_suite suite = open_hull_suite(asked, POSES_OF_EACH_PAIR);
    expect_proved(suite.proof, "the reference", ABUT_FLOAT64);
    FOR_EACH_BACKEND (how) {
        expect_proved_on(check_hulls(&suite, backend_of(how)), backend_of(how));
    }
    close_convex_suite(&suite);
}

Test(hull_pairs, every_growth_contact_is_proved) { prove_every_backend(QUERY_GROWTH); }

Test(hull_pairs, every_distance_is_proved) { prove_every_backend(QUERY_DISTANCE); }

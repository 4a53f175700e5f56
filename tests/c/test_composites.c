/* Height fields, triangle meshes, compounds and rays through the C API, on each back end. */
#include "common.h"
#include "composite_check.h"

static void prove_every_backend(int64_t rounds, proof (*check)(const landing_suite *, backend)) {
    landing_suite suite = open_landing_suite(rounds / SAMPLE_DIVISOR);
    FOR_EACH_BACKEND (how) {
        expect_proved_on(check(&suite, backend_of(how)), backend_of(how));
    }
    close_landing_suite(&suite);
}

Test(composites, a_distance_is_the_least_over_the_pieces) {
    prove_every_backend(10, check_landing_distances);
}

Test(composites, the_deepest_contact_is_the_distance) {
    prove_every_backend(10, check_landing_contacts);
}

Test(composites, rays_hit_the_first_surface) { prove_every_backend(5, check_landing_rays); }

/* AABBs, a scene's BVH and abut_tree, against the oracle and against brute force. */
#include "bounds_check.h"
#include "common.h"
#include "convex_pairs.h"

#define POSES_OF_EACH_BODY 20

Test(broad_phase, each_aabb_is_the_least_that_holds_its_body) {
    FOR_EACH_BACKEND (how) {
        expect_proved_on(check_bounds(backend_of(how), POSES_OF_EACH_BODY), backend_of(how));
    }
}

/* Balls on a grid of eighths are exact in float32, and no two are near to touching: the square of a
 * distance is a multiple of 1/64, and the square of the diameter is not near one. */
Test(broad_phase, a_large_scenes_bvh_finds_the_pairs_that_brute_force_does) {
    enum { BALLS = 700, GRID = 80, ROOM = 4 * BALLS };
    const double radius = 0.51;
    static double centers[BALLS][3];
    static int32_t expected[ROOM][2];
    static int32_t got[ROOM][2];
    int32_t expected_count = 0;
    uint64_t seed = 1;
    for (int k = 0; k < 3 * BALLS; k++) {
        centers[k / 3][k % 3] = pick(&seed, GRID) / 8.0;
    }
    for (int a = 0; a < BALLS; a++) {
        for (int b = a + 1; b < BALLS && expected_count < ROOM; b++) {
            expected[expected_count][0] = a;
            expected[expected_count][1] = b;
            expected_count += distance_between(centers[a], centers[b]) < 2 * radius;
        }
    }
    cr_assert(expected_count > BALLS && expected_count < ROOM);

    const int32_t only_row = 0;
    abut_shapes *ball = abut_sphere(radius, NULL);
    FOR_EACH_BACKEND (how) {
        abut_scene_info info = abut_default_scene_info();
        info.n_geoms = BALLS;
        info.precision = how.precision;
        info.shapes = ball;
        info.shape_idx = abut_single(&only_row);
        abut_scene_options options = abut_default_scene_options();
        options.broad_phase = ABUT_BROAD_PHASE_TREE;
        abut_scene *scene = abut_scene_create(how.context, &info, &options, NULL);
        mirror rows = mirror_reals(backend_of(how), centers, sizeof centers);
        abut_geoms_state geoms = abut_default_geoms();
        geoms.n_geoms = BALLS;
        geoms.precision = how.precision;
        geoms.pos = mirrored_field(&rows, centers, sizeof *centers, 0);
        int32_t count = -1;
        memset(got, 0, sizeof got);
        abut_collisions_state found = abut_default_collisions();
        found.max_contacts = ROOM;
        found.n_contacts = abut_single(&count);
        found.geom_a = abut_rows(&got[0][0], 2);
        found.geom_b = abut_rows(&got[0][1], 2);
        cr_assert(abut_scene_collide(scene, &geoms, &found, NULL, NULL) == ABUT_OK);
        cr_assert(count == expected_count, "%d contacts, not %d", count, expected_count);
        cr_assert(memcmp(got, expected, (size_t)count * sizeof *got) == 0);
        close_mirror(&rows, NULL);
        abut_scene_destroy(scene);
    }
    abut_shapes_destroy(ball);
}

typedef struct {
    double lower[3];
    double upper[3];
} aabb;

/* On a coarse grid, so that many boxes just touch. */
static aabb random_aabb(uint64_t *seed) {
    enum { GRID = 20, LONGEST = 6 };
    aabb box;
    for (int axis = 0; axis < 3; axis++) {
        box.lower[axis] = pick(seed, GRID);
        box.upper[axis] = box.lower[axis] + pick(seed, LONGEST);
    }
    return box;
}

static bool aabbs_touch(const aabb *a, const aabb *b) {
    bool touch = true;
    for (int axis = 0; axis < 3; axis++) {
        touch &= a->lower[axis] <= b->upper[axis] && b->lower[axis] <= a->upper[axis];
    }
    return touch;
}

enum { TREE_SLOTS = 300 };

typedef struct {
    bool present;
    int32_t id;
    aabb box;
} tree_slot;

/* Returns how many boxes the query rightly found. */
static int64_t assert_query_matches(const abut_tree *tree, const tree_slot *slots, aabb box) {
    int32_t found[TREE_SLOTS];
    int64_t count = -1;
    int64_t expected_count = 0;
    cr_assert(abut_tree_query(tree, box.lower, box.upper, found, TREE_SLOTS, &count, NULL) ==
              ABUT_OK);
    cr_assert(count >= 0 && count <= TREE_SLOTS);
    for (const tree_slot *slot = slots; slot < slots + TREE_SLOTS; slot++) {
        if (!slot->present || !aabbs_touch(&slot->box, &box)) {
            continue;
        }
        int times_found = 0;
        for (int64_t k = 0; k < count; k++) {
            times_found += found[k] == slot->id;
        }
        cr_assert(times_found == 1);
        expected_count++;
    }
    cr_assert(count == expected_count);
    return count;
}

Test(broad_phase, a_changing_tree_finds_the_boxes_that_brute_force_does) {
    enum { CHANGES = 1500 };
    static tree_slot slots[TREE_SLOTS];
    abut_tree *tree = abut_tree_create(NULL);
    uint64_t seed = 1;
    int64_t hits = 0;
    for (int change = 0; change < CHANGES; change++) {
        tree_slot *slot = &slots[pick(&seed, TREE_SLOTS)];
        slot->box = random_aabb(&seed);
        const aabb *box = &slot->box;
        if (!slot->present) {
            cr_assert(abut_tree_insert(tree, box->lower, box->upper, &slot->id, NULL) == ABUT_OK);
            slot->present = true;
        } else if (pick(&seed, 2)) {
            cr_assert(abut_tree_update(tree, slot->id, box->lower, box->upper, NULL) == ABUT_OK);
        } else {
            cr_assert(abut_tree_remove(tree, slot->id, NULL) == ABUT_OK);
            slot->present = false;
        }
        hits += assert_query_matches(tree, slots, random_aabb(&seed));
    }
    cr_assert(hits > CHANGES, "the queries found only %lld boxes", (long long)hits);
    abut_tree_destroy(tree);
}

Test(broad_phase, bounds_go_into_a_tree) {
    enum { BODIES = 2000 };
    static double positions[BODIES][3];
    static double lower[BODIES][3];
    static double upper[BODIES][3];
    for (int k = 0; k < BODIES; k++) {
        positions[k][0] = k;
    }
    abut_shapes *rod = abut_capsule(0.25, 1, NULL);
    abut_geoms_state geoms = abut_default_geoms();
    abut_bounds_state bounds = abut_default_bounds();
    geoms.n_geoms = BODIES;
    geoms.pos = abut_rows(positions, 3);
    bounds.aabb_min = abut_rows(lower, 3);
    bounds.aabb_max = abut_rows(upper, 3);
    cr_assert(abut_bounds(NULL, rod, &geoms, &bounds, NULL, NULL) == ABUT_OK);
    ASSERT_NEAR(upper[5][2] - lower[5][0], 1.25 - 4.75, 1e-12);

    abut_tree *tree = abut_tree_create(NULL); /* boxes in a row would unbalance a plain one */
    int32_t ids[BODIES];
    int32_t found[2];
    for (int k = 0; k < BODIES; k++) {
        cr_assert(abut_tree_insert(tree, lower[k], upper[k], &ids[k], NULL) == ABUT_OK);
    }
    int64_t count = 0;
    cr_assert(abut_tree_remove(tree, ids[8], NULL) == ABUT_OK &&
              abut_tree_update(tree, ids[0], lower[9], upper[9], NULL) == ABUT_OK);
    cr_assert(abut_tree_query(tree, lower[8], upper[9], found, 2, &count, NULL) == ABUT_OK);
    cr_assert(count == 2 && found[0] + found[1] == ids[0] + ids[9]);
    cr_assert(abut_tree_query(tree, lower[0], upper[BODIES - 1], NULL, 0, &count, NULL) ==
                  ABUT_OK &&
              count == BODIES - 1);
    abut_tree_destroy(tree);
    abut_shapes_destroy(rod);
}

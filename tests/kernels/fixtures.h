/* Moves the tests' own points and boxes into lanes and back. Each lane gets a case of its own. */
#ifndef FIXTURES_H
#define FIXTURES_H

#include <criterion/criterion.h>

#include "convex/pair.h"
#include "geometry.h"
#include "simd/bits.h"

#define CASES 400
#define EXPECT_NEAR(got, expected, tolerance)                                                  \
    cr_assert(fabs((double)(got) - (expected)) <= (tolerance), "%s is %.12g, not %.12g", #got, \
              (double)(got), (double)(expected))

static inline void put_point(vector *to, int lane, point p) {
    LANE(to->x, lane) = (scalar)p.x;
    LANE(to->y, lane) = (scalar)p.y;
    LANE(to->z, lane) = (scalar)p.z;
}

static inline point point_of(vector v, int lane) {
    return (point){LANE(v.x, lane), LANE(v.y, lane), LANE(v.z, lane)};
}

static inline bool is_set(mask m, int lane) { return lane_bits(m) >> lane & 1; }

/* Loads one box into each lane, with no table. */
static inline void load_boxes(const box *boxes, loaded_body *body) {
    *body = (loaded_body){.shape = {.family = FAMILY_BOX, .geometry = GEOMETRY_BOX}};
    matrix axes = identity();
    for (int lane = 0; lane < LANES; lane++) {
        put_point(&body->place.origin, lane, boxes[lane].center);
        put_point(&axes.x, lane, boxes[lane].axes[0]);
        put_point(&axes.y, lane, boxes[lane].axes[1]);
        put_point(&axes.z, lane, boxes[lane].axes[2]);
        for (int k = 0; k < 3; k++) {
            LANE(body->place.size[k], lane) = (scalar)boxes[lane].half[k];
        }
    }
    body->place.rotation = body->place.frame = transpose(&axes);
    body->place.good_pose = body->place.good_shape = box_load(&body->shape, NULL, body->place.size);
}

static inline void join_boxes(const box *a, const box *b, convex_pair *pair) {
    const query_descriptor distance = DISTANCE_QUERY;
    load_boxes(a, &pair->body[SIDE_A]);
    load_boxes(b, &pair->body[SIDE_B]);
    join_bodies(pair, distance);
}

/* A vector in a box's own axes, taken to the world's. */
static inline point from_axes(const box *b, point v) {
    return step(step(scaled(v.x, b->axes[0]), v.y, b->axes[1]), v.z, b->axes[2]);
}

/* Each witness is on its box, and they are `distance` apart. */
static inline void expect_witnesses(const box *a, const box *b, point on_a, point on_b,
                                    double distance, double tolerance) {
    on_a = step(a->center, 1, from_axes(a, on_a));
    on_b = step(b->center, 1, from_axes(b, on_b));
    EXPECT_NEAR(distance_to_box(a, on_a), 0, tolerance);
    EXPECT_NEAR(distance_to_box(b, on_b), 0, tolerance);
    EXPECT_NEAR(norm(minus(on_b, on_a)), fabs(distance), tolerance);
}

#endif

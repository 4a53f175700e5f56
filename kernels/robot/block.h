/* A block of a job's items, with what has been found of each so far, and one vector of those that
 * are near in one pair. */
#ifndef ABUT_ROBOT_BLOCK_H
#define ABUT_ROBOT_BLOCK_H

#include "abi/field.h"
#include "abi/motion_jobs.h"
#include "abi/robot_table.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "motion/approach.h"
#include "motion/joint_motion.h"
#include "shapes/common/shape.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* A CPU takes one pair at a time over many items, so that those in which it is near fill its
 * vectors. A GPU's thread has one item. */
#ifdef __CUDACC__
#define BLOCK_VECTORS 1
#else
#define BLOCK_VECTORS (1024 / (LANES < 8 ? 8 : LANES))
#endif
#define BLOCK_ITEMS (BLOCK_VECTORS * LANES)
#define PAIRS_AT_ONCE 256

#define NO_PAIR (-1)

typedef struct {
    scalar value; /* the clearance or the cost */
    int pair;     /* the nearest, or the first that collides */
    int near_count;
    int status;
} item_progress;

typedef struct {
    const robot_job *job;
    long long first; /* counted along the inner axis first */
    int count;
    item_progress progress[BLOCK_ITEMS];
    unsigned short near[PAIRS_AT_ONCE][BLOCK_VECTORS]; /* a bit for each lane */

    /* The vector that is being solved. */
    int places[LANES]; /* in the block */
    unsigned distinct; /* the other lanes repeat the first */
    lane_items items;
    long long offsets[2][LANES]; /* as in robot_lanes */
    approach_search search;
} robot_block;

/* The first `count` of the block's `places` have been set. */
OUTLINED_ON_CPU void choose_items(robot_block *block, int count) {
    const long long inner_count = block->job->inner_count;
    const long long outer = block->first / inner_count;
    const long long inner = block->first - outer * inner_count;
    lane_items *items = &block->items;
    ROLLED for (int lane = 0; lane < LANES; lane++) {
        block->places[lane] = block->places[lane < count ? lane : 0];
        const long long along = inner + block->places[lane];
        const long long rows = along < inner_count ? 0 : along / inner_count;
        items->inner[lane] = along - rows * inner_count;
        items->outer[lane] = outer + rows;
    }
    items->consecutive = count == LANES && items->outer[LANES - 1] == items->outer[0] &&
                         block->places[LANES - 1] == block->places[0] + LANES - 1;
    UNROLLED for (int k = 0; k < 2 * LANES; k++) {
        block->offsets[k / LANES][k % LANES] =
            offset_of(&block->job->coordinates[k / LANES], items, k % LANES);
    }
    block->distinct = ~0U >> (32 - count);
}

/* The vector of the items from `place` on. */
INLINE void choose_next_items(robot_block *block, int place) {
    UNROLLED for (int lane = 0; lane < LANES; lane++) { block->places[lane] = place + lane; }
    choose_items(block, block->count - place < LANES ? block->count - place : LANES);
}

INLINE robot_lanes lanes_of_block(const robot_block *block) {
    const robot_lanes lanes = {block->job, &block->items, block->offsets};
    return lanes;
}

INLINE item_progress *progress_of(robot_block *block, int lane) {
    return &block->progress[block->places[lane]];
}

/* Loads a pair's two geoms into the search, at the identity, and plans their motion. */
OUTLINED void open_robot_pair(robot_block *block, int pair, int skipped) {
    const robot_job *job = block->job;
    approach_search *s = &block->search;
    s->plan.robot = lanes_of_block(block);
    s->plan.skipped = skipped;
    ROLLED for (int side = 0; side < 2; side++) {
        const int geom = job->robot.pairs[pair].geoms[side];
        const int row = job->robot.geoms[geom].row;
        shape_rows *rows = &s->rows[side];
        loaded_body *body = &pair_of_search(s)->body[side];
        s->plan.geoms[side] = geom;
        rows->table = &job->shapes;
        rows->shared = true;
        UNROLLED for (int lane = 0; lane < LANES; lane++) { rows->row[lane] = row; }
        body->shape.family = job->shapes.headers[row].family;
        body->shape.geometry = job->shapes.headers[row].geometry;
        read_values(rows, VALUE_SIZE, MAX_SIZES, body->place.size);
        body->place.origin = zero_vector();
        body->place.rotation = identity();
        body->place.good_pose = body->place.good_shape = all_lanes();
        place_shape(rows, &body->shape, &body->place);
    }
}

INLINE int common_depth(const robot_table *robot, int pair) {
    return robot->bodies[robot->pairs[pair].common].depth;
}

INLINE void fail_lanes(robot_block *block, mask failed, int status) {
    FOR_EACH_BIT (lane, block->distinct & lane_bits(failed)) {
        progress_of(block, lane)->status |= status;
    }
}

#endif

/* A query on a block of a robot's configurations or segments, fused from the coordinates to the
 * result.
 *
 *   1. For each vector of items, find the bodies' frames and cull the pairs by their boxes
 * (culling.h).
 *   2. For each pair, pack the items in which it is near into vectors, and solve those
 * (pair_terms.h, near_pairs.h).
 *
 * Nothing is kept for a pair but a bit. Each item meets its pairs in their order, so its sums have
 * the same bits in any batch. */
#ifndef ABUT_ROBOT_ROBOT_QUERY_H
#define ABUT_ROBOT_ROBOT_QUERY_H

#include "abi/field.h"
#include "abi/motion_jobs.h"
#include "io/fields.h"
#include "io/quantities.h"
#include "motion/joint_motion.h"
#include "robot/block.h"
#include "robot/culling.h"
#include "robot/link_poses.h"
#include "robot/near_pairs.h"
#include "robot/pair_terms.h"
#include "scene/common/elements.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

typedef struct {
    robot_block blocks[SCRATCH_COLUMNS];
} robot_scratch;

INLINE void start_items(robot_block *block) {
    const robot_job *job = block->job;
    const item_progress fresh = {job->query == ROBOT_CLEARANCE ? (scalar)job->limit : 0, NO_PAIR, 0,
                                 0};
    FOR_EACH_BIT (lane, block->distinct) {
        *progress_of(block, lane) = fresh;
    }
    clear_gradients(block, block->distinct);
    clear_near_pairs(block, job->query == ROBOT_NEAR_PAIRS ? block->distinct : 0,
                     (scalar)job->limit);
}

INLINE void solve_chosen_items(robot_block *block, int pair, int count) {
    choose_items(block, count);
    if (block->job->query == ROBOT_NEAR_PAIRS) {
        list_near_pair(block, pair);
    } else {
        add_pair_term(block, pair);
    }
}

/* Step 2. An item that has failed is left alone, and so is one that is known not to be free. */
OUTLINED void solve_near_items(robot_block *block, int pair, const unsigned short *near) {
    const bool is_test = block->job->query == ROBOT_IS_FREE;
    int count = 0;
    ROLLED for (int first = 0; first < block->count; first += LANES) {
        FOR_EACH_BIT (lane, near[first / LANES]) {
            const item_progress *progress = &block->progress[first + lane];
            if (first + lane >= block->count || progress->status ||
                (is_test && progress->pair != NO_PAIR)) {
                continue;
            }
            block->places[count++] = first + lane;
            if (count == LANES) {
                solve_chosen_items(block, pair, count);
                count = 0;
            }
        }
    }
    if (count > 0) {
        solve_chosen_items(block, pair, count);
    }
}

OUTLINED void finish_items(robot_block *block) {
    const robot_job *job = block->job;
    real value = REAL(0);
    real status = REAL(0);
    real pair = REAL(0);
    real needed = REAL(0);
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const item_progress *progress = progress_of(block, lane);
        LANE(value, lane) = progress->value;
        LANE(status, lane) = (scalar)progress->status;
        LANE(pair, lane) = (scalar)progress->pair;
        LANE(needed, lane) = (scalar)progress->near_count;
    }
    const mask ok = less(status, REAL(0.5));
    const real room = splat((scalar)job->max_pairs);
    const unsigned failed = block->distinct & ~lane_bits(ok);
    const real unknown = not_a_number();
    needed = zero_unless(ok, needed);
    write_integers(&job->status, &block->items,
                   status + flag(greater(needed, room), STATUS_PAIRS_FULL));
    write_booleans(&job->is_free, &block->items, ok & less(pair, REAL(0)));
    write_integers(&job->pair, &block->items, choose(ok, pair, REAL(NO_PAIR)));
    write_or_nan(&job->value, &block->items, 1, &value, ok);
    write_integers(&job->near_count, &block->items, minimum(needed, room));
    write_integers(&job->near_needed, &block->items, needed);
    if (failed) {
        clear_gradients(block, failed);
        clear_near_pairs(block, failed, LANE(unknown, 0));
    }
}

/* The items from `first` on, of which there are at most BLOCK_ITEMS. */
OUTLINED void solve_robot_block(const robot_job *job, long long first, int count) {
    BORROW_OUTER_SCRATCH(robot_scratch, scratch, job->scratch);
    robot_block *block = &scratch->blocks[own_column()];
    block->job = job;
    block->first = first;
    block->count = count;
    const robot_lanes lanes = lanes_of_block(block);
    const int pair_count = job->query == ROBOT_LINK_POSES ? 0 : job->robot.pair_count;
    ROLLED for (int pair = 0; pair == 0 || pair < pair_count; pair += PAIRS_AT_ONCE) {
        const int end = pair_count - pair < PAIRS_AT_ONCE ? pair_count : pair + PAIRS_AT_ONCE;
        ROLLED for (int place = 0; place < count; place += LANES) {
            choose_next_items(block, place);
            if (job->query == ROBOT_LINK_POSES) {
                write_link_poses(&lanes, block->distinct);
                continue;
            }
            if (pair == 0) {
                start_items(block);
            }
            const mask is_good =
                cull_pairs(&lanes, pair, end, &block->near[0][place / LANES], BLOCK_VECTORS);
            fail_lanes(block, mask_not(is_good), STATUS_BAD_POSE);
        }
        ROLLED for (int k = pair; k < end; k++) {
            solve_near_items(block, k, block->near[k - pair]);
        }
    }
    ROLLED for (int place = 0; place < count && job->query != ROBOT_LINK_POSES; place += LANES) {
        choose_next_items(block, place);
        finish_items(block);
    }
    RETURN_SCRATCH(scratch);
}

#endif

/* Which pair a thread of the Newton kernel solves, if the pairs' families differ.
 *
 * A warp runs the code of every family that its threads have. So the batch is cut into windows, and
 * each window is sorted by its pairs' families. Every block of a window makes the same stable
 * counting sort, and keeps its own part of the order. That needs no memory but the block's own. A
 * window whose first pairs are alike is taken to be in order already, and costs next to nothing. */
#ifndef ABUT_ENTRY_CUDA_SORTING_H
#define ABUT_ENTRY_CUDA_SORTING_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "entry/cuda_thread.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "simd/lanes.h"
#include "simd/parking.h"
#include "simd/team.h"

#define SORT_WINDOW 1024

/* A pair's key is from its two families. The last is for those that are not to be solved here. */
enum { SMOOTH_FAMILY_COUNT = FAMILY_USER + 1 };
enum { KEY_OF_OTHERS = SMOOTH_FAMILY_COUNT * SMOOTH_FAMILY_COUNT, KEY_COUNT };

/* A chunk is as many pairs in a row as a warp has threads. */
enum { WINDOW_CHUNKS = SORT_WINDOW / CUDA_WARP, COUNTER_COUNT = KEY_COUNT * WINDOW_CHUNKS };
enum {
    PLACES_PER_THREAD = SORT_WINDOW / NEWTON_BLOCK,
    COUNTERS_PER_THREAD = (COUNTER_COUNT + NEWTON_BLOCK - 1) / NEWTON_BLOCK
};

/* b's families run backwards for every second family of a, so that a warp which has two keys mostly
 * has three families, rather than four. */
INLINE int key_of_pair(const pair_job *job, long long pair) {
    lane_items item;
    if (!find_pair(job, pair, &item)) {
        return KEY_OF_OTHERS;
    }
    const int a = family_of(&job->sides[SIDE_A], item.inner[0], item.outer[0]);
    const int b = family_of(&job->sides[SIDE_B], item.inner[0], item.outer[0]);
    if (is_exact(a) || is_exact(b)) {
        return KEY_OF_OTHERS;
    }
    return a * SMOOTH_FAMILY_COUNT + (a % 2 ? SMOOTH_FAMILY_COUNT - 1 - b : b);
}

/* Whether the window's first chunk has more keys than this. Every warp of the window finds the
 * same. */
#define MAX_KEYS_IN_ORDER 2
INLINE bool is_shuffled(const pair_job *job, long long window) {
    const unsigned alike = __match_any_sync(WHOLE_WARP, key_of_pair(job, window + warp_lane()));
    return __popc(__ballot_sync(WHOLE_WARP, (alike & earlier_lanes()) == 0)) > MAX_KEYS_IN_ORDER;
}

/* Turns the counts into the sums of those before them. */
INLINE void sum_counters(unsigned short *counters) {
    unsigned short *own = counters + team_rank() * COUNTERS_PER_THREAD;
    int counts[COUNTERS_PER_THREAD];
    int sum = 0;
    UNROLLED for (int k = 0; k < COUNTERS_PER_THREAD; k++) {
        counts[k] = own[k];
        sum += counts[k];
    }
    int total;
    int before = team_scan(sum, &total);
    UNROLLED for (int k = 0; k < COUNTERS_PER_THREAD; k++) {
        own[k] = (unsigned short)before;
        before += counts[k];
    }
}

/* Every thread of the block must call this. Returns the pair that falls to this one. */
INLINE long long sorted_pair(const pair_job *job) {
    __shared__ unsigned short counters[COUNTERS_PER_THREAD * NEWTON_BLOCK]; /* [key][chunk] */
    __shared__ unsigned short order[NEWTON_BLOCK];
    const long long first_thread = (long long)blockIdx.x * blockDim.x;
    const int first_place = (int)(first_thread % SORT_WINDOW);
    const long long window = first_thread - first_place;
    /* A batch that has small blocks cannot fill the GPU, and a sort would only delay it. */
    if (team_size() != NEWTON_BLOCK || !is_shuffled(job, window)) {
        return first_thread + team_rank();
    }

    UNROLLED for (int k = 0; k < COUNTERS_PER_THREAD; k++) {
        counters[k * NEWTON_BLOCK + team_rank()] = 0;
    }
    team_sync();
    int counter_of[PLACES_PER_THREAD];
    int alike_before[PLACES_PER_THREAD]; /* in its chunk */
    UNROLLED for (int k = 0; k < PLACES_PER_THREAD; k++) {
        const int place = k * NEWTON_BLOCK + team_rank();
        const int key = key_of_pair(job, window + place);
        const unsigned alike = __match_any_sync(WHOLE_WARP, key);
        counter_of[k] = key * WINDOW_CHUNKS + place / CUDA_WARP;
        alike_before[k] = __popc(alike & earlier_lanes());
        if (alike_before[k] == 0) {
            counters[counter_of[k]] = (unsigned short)__popc(alike);
        }
    }
    team_sync();
    sum_counters(counters);
    team_sync();
    UNROLLED for (int k = 0; k < PLACES_PER_THREAD; k++) {
        const int sorted = counters[counter_of[k]] + alike_before[k] - first_place;
        if (sorted >= 0 && sorted < NEWTON_BLOCK) {
            order[sorted] = (unsigned short)(k * NEWTON_BLOCK + team_rank());
        }
    }
    team_sync();
    return window + order[team_rank()];
}

/* Returns false if the thread has no pair to solve. */
INLINE bool find_sorted_pair(const pair_job *job, lane_items *own) {
    return find_pair(job, sorted_pair(job), own) &&
           is_for_newton(job, own->inner[0], own->outer[0]);
}

#endif

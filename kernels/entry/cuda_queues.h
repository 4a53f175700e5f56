/* The queues of candidates that wait for each stage of a GPU's narrow phase.
 *
 * Atomics decide the order within a queue. But a candidate's results go to its own slot, and do not
 * depend on its neighbours, so that order changes nothing. */
#ifndef ABUT_ENTRY_CUDA_QUEUES_H
#define ABUT_ENTRY_CUDA_QUEUES_H

#include "abi/families.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "io/fields.h"
#include "simd/lanes.h"
#include "simd/team.h"

#define NO_QUEUE (-1)

INLINE int kind_of_pair(int family_a, int family_b) {
    const unsigned both = 1U << family_a | 1U << family_b;
    if (both & families_with(TRAIT_COMPOSITE)) {
        /* The convex geom decides, and the closed forms take the place of a half-space. */
        return both & families_with(TRAIT_SEGMENT_CORE | TRAIT_HALF_SPACE) ? KIND_HALF_SPACE
               : both & families_with(TRAIT_POLYHEDRAL_CORE)               ? KIND_POLYHEDRAL
                                                                           : KIND_CURVED;
    }
    if (both & families_with(TRAIT_HALF_SPACE)) {
        return KIND_HALF_SPACE;
    }
    if (!(both & ~families_with(TRAIT_EXACT_BOX))) {
        return KIND_TWO_BOXES;
    }
    if (both & ~families_with(TRAIT_POLYHEDRAL_CORE)) {
        return KIND_CURVED;
    }
    return both & ~families_with(TRAIT_LISTED_VERTICES) ? KIND_POLYHEDRAL : KIND_TWO_HULLS;
}

INLINE int queue_of(int stage, int kind) { return stage * KIND_COUNT + kind; }

INLINE unsigned *entries_of(const scene_job *job, int queue) {
    return job->queues + (long long)queue * job->env_count * job->max_pairs;
}

/* For a launch that comes before any that fills them. */
INLINE void empty_queues(const scene_job *job) {
    if (blockIdx.x == 0 && threadIdx.x < QUEUE_COUNT) {
        job->queue_lengths[threadIdx.x] = 0;
    }
}

/* The whole warp must call this. The lanes that share a queue take their places with one atomic. */
INLINE void enqueue(const scene_job *job, int queue, long long index) {
    const unsigned peers = __match_any_sync(WHOLE_WARP, queue);
    const int leader = __ffs(peers) - 1;
    unsigned first = 0;
    if (queue != NO_QUEUE && warp_lane() == leader) {
        first = atomicAdd(&job->queue_lengths[queue], __popc(peers));
    }
    first = __shfl_sync(WHOLE_WARP, first, leader);
    if (queue != NO_QUEUE) {
        entries_of(job, queue)[first + __popc(peers & earlier_lanes())] = (unsigned)index;
    }
}

/* One warp's share of a stage: up to one candidate for each lane, all of one kind. */
typedef struct {
    int kind;    /* KIND_COUNT once the stage has no more */
    bool is_due; /* this lane has a candidate */
    unsigned index;
} queued_work;

/* The stage's queues are laid end to end, each rounded up to whole warps. */
INLINE queued_work take_work(const scene_job *job, int stage, unsigned warp) {
    queued_work work = {0, false, 0};
    ROLLED for (; work.kind < KIND_COUNT; work.kind++) {
        const unsigned length = job->queue_lengths[queue_of(stage, work.kind)];
        const unsigned warps = (length + CUDA_WARP - 1) / CUDA_WARP;
        if (warp < warps) {
            const unsigned place = warp * CUDA_WARP + warp_lane();
            work.is_due = place < length;
            work.index = work.is_due ? entries_of(job, queue_of(stage, work.kind))[place] : 0;
            break;
        }
        warp -= warps;
    }
    return work;
}

/* The host cannot know a queue's length, so it launches a fixed grid, whose warps stride over it.
 */
INLINE unsigned first_warp(void) { return (blockIdx.x * blockDim.x + threadIdx.x) / CUDA_WARP; }
INLINE unsigned warp_count(void) { return gridDim.x * (blockDim.x / CUDA_WARP); }

INLINE lane_items candidate_at_index(const scene_job *job, unsigned index) {
    const lane_items which = {
        {index / (unsigned)job->max_pairs}, {index % (unsigned)job->max_pairs}, true};
    return which;
}

/* Calls solve(job, which) on each of a stage's candidates that falls to this thread. */
#define FOR_QUEUED_CANDIDATES(job, stage, solve)                          \
    ROLLED for (unsigned warp = first_warp();; warp += warp_count()) {    \
        const queued_work work = take_work(job, stage, warp);             \
        if (work.kind == KIND_COUNT) {                                    \
            break;                                                        \
        }                                                                 \
        if (work.is_due) {                                                \
            const lane_items which = candidate_at_index(job, work.index); \
            solve(job, &which);                                           \
        }                                                                 \
    }

#endif

/* A team: the threads that share one environment's work.
 *
 * On a GPU it is a block of whole warps, and on a CPU it is one thread. Every member must reach
 * each call here but the first two, so a loop that has one goes round the same number of times in
 * all.
 *
 *   team_rank, team_size     this member's number, and how many there are
 *   team_sync                makes each member's earlier writes visible to the rest
 *   team_scan                the sum of the earlier members' values, and the total of them all
 *   team_count               the same for a truth value
 *   team_sum, team_maximum   of one number from each member */
#ifndef ABUT_SIMD_TEAM_H
#define ABUT_SIMD_TEAM_H

#include "abi/scene_job.h"
#include "simd/lanes.h"

/* Shares out the items from 0 to `count`. The body must not call on the team. */
#define FOR_TEAM(item, count) \
    ROLLED for (int item = team_rank(); item < (count); item += team_size()) /* NOLINT */

#ifndef __CUDACC__

#define MAX_TEAM_SIZE 1
#define TEAM_SHARED

INLINE int team_rank(void) { return 0; }
INLINE int team_size(void) { return 1; }
INLINE void team_sync(void) {}
INLINE int team_scan(int value, int *total) {
    *total = value;
    return 0;
}
INLINE int team_count(bool truth, int *total) { return team_scan(truth, total); }
INLINE scalar team_sum(scalar value) { return value; }
INLINE scalar team_maximum(scalar value) { return value; }

/* Any thread may call this at any time. */
INLINE void raise_flags(int *flags, int raised) { /* NOLINT(readability-non-const-parameter) */
    __atomic_fetch_or(flags, raised, __ATOMIC_RELAXED);
}

#else

#define MAX_TEAM_SIZE CUDA_SCENE_BLOCK
#define TEAM_SHARED __shared__
#define WHOLE_WARP 0xffffffffU

INLINE int team_rank(void) { return (int)threadIdx.x; }
INLINE int team_size(void) { return (int)blockDim.x; }
INLINE void team_sync(void) { __syncthreads(); }
INLINE int warp_lane(void) { return team_rank() % CUDA_WARP; }
INLINE unsigned earlier_lanes(void) { return (1U << warp_lane()) - 1; }

/* Returns the sum over the earlier warps. `total` holds this warp's own, and is given the team's.
 */
INLINE int scan_warps(int *total) {
    __shared__ int totals[MAX_TEAM_SIZE / CUDA_WARP];
    if (team_size() == CUDA_WARP) {
        return 0;
    }
    const int own_warp = team_rank() / CUDA_WARP;
    if (warp_lane() == 0) {
        totals[own_warp] = *total;
    }
    team_sync();
    int before = 0;
    *total = 0;
    ROLLED for (int warp = 0; warp < team_size() / CUDA_WARP; warp++) {
        before += warp < own_warp ? totals[warp] : 0;
        *total += totals[warp];
    }
    team_sync();
    return before;
}

INLINE int team_scan(int value, int *total) {
    int sum = value;
    UNROLLED for (int distance = 1; distance < CUDA_WARP; distance *= 2) {
        int earlier = __shfl_up_sync(WHOLE_WARP, sum, distance);
        sum += warp_lane() >= distance ? earlier : 0;
    }
    *total = __shfl_sync(WHOLE_WARP, sum, CUDA_WARP - 1);
    return sum - value + scan_warps(total);
}

INLINE int team_count(bool truth, int *total) {
    unsigned votes = __ballot_sync(WHOLE_WARP, truth);
    *total = __popc(votes);
    return __popc(votes & earlier_lanes()) + scan_warps(total);
}

/* Every member combines the same numbers in the same order, and so gets the same bits. */
INLINE scalar team_reduce(scalar value, bool is_sum) {
    __shared__ scalar parts[MAX_TEAM_SIZE / CUDA_WARP];
    UNROLLED for (int distance = 1; distance < CUDA_WARP; distance *= 2) {
        scalar other = __shfl_xor_sync(WHOLE_WARP, value, distance);
        value = is_sum ? value + other : maximum(value, other);
    }
    if (warp_lane() == 0) {
        parts[team_rank() / CUDA_WARP] = value;
    }
    team_sync();
    value = parts[0];
    ROLLED for (int warp = 1; warp < team_size() / CUDA_WARP; warp++) {
        value = is_sum ? value + parts[warp] : maximum(value, parts[warp]);
    }
    team_sync();
    return value;
}

INLINE scalar team_sum(scalar value) { return team_reduce(value, true); }
INLINE scalar team_maximum(scalar value) { return team_reduce(value, false); }
INLINE void raise_flags(int *flags, int raised) { atomicOr(flags, raised); }

#endif

INLINE int team_total(int value) {
    int total;
    team_scan(value, &total);
    return total;
}

#endif

/* A scene's CUDA kernel: one phase at a launch, and one item of one environment per thread. */
#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "entry/scene_phases.h"
#include "io/fields.h"
#include "scene/broad/bounds.h"
#include "scene/broad/bvh_build.h"
#include "scene/broad/pair_list.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/dense/joints.h"
#include "scene/narrow/candidates.h"
#include "simd/lanes.h"

extern "C" __global__ void __launch_bounds__(CUDA_CONVEX_BLOCK, BY_PRECISION(4, 2))
    abut_kernel(const __grid_constant__ scene_job job) {
    long long thread = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    long long env = thread % job.env_count;
    if (thread / job.env_count >= job.item_count || !takes_part(&job, job.phase, env)) {
        return;
    }
    int item = (int)(thread / job.env_count);
    lane_items own = same_item(env, job.phase == PHASE_JOINTS ? job.pairs[item].pair_index : item);
    if (job.phase == PHASE_BOUNDS) {
        find_bounds(&job, &own);
    } else if (job.phase == PHASE_PAIR_LIST) {
        test_listed_pairs(&job, env, 1);
    } else if (job.phase == PHASE_BVH_SORT) {
        bitonic_step(&job, env, item);
    } else if (job.phase == PHASE_JOINTS) {
        write_measures(&job, &own, &job.pairs[item]);
    } else if (job.phase < PHASE_CULL || job.phase > PHASE_COLD) {
        run_item(&job, job.phase, job.level, env, item);
    } else if (item < job.environments[env].candidate_count &&
               (candidate_at(&job, env, item)->stage == stage_of(job.phase))) {
        if (candidate_at(&job, env, item)->group == CLOSED_FORM_GROUP) {
            solve_closed_form(&job, &own);
        } else {
            solve_candidates(&job, &own, stage_of(job.phase));
        }
    }
}

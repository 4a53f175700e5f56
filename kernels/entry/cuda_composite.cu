/* The CUDA kernels that walk composites: that of the queries on pairs, a scene's, and the rays'.
 * They are a module of their own, so that they leave the others' registers and stacks as they are.
 */
#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "entry/cuda_phase.h"
#include "entry/cuda_queues.h"
#include "entry/cuda_thread.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "queries/composite_query.h"
#include "rays/cast.h"
#include "scene/derivatives/composite_derivatives.h"
#include "scene/pieces/composite_contacts.h"
#include "simd/lanes.h"

extern "C" __global__ void __launch_bounds__(CUDA_CONVEX_BLOCK, BY_PRECISION(4, 2))
    abut_kernel(const __grid_constant__ pair_job job) {
    lane_items own;
    if (find_own_pair(&job, &own) && is_composite_pair(&job, own.inner[0], own.outer[0])) {
        solve_composite_query(&job, &own);
    }
}

SOLVER_KERNEL(composites) {
    FOR_QUEUED_CANDIDATES(&job, STAGE_COMPOSITE, solve_composite_candidates);
}

SOLVER_KERNEL(differentiate_composites) {
    FOR_QUEUED_CANDIDATES(&job, STAGE_COMPOSITE, differentiate_composite);
}

SOLVER_KERNEL(rays) {
    lane_items own;
    if (!find_own_item(&job, true, &own) || !is_active_environment(&job, own.inner[0])) {
        return;
    }
    const int ray = (int)own.outer[0];
    if (job.rays.is_in_scene) {
        cast_in_scene(&job, own.inner[0], ray, ray + 1);
    } else {
        cast_at_own_geoms(&job, &own);
    }
}

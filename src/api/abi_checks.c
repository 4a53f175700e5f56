/* Stops the build if the kernels' constants differ from the public ones that they stand for. The
 * kernels cannot include the public headers, which NVRTC would not accept. */
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "abut/contact.h"
#include "abut/scene.h"

#define SAME(name) \
    _Static_assert((int)ABUT_##name == (int)(name), "the kernels' " #name " is the public one")
SAME(ROTATION_WXYZ);
SAME(ROTATION_XYZW);
SAME(ROTATION_MATRIX);
SAME(STATUS_BAD_POSE);
SAME(STATUS_BAD_SHAPE);
SAME(STATUS_NOT_CONVERGED);
SAME(STATUS_COINCIDENT);
SAME(STATUS_WITNESS_JACOBIAN_INVALID);
SAME(STATUS_NORMAL_JACOBIAN_INVALID);
SAME(STATUS_DEEP);
SAME(STATUS_CONTACTS_FULL);
SAME(STATUS_PAIRS_FULL);
SAME(FRICTION_MIX_GREATER);
SAME(FRICTION_MIX_GEOMETRIC);
SAME(FRICTION_MIX_LESSER);
SAME(SOLVER_MIX_MEAN);
SAME(SOLVER_MIX_SERIES);
_Static_assert(ABUT_MAX_POINTS == MAX_POINTS, "the kernels hold every point");
_Static_assert(2 * GRADIENT_VALUES <= CANDIDATE_NORMAL + MAIN_CONTACT_VALUES + TAPE_VALUES,
               "a candidate holds both of its gradients");
_Static_assert(QUEUE_COUNT <= CUDA_WARP, "one warp empties every queue");
_Static_assert(ABUT_MAX_GEOMS >> BVH_SLOT_BITS == 1, "a sorting key holds any geom");

/* A job is passed by value, and this is CUDA's limit on a kernel's parameters. */
#define MAX_PARAMETER_BYTES 4096
_Static_assert(sizeof(pair_job) <= MAX_PARAMETER_BYTES, "a pair_job fits a kernel's parameters");
_Static_assert(sizeof(scene_job) <= MAX_PARAMETER_BYTES, "a scene_job fits a kernel's parameters");

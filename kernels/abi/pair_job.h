/* One call of a query on pairs, as the host hands it to a kernel. */
#ifndef ABUT_ABI_PAIR_JOB_H
#define ABUT_ABI_PAIR_JOB_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/queries.h"
#include "abi/scratch_pool.h"
#include "abi/shape_table.h"

/* The fields of one of a pair's two bodies. */
typedef struct {
    /* Read. */
    shape_table shapes;
    field index, position, rotation, size;

    /* Written. Jacobians and the Hessian are by this body's twist. */
    field jacobians[QUANTITY_COUNT];
    field manifold_jacobians[MANIFOLD_QUANTITY_COUNT];
    field hessian, size_gradient;
    field twist_gradient, position_gradient, rotation_gradient;
} body_fields;

typedef struct {
    long long inner_count, outer_count;
    query_descriptor query;
    int rotation_format;
    int wanted; /* WANT_ flags */
    int mixed;  /* on a GPU, the pairs' families may differ */
    int max_points;
    float manifold_angle;
    body_fields sides[2];

    /* Read. */
    field warm_in;
    field cotangents[QUANTITY_COUNT];
    field manifold_cotangents[MANIFOLD_QUANTITY_COUNT];

    /* Written. */
    field values[QUANTITY_COUNT];
    field manifold_values[MANIFOLD_QUANTITY_COUNT];
    field reports[REPORT_COUNT];
    field mixed_hessian;
    field size_jacobians[2][QUANTITY_COUNT]; /* by side. The measure's is its side's own */
    field manifold_size_jacobians[2][MANIFOLD_QUANTITY_COUNT];

    scratch_pool *scratch; /* the GPU's, which the launch sets */
} pair_job;

/* The most threads in a CUDA block. The Newton kernel outgrows the instruction cache, and warps
 * that start together share what is fetched. float64 is held back by its shared memory. */
#define CUDA_NEWTON_BLOCK_32 256
#define CUDA_NEWTON_BLOCK_64 128
#define CUDA_CONVEX_BLOCK 128

#endif

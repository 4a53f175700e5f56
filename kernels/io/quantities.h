/* Reading and writing all of a contact's quantities at once. */
#ifndef ABUT_IO_QUANTITIES_H
#define ABUT_IO_QUANTITIES_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"
#include "io/fields.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* Every output that has a derivative: its values, or its rates of change. */
typedef struct {
    real of[QUANTITY_COUNT][3];
} quantities;

INLINE void write_quantities(const pair_job *job, const lane_items *items, const quantities *values,
                             mask ok) {
#define WRITE(NAME, name, components)                                       \
    if (job->values[QUANTITY_##NAME].data) {                                \
        write_reals(&job->values[QUANTITY_##NAME], items, 0, 1, components, \
                    values->of[QUANTITY_##NAME], ok, not_a_number());       \
    }
    QUANTITIES(WRITE)
#undef WRITE
}

/* Jacobians are worked out by columns. A vector unit holds them until it can write whole rows,
 * which is far faster. α's own row is written elsewhere. */
typedef struct {
    real of[LANES > 1 ? QUANTITY_COUNT : 1][18];
} held_jacobians;

INLINE void put_column(const body_fields *to, const lane_items *items, int column,
                       const quantities *rates, mask ok, held_jacobians *held) {
#if LANES > 1
#define PUT(NAME, name, components)                                                   \
    UNROLLED for (int k = 0; k < (components); k++) {                                 \
        held->of[QUANTITY_##NAME][6 * k + column] = rates->of[QUANTITY_##NAME][k];    \
    }                                                                                 \
    if (column == 5 && QUANTITY_##NAME != QUANTITY_MEASURE) {                         \
        write_or_zero(&to->jacobians[QUANTITY_##NAME], items, 0, 1, 6 * (components), \
                      held->of[QUANTITY_##NAME], ok);                                 \
    }
#else
    (void)held;
#define PUT(NAME, name, components)                                                  \
    if (QUANTITY_##NAME != QUANTITY_MEASURE) {                                       \
        write_or_zero(&to->jacobians[QUANTITY_##NAME], items, column, 6, components, \
                      rates->of[QUANTITY_##NAME], ok);                               \
    }
#endif
    QUANTITIES(PUT)
#undef PUT
}

INLINE quantities read_cotangents(const pair_job *job, const lane_items *items) {
    quantities cotangents;
#define READ(NAME, name, components)                                     \
    set_vector(cotangents.of[QUANTITY_##NAME], zero_vector());           \
    if (job->cotangents[QUANTITY_##NAME].data) {                         \
        read_reals(&job->cotangents[QUANTITY_##NAME], items, components, \
                   cotangents.of[QUANTITY_##NAME]);                      \
    }
    QUANTITIES(READ)
#undef READ
    return cotangents;
}

/* The same three for one point of a manifold. */

INLINE void write_point(const pair_job *job, const lane_items *items, int point,
                        const quantities *values, mask ok) {
#define WRITE(NAME, name, components)                                                     \
    if (job->manifold_values[MANIFOLD_##NAME].data) {                                     \
        write_reals(&job->manifold_values[MANIFOLD_##NAME], items, (components)*point, 1, \
                    components, values->of[QUANTITY_##NAME], ok, not_a_number());         \
    }
    MANIFOLD_QUANTITIES(WRITE)
#undef WRITE
}

INLINE void write_point_rates(const body_fields *to, const lane_items *items, int point, int column,
                              const quantities *rates, mask ok) {
#define WRITE(NAME, name, components)                              \
    write_or_zero(&to->manifold_jacobians[MANIFOLD_##NAME], items, \
                  6 * (components)*point + column, 6, components, rates->of[QUANTITY_##NAME], ok);
    MANIFOLD_QUANTITIES(WRITE)
#undef WRITE
}

INLINE void add_point_cotangents(const pair_job *job, const lane_items *items, int point,
                                 quantities *sum) {
#define READ(NAME, name, components)                                                           \
    if (job->manifold_cotangents[MANIFOLD_##NAME].data) {                                      \
        real parts[3];                                                                         \
        read_reals_from(&job->manifold_cotangents[MANIFOLD_##NAME], items, (components)*point, \
                        components, parts);                                                    \
        UNROLLED for (int k = 0; k < (components); k++) {                                      \
            sum->of[QUANTITY_##NAME][k] += parts[k];                                           \
        }                                                                                      \
    }
    MANIFOLD_QUANTITIES(READ)
#undef READ
}

/* A convex body has no parts. */
INLINE void write_no_parts(const pair_job *job, const lane_items *items) {
    write_integers(&job->reports[REPORT_PART_A], items, REAL(-1));
    write_integers(&job->reports[REPORT_PART_B], items, REAL(-1));
}

INLINE real flag(mask raised, int bits) { return zero_unless(raised, splat((scalar)bits)); }

/* The failures, each where it is the cause. */
INLINE real failure_flags(mask good_poses, mask good_shapes, mask ok) {
    return flag(mask_not(good_poses), STATUS_BAD_POSE) +
           flag(mask_not(good_shapes), STATUS_BAD_SHAPE) +
           flag(good_poses & good_shapes & mask_not(ok), STATUS_NOT_CONVERGED);
}

#endif

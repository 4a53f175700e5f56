/* The one list of the arrays that a query on pairs reads and writes.
 *
 * The job's members, the host's checks and the Python binding's table are all made from it. The
 * public structs are written by hand, and src/api/pairs.c does not compile unless each has exactly
 * the fields that are listed here. */
#ifndef ABUT_ABI_PAIR_FIELDS_H
#define ABUT_ABI_PAIR_FIELDS_H

#include "abi/field.h"

#define MAX_POINTS 8         /* of one manifold */
#define WARM_VALUES 14       /* the reals of one pair's warm state */
#define CONVEX_WARM_VALUES 8 /* those that the convex solver uses, and all that a scene keeps */
#define TWIST_SIZE 6         /* [ω; v] */

/* X(NAME, name, components): the outputs that have derivatives. Each also gets the Jacobians d_name
 * and d_name_a, and a cotangent. All but the multipliers get d_name_size_a and d_name_size_b. A
 * query's measure comes before these: α or the signed distance. */
#define SHARED_QUANTITIES(X)   \
    X(POINT, point, 3)         \
    X(NORMAL, normal, 3)       \
    X(WITNESS_A, witness_a, 3) \
    X(WITNESS_B, witness_b, 3)
#define GROWTH_GAPS(X) \
    X(GAP, gap, 1)     \
    X(SEPARATION, separation, 1)
#define GROWTH_ONLY_QUANTITIES(X) GROWTH_GAPS(X) X(MULTIPLIERS, multipliers, 2)
#define DISTANCE_ONLY_QUANTITIES(X)
#define QUANTITIES(X)      \
    X(MEASURE, measure, 1) \
    SHARED_QUANTITIES(X) GROWTH_ONLY_QUANTITIES(X) DISTANCE_ONLY_QUANTITIES(X)

/* X(NAME, name, components): the quantities that each point of a manifold has too. */
#define MANIFOLD_QUANTITIES(X)          \
    X(POINT, manifold_points, 3)        \
    X(WITNESS_A, manifold_witness_a, 3) \
    X(WITNESS_B, manifold_witness_b, 3) \
    X(GAP, manifold_gap, 1)

/* X(NAME, name, element, rows, stages): the outputs that have no derivatives. */
#define SHARED_REPORTS(X)                                                \
    X(ITERATIONS, iterations, ELEMENT_INT32, 0, 0)                       \
    X(STATUS, status, ELEMENT_INT32, 0, 0)                               \
    X(OK, ok, ELEMENT_BOOLEAN, 0, 0)                                     \
    X(WARM, warm, ELEMENT_REAL, WARM_VALUES, 0)                          \
    X(MANIFOLD_COUNT, manifold_count, ELEMENT_INT32, 0, WANT_MANIFOLD)   \
    X(MANIFOLD_DIMENSION, manifold_dim, ELEMENT_INT32, 0, WANT_MANIFOLD) \
    X(CONE_DIMENSION, normal_cone_dim, ELEMENT_INT32, 0, WANT_MANIFOLD)

#define GROWTH_ONLY_REPORTS(X)
#define DISTANCE_ONLY_REPORTS(X)
#define PART_REPORTS(X)                    \
    X(PART_A, part_a, ELEMENT_INT32, 0, 0) \
    X(PART_B, part_b, ELEMENT_INT32, 0, 0)
#define REPORTS(X) SHARED_REPORTS(X) GROWTH_ONLY_REPORTS(X) DISTANCE_ONLY_REPORTS(X) PART_REPORTS(X)

#define QUANTITY_ENUMERATOR(NAME, ...) QUANTITY_##NAME,
#define MANIFOLD_ENUMERATOR(NAME, ...) MANIFOLD_##NAME,
#define REPORT_ENUMERATOR(NAME, ...) REPORT_##NAME,
enum { QUANTITIES(QUANTITY_ENUMERATOR) QUANTITY_COUNT };
enum { MANIFOLD_QUANTITIES(MANIFOLD_ENUMERATOR) MANIFOLD_QUANTITY_COUNT };
enum { REPORTS(REPORT_ENUMERATOR) REPORT_COUNT };

/* The stages of a kernel that run only if some field asks for them. */
enum {
    WANT_MEASURE_GRADIENT = 1 << 0,
    WANT_JACOBIANS_A = 1 << 1,
    WANT_JACOBIANS_B = 1 << 2,
    WANT_VJP = 1 << 3,
    WANT_SIZE_GRADIENT = 1 << 4,
    WANT_MANIFOLD = 1 << 5,
    WANT_MANIFOLD_RATES = 1 << 6,
    WANT_SIZE_JACOBIANS_A = 1 << 7,
    WANT_SIZE_JACOBIANS_B = 1 << 8,
    WANT_SIZE_JACOBIANS = WANT_SIZE_JACOBIANS_A | WANT_SIZE_JACOBIANS_B
};

/* The first two roles are read, and the others are written. */
enum {
    ROLE_INPUT,
    ROLE_COTANGENT,
    ROLE_VALUE,
    ROLE_REPORT,
    ROLE_JACOBIAN,
    ROLE_HESSIAN,
    ROLE_SIZE_GRADIENT,
    ROLE_POSE_GRADIENT
};
enum { ELEMENT_REAL, ELEMENT_INT32, ELEMENT_BOOLEAN };
enum { PER_PAIR, PER_POINT };

/* Counts of rows or columns that depend on the call: 4 or 9, and each table's count of sizes. */
enum { ROWS_OF_ROTATION = -1, ROWS_OF_SIZE_A = -2, ROWS_OF_SIZE_B = -3 };

/* The five lists at the end of this file have the fields of one public struct each. They expand to
 *
 *   PAIR_FIELD(member, target, role, element, per, rows, columns, stages)
 *
 * for every field, and whoever uses one defines that macro first. `member` is the field's name in
 * the public struct, and `target` is its place in a pair_job. One pair's part of the field has the
 * axes [points][rows][columns], less the first if it is PER_PAIR, and less any whose count is 0. */

#define ROWS_FOR(components) ((components) > 1 ? (components) : 0)
#define WANT_POINT_RATES (WANT_MANIFOLD | WANT_MANIFOLD_RATES)

#define INPUT_FIELDS(name, target, element, rows_a, rows_b)                                 \
    PAIR_FIELD(name##_a, sides[SIDE_A].target, ROLE_INPUT, element, PER_PAIR, rows_a, 0, 0) \
    PAIR_FIELD(name##_b, sides[SIDE_B].target, ROLE_INPUT, element, PER_PAIR, rows_b, 0, 0)

#define DIFFERENTIABLE_FIELDS(name, value, jacobian, per, rows, stages, stages_a, stages_b)  \
    PAIR_FIELD(name, value, ROLE_VALUE, ELEMENT_REAL, per, rows, 0, stages)                  \
    PAIR_FIELD(d_##name, sides[SIDE_B].jacobian, ROLE_JACOBIAN, ELEMENT_REAL, per, rows,     \
               TWIST_SIZE, stages_b)                                                         \
    PAIR_FIELD(d_##name##_a, sides[SIDE_A].jacobian, ROLE_JACOBIAN, ELEMENT_REAL, per, rows, \
               TWIST_SIZE, stages_a)

#define QUANTITY_FIELDS(NAME, name, components)                                                \
    DIFFERENTIABLE_FIELDS(name, values[QUANTITY_##NAME], jacobians[QUANTITY_##NAME], PER_PAIR, \
                          ROWS_FOR(components), 0, WANT_JACOBIANS_A, WANT_JACOBIANS_B)

#define MANIFOLD_FIELDS(NAME, name, components)                                                 \
    DIFFERENTIABLE_FIELDS(name, manifold_values[MANIFOLD_##NAME],                               \
                          manifold_jacobians[MANIFOLD_##NAME], PER_POINT, ROWS_FOR(components), \
                          WANT_MANIFOLD, WANT_POINT_RATES | WANT_JACOBIANS_A,                   \
                          WANT_POINT_RATES | WANT_JACOBIANS_B)

#define REPORT_FIELD(NAME, name, element, rows, stages) \
    PAIR_FIELD(name, reports[REPORT_##NAME], ROLE_REPORT, element, PER_PAIR, rows, 0, stages)

#define HESSIAN_FIELD(name, target, stages) \
    PAIR_FIELD(name, target, ROLE_HESSIAN, ELEMENT_REAL, PER_PAIR, TWIST_SIZE, TWIST_SIZE, stages)

#define SIZE_GRADIENT_FIELD(name, SIDE, rows)                                                     \
    PAIR_FIELD(name, sides[SIDE].size_gradient, ROLE_SIZE_GRADIENT, ELEMENT_REAL, PER_PAIR, rows, \
               0, WANT_SIZE_GRADIENT)

/* NOLINTBEGIN(bugprone-macro-parentheses): the target is the name of a member */
#define SIZE_JACOBIAN_FIELDS(name, target, which, per, components, stages)                      \
    PAIR_FIELD(d_##name##_size_a, target[SIDE_A][which], ROLE_SIZE_GRADIENT, ELEMENT_REAL, per, \
               ROWS_FOR(components), ROWS_OF_SIZE_A, (stages) | WANT_SIZE_JACOBIANS_A)          \
    PAIR_FIELD(d_##name##_size_b, target[SIDE_B][which], ROLE_SIZE_GRADIENT, ELEMENT_REAL, per, \
               ROWS_FOR(components), ROWS_OF_SIZE_B, (stages) | WANT_SIZE_JACOBIANS_B)
/* NOLINTEND(bugprone-macro-parentheses) */

#define QUANTITY_SIZE_FIELDS(NAME, name, components) \
    SIZE_JACOBIAN_FIELDS(name, size_jacobians, QUANTITY_##NAME, PER_PAIR, components, 0)

#define MANIFOLD_SIZE_FIELDS(NAME, name, components)                                            \
    SIZE_JACOBIAN_FIELDS(name, manifold_size_jacobians, MANIFOLD_##NAME, PER_POINT, components, \
                         WANT_POINT_RATES)

#define SHARED_SIZE_FIELDS \
    SHARED_QUANTITIES(QUANTITY_SIZE_FIELDS) MANIFOLD_QUANTITIES(MANIFOLD_SIZE_FIELDS)

#define RESULT_FIELDS(measure, OWN_QUANTITIES, OWN_REPORTS)                               \
    DIFFERENTIABLE_FIELDS(measure, values[QUANTITY_MEASURE], jacobians[QUANTITY_MEASURE], \
                          PER_PAIR, 0, 0, WANT_MEASURE_GRADIENT, WANT_MEASURE_GRADIENT)   \
    SHARED_QUANTITIES(QUANTITY_FIELDS)                                                    \
    OWN_QUANTITIES(QUANTITY_FIELDS)                                                       \
    MANIFOLD_QUANTITIES(MANIFOLD_FIELDS)                                                  \
    SHARED_REPORTS(REPORT_FIELD)                                                          \
    PART_REPORTS(REPORT_FIELD)                                                            \
    OWN_REPORTS(REPORT_FIELD)                                                             \
    HESSIAN_FIELD(dd_##measure, sides[SIDE_B].hessian, WANT_JACOBIANS_B)                  \
    HESSIAN_FIELD(dd_##measure##_a, sides[SIDE_A].hessian, WANT_JACOBIANS_A)              \
    HESSIAN_FIELD(dd_##measure##_ab, mixed_hessian, WANT_JACOBIANS_B)                     \
    SIZE_GRADIENT_FIELD(d_##measure##_size_a, SIDE_A, ROWS_OF_SIZE_A)                     \
    SIZE_GRADIENT_FIELD(d_##measure##_size_b, SIDE_B, ROWS_OF_SIZE_B)

#define COTANGENT_FIELD(NAME, name, components)                                           \
    PAIR_FIELD(name, cotangents[QUANTITY_##NAME], ROLE_COTANGENT, ELEMENT_REAL, PER_PAIR, \
               ROWS_FOR(components), 0, 0)

#define MANIFOLD_COTANGENT_FIELD(NAME, name, components)                                 \
    PAIR_FIELD(name, manifold_cotangents[MANIFOLD_##NAME], ROLE_COTANGENT, ELEMENT_REAL, \
               PER_POINT, ROWS_FOR(components), 0, WANT_POINT_RATES)

#define POSE_GRADIENT_FIELD(name, target, rows) \
    PAIR_FIELD(name, target, ROLE_POSE_GRADIENT, ELEMENT_REAL, PER_PAIR, rows, 0, WANT_VJP)

#define POSE_GRADIENT_FIELDS(SIDE, side)                                      \
    POSE_GRADIENT_FIELD(twist_##side, sides[SIDE].twist_gradient, TWIST_SIZE) \
    POSE_GRADIENT_FIELD(pos_##side, sides[SIDE].position_gradient, 3)         \
    POSE_GRADIENT_FIELD(rot_##side, sides[SIDE].rotation_gradient, ROWS_OF_ROTATION)

#define GRADIENT_FIELDS(measure, OWN_QUANTITIES)  \
    COTANGENT_FIELD(MEASURE, measure, 1)          \
    SHARED_QUANTITIES(COTANGENT_FIELD)            \
    OWN_QUANTITIES(COTANGENT_FIELD)               \
    MANIFOLD_QUANTITIES(MANIFOLD_COTANGENT_FIELD) \
    POSE_GRADIENT_FIELDS(SIDE_A, a)               \
    POSE_GRADIENT_FIELDS(SIDE_B, b)

/* abut_pairs_state */
#define PAIR_INPUT_FIELDS                                                            \
    INPUT_FIELDS(pos, position, ELEMENT_REAL, 3, 3)                                  \
    INPUT_FIELDS(rot, rotation, ELEMENT_REAL, ROWS_OF_ROTATION, ROWS_OF_ROTATION)    \
    INPUT_FIELDS(size, size, ELEMENT_REAL, ROWS_OF_SIZE_A, ROWS_OF_SIZE_B)           \
    PAIR_FIELD(warm, warm_in, ROLE_INPUT, ELEMENT_REAL, PER_PAIR, WARM_VALUES, 0, 0) \
    INPUT_FIELDS(index, index, ELEMENT_INT32, 0, 0)

/* abut_contacts_state and abut_contact_gradients */
#define GROWTH_RESULT_FIELDS                                          \
    RESULT_FIELDS(alpha, GROWTH_ONLY_QUANTITIES, GROWTH_ONLY_REPORTS) \
    SHARED_SIZE_FIELDS GROWTH_GAPS(QUANTITY_SIZE_FIELDS)
#define GROWTH_GRADIENT_FIELDS GRADIENT_FIELDS(alpha, GROWTH_ONLY_QUANTITIES)

/* abut_distances_state and abut_distance_gradients */
#define DISTANCE_RESULT_FIELDS \
    RESULT_FIELDS(distance, DISTANCE_ONLY_QUANTITIES, DISTANCE_ONLY_REPORTS) SHARED_SIZE_FIELDS
#define DISTANCE_GRADIENT_FIELDS GRADIENT_FIELDS(distance, DISTANCE_ONLY_QUANTITIES)

#endif

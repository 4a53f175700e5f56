/* A user's own φ. It is called one lane at a time in float64: through a pointer on a CPU, and on a
 * GPU in a module that is compiled with it. Nothing is known of φ away from the surface, so the
 * gauge is solved for in full. */
#ifndef ABUT_SHAPES_SMOOTH_USER_H
#define ABUT_SHAPES_SMOOTH_USER_H

#include "abi/families.h"
#include "abi/shape_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/common/size_rate.h"
#include "shapes/common/smooth_surface.h"
#include "simd/lanes.h"

#ifdef HAS_USER_FAMILY

#define USER_TOLERANCE BY_PRECISION(1e-6, 1e-11) /* relative, along the ray */
#define USER_MAX_CALLS 200
#define USER_MAX_STEP 0.5 /* relative */
/* Until a point outside is found, the bracket has no upper end, and its lower one grows by this. */
#define USER_UNBRACKETED 1e300
#define USER_BRACKET_GROWTH 1.5

/* In the unit frame, and divided by ∇φ·y so that it fits float32 whatever φ's units are. */
typedef struct {
    double multiple, value, gradient[3], hessian[9], magnitude;
} user_sample;

INLINE void call_user(const user_record *user, const double *y, double *value, double *gradient,
                      double *hessian) {
    const double *parameters = (const double *)(user + 1);
#ifdef __CUDACC__
    abut_user_function(user->identity, y, parameters, value, gradient, hessian);
#else
    user->function(y, parameters, value, gradient, hessian);
#endif
}

/* Newton along the ray for the multiple of p that reaches the surface. It falls back on bisection
 * whenever it leaves the bracket or fails to halve its step. */
INLINE user_sample user_solve(const user_record *user, const double *p, double multiple) {
    double ray[3];
    double y[3];
    double value = 0;
    double gradient[3] = {0, 0, 0};
    double hessian[9] = {0};
    double slope = 0;
    double low = 0;
    double high = USER_UNBRACKETED;
    double last_change = USER_UNBRACKETED;
    UNROLLED for (int i = 0; i < 3; i++) {
        ray[i] = user->from_unit[i][0] * p[0] + user->from_unit[i][1] * p[1] +
                 user->from_unit[i][2] * p[2];
    }
    ROLLED for (int calls = 0; calls < USER_MAX_CALLS && multiple < high; calls++) {
        UNROLLED for (int i = 0; i < 3; i++) { y[i] = user->center[i] + multiple * ray[i]; }
        call_user(user, y, &value, gradient, hessian);
        slope = multiple * (gradient[0] * ray[0] + gradient[1] * ray[1] + gradient[2] * ray[2]);
        double change = fabs(value / slope);
        double next = multiple - multiple * value / slope;
        if (slope > 0 && change < USER_TOLERANCE) {
            break;
        }
        low = value < 0 ? multiple : low;
        high = value < 0 ? high : multiple;
        double fallback = high < 2 * low || low == 0 ? (low + high) / 2 : USER_BRACKET_GROWTH * low;
        bool converging =
            next > low && next < high && change < 0.5 * last_change && change < USER_MAX_STEP;
        multiple = converging ? next : fallback;
        last_change = change;
    }
    user_sample at = {multiple, value / slope, {0, 0, 0}, {0}, slope};
    UNROLLED for (int k = 0; k < 9; k++) {
        int i = k / 3;
        int j = k % 3;
        const double *row = hessian + 3 * (long long)i;
        double bend = row[0] * user->from_unit[0][j] + row[1] * user->from_unit[1][j] +
                      row[2] * user->from_unit[2][j];
        at.gradient[j] += gradient[i] * user->from_unit[i][j] / slope;
        UNROLLED for (int other = 0; other < 3; other++) {
            at.hessian[3 * other + j] += user->from_unit[i][other] * bend / slope;
        }
    }
    return at;
}

INLINE mask user_load(loaded_shape *shape, const shape_rows *rows, const real *size) {
    load_fitted_proxy(shape, rows, size[0]);
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        shape->first_user_word[lane] = range_of(rows, lane, SECTION_USER_WORDS).first;
    }
    return all_lanes();
}

OUTLINED_ON_CPU phi_sample user_evaluate(const loaded_shape *shape, vector p, real guess) {
    enum { SCALE, VALUE, MAGNITUDE, GRADIENT, HESSIAN = GRADIENT + 3, PARTS = HESSIAN + 9 };
    scalar parts[PARTS][LANES];
    real first = reciprocal(choose(greater(guess, REAL(0)), guess, square_root(length_squared(p))));
    for (int lane = 0; lane < LANES; lane++) {
        const double point[3] = {(double)LANE(p.x, lane), (double)LANE(p.y, lane),
                                 (double)LANE(p.z, lane)};
        const void *record = shape->table->user_words + shape->first_user_word[lane];
        user_sample at = user_solve((const user_record *)record, point, (double)LANE(first, lane));
        parts[SCALE][lane] = (scalar)(1 / at.multiple);
        parts[VALUE][lane] = (scalar)at.value;
        parts[MAGNITUDE][lane] = (scalar)at.magnitude;
        UNROLLED for (int k = 0; k < 9; k++) {
            parts[GRADIENT + k % 3][lane] = (scalar)at.gradient[k % 3];
            parts[HESSIAN + k][lane] = (scalar)at.hessian[k];
        }
    }
    phi_sample at = place_sample(shape, p, load_lanes(parts[SCALE]), REAL(0));
    symmetric hessian = {load_lanes(parts[HESSIAN]),     load_lanes(parts[HESSIAN + 4]),
                         load_lanes(parts[HESSIAN + 8]), load_lanes(parts[HESSIAN + 1]),
                         load_lanes(parts[HESSIAN + 2]), load_lanes(parts[HESSIAN + 5])};
    at.value = load_lanes(parts[VALUE]);
    at.gradient = make_vector(load_lanes(parts[GRADIENT]), load_lanes(parts[GRADIENT + 1]),
                              load_lanes(parts[GRADIENT + 2]));
    at.hessian = hessian;
    at.excess = REAL(0);
    at.magnitude = load_lanes(parts[MAGNITUDE]);
    /* The table's sharpness is from samples, which can miss the sharpest edge. */
    at.sharpness = maximum(at.sharpness, REAL(2) * absolute(hessian.xx + hessian.yy + hessian.zz));
    return at;
}

INLINE real user_overshoot(const loaded_shape *shape, const planned_step *step) {
    (void)shape;
    (void)step;
    return REAL(0);
}

INLINE vector user_rough_support(const loaded_shape *shape, vector m) {
    (void)shape;
    return m;
}

/* Nothing bounds its curvature. */
INLINE real user_rolling_radius(const loaded_shape *shape) {
    (void)shape;
    return REAL(0);
}

INLINE void user_size_gradient(const loaded_shape *shape, const surface_point *at, real *result) {
    (void)shape;
    (void)at;
    result[0] = REAL(-1);
}

INLINE void user_size_rates(const loaded_shape *shape, const real *size, vector p, vector n,
                            size_rate *rates) {
    (void)shape;
    rates[0] = scale_rate(size[0], p, n);
}

#endif
#endif

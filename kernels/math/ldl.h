/* The L D Lᵀ factorisation of a positive 3×3 matrix S, one per lane. */
#ifndef ABUT_MATH_LDL_H
#define ABUT_MATH_LDL_H

#include "math/matrix3.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* The entries of L below its unit diagonal, and those of D⁻¹. */
typedef struct {
    real yx, zx, zy;
    vector inverse_pivots;
} ldl_factors;

/* A pivot that rounding has left too small or negative is replaced, which keeps S positive. */
INLINE real inverse_pivot(real pivot, real entry) {
    return reciprocal(maximum(absolute(pivot), REAL(2 * ROUNDING) * entry));
}
INLINE ldl_factors factor(symmetric s) {
    ldl_factors f;
    f.inverse_pivots.x = reciprocal(absolute(s.xx));
    f.yx = s.xy * f.inverse_pivots.x;
    f.zx = s.xz * f.inverse_pivots.x;
    f.inverse_pivots.y = inverse_pivot(s.yy - f.yx * s.xy, s.yy);
    real yz = s.yz - f.yx * s.xz;
    f.zy = yz * f.inverse_pivots.y;
    f.inverse_pivots.z = inverse_pivot(s.zz - f.zx * s.xz - f.zy * yz, s.zz);
    return f;
}
/* L⁻¹ v */
INLINE vector solve_lower(const ldl_factors *f, vector v) {
    real y = v.y - f->yx * v.x;
    return make_vector(v.x, y, v.z - f->zx * v.x - f->zy * y);
}
/* L⁻ᵀ v */
INLINE vector solve_upper(const ldl_factors *f, vector v) {
    real y = v.y - f->zy * v.z;
    return make_vector(v.x - f->zx * v.z - f->yx * y, y, v.z);
}
/* S⁻¹ v */
INLINE vector solve(const ldl_factors *f, vector v) {
    return solve_upper(f, multiply(f->inverse_pivots, solve_lower(f, v)));
}
/* vᵀ S⁻¹ v */
INLINE real inverse_form(const ldl_factors *f, vector v) {
    vector lower = solve_lower(f, v);
    return dot(lower, multiply(f->inverse_pivots, lower));
}

#endif

/* Vectors and matrices of three, one per lane. */
#ifndef ABUT_MATH_VECTOR3_H
#define ABUT_MATH_VECTOR3_H

#include "simd/lanes.h"

typedef struct {
    real x, y, z;
} vector;

/* By rows. */
typedef struct {
    vector x, y, z;
} matrix;

typedef struct {
    real xx, yy, zz, xy, xz, yz;
} symmetric;

/* L D Lᵀ, with L unit lower triangular. */
typedef struct {
    real yx, zx, zy;
    vector inverse_pivots;
} ldl_factors;

INLINE vector make_vector(real x, real y, real z) {
    vector v = {x, y, z};
    return v;
}
INLINE vector all_three(real x) { return make_vector(x, x, x); }
INLINE vector zero_vector(void) { return all_three(REAL(0)); }
INLINE vector add(vector a, vector b) { return make_vector(a.x + b.x, a.y + b.y, a.z + b.z); }
INLINE vector subtract(vector a, vector b) { return make_vector(a.x - b.x, a.y - b.y, a.z - b.z); }
INLINE vector scale(real s, vector v) { return make_vector(s * v.x, s * v.y, s * v.z); }
INLINE vector opposite(vector v) { return make_vector(-v.x, -v.y, -v.z); }
INLINE vector times(vector a, vector b) { return make_vector(a.x * b.x, a.y * b.y, a.z * b.z); }
INLINE vector add_scaled(vector a, real s, vector b) { return add(a, scale(s, b)); }
INLINE vector mix(real s, vector a, real t, vector b) { return add(scale(s, a), scale(t, b)); }
INLINE real dot(vector a, vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
INLINE real length_squared(vector v) { return dot(v, v); }
INLINE real largest(vector v) { return maximum(maximum(v.x, v.y), v.z); }
INLINE vector magnitudes(vector v) {
    return make_vector(absolute(v.x), absolute(v.y), absolute(v.z));
}
INLINE vector reciprocals(vector v) {
    return make_vector(reciprocal(v.x), reciprocal(v.y), reciprocal(v.z));
}
INLINE vector cross(vector a, vector b) {
    return make_vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
INLINE vector choose_vector(mask m, vector a, vector b) {
    return make_vector(choose(m, a.x, b.x), choose(m, a.y, b.y), choose(m, a.z, b.z));
}
INLINE vector coordinate_axis(int axis) {
    return make_vector(REAL(axis == 0), REAL(axis == 1), REAL(axis == 2));
}

INLINE real length_of(vector v) { return square_root(length_squared(v)); }
/* Zero stays zero. */
INLINE vector unit_vector(vector v) {
    return scale(reciprocal_root(length_squared(v) + REAL(TINY)), v);
}
/* A unit vector at right angles to the unit vector n, without a branch (Duff et al., 2017). */
INLINE vector perpendicular(vector n) {
    real sign = choose(less(n.z, REAL(0)), REAL(-1), REAL(1));
    real a = -reciprocal(sign + n.z);
    return make_vector(REAL(1) + sign * n.x * n.x * a, sign * n.x * n.y * a, -sign * n.x);
}
INLINE void set_vector(real *to, vector v) {
    to[0] = v.x;
    to[1] = v.y;
    to[2] = v.z;
}
INLINE vector vector_at(const real *from) { return make_vector(from[0], from[1], from[2]); }

INLINE matrix make_matrix(vector x, vector y, vector z) {
    matrix m = {x, y, z};
    return m;
}
INLINE matrix matrix_at(const real *from) {
    return make_matrix(vector_at(from), vector_at(from + 3), vector_at(from + 6));
}
INLINE matrix identity(void) {
    return make_matrix(coordinate_axis(0), coordinate_axis(1), coordinate_axis(2));
}
INLINE matrix transpose(const matrix *m) {
    return make_matrix(make_vector(m->x.x, m->y.x, m->z.x), make_vector(m->x.y, m->y.y, m->z.y),
                       make_vector(m->x.z, m->y.z, m->z.z));
}
INLINE vector apply(const matrix *m, vector v) {
    return make_vector(dot(m->x, v), dot(m->y, v), dot(m->z, v));
}
INLINE vector apply_transposed(const matrix *m, vector v) {
    return add_scaled(mix(v.x, m->x, v.y, m->y), v.z, m->z);
}
/* A Bᵀ */
INLINE matrix product_transposed(const matrix *a, const matrix *b) {
    return make_matrix(apply(b, a->x), apply(b, a->y), apply(b, a->z));
}
INLINE matrix scale_rows(vector s, const matrix *m) {
    return make_matrix(scale(s.x, m->x), scale(s.y, m->y), scale(s.z, m->z));
}
INLINE matrix scale_columns(const matrix *m, vector s) {
    return make_matrix(times(m->x, s), times(m->y, s), times(m->z, s));
}

INLINE symmetric diagonal(vector d) {
    symmetric s = {d.x, d.y, d.z, REAL(0), REAL(0), REAL(0)};
    return s;
}
INLINE symmetric add_diagonal(symmetric s, real d) {
    s.xx += d;
    s.yy += d;
    s.zz += d;
    return s;
}
INLINE symmetric scale_symmetric(real t, symmetric a) {
    symmetric s = {t * a.xx, t * a.yy, t * a.zz, t * a.xy, t * a.xz, t * a.yz};
    return s;
}
/* A + t B */
INLINE symmetric add_symmetric(symmetric a, real t, symmetric b) {
    symmetric s = {a.xx + t * b.xx, a.yy + t * b.yy, a.zz + t * b.zz,
                   a.xy + t * b.xy, a.xz + t * b.xz, a.yz + t * b.yz};
    return s;
}
/* S + u vᵀ, taking the upper triangle of u vᵀ. */
INLINE symmetric add_product(symmetric s, vector u, vector v) {
    s.xx += u.x * v.x;
    s.yy += u.y * v.y;
    s.zz += u.z * v.z;
    s.xy += u.x * v.y;
    s.xz += u.x * v.z;
    s.yz += u.y * v.z;
    return s;
}
/* S + t v vᵀ */
INLINE symmetric add_outer(symmetric s, real t, vector v) { return add_product(s, scale(t, v), v); }
INLINE vector apply_symmetric(const symmetric *s, vector v) {
    return make_vector(s->xx * v.x + s->xy * v.y + s->xz * v.z,
                       s->xy * v.x + s->yy * v.y + s->yz * v.z,
                       s->xz * v.x + s->yz * v.y + s->zz * v.z);
}
/* Mᵀ M */
INLINE symmetric gram(const matrix *m) {
    matrix t = transpose(m);
    symmetric s = {dot(t.x, t.x), dot(t.y, t.y), dot(t.z, t.z),
                   dot(t.x, t.y), dot(t.x, t.z), dot(t.y, t.z)};
    return s;
}
/* Mᵀ S M */
INLINE symmetric congruence(const symmetric *s, const matrix *m) {
    matrix t = transpose(m);
    vector x = apply_symmetric(s, t.x);
    vector y = apply_symmetric(s, t.y);
    vector z = apply_symmetric(s, t.z);
    symmetric c = {dot(t.x, x), dot(t.y, y), dot(t.z, z), dot(t.x, y), dot(t.x, z), dot(t.y, z)};
    return c;
}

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
    return solve_upper(f, times(f->inverse_pivots, solve_lower(f, v)));
}
/* vᵀ S⁻¹ v */
INLINE real inverse_form(const ldl_factors *f, vector v) {
    vector lower = solve_lower(f, v);
    return dot(lower, times(f->inverse_pivots, lower));
}

#endif

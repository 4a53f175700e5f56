/* Rotation matrices from what a caller gives, which may be slightly off or not a rotation at all.
 */
#ifndef ABUT_MATH_ROTATION_H
#define ABUT_MATH_ROTATION_H

#include "math/matrix3.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* How far RᵀR may be from I, as the square of a norm. */
#define ORTHONORMAL_TOLERANCE_SQUARED 1e-6

/* The quaternion is l1_norm · (w, v), where l1_norm is the sum of its components' absolute
 * values. Taking that out keeps the squares within range. */
typedef struct {
    real w;
    vector v;
    real l1_norm;
} quaternion;

/* Dividing by |q|² normalises it. `good` is false for a quaternion that is zero or not finite. */
INLINE matrix quaternion_rotation(quaternion q, mask *good) {
    *good = greater(q.l1_norm, REAL(TINY)) & less(q.l1_norm, REAL(1 / TINY));
    real w = q.w;
    vector v = q.v;
    vector twice = scale(REAL(2) * reciprocal(w * w + length_squared(v)), v);
    vector squares = multiply(twice, v);
    vector spin = scale(w, twice);
    real xy = twice.x * v.y;
    real xz = twice.x * v.z;
    real yz = twice.y * v.z;
    return make_matrix(make_vector(REAL(1) - squares.y - squares.z, xy - spin.z, xz + spin.y),
                       make_vector(xy + spin.z, REAL(1) - squares.x - squares.z, yz - spin.x),
                       make_vector(xz - spin.y, yz + spin.x, REAL(1) - squares.x - squares.y));
}

/* A unit quaternion whose w is not negative. The matrix 4 q qᵀ is linear in the rotation's entries,
 * and this takes its row that has the greatest diagonal. */
INLINE quaternion quaternion_of(const matrix *m) {
    const real trace = m->x.x + m->y.y + m->z.z;
    const vector spin = make_vector(m->z.y - m->y.z, m->x.z - m->z.x, m->y.x - m->x.y);
    const vector squares =
        add_scaled(all_three(REAL(1) - trace), REAL(2), make_vector(m->x.x, m->y.y, m->z.z));
    const real xy = m->x.y + m->y.x;
    const real xz = m->x.z + m->z.x;
    const real yz = m->y.z + m->z.y;
    const vector rows[3] = {make_vector(squares.x, xy, xz), make_vector(xy, squares.y, yz),
                            make_vector(xz, yz, squares.z)};
    quaternion q = {REAL(1) + trace, spin, REAL(1)};
    real greatest = q.w;
    UNROLLED for (int k = 0; k < 3; k++) {
        const real diagonal_entry = k == 0 ? squares.x : k == 1 ? squares.y : squares.z;
        const mask is_greater = greater(diagonal_entry, greatest);
        greatest = maximum(greatest, diagonal_entry);
        q.w = choose(is_greater, k == 0 ? spin.x : k == 1 ? spin.y : spin.z, q.w);
        q.v = choose_vector(is_greater, rows[k], q.v);
    }
    const real shrink =
        with_sign_of(q.w, reciprocal(square_root(square(q.w) + length_squared(q.v))));
    q.w *= shrink;
    q.v = scale(shrink, q.v);
    return q;
}

/* Each round of R ← R (3I - RᵀR)/2 squares the distance from the nearest rotation. */
INLINE matrix nearest_rotation(matrix m, mask *good) {
    symmetric g = add_diagonal(gram(&m), REAL(-1));
    real error =
        square(g.xx) + square(g.yy) + square(g.zz) + square(g.xy) + square(g.xz) + square(g.yz);
    *good = less(error, REAL(ORTHONORMAL_TOLERANCE_SQUARED)) &
            greater(dot(m.x, cross(m.y, m.z)), REAL(0));
    UNROLLED for (int round = 0; round < BY_PRECISION(1, 2); round++) {
        g = add_diagonal(scale_symmetric(REAL(-0.5), gram(&m)), REAL(1.5));
        m = make_matrix(apply_symmetric(&g, m.x), apply_symmetric(&g, m.y),
                        apply_symmetric(&g, m.z));
    }
    return m;
}

#endif

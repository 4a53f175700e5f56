/* The paper's six equations, written out here alone. With a at the identity and b at (R, r):
 *
 *   φa(x/α) = 0    φb(Rᵀ(x - r)/α) = 0    λa ∇ₓφa + λb ∇ₓφb = 0    1 + λa ∂φa/∂α + λb ∂φb/∂α = 0 */
#include "common.h"

/* Columns: the unknowns (x, α, λa, λb), then b's body twist. */
enum { X = 0, SCALE = 3, LAMBDA = 4, TWIST = 6, COLUMNS = 12 };

typedef struct {
    double residual[6], jacobian[6][COLUMNS];
} equations;

/* Adds one body's terms. y = Rᵀ(x - r)/α, and a twist moves it by y × ω - v/α. */
static void add_body(equations *e, int side, const shape_spec *shape, const double *q,
                     const double *r, const double *z) {
    double alpha = z[SCALE];
    double lambda = z[LAMBDA + side];
    double y[3];
    double g[3];
    double hessian[9];
    double world[3];
    combine(1 / alpha, z, -1 / alpha, r, y);
    rotate(q, -1, y, y);
    e->residual[side] = shape_function(shape, y, g, hessian);
    rotate(q, 1, g, world);
    combine(1, e->residual + 2, lambda / alpha, world, e->residual + 2);
    e->residual[5] -= lambda * dot(g, y) / alpha;
    for (int column = 0; column < (side ? COLUMNS : TWIST); column++) {
        double unit[COLUMNS] = {0};
        double dy[3];
        double turn[3];
        double dg[3];
        unit[column] = 1;
        rotate(q, -1, unit + X, dy);
        combine(1 / alpha, dy, -unit[SCALE] / alpha, y, dy);
        cross(y, unit + TWIST, turn);
        combine(1, dy, 1, turn, dy);
        combine(1, dy, -1 / alpha, unit + TWIST + 3, dy);
        for (size_t k = 0; k < 3; k++) {
            dg[k] = dot(hessian + 3 * k, dy);
        }
        double ratio_rate = unit[LAMBDA + side] / alpha - lambda * unit[SCALE] / (alpha * alpha);
        e->jacobian[side][column] = dot(g, dy);
        e->jacobian[5][column] -=
            ratio_rate * dot(g, y) + lambda / alpha * (dot(dg, y) + dot(g, dy));
        cross(unit + TWIST, g, turn);
        combine(1, dg, 1, turn, dg);
        rotate(q, 1, dg, dg);
        for (int k = 0; k < 3; k++) {
            e->jacobian[2 + k][column] += ratio_rate * world[k] + lambda / alpha * dg[k];
        }
    }
}

/* Gauss-Jordan with partial pivoting. The twist columns are left as -∂z/∂ξ. */
static void eliminate(double m[6][COLUMNS]) {
    for (int pivot = 0; pivot < 6; pivot++) {
        int best = pivot;
        for (int i = pivot; i < 6; i++) {
            best = fabs(m[i][pivot]) > fabs(m[best][pivot]) ? i : best;
        }
        double top[COLUMNS];
        for (int j = 0; j < COLUMNS; j++) {
            top[j] = m[best][j] / m[best][pivot];
        }
        memmove(m[best], m[pivot], sizeof top);
        for (int i = 0; i < 6; i++) {
            double factor = m[i][pivot];
            for (int j = 0; j < COLUMNS; j++) {
                m[i][j] = i == pivot ? top[j] : m[i][j] - factor * top[j];
            }
        }
    }
}

static void check_pair(const batch *b, int64_t pair) {
    const int fields[6] = {D_POINT, D_POINT, D_POINT, D_ALPHA, D_MULTIPLIERS, D_MULTIPLIERS};
    const int rows[6] = {0, 1, 2, 0, 0, 1};
    const double *x = row(b, POINT, pair);
    const double *lambda = row(b, MULTIPLIERS, pair);
    double z[6] = {x[0], x[1], x[2], *row(b, ALPHA, pair), lambda[0], lambda[1]};
    equations e = {.residual[5] = 1};
    add_body(&e, 0, shape_of(b, 0, pair), (double[]){1, 0, 0, 0}, (double[3]){0}, z);
    add_body(&e, 1, shape_of(b, 1, pair), row(b, ROT_B, pair), row(b, POS_B, pair), z);
    cr_assert(lambda[0] > 0 && lambda[1] > 0);
    for (int k = 0; k < 6; k++) {
        ASSERT_NEAR(e.residual[k], 0, k < 2 ? 1e-10 : 1e-7);
    }
    if (*row(b, STATUS, pair) != 0) {
        return;
    }
    eliminate(e.jacobian);
    double largest = 0;
    for (int k = 0; k < 36; k++) {
        largest = worse(largest, fabs(e.jacobian[k / 6][TWIST + k % 6]));
    }
    for (int k = 0; k < 36; k++) {
        ASSERT_NEAR(row(b, fields[k / 6], pair)[6 * rows[k / 6] + k % 6],
                    -e.jacobian[k / 6][TWIST + k % 6], 1e-6 * largest);
    }
}

Test(equations, hold_and_give_the_same_jacobians) {
    const char *names[] = {"plain", "sharp", "ratio"};
    for (int k = 0; k < COUNT(names); k++) {
        shape_set set = named_set(names[k]);
        batch b = random_batch(&set, RANDOM_POSES, 640, 11);
        FOR_EACH_BACKEND (how) {
            solve(&b, how);
            for (int64_t pair = 0; pair < b.count && how.precision == ABUT_FLOAT64; pair++) {
                check_pair(&b, pair);
            }
        }
        free_batch(&b);
        free_set(&set);
    }
}

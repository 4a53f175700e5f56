/* Shapes from all over the supported range, with its extremes drawn often. */
#include <string.h>

#include "catalogue.h"
#include "oracle.h"

#define MOST_FACES 128
#define MOST_ASPECT 100
#define MOST_BETA 200
#define MOST_OFF_CENTER 0.8

/* Log-uniform, but at each end one time in six. */
static double often_extreme(uint64_t *seed, double low, double high) {
    int choice = pick(seed, 6);
    return choice == 0 ? low : choice == 1 ? high : log_uniform(seed, low, high);
}

/* Pointed and off-centre at once, down to the very limit of convexity. */
static void draw_cone(uint64_t *seed, shape_spec *s, double radius, double half_height) {
    double shift = MOST_OFF_CENTER * fmin(1, fmax(-1, 2.6 * uniform(seed) - 1.3));
    int narrow = pick(seed, 2);
    s->size[2] = half_height * (1 + shift);
    s->size[3] = half_height * (1 - shift);
    double least = 0.307001 * s->size[2 + narrow] / (2 * half_height * s->beta);
    double ratio = often_extreme(seed, least / (1 + least), 1);
    s->size[1 - narrow] = 2 * radius / (1 + ratio);
    s->size[narrow] = ratio * s->size[1 - narrow];
}

/* Planes near a stretched and turned ball. Four that face like a tetrahedron's keep it bounded. */
static void draw_polytope(uint64_t *seed, shape_spec *s, const double *axes, double *A, double *b) {
    static const double vertices[4][3] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    double turn[4];
    double middle[3];
    double vertex[3];
    random_unit(seed, turn, 4);
    s->n_faces = (int)lround(often_extreme(seed, 4, MOST_FACES));
    s->relative = pick(seed, 2);
    s->size[0] = 1;
    s->A = A;
    s->b = b;
    for (size_t k = 0; k < (size_t)s->n_faces; k++) {
        double *normal = A + 3 * k;
        random_unit(seed, normal, 3);
        if (k < 4) {
            combine(0.4, normal, 1, vertices[k], normal);
            normalise(normal, 3);
        }
        for (int axis = 0; axis < 3; axis++) {
            normal[axis] /= axes[axis];
        }
        rotate(turn, 1, normal, normal);
        b[k] = 1 + 0.3 * uniform(seed);
    }
    measure_shape(s, seed, middle, vertex);
    double share = MOST_OFF_CENTER * fmin(1, 1.3 * uniform(seed));
    combine(1 - share, middle, share, vertex, s->center);
    if (pick(seed, 2)) { /* the same body, with its origin at that centre */
        for (size_t k = 0; k < (size_t)s->n_faces; k++) {
            b[k] -= dot(A + 3 * k, s->center);
        }
        memset(s->center, 0, sizeof s->center);
    }
}

static void resize(shape_spec *s, double *b, double factor) {
    for (int k = 0; k < s->n_faces; k++) {
        b[k] *= factor;
    }
    for (int k = 0; k < 4 && s->type != SMOOTH_POLYTOPE; k++) {
        s->size[k] *= factor;
    }
    combine(factor, s->center, 0, s->center, s->center);
    s->outer *= factor;
}

static shape_spec draw_shape(uint64_t *seed, shape_type type, double *A, double *b) {
    for (;;) {
        shape_spec s = {type, .n = (int)lround(often_extreme(seed, 1, 32)),
                        .beta = often_extreme(seed, 1.14, MOST_BETA)};
        double aspect = often_extreme(seed, 1, MOST_ASPECT);
        double axes[3];
        int first = pick(seed, 3);
        int second = (first + 1 + pick(seed, 2)) % 3;
        axes[first] = 1;
        axes[second] = aspect;
        axes[3 - first - second] = often_extreme(seed, 1, aspect);
        if (type == SMOOTH_CONE) {
            draw_cone(seed, &s, axes[0], axes[1]);
        } else if (type == SMOOTH_POLYTOPE) {
            draw_polytope(seed, &s, axes, A, b);
        } else {
            memcpy(s.size, axes,
                   sizeof *axes * (type == SPHERE          ? 1
                                   : type == SUPERCYLINDER ? 2
                                                           : 3));
        }
        measure_shape(&s, NULL, NULL, NULL);
        if (s.aspect <= MOST_ASPECT * 1.000001 &&
            shape_function(&s, (double[3]){0}, NULL, NULL) <= -0.03) {
            resize(&s, b, often_extreme(seed, 0.03, 30) / s.outer);
            return s;
        }
    }
}

shape_set random_set(uint64_t seed, int count) {
    static const shape_type types[] = {SMOOTH_POLYTOPE, SMOOTH_CONE, SUPERELLIPSOID,
                                       SUPERCYLINDER,   SMOOTH_BOX,  SMOOTH_POLYTOPE,
                                       SMOOTH_CONE,     ELLIPSOID,   SPHERE};
    shape_spec *specs = zeroed(count, sizeof *specs);
    double *faces = zeroed(count, sizeof *faces * 4 * MOST_FACES);
    for (int k = 0; k < count; k++) {
        double *b = faces + (size_t)k * 4 * MOST_FACES;
        specs[k] = draw_shape(&seed, types[k % COUNT(types)], b + MOST_FACES, b);
    }
    shape_set set = set_of(specs, count);
    (void)snprintf(set.name, sizeof set.name, "drawn");
    set.faces = faces;
    free(specs);
    return set;
}

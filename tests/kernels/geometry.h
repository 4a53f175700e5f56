/* Brute-force geometry in float64, which shares no code with the kernels. */
#ifndef GEOMETRY_H
#define GEOMETRY_H

#include <math.h>

#include "random.h"

typedef struct {
    double x, y, z;
} point;

/* a + s b */
static inline point step(point a, double s, point b) {
    return (point){a.x + s * b.x, a.y + s * b.y, a.z + s * b.z};
}
static inline point minus(point a, point b) { return step(a, -1, b); }
static inline point scaled(double s, point a) { return step((point){0, 0, 0}, s, a); }
static inline double inner(point a, point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double norm(point a) { return sqrt(inner(a, a)); }
static inline point unit(point a) { return scaled(1 / norm(a), a); }
static inline point outer(point a, point b) {
    return (point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline point random_point(uint64_t *seed) {
    point p;
    p.x = gaussian(seed);
    p.y = gaussian(seed);
    p.z = gaussian(seed);
    return p;
}

static inline point nearest_on_segment(point a, point b, point target) {
    point edge = minus(b, a);
    double length_squared = inner(edge, edge);
    double share = length_squared > 0 ? inner(edge, minus(target, a)) / length_squared : 0;
    return step(a, fmin(fmax(share, 0), 1), edge);
}

static inline point nearer(point first, point second, point target) {
    return norm(minus(second, target)) < norm(minus(first, target)) ? second : first;
}

static inline point nearest_on_triangle(point a, point b, point c, point target) {
    const point vertices[3] = {a, b, c};
    point normal = outer(minus(b, a), minus(c, a));
    point best = a;
    int inside_edges = 0;
    for (int k = 0; k < 3; k++) {
        point from = vertices[k];
        point to = vertices[(k + 1) % 3];
        best = nearer(best, nearest_on_segment(from, to, target), target);
        inside_edges += inner(outer(minus(to, from), minus(target, from)), normal) > 0;
    }
    return inside_edges == 3
               ? step(target, -inner(minus(target, a), normal) / inner(normal, normal), normal)
               : best;
}

/* A box about `center`, with orthonormal axes. */
typedef struct {
    point center, axes[3];
    double half[3];
} box;

static inline box upright_box(point center, double x, double y, double z) {
    return (box){center, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {x, y, z}};
}

/* Moves its axes by about `angle`, which may be large. */
static inline void turn_box(uint64_t *seed, double angle, box *b) {
    b->axes[0] = unit(step(b->axes[0], angle, random_point(seed)));
    b->axes[2] = unit(outer(b->axes[0], step(b->axes[1], angle, random_point(seed))));
    b->axes[1] = outer(b->axes[2], b->axes[0]);
}

static inline box random_box(uint64_t *seed, double spread) {
    box b = upright_box(scaled(spread, random_point(seed)), 0, 0, 0);
    for (int k = 0; k < 3; k++) {
        b.half[k] = log_uniform(seed, 0.05, 1);
    }
    turn_box(seed, 10, &b);
    return b;
}

/* Each bit of `which` is the sign along one axis. */
static inline point box_vertex(const box *b, int which) {
    point p = b->center;
    for (int k = 0; k < 3; k++) {
        p = step(p, which >> k & 1 ? b->half[k] : -b->half[k], b->axes[k]);
    }
    return p;
}

static inline double distance_to_box(const box *b, point p) {
    double squares = 0;
    for (int k = 0; k < 3; k++) {
        squares += pow(fmax(fabs(inner(b->axes[k], minus(p, b->center))) - b->half[k], 0), 2);
    }
    return sqrt(squares);
}

/* The gap between two boxes along the unit vector n, from a to b. */
static inline double gap_along(const box *a, const box *b, point n) {
    double gap = inner(n, minus(b->center, a->center));
    for (int k = 0; k < 3; k++) {
        gap -= a->half[k] * fabs(inner(n, a->axes[k])) + b->half[k] * fabs(inner(n, b->axes[k]));
    }
    return gap;
}

/* The greatest gap along the 15 separating axes. If it is negative, it is minus the depth. */
static inline double separating_axis_gap(const box *a, const box *b) {
    double best = -INFINITY;
    for (int k = 0; k < 15; k++) {
        point n = k < 9 ? outer(a->axes[k / 3], b->axes[k % 3]) : (k < 12 ? a : b)->axes[k % 3];
        if (norm(n) > 1e-12) {
            best = fmax(best, fmax(gap_along(a, b, unit(n)), gap_along(a, b, scaled(-1, unit(n)))));
        }
    }
    return best;
}

/* The distance from a box is convex along a segment, so a ternary search finds its least. */
static inline double segment_to_box(const box *b, point from, point to) {
    for (int round = 0; round < 90; round++) {
        point first = step(from, 1.0 / 3, minus(to, from));
        point second = step(from, 2.0 / 3, minus(to, from));
        if (distance_to_box(b, first) < distance_to_box(b, second)) {
            to = second;
        } else {
            from = first;
        }
    }
    return distance_to_box(b, from);
}

/* For boxes that are apart, one of whose nearest points is always on an edge. */
static inline double distance_of_boxes(const box *a, const box *b) {
    double least = INFINITY;
    for (int vertex = 0; vertex < 8; vertex++) {
        for (int axis = 1; axis < 8; axis *= 2) {
            if (!(vertex & axis)) {
                least = fmin(
                    least, segment_to_box(b, box_vertex(a, vertex), box_vertex(a, vertex | axis)));
                least = fmin(
                    least, segment_to_box(a, box_vertex(b, vertex), box_vertex(b, vertex | axis)));
            }
        }
    }
    return least;
}

#endif

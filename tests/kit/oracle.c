#include "oracle.h"

#include <string.h>

/* One term f of a log-sum-exp or a power sum, with its derivatives. */
typedef struct {
    double value, gradient[3], hessian[9];
} term;

static int term_count(const shape_spec *s) {
    return s->type == SMOOTH_POLYTOPE ? s->n_faces
           : s->type == SMOOTH_BOX    ? 6
           : s->type == SUPERCYLINDER ? 2
                                      : 3;
}

static term cone_term(const shape_spec *s, int k, const double *y) {
    if (k > 0) {
        double slope = k == 1 ? -1 / s->size[2] : 1 / s->size[3];
        return (term){slope * y[2] - 1, {0, 0, slope}, {0}};
    }
    double taper = (s->size[1] - s->size[0]) / (s->size[2] + s->size[3]);
    double q = s->size[0] + taper * (y[2] + s->size[2]);
    double ratio = (y[0] * y[0] + y[1] * y[1]) / (q * q);
    double flat = 2 / (q * q);
    double skew = -2 * flat * taper / q;
    return (term){ratio - 1,
                  {flat * y[0], flat * y[1], -2 * ratio * taper / q},
                  {flat, 0, skew * y[0], 0, flat, skew * y[1], skew * y[0], skew * y[1],
                   3 * flat * ratio * taper * taper}};
}

static double face_distance(const shape_spec *s, size_t k) {
    return (s->b[k] - dot(s->A + 3 * k, s->center)) / norm(s->A + 3 * k);
}

/* log u, for a superquadric's u = (y/a)² + ε: the sum of uⁿ is then a sum of exponentials too. */
static term power_term(const shape_spec *s, int k, const double *y, int n) {
    double ramp = fmin(1, (n - 1) / 7.0);
    double u = 0.002 * ramp * ramp + 1e-150;
    double weight[3] = {0};
    for (int axis = 0; axis < 3; axis++) {
        if ((s->type == SUPERCYLINDER ? axis / 2 : axis) == k) {
            weight[axis] = pow(s->size[s->type == SPHERE ? 0 : k], -2);
            u += weight[axis] * y[axis] * y[axis];
        }
    }
    term t = {log(u),
              {2 * weight[0] * y[0] / u, 2 * weight[1] * y[1] / u, 2 * weight[2] * y[2] / u},
              {0}};
    for (int i = 0; i < 9; i++) {
        t.hessian[i] = (i % 4 == 0) * 2 * weight[i / 3] / u - t.gradient[i / 3] * t.gradient[i % 3];
    }
    return t;
}

static term shape_term(const shape_spec *s, int k, const double *y, double rate, double farthest) {
    term t = {0, {0}, {0}};
    if (s->type == SMOOTH_BOX) {
        t.gradient[k / 2] = (k % 2 ? -1 : 1) / s->size[k / 2];
        t.value = dot(t.gradient, y) - 1;
    } else if (s->type == SMOOTH_POLYTOPE) {
        const double *normal = s->A + 3 * (size_t)k;
        double distance = face_distance(s, (size_t)k);
        double length = s->relative ? distance : farthest;
        combine(1 / (norm(normal) * length), normal, 0, normal, t.gradient);
        t.value = dot(t.gradient, y) - distance / length;
    } else {
        t = s->type == SMOOTH_CONE ? cone_term(s, k, y) : power_term(s, k, y, (int)rate);
    }
    return t;
}

double shape_function(const shape_spec *s, const double *y, double *gradient, double *hessian) {
    bool power = s->type <= SUPERCYLINDER;
    double rate = !power ? s->beta : s->type <= ELLIPSOID ? 1 : s->n;
    double farthest = 0;
    for (int k = 0; k < s->n_faces; k++) {
        farthest = fmax(farthest, face_distance(s, (size_t)k));
    }
    double sum = 1e-300;
    double first[3] = {0};
    double second[9] = {0};
    for (int k = 0; k < term_count(s); k++) {
        term t = shape_term(s, k, y, rate, farthest);
        double weight = exp(rate * t.value);
        sum += weight;
        combine(1, first, weight, t.gradient, first);
        for (int i = 0; i < 9 && hessian; i++) {
            second[i] += weight * (t.hessian[i] + rate * t.gradient[i / 3] * t.gradient[i % 3]);
        }
    }
    /* φ is the log-sum-exp itself, or exp of half of it, less 1. */
    double smooth = log(sum) / rate;
    double outer = power ? exp(smooth / 2) / 2 : 1;
    double bend = power ? 0.5 : 0;
    for (int i = 0; i < 9 && hessian; i++) {
        hessian[i] = outer * (second[i] + (bend - rate) * first[i / 3] * first[i % 3] / sum) / sum;
    }
    if (gradient) {
        combine(outer / sum, first, 0, first, gradient);
    }
    return power ? 2 * outer - 1 : smooth;
}

static double unsmoothed_gauge(const shape_spec *s, const double *p) {
    double radial = hypot(p[0], p[1]);
    double gauge = 0;
    const double *size = s->size;
    switch (s->type) {
    case SPHERE:
        return norm(p) / size[0];
    case SUPERCYLINDER:
        return fmax(radial / size[0], fabs(p[2]) / size[1]);
    case SMOOTH_CONE:
        gauge = (radial * (size[2] + size[3]) - (size[1] - size[0]) * p[2]) /
                (size[0] * size[3] + size[1] * size[2]);
        return fmax(gauge, fmax(-p[2] / size[2], p[2] / size[3]));
    case SMOOTH_POLYTOPE:
        for (size_t k = 0; k < (size_t)s->n_faces; k++) {
            gauge = fmax(gauge, dot(s->A + 3 * k, p) / (s->b[k] - dot(s->A + 3 * k, s->center)));
        }
        return gauge;
    default:
        return fmax(fmax(fabs(p[0]) / size[0], fabs(p[1]) / size[1]), fabs(p[2]) / size[2]);
    }
}

/* Newton along the ray, kept within a bracket. */
double shape_gauge(const shape_spec *s, const double *p, double *gradient) {
    double high = 1 / unsmoothed_gauge(s, p);
    double low = 0;
    double reach = high;
    double y[3];
    for (int step = 0; step < 100; step++) {
        combine(reach, p, 0, p, y);
        double value = shape_function(s, y, gradient, NULL);
        double change = value / dot(gradient, p);
        if (fabs(change) < 2e-15 * reach || high - low < 1e-15 * reach) {
            break;
        }
        *(value > 0 ? &high : &low) = reach;
        reach = reach - change > low && reach - change < high ? reach - change : (low + high) / 2;
    }
    combine(1 / dot(gradient, y), gradient, 0, gradient, gradient);
    return 1 / reach;
}

static double world_gauge(const oracle_pair *pair, int side, const double *p, double *gradient) {
    double local[3];
    rotate(pair->rotation[side], -1, p, local);
    double gauge = shape_gauge(pair->shape[side], local, gradient);
    rotate(pair->rotation[side], 1, gradient, gradient);
    return gauge;
}

/* With both points put on their surfaces, they fail to meet by m, so the true α over this one is at
 * most 1 + γ(m). The tangent planes, weighted to oppose each other but for e, bound it below. */
static double witness_bound(const oracle_pair *pair, const double *r, const double arms[2][3]) {
    double points[2][3];
    double normals[2][3];
    double miss[3];
    double error[3];
    double unused[3];
    for (int side = 0; side < 2; side++) {
        combine(1 / world_gauge(pair, side, arms[side], normals[side]), arms[side], 0, arms[side],
                points[side]);
    }
    int larger = pair->shape[1]->outer > pair->shape[0]->outer;
    combine(-1, points[0], 1, points[1], miss);
    combine(larger ? -1 : 1, miss, larger ? -1 : 1, r, miss);
    double above = norm(miss) > 0 ? world_gauge(pair, larger, miss, unused) : 0;
    double weight = norm(normals[1]) / (norm(normals[0]) + norm(normals[1]));
    combine(weight, normals[0], 1 - weight, normals[1], error);
    double least = larger ? -(1 - weight) * dot(normals[1], r) : weight * dot(normals[0], r);
    return worse(above, 1 - least / (1 + norm(error) * pair->shape[!larger]->outer));
}

/* Minimises max(γa, γb) by the ellipsoid method, about the smaller body's centre. Each cut also
 * bounds the minimum from below. Returns how far it can be from 1. */
static double ellipsoid_bound(const oracle_pair *pair, const double *r, const double arms[2][3],
                              double enough) {
    int small = pair->shape[1]->outer < pair->shape[0]->outer;
    double radius = 4 * pair->shape[small]->outer;
    double axes[3][3] = {{radius, 0, 0}, {0, radius, 0}, {0, 0, radius}};
    double x[3];
    double upper = INFINITY;
    double lower = 0;
    memcpy(x, arms[small], sizeof x);
    for (int step = 0; step < 3000 && !(upper - lower < enough / 20); step++) {
        double other[3];
        double gradients[2][3];
        double cut[3];
        double shift[3] = {0};
        combine(1, x, small ? 1 : -1, r, other);
        double gauges[2] = {world_gauge(pair, small, x, gradients[0]),
                            world_gauge(pair, !small, other, gradients[1])};
        int top = gauges[1] > gauges[0];
        for (int k = 0; k < 3; k++) {
            cut[k] = dot(axes[k], gradients[top]);
        }
        upper = fmin(upper, gauges[top]);
        lower = fmax(lower, gauges[top] - norm(cut));
        double depth = fmin(0.9, (gauges[top] - upper) / norm(cut));
        double across = sqrt(9 * (1 - depth * depth) / 8);
        normalise(cut, 3);
        for (int k = 0; k < 3; k++) {
            combine(1, shift, cut[k], axes[k], shift);
        }
        combine(1, x, -(1 + 3 * depth) / 4, shift, x);
        for (int k = 0; k < 3; k++) {
            combine(across, axes[k], (0.75 * (1 - depth) - across) * cut[k], shift, axes[k]);
        }
    }
    return worse(fabs(upper - 1), fabs(lower - 1));
}

double alpha_error(const oracle_pair *pair, double alpha, const double arms[2][3], double enough) {
    double r[3];
    combine(1 / alpha, pair->r, 0, pair->r, r);
    double bound = witness_bound(pair, r, arms);
    return bound < enough ? bound : ellipsoid_bound(pair, r, arms, enough);
}

#include "convex_oracle.h"

#include <string.h>

#include "oracle.h"

/* What rounding can put a computed point outside a face by. */
#define ROUNDING_SLACK 1e-14

static void to_local(const placed_body *placed, const double *point, double *local) {
    combine(1, point, -1, placed->pose.position, local);
    rotate(placed->pose.rotation, -1, local, local);
}

static void to_world(const placed_body *placed, const double *local, double *point) {
    rotate(placed->pose.rotation, 1, local, point);
    combine(1, point, 1, placed->pose.position, point);
}

void world_center(const placed_body *placed, double *center) {
    to_world(placed, placed->body->center, center);
}

/* Where a vector falls in the section of a body of revolution; for other bodies, the vector. */
static void to_section(const convex_body *body, const double *v, double *section) {
    section[0] = body->revolved ? sqrt(v[0] * v[0] + v[1] * v[1]) : v[0];
    section[1] = body->revolved ? 0 : v[1];
    section[2] = v[2];
}

/* Turns a point of the section back to the azimuth of v. */
static void from_section(const convex_body *body, const double *v, const double *section,
                         double *point) {
    double radial = sqrt(v[0] * v[0] + v[1] * v[1]);
    bool turned = body->revolved && radial > 0;
    point[0] = turned ? section[0] * v[0] / radial : section[0];
    point[1] = turned ? section[0] * v[1] / radial : section[1];
    point[2] = section[2];
}

static double integer_power(double x, int exponent) {
    double result = 1;
    for (int k = 0; k < exponent; k++) {
        result *= x;
    }
    return result;
}

/* The root u >= 0 of u (u² + ε)ⁿ⁻¹ = target. The left side is convex, so Newton's method converges
 * from any positive start. */
static double superellipsoid_coordinate(double target, double epsilon, int n, double u) {
    for (double step = 1; fabs(step) > ROUNDING_SLACK;) {
        double base = u * u + epsilon;
        double power = integer_power(base, n - 2);
        step = (u * base * power - target) / (power * (base + 2 * (n - 1) * u * u));
        u -= step;
    }
    return u;
}

/* With u = y/a, the gradient is along the direction d where uᵢ (uᵢ² + ε)ⁿ⁻¹ = λ aᵢ dᵢ. The surface
 * is Σ (uᵢ² + ε)ⁿ = 1, and that sum is nearly proportional to a power of λ. */
static void superellipsoid_support(const shape_spec *shape, const double *direction,
                                   double *point) {
    int n = shape->n;
    double ramp = fmin(1, (n - 1) / 7.0);
    double epsilon = 0.002 * ramp * ramp;
    double u[3] = {1, 1, 1};
    double multiplier = 1;
    for (double sum = 0; fabs(sum - 1) > ROUNDING_SLACK;) {
        sum = 0;
        for (int k = 0; k < 3; k++) {
            double target = multiplier * shape->size[k] * fabs(direction[k]);
            u[k] = superellipsoid_coordinate(target, epsilon, n, u[k]);
            sum += integer_power(u[k] * u[k] + epsilon, n);
            point[k] = copysign(shape->size[k] * u[k], direction[k]);
        }
        multiplier *= pow(sum, 1 / (2.0 * n) - 1);
    }
}

static void ellipsoid_support(const double *semi_axes, const double *direction, double *point) {
    for (int k = 0; k < 3; k++) {
        point[k] = semi_axes[k] * direction[k];
    }
    normalise(point, 3);
    for (int k = 0; k < 3; k++) {
        point[k] *= semi_axes[k];
    }
}

static const double *farthest_vertex(const convex_body *body, const double *section) {
    const double *farthest = body->vertices[0];
    for (int k = 1; k < body->vertex_count; k++) {
        if (dot(section, body->vertices[k]) > dot(section, farthest)) {
            farthest = body->vertices[k];
        }
    }
    return farthest;
}

static void exact_support(const convex_body *body, const double *direction, double *point) {
    double section[3];
    to_section(body, direction, section);
    from_section(body, direction, farthest_vertex(body, section), point);
    combine(1, point, body->convex_radius, direction, point);
}

double support_function(const placed_body *placed, const double *direction, double *point) {
    const convex_body *body = placed->body;
    double local_direction[3];
    double local[3] = {0};
    rotate(placed->pose.rotation, -1, direction, local_direction);
    if (body->kind == BODY_PLANE) {
        memcpy(local, body->center, sizeof local);
    } else if (body->kind == BODY_ELLIPSOID) {
        ellipsoid_support(body->size, local_direction, local);
    } else if (body->kind == BODY_SUPERELLIPSOID) {
        superellipsoid_support(&body->smooth, local_direction, local);
    } else {
        exact_support(body, local_direction, local);
    }
    to_world(placed, local, point);
    return dot(direction, point);
}

static double height_above_face(const convex_body *body, int face, const double *point) {
    return dot(body->normals[face], point) - body->offsets[face];
}

/* The greatest height, and the face that gives it. */
static double height_above_faces(const convex_body *body, const double *point, int *highest) {
    double greatest = -INFINITY;
    for (int face = 0; face < body->face_count; face++) {
        double height = height_above_face(body, face, point);
        if (height > greatest) {
            greatest = height;
            *highest = face;
        }
    }
    return greatest;
}

static void keep_nearer(const double *point, const double *candidate, double *nearest) {
    if (distance_between(point, candidate) < distance_between(point, nearest)) {
        memcpy(nearest, candidate, sizeof(double[3]));
    }
}

/* The core's nearest point to one outside it, by brute force: it is the foot on the face that the
 * point is highest above, or else lies on an edge. */
static void nearest_on_core(const convex_body *body, const double *point, double *nearest) {
    int face = 0;
    double height = height_above_faces(body, point, &face);
    if (height >= 0) {
        combine(1, point, -height, body->normals[face], nearest);
        if (height_above_faces(body, nearest, &face) <= ROUNDING_SLACK) {
            return;
        }
    }
    memcpy(nearest, body->vertices[0], sizeof(double[3]));
    for (int k = 0; k < body->edge_count; k++) {
        const double *start = body->vertices[body->edges[k][0]];
        double edge[3];
        double offset[3];
        double candidate[3];
        combine(1, body->vertices[body->edges[k][1]], -1, start, edge);
        combine(1, point, -1, start, offset);
        double share = dot(edge, edge) > 0 ? dot(offset, edge) / dot(edge, edge) : 0;
        combine(1, start, fmin(fmax(share, 0), 1), edge, candidate);
        keep_nearer(point, candidate, nearest);
    }
}

double height_above_surface(const placed_body *placed, const double *point) {
    const convex_body *body = placed->body;
    double local[3];
    double section[3];
    double nearest[3];
    if (!isfinite(norm(point))) {
        return NAN;
    }
    to_local(placed, point, local);
    if (is_smooth(body)) {
        double gradient[3];
        double value = shape_function(&body->smooth, local, gradient, NULL);
        return value / norm(gradient);
    }
    to_section(body, local, section);
    int face = 0;
    double height = height_above_faces(body, section, &face);
    if (body->face_count == 0 || (height > 0 && body->vertex_count > 0)) {
        nearest_on_core(body, section, nearest);
        height = distance_between(section, nearest);
    }
    return height - body->convex_radius;
}

/* A vector is an outward normal at a point exactly if the point is the body's nearest to those
 * along the vector. Unlike a test by the support function, this sees a small error to first order.
 */
double normal_cone_error(const placed_body *placed, const double *point, const double *normal) {
    const convex_body *body = placed->body;
    double local[3];
    double local_normal[3];
    double found[3];
    to_local(placed, point, local);
    rotate(placed->pose.rotation, -1, normal, local_normal);
    if (body->kind == BODY_PLANE) {
        return distance_between(body->normals[0], local_normal);
    }
    if (is_smooth(body)) {
        (void)shape_function(&body->smooth, local, found, NULL);
    } else {
        double outside[3];
        double section[3];
        double nearest[3];
        combine(1, local, body->outer_radius, local_normal, outside);
        to_section(body, outside, section);
        nearest_on_core(body, section, nearest);
        from_section(body, outside, nearest, found);
        combine(1, outside, -1, found, found);
    }
    normalise(found, 3);
    return distance_between(found, local_normal);
}

double radial_slope(const placed_body *placed, const double *point) {
    double local[3];
    double gradient[3];
    if (!is_smooth(placed->body)) {
        return 1;
    }
    to_local(placed, point, local);
    (void)shape_function(&placed->body->smooth, local, gradient, NULL);
    return dot(gradient, local);
}

/* A face is flat unless it is the side of a body of revolution, or the rim of a flat core. */
static bool is_flat(const convex_body *body, int face) {
    return fabs(body->normals[face][2]) == 1 || (!body->revolved && !body->flat_core);
}

double room_on_level_face(const placed_body *placed, const double *normal, double angle,
                          const double *point) {
    const convex_body *body = placed->body;
    double local[3];
    double direction[3];
    to_local(placed, point, local);
    rotate(placed->pose.rotation, -1, normal, direction);
    for (int face = 0; face < body->face_count; face++) {
        double cosine = dot(body->normals[face], direction);
        if (!is_flat(body, face) || cosine < cos(angle)) {
            continue;
        }
        double height = height_above_face(body, face, local);
        double section[3];
        combine(1, local, -height / cosine, direction, local);
        to_section(body, local, section);
        double room = INFINITY;
        for (int other = 0; other < body->face_count; other++) {
            double normals_cross[3];
            cross(body->normals[face], body->normals[other], normals_cross);
            if (norm(normals_cross) > ROUNDING_SLACK) {
                room = fmin(room, -height_above_face(body, other, section));
            }
        }
        return room;
    }
    return -INFINITY;
}

bool most_level_segment(const placed_body *placed, const double *normal, double *direction) {
    const convex_body *body = placed->body;
    double local_normal[3];
    double section[3];
    rotate(placed->pose.rotation, -1, normal, local_normal);
    to_section(body, local_normal, section);
    const double *top = farthest_vertex(body, section);
    double least_slope = INFINITY;
    for (int k = 0; k < body->vertex_count; k++) {
        double edge[3];
        combine(1, top, -1, body->vertices[k], edge);
        if (norm(edge) > 0 && dot(section, edge) / norm(edge) < least_slope) {
            normalise(edge, 3);
            least_slope = dot(section, edge);
            from_section(body, local_normal, edge, direction);
            rotate(placed->pose.rotation, 1, direction, direction);
        }
    }
    return isfinite(least_slope);
}

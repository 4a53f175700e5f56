/* A capsule's core against one cell of a height field in each lane, in closed form. A sphere is a
 * capsule of no length. All is in the field's axes, and from the capsule's centre. */
#ifndef ABUT_SCENE_PIECES_CAPSULE_CELLS_H
#define ABUT_SCENE_PIECES_CAPSULE_CELLS_H

#include "abi/shape_table.h"
#include "composite/height_grid.h"
#include "convex/tolerances.h"
#include "math/scalars.h"
#include "math/slopes.h"
#include "math/vector3.h"
#include "scene/pieces/claims.h"
#include "simd/lanes.h"

/* A field with the other diagonal is mirrored in y. So a cell's corners are always a b c d, with b
 * along x from a, and its triangles are a b c and a c d. */
typedef struct {
    height_grid grid;
    scalar sides[2];   /* from a to b, and from a to d */
    scalar shrinks[2]; /* their inverses */
} mirrored_grid;

typedef struct {
    vector center, axis; /* the core is center ± axis */
    real radius;
    real reach; /* the radius and the margin */
    real noise;
} core_lanes;

typedef struct {
    vector a;
    real b, c, d; /* their heights above a */
} cell_corners;

INLINE mirrored_grid mirror_grid(height_grid grid) {
    const scalar x = grid.values[VALUE_SPACING];
    const scalar y = grid.values[VALUE_SPACING + 1] * grid.values[VALUE_DIAGONAL];
    const mirrored_grid mirrored = {grid, {x, y}, {inverse_of(x), inverse_of(y)}};
    return mirrored;
}

/* `near` has the heights of the samples (i, j) and (i, j + 1), and `far` those at i + 1. */
INLINE cell_corners place_corners(const mirrored_grid *ground, const real *near, const real *far,
                                  real i, real j, vector center) {
    const height_grid *grid = &ground->grid;
    const scalar *first = grid->values + VALUE_FIRST_SAMPLE;
    const scalar *spacing = grid->values + VALUE_SPACING;
    const real height = grid->is_anti ? near[1] : near[0];
    const vector a = make_vector(
        splat(first[0]) + i * splat(spacing[0]),
        splat(first[1]) + (j + splat((scalar)grid->is_anti)) * splat(spacing[1]), height);
    const cell_corners cell = {subtract(a, center), (grid->is_anti ? far[1] : far[0]) - height,
                               (grid->is_anti ? far[0] : far[1]) - height,
                               (grid->is_anti ? near[0] : near[1]) - height};
    return cell;
}

/* A triangle's plane. The core's point at a share t of its axis is middle + t·half straight above
 * it. */
typedef struct {
    vector up; /* its normal, with a z of 1 */
    real middle, half;
} cell_plane;

INLINE cell_plane plane_of_cell(const mirrored_grid *ground, const cell_corners *cell, int triangle,
                                vector axis) {
    cell_plane plane;
    plane.up = make_vector(
        (triangle == 0 ? -cell->b : cell->d - cell->c) * splat(ground->shrinks[0]),
        (triangle == 0 ? cell->b - cell->c : -cell->d) * splat(ground->shrinks[1]), REAL(1));
    plane.middle = -dot(plane.up, cell->a);
    plane.half = dot(plane.up, axis);
    return plane;
}

/* Seen from above, only the core's shares from `from` to `to` are within reach of the cell. That
 * part must come within reach of the cell's top, and of one of its planes. */
INLINE mask may_touch_cell(const mirrored_grid *ground, const core_lanes *core,
                           const cell_corners *cell) {
    const real around = core->reach + core->noise;
    const real corners[2] = {cell->a.x, cell->a.y};
    const real steps[2] = {core->axis.x, core->axis.y};
    real from = REAL(-1);
    real to = REAL(1);
    UNROLLED for (int k = 0; k < 2; k++) {
        const real inverse = reciprocal_slope(steps[k]);
        const real middle = (corners[k] + splat(SCALAR(0.5) * ground->sides[k])) * inverse;
        const real half =
            (around + splat(SCALAR(0.5) * magnitude_of(ground->sides[k]))) * absolute(inverse);
        from = maximum(from, middle - half);
        to = minimum(to, middle + half);
    }
    const real top = cell->a.z + maximum(maximum(cell->b, cell->c), maximum(cell->d, REAL(0)));
    mask is_near = no_lanes();
    UNROLLED for (int triangle = 0; triangle < 2; triangle++) {
        const cell_plane plane = plane_of_cell(ground, cell, triangle, core->axis);
        const real lowest =
            maximum(plane.middle + minimum(from * plane.half, to * plane.half), REAL(0));
        is_near |= less(square(lowest), square(around) * length_squared(plane.up));
    }
    return is_near & less(from, to) &
           less(minimum(from * core->axis.z, to * core->axis.z) - around, top);
}

/* What a cell answers for: its two faces under each end of the core, the edges a b, b c and a c,
 * and the corner a. */
enum { CELL_FIRST_FACE = 0, CELL_FIRST_EDGE = 4, CELL_PEAK = 7, CELL_FEATURES };

/* The core's nearest point to one of those. */
typedef struct {
    real share;   /* of the axis */
    vector apart; /* from the feature to that point */
    mask is_near;
    mask is_parallel; /* to an edge, so that they may share a line */
} cell_feature;

/* Whether a point is in a triangle as seen from above, or within the rounding of that. */
INLINE mask is_over_cell_triangle(const mirrored_grid *ground, const core_lanes *core,
                                  const cell_corners *cell, int triangle, vector point) {
    const real u = (point.x - cell->a.x) * splat(ground->shrinks[0]);
    const real v = (point.y - cell->a.y) * splat(ground->shrinks[1]);
    const real more = triangle == 0 ? u : v;
    const real fewer = triangle == 0 ? v : u;
    const real slack = (core->noise + REAL(CLAIM_ANGLE) * core->reach) *
                       splat(greater_of(ground->shrinks[0], magnitude_of(ground->shrinks[1])));
    return greater(minimum(minimum(fewer, REAL(1) - more), more - fewer), -slack);
}

/* Sets `ends` for one face. Returns the lanes in which the core passes through it, or has its
 * centre below it; any core that is not all above the ground does one of those. */
INLINE mask measure_face(const mirrored_grid *ground, const core_lanes *core,
                         const cell_corners *cell, int triangle, cell_feature *ends) {
    const cell_plane plane = plane_of_cell(ground, cell, triangle, core->axis);
    const real cosine_squared = reciprocal(length_squared(plane.up));
    UNROLLED for (int k = 0; k < 2; k++) {
        cell_feature *end = &ends[k];
        end->share = k == 0 ? REAL(-1) : REAL(1);
        const real height = plane.middle + end->share * plane.half;
        end->apart = scale(height * cosine_squared, plane.up);
        const vector foot = subtract(scale(end->share, core->axis), end->apart);
        end->is_near = greater(height, REAL(0)) &
                       mask_not(greater(height * end->apart.z, square(core->reach))) &
                       is_over_cell_triangle(ground, core, cell, triangle, foot);
        end->is_parallel = no_lanes();
    }
    const real share = -plane.middle * reciprocal_slope(plane.half);
    const mask passes =
        mask_not(greater(absolute(share), REAL(1))) &
        is_over_cell_triangle(ground, core, cell, triangle, scale(share, core->axis));
    return passes | (mask_not(greater(plane.middle, REAL(0))) &
                     is_over_cell_triangle(ground, core, cell, triangle, zero_vector()));
}

/* The edge leads from `start` along `span`, and `sine` is that of the manifold's angle. */
INLINE cell_feature measure_edge(const core_lanes *core, vector start, vector span, real sine) {
    /* The core is over the shares middle ± half of the edge. The next two are across that edge. */
    const real shrink = reciprocal(length_squared(span));
    const real middle = -dot(start, span) * shrink;
    const real half = dot(core->axis, span) * shrink;
    const vector offset = opposite(add_scaled(start, middle, span));
    const vector across = add_scaled(core->axis, -half, span);
    const real skew = length_squared(across);

    cell_feature edge;
    edge.share = clamp(-dot(offset, across) * reciprocal(skew + REAL(TINY)), REAL(-1), REAL(1));
    edge.apart = add_scaled(offset, edge.share, across);
    const real span_apart = length_squared(edge.apart);

    /* This is a little wider than the closed form's own test of whether two cores share a line. */
    edge.is_parallel = less(skew, square(REAL(1.6) * sine) * length_squared(core->axis)) &
                       less(length_squared(cross(across, edge.apart)),
                            square(REAL(0.6 * MAX_EDGES_APART) * core->radius) * span_apart);
    const real from_middle = choose(edge.is_parallel, absolute(middle - REAL(0.5)) - absolute(half),
                                    absolute(middle + edge.share * half - REAL(0.5)));
    edge.is_near = mask_not(greater(span_apart, square(core->reach))) &
                   less(from_middle, REAL(0.5 + CLAIM_ANGLE));
    return edge;
}

INLINE cell_feature measure_corner(const core_lanes *core, vector corner) {
    cell_feature peak;
    const real shrink = reciprocal(length_squared(core->axis) + REAL(TINY));
    peak.share = clamp(dot(corner, core->axis) * shrink, REAL(-1), REAL(1));
    peak.apart = subtract(scale(peak.share, core->axis), corner);
    peak.is_near = mask_not(greater(length_squared(peak.apart), square(core->reach)));
    peak.is_parallel = no_lanes();
    return peak;
}

/* Sets all CELL_FEATURES of `features`, and returns the lanes in which the core has sunk. */
INLINE mask measure_cell(const mirrored_grid *ground, const core_lanes *core,
                         const cell_corners *cell, real sine, cell_feature *features) {
    const real x = splat(ground->sides[0]);
    const real y = splat(ground->sides[1]);
    const vector to_b = make_vector(x, REAL(0), cell->b);
    cell_feature *edges = features + CELL_FIRST_EDGE;
    edges[0] = measure_edge(core, cell->a, to_b, sine);
    edges[1] =
        measure_edge(core, add(cell->a, to_b), make_vector(REAL(0), y, cell->c - cell->b), sine);
    edges[2] = measure_edge(core, cell->a, make_vector(x, y, cell->c), sine);
    features[CELL_PEAK] = measure_corner(core, cell->a);
    return measure_face(ground, core, cell, 0, features + CELL_FIRST_FACE) |
           measure_face(ground, core, cell, 1, features + CELL_FIRST_FACE + 2);
}

#endif

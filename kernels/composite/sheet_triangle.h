/* One triangle of a sheet among its neighbours: how its edges bend, and what surrounds its peaks.
 *
 * A height field has no walls, so for this it goes on level beyond its border. */
#ifndef ABUT_COMPOSITE_SHEET_TRIANGLE_H
#define ABUT_COMPOSITE_SHEET_TRIANGLE_H

#include "abi/composite_table.h"
#include "abi/shape_table.h"
#include "composite/height_grid.h"
#include "composite/item_search.h"
#include "composite/view.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "simd/lanes.h"

/* A sample's neighbours lie both ways along three lines: x, y and the diagonal. */
#define GRID_LINES 3

typedef struct {
    int item;
    triple vertices[3];
    triple normal;      /* on the side that the body is on */
    bool is_flipped;    /* the vertices run clockwise about that */
    grid_place grid[3]; /* a height field's samples */
} sheet_triangle;

/* A mesh has two sides, and the body is on that of its centre. */
INLINE bool is_seen_from_behind(const item_search *search, const triple *vertices) {
    return !is_height_field(search->view.family) &&
           triple_dot(normal_of_triangle(vertices),
                      triple_subtract(search->query.body.center, vertices[0])) < 0;
}

/* A derivative must make the same pieces as its step did, so this is compiled once. */
OUTLINED void open_triangle(const item_search *search, int item, bool is_flipped,
                            sheet_triangle *triangle) {
    triangle->item = item;
    triangle->is_flipped = is_flipped;
    find_vertices(search, item, triangle->vertices);
    triangle->normal = triple_scale(is_flipped ? -1 : 1, normal_of_triangle(triangle->vertices));
    if (is_height_field(search->view.family)) {
        find_grid_corners(&search->grid, item, triangle->grid);
    }
}

/* Whether a point is above or below a height field's triangle, or within `slack` of that. */
INLINE bool is_in_column(const triple *vertices, triple point, scalar slack) {
    bool is_inside = true;
    UNROLLED for (int k = 0; k < 3; k++) {
        const triple edge = triple_subtract(vertices[(k + 1) % 3], vertices[k]);
        const triple offset = triple_subtract(point, vertices[k]);
        is_inside &= edge.x * offset.y - edge.y * offset.x >=
                     -slack * (magnitude_of(edge.x) + magnitude_of(edge.y));
    }
    return is_inside;
}

/* The far sample of the triangle across edge k, which completes a parallelogram. */
INLINE grid_place sample_across(const sheet_triangle *triangle, int k) {
    const grid_place start = triangle->grid[k];
    const grid_place end = triangle->grid[(k + 1) % 3];
    const grid_place own = triangle->grid[(k + 2) % 3];
    return make_place(start.i + end.i - own.i, start.j + end.j - own.j);
}

/* How far the mean of two heights is below that of two others, or 0 if that is only rounding. */
INLINE scalar fall_between(scalar first, scalar second, scalar third, scalar fourth) {
    const scalar fall = (third - first) + (fourth - second);
    const scalar size = greater_of(greater_of(magnitude_of(first), magnitude_of(second)),
                                   greater_of(magnitude_of(third), magnitude_of(fourth)));
    return magnitude_of(fall) > SCALAR(FLAT_EDGE_ROUNDING) * size ? fall : 0;
}

/* Whether edge k, which is not on the border, is convex. */
INLINE bool is_grid_ridge(const height_grid *grid, const sheet_triangle *triangle, int k) {
    const triple *vertices = triangle->vertices;
    return fall_between(vertices[(k + 2) % 3].z, height_of_sample(grid, sample_across(triangle, k)),
                        vertices[k].z, vertices[(k + 1) % 3].z) > 0;
}

/* The sine of the steeper rise along n of that edge's two triangles, for an n that is across it. */
INLINE scalar rise_from_ridge(const height_grid *grid, const sheet_triangle *triangle, int k,
                              triple n) {
    const triple start = triangle->vertices[k];
    const triple span = triple_subtract(triangle->vertices[(k + 1) % 3], start);
    const triple sides[2] = {
        triple_subtract(triangle->vertices[(k + 2) % 3], start),
        triple_subtract(sample_point(grid, sample_across(triangle, k)), start)};
    scalar steepest = -1;
    UNROLLED for (int side = 0; side < 2; side++) {
        const triple across = triple_cross(span, sides[side]);
        const scalar shrink =
            root_of(triple_dot(span, span) * inverse_of(triple_dot(across, across)));
        steepest = greater_of(steepest, shrink * triple_dot(n, sides[side]));
    }
    return steepest;
}

INLINE grid_place grid_line(const height_grid *grid, int line) {
    return line == 0   ? make_place(1, 0)
           : line == 1 ? make_place(0, 1)
                       : make_place(1, grid->is_anti ? -1 : 1);
}

/* A peak stands above the middle of its two neighbours along every line that has both. */
INLINE bool is_grid_peak(const height_grid *grid, grid_place at) {
    const scalar height = height_of_sample(grid, at);
    bool is_peak = true;
    UNROLLED for (int line = 0; line < GRID_LINES; line++) {
        const grid_place step = grid_line(grid, line);
        const grid_place before = {at.i - step.i, at.j - step.j};
        const grid_place after = {at.i + step.i, at.j + step.j};
        if (is_peak && is_sample(grid, before) && is_sample(grid, after)) {
            is_peak = fall_between(height_of_sample(grid, before), height_of_sample(grid, after),
                                   height, height) > 0;
        }
    }
    return is_peak;
}

INLINE bool is_border_sample(const height_grid *grid, grid_place at) {
    return at.i == 0 || at.j == 0 || at.i == grid->cells.i || at.j == grid->cells.j;
}

/* `which` is the number of an edge or a peak among the triangle's features. */
INLINE bool is_on_field_border(const item_search *search, const sheet_triangle *triangle,
                               int which) {
    if (!is_height_field(search->view.family)) {
        return false;
    }
    return which >= FEATURE_FIRST_PEAK
               ? is_border_sample(&search->grid, triangle->grid[which - FEATURE_FIRST_PEAK])
               : !is_sample(&search->grid, sample_across(triangle, which - FEATURE_FIRST_EDGE));
}

/* A cell's first triangle answers for its edges and its first sample, and any triangle for what it
 * has on the border. Only an edge that is convex can touch a body by itself. */
INLINE int grid_features(const height_grid *grid, const sheet_triangle *triangle) {
    const bool is_first = triangle->item % 2 == 0;
    int features = 1 << FEATURE_FACE;
    UNROLLED for (int k = 0; k < 3; k++) {
        const bool has_edge = !is_sample(grid, sample_across(triangle, k)) ||
                              (is_first && is_grid_ridge(grid, triangle, k));
        const grid_place at = triangle->grid[k];
        const bool has_peak =
            (is_border_sample(grid, at) || (is_first && k == 0)) && is_grid_peak(grid, at);
        features |= has_edge << (FEATURE_FIRST_EDGE + k) | has_peak << (FEATURE_FIRST_PEAK + k);
    }
    return features;
}

/* The FEATURE_ bits of all that the triangle answers for. */
INLINE int features_of(const item_search *search, const sheet_triangle *triangle) {
    return is_height_field(search->view.family)
               ? grid_features(&search->grid, triangle)
               : triangle_of(&search->view, triangle->item)->features;
}

/* The unit vectors are along the edge, and across it into each of its two triangles. */
typedef struct {
    triple start, along;
    scalar length;
    triple into_own, into_other;
    scalar lift;         /* the sine of the bend: positive if the other rises towards the body */
    triple other_normal; /* on the same side of the sheet as the triangle's own */
} sheet_edge;

/* A mesh's border is an edge at which the sheet folds right back. */
OUTLINED void open_edge(const item_search *search, const sheet_triangle *triangle, int k,
                        sheet_edge *edge) {
    edge->start = triangle->vertices[k];
    const triple span = triple_subtract(triangle->vertices[(k + 1) % 3], edge->start);
    edge->length = triple_length(span);
    edge->along = triple_unit(span);
    edge->into_own =
        triple_scale(triangle->is_flipped ? -1 : 1, triple_cross(triangle->normal, edge->along));
    edge->into_other = triple_opposite(edge->into_own);
    if (is_height_field(search->view.family)) {
        const grid_place across = sample_across(triangle, k);
        if (is_sample(&search->grid, across)) {
            edge->into_other = triple_subtract(sample_point(&search->grid, across), edge->start);
        }
    } else {
        const int opposite_vertex = triangle_of(&search->view, triangle->item)->opposite[k];
        if (opposite_vertex >= 0) {
            edge->into_other =
                triple_subtract(mesh_vertex(&search->view, opposite_vertex), edge->start);
        } else if (opposite_vertex == EDGE_IS_BORDER) {
            edge->into_other = edge->into_own;
        }
    }
    edge->into_other = triple_unit(triple_across(edge->along, edge->into_other));
    edge->lift = triple_dot(triangle->normal, edge->into_other);
    edge->other_normal =
        triple_add_scaled(triple_scale(edge->lift, edge->into_own),
                          -triple_dot(edge->into_own, edge->into_other), triangle->normal);
}

/* A bend whose sine is below this is only rounding. */
#define MIN_BEND BY_PRECISION(1e-5, 1e-9)

/* Whether the body is in the groove between the edge's two triangles. */
INLINE bool is_concave(const item_search *search, const sheet_edge *edge) {
    const triple to_body = triple_subtract(search->query.body.center, edge->start);
    return edge->lift > SCALAR(MIN_BEND) &&
           (is_height_field(search->view.family) || triple_dot(edge->other_normal, to_body) > 0);
}

INLINE const int *ring_of(const item_search *search, const sheet_triangle *triangle, int corner,
                          int *count) {
    const composite_view *view = &search->view;
    const int *rings = view->table->mesh_rings + first_in(view, SECTION_MESH_RINGS);
    const int *starts = rings + triangle_of(view, triangle->item)->vertices[corner];
    *count = starts[1] - starts[0];
    return rings + starts[0];
}

/* A mesh lists the edges only of its peaks. */
INLINE bool has_known_edges(const item_search *search, const sheet_triangle *triangle, int corner) {
    int count = 2 * GRID_LINES;
    if (!is_height_field(search->view.family)) {
        (void)ring_of(search, triangle, corner, &count);
    }
    return count > 0;
}

/* The unit vector along a mesh's edge from a peak. */
INLINE triple ring_edge(const item_search *search, triple peak, int neighbor) {
    return triple_unit(triple_subtract(mesh_vertex(&search->view, neighbor), peak));
}

/* The sine of the steepest rise along n of any edge from a corner. At or below 0, n is one of the
 * corner's normals. */
INLINE scalar steepest_rise(const item_search *search, const sheet_triangle *triangle, int corner,
                            triple n) {
    const triple peak = triangle->vertices[corner];
    scalar steepest = -1;
    if (!is_height_field(search->view.family)) {
        int count;
        const int *ring = ring_of(search, triangle, corner, &count);
        ROLLED for (int k = 0; k < count; k++) {
            steepest = greater_of(steepest, triple_dot(n, ring_edge(search, peak, ring[k])));
        }
        return steepest;
    }
    const height_grid *grid = &search->grid;
    const grid_place at = triangle->grid[corner];
    ROLLED for (int k = 0; k < 2 * GRID_LINES; k++) {
        const grid_place step = grid_line(grid, k / 2);
        const int way = k % 2 ? 1 : -1;
        const grid_place next = {at.i + way * step.i, at.j + way * step.j};
        if (is_sample(grid, next)) {
            const scalar rise =
                triple_dot(n, triple_unit(triple_subtract(sample_point(grid, next), peak)));
            const bool goes_on = is_sample(grid, make_place(2 * at.i - next.i, 2 * at.j - next.j));
            steepest = greater_of(steepest, goes_on ? rise : magnitude_of(rise));
        }
    }
    return steepest;
}

/* A unit vector out of a peak, which makes less than a right angle with each of its normals. */
INLINE triple axis_of_peak(const item_search *search, const sheet_triangle *triangle, int corner) {
    if (is_height_field(search->view.family)) {
        return make_triple(0, 0, 1);
    }
    int count;
    const int *ring = ring_of(search, triangle, corner, &count);
    triple sum = triple_scale(SCALAR(MIN_BEND), triangle->normal);
    ROLLED for (int k = 0; k < count; k++) {
        sum = triple_subtract(sum, ring_edge(search, triangle->vertices[corner], ring[k]));
    }
    return triple_unit(sum);
}

#endif

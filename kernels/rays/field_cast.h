/* Rays against a height field, in its own axes.
 *
 * Each ray marches over the cells that it does not skip. Within a cell, its height over the ground
 * is linear on either side of the diagonal. Whether it is above the ground is carried from cell to
 * cell, so rounding cannot let it slip through a seam. */
#ifndef ABUT_RAYS_FIELD_CAST_H
#define ABUT_RAYS_FIELD_CAST_H

#include "abi/shape_table.h"
#include "composite/height_grid.h"
#include "math/scalars.h"
#include "math/slopes.h"
#include "math/vector3.h"
#include "rays/convex_cast.h"
#include "rays/grid_march.h"
#include "rays/span.h"
#include "simd/lanes.h"

/* A cell's heights, as seen with its diagonal from (0, 0) to (1, 1). */
typedef struct {
    real at[2][2];
} cell_heights;

INLINE cell_heights read_cells(const height_grid *grid, const grid_march *march) {
    const scalar *near[LANES];
    const scalar *far[LANES];
    int offsets[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        offsets[lane] = sample_offset(grid, cell_of_lane(march, lane));
    }
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        near[lane] = grid->heights + offsets[lane];
        far[lane] = near[lane] + grid->cells.j + 1;
    }
    /* The last two of each four are not used, and the field's padding makes them readable. */
    real rows[2][4];
    gather_fours(near, rows[0]);
    gather_fours(far, rows[1]);
    cell_heights cell;
    UNROLLED for (int x = 0; x < 2; x++) {
        cell.at[x][0] = grid->is_anti ? rows[x][1] : rows[x][0];
        cell.at[x][1] = grid->is_anti ? rows[x][0] : rows[x][1];
    }
    return cell;
}

/* The ray within its cell, in which it is at (x + t dx, y + t dy), with the diagonal as above. */
typedef struct {
    real x, dx, y, dy;
} cell_track;

/* The rises along x and y of the triangle that has the side x = 1, or else of the other. */
INLINE void find_rises(const cell_heights *cell, mask is_first, real *rises) {
    rises[0] = choose(is_first, cell->at[1][0] - cell->at[0][0], cell->at[1][1] - cell->at[0][1]);
    rises[1] = choose(is_first, cell->at[1][1] - cell->at[1][0], cell->at[0][1] - cell->at[0][0]);
}

INLINE real clearance_at(const grid_march *march, const cell_heights *cell, const cell_track *track,
                         real t) {
    const real x = track->x + t * track->dx;
    const real y = track->y + t * track->dy;
    real rises[2];
    find_rises(cell, greater(x, y), rises);
    return (march->start_height + t * march->climb - cell->at[0][0]) -
           (x * rises[0] + y * rises[1]);
}

/* Where a ray has crossed the ground. */
typedef struct {
    real t;
    real clearance; /* where it left its last cell, if it has not crossed */
    real rises[2];
    mask is_first; /* of the cell's two triangles */
} ground_crossing;

/* Follows the `active` lanes through their cells up to `exit`. Returns those that cross the ground.
 */
INLINE mask cross_cells(const height_grid *grid, const cell_heights *cell, real exit, mask active,
                        mask is_start, grid_march *march, ground_crossing *found) {
    const grid_track *tracks = march->tracks;
    cell_track track = {tracks[0].start - tracks[0].cell, tracks[0].step,
                        tracks[1].start - tracks[1].cell, tracks[1].step};
    if (grid->is_anti) {
        track.y = REAL(1) - track.y;
        track.dy = -track.dy;
    }
    const real diagonal =
        clamp((track.y - track.x) * reciprocal_slope(track.dx - track.dy), march->t, exit);
    const real first = clearance_at(march, cell, &track, march->t);
    const real middle = clearance_at(march, cell, &track, diagonal);
    const real last = clearance_at(march, cell, &track, exit);
    march->is_above |= is_start & mask_not(less(first, REAL(0)));
    const real side = choose(march->is_above, REAL(1), REAL(-1));
    const mask is_early = mask_not(greater(side * middle, REAL(0)));
    const mask crosses = active & (is_early | mask_not(greater(side * last, REAL(0))));

    const real from = choose(is_early, march->t, diagonal);
    const real to = choose(is_early, diagonal, exit);
    const real before = maximum(side * choose(is_early, first, middle), REAL(0));
    const real after = side * choose(is_early, middle, last);
    const real t = from + (to - from) * before * reciprocal(before - after + REAL(TINY));
    const real between = REAL(0.5) * (from + to);
    const mask is_first = greater(track.x + between * track.dx, track.y + between * track.dy);
    real rises[2];
    find_rises(cell, is_first, rises);
    found->clearance = last;
    found->t = choose(crosses, t, found->t);
    found->is_first = choose_mask(crosses, is_first, found->is_first);
    UNROLLED for (int k = 0; k < 2; k++) {
        found->rises[k] = choose(crosses, rises[k], found->rises[k]);
    }
    return crosses;
}

/* Takes the `active` lanes into their next cells, and returns those that are still over the field.
 */
INLINE mask leave_cells(const real *exits, real exit, mask active, grid_march *march) {
    const mask along_x = less(exits[0], exits[1]);
    mask stays = active & less(exit, march->end);
    UNROLLED for (int axis = 0; axis < 2; axis++) {
        grid_track *track = &march->tracks[axis];
        const mask crosses = stays & (axis == 0 ? along_x : mask_not(along_x));
        const real next =
            track->cell + zero_unless(crosses, choose(track->rises, REAL(1), REAL(-1)));
        stays &= is_cell_of(track, next);
        track->cell = clamp(next, REAL(0), track->last_cell);
    }
    march->t = exit;
    return stays;
}

/* One vector of rays on its way over a field. It is started, advanced while it is active, and
 * finished. */
typedef struct {
    grid_march march;
    ground_crossing found;
    real start; /* how far along the rays the march began */
    real limit; /* and how far they may go */
    mask active, crossed;
    mask is_start; /* it has not yet been through a cell */
} field_cast;

INLINE void start_field_cast(const height_grid *grid, const ray *line, mask wanted, real limit,
                             field_cast *cast) {
    const ground_crossing none = {REAL(0), REAL(0), {REAL(0), REAL(0)}, no_lanes()};
    cast->active = wanted;
    cast->start = start_march(grid, line, &cast->active, &cast->march);
    climb_pyramid(grid, cast->active, REAL(FAR_AWAY), &cast->march);
    cast->limit = limit;
    cast->found = none;
    cast->crossed = no_lanes();
    cast->is_start = all_lanes();
}

INLINE void pass_cells(const height_grid *grid, field_cast *cast) {
    grid_march *march = &cast->march;
    const real exits[2] = {exit_along(&march->tracks[0], march->tracks[0].cell, REAL(1)),
                           exit_along(&march->tracks[1], march->tracks[1].cell, REAL(1))};
    const real exit = first_exit(march, exits);
    const cell_heights cell = read_cells(grid, march);
    cast->crossed |=
        cross_cells(grid, &cell, exit, cast->active, cast->is_start, march, &cast->found);
    cast->is_start = no_lanes();
    cast->active = leave_cells(exits, exit, cast->active & mask_not(cast->crossed), march);
}

/* Takes a step in the pyramid if any lane is there, and otherwise a step through the cells. */
INLINE void advance_field_cast(const height_grid *grid, field_cast *cast) {
    grid_march *march = &cast->march;
    const mask in_node = cast->active & greater(march->level, REAL(0));
    if (any_lane(in_node)) {
        cast->active = skip_nodes(grid, cast->active, in_node, march);
    } else {
        pass_cells(grid, cast);
        /* A ray below the ground can skip nothing, so it stays among the cells. */
        const real t_to_ground = cast->found.clearance * absolute(march->inverse_climb);
        climb_pyramid(grid, cast->active & march->is_above, t_to_ground, march);
    }
    cast->active &= mask_not(greater(cast->start + march->t, cast->limit));
}

INLINE void finish_field_cast(const height_grid *grid, const field_cast *cast,
                              ray_crossing *crossing) {
    const ground_crossing *found = &cast->found;
    const real distance = cast->start + found->t;
    crossing->hit = cast->crossed & mask_not(greater(distance, cast->limit));
    crossing->failed = no_lanes();
    crossing->distance = choose(crossing->hit, distance, cast->limit);
    const scalar *spacing = grid->values + VALUE_SPACING;
    crossing->normal = unit_vector(make_vector(
        found->rises[0] * splat(-inverse_of(spacing[0])),
        found->rises[1] * splat(-grid->values[VALUE_DIAGONAL] * inverse_of(spacing[1])), REAL(1)));
    const real is_second = one_if(mask_not(found->is_first));
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        crossing->parts[lane] =
            first_triangle_of(grid, cell_of_lane(&cast->march, lane)) + (int)LANE(is_second, lane);
    }
}

#endif

/* A short way to the contacts of capsules and spheres with a height field, which are most of a
 * legged robot's. It takes one vector of them, and its own lanes hold cells:
 *
 *   1. The cells that each capsule reaches are tested a row at a time, with no branches.
 *   2. Those that may touch, of any capsules, are measured a vector at a time.
 *
 * It finds the contacts that the walk of contact_search.h finds, and gives them the same names. It
 * leaves to that walk a capsule whose core has sunk, or that lies along a ridge, or is at the
 * border. */
#ifndef ABUT_SCENE_PIECES_CAPSULE_SWEEP_H
#define ABUT_SCENE_PIECES_CAPSULE_SWEEP_H

#include "abi/composite_table.h"
#include "abi/pair_fields.h"
#include "abi/shape_table.h"
#include "composite/height_grid.h"
#include "composite/item_search.h"
#include "composite/sheet_triangle.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "math/vector3.h"
#include "scene/pieces/capsule_cells.h"
#include "scene/pieces/claims.h"
#include "scene/pieces/found_contacts.h"
#include "scene/pieces/piece_names.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* Over more cells than this, the walk's pyramid is the shorter way. */
#define MAX_SWEPT_CELLS 1024

/* A CPU would rather read a row again than mispredict the end of a short loop. */
#define ROWS_AT_ONCE (LANES == 1 ? 1 : 6)
#define MAX_CELL_RUNS (LANES == 1 ? 1 : 32)

/* One vector of cells along y, and the bits of those that a capsule may touch. */
typedef struct {
    int capsule;
    grid_place first;
    unsigned near;
} cell_run;

/* The caller sets the members up to `sets`. A capsule is known by its lane. */
typedef struct {
    core_lanes cores;  /* in the field's axes */
    vector directions; /* the unit vectors along their axes */
    int family;
    scalar sine;         /* of the manifold's angle */
    item_search *search; /* room for the claims, with the field's view */
    int max_points;
    unsigned touching; /* the capsules whose sets have been started; at first none */
    contact_set *sets;

    mirrored_grid ground;
    cell_run runs[MAX_CELL_RUNS];
    int run_count;
    int owners[LANES]; /* the capsules of the cells that wait to be measured */
    grid_place cells[LANES];
    int cell_count;
    unsigned left; /* the capsules that are left to the walk */
} capsule_sweep;

/* Lane k of the result has the value of capsule `owners[k × step]`. */
INLINE real spread_real(const real *values, const int *owners, int step) {
    scalar spread[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        spread[lane] = LANE(*values, owners[(long long)lane * step]);
    }
    return step == 0 ? splat(spread[0]) : load_lanes(spread);
}

INLINE vector spread_vector(const vector *v, const int *owners, int step) {
    return make_vector(spread_real(&v->x, owners, step), spread_real(&v->y, owners, step),
                       spread_real(&v->z, owners, step));
}

INLINE core_lanes spread_cores(const core_lanes *cores, const int *owners, int step) {
    const core_lanes spread = {
        spread_vector(&cores->center, owners, step), spread_vector(&cores->axis, owners, step),
        spread_real(&cores->radius, owners, step), spread_real(&cores->reach, owners, step),
        spread_real(&cores->noise, owners, step)};
    return spread;
}

/* The name that the walk has for one of a cell's features. */
INLINE piece_name name_cell_feature(const height_grid *grid, grid_place cell, int which) {
    piece_name name = {0, first_triangle_of(grid, cell), FEATURE_FACE, false, false};
    if (which == CELL_PEAK) {
        name.feature = FEATURE_FIRST_PEAK + (grid->is_anti ? 2 : 0);
    } else if (which >= CELL_FIRST_EDGE) {
        const int k = which - CELL_FIRST_EDGE;
        name.feature = FEATURE_FIRST_EDGE + (grid->is_anti && k < 2 ? 1 - k : k);
    } else {
        name.inner_item += (which - CELL_FIRST_FACE) / 2;
    }
    return name;
}

/* Opens what a claim needs of an edge's or a peak's triangle, and returns whether that feature is
 * convex. */
INLINE bool open_convex_feature(const height_grid *grid, grid_place cell, piece_name name,
                                sheet_triangle *triangle) {
    triangle->item = name.inner_item;
    list_grid_corners(grid, cell, true, triangle->grid);
    UNROLLED for (int k = 0; k < 3; k++) {
        triangle->vertices[k] = sample_point(grid, triangle->grid[k]);
    }
    return is_edge_feature(name.feature)
               ? is_grid_ridge(grid, triangle, name.feature - FEATURE_FIRST_EDGE)
               : is_grid_peak(grid, triangle->grid[name.feature - FEATURE_FIRST_PEAK]);
}

INLINE bool has_normal(capsule_sweep *s, int capsule, const sheet_triangle *triangle, int which,
                       triple normal) {
    item_search *search = s->search;
    search->query.body.frame.axes[2] = triple_of_lane(&s->directions, capsule);
    search->query.body.radius = LANE(s->cores.radius, capsule);
    search->noise = LANE(s->cores.noise, capsule);
    const scalar rise =
        is_edge_feature(which)
            ? rise_from_ridge(&search->grid, triangle, which - FEATURE_FIRST_EDGE, normal)
            : steepest_rise(search, triangle, which - FEATURE_FIRST_PEAK, normal);
    return normal.z > 0 && rise <= allowed_lean(search, s->family, normal, s->sine);
}

/* Keeps the contact with one feature of a waiting cell, if the ground has it. */
OUTLINED void claim_cell_feature(capsule_sweep *s, int lane, int which,
                                 const cell_feature *nearest) {
    const int capsule = s->owners[lane];
    const piece_name name = name_cell_feature(&s->ground.grid, s->cells[lane], which);
    sheet_triangle triangle;
    if (name.feature != FEATURE_FACE &&
        !open_convex_feature(&s->ground.grid, s->cells[lane], name, &triangle)) {
        return;
    }
    const triple apart = triple_of_lane(&nearest->apart, lane);
    const scalar distance = triple_length(apart);
    if (lane_bits(nearest->is_parallel) >> lane & 1 || distance <= LANE(s->cores.noise, capsule)) {
        s->left |= 1U << capsule;
        return;
    }
    const triple normal = triple_scale(inverse_of(distance), apart);
    if (name.feature != FEATURE_FACE && !has_normal(s, capsule, &triangle, name.feature, normal)) {
        return;
    }
    const scalar radius = LANE(s->cores.radius, capsule);
    const triple on_core =
        triple_add_scaled(triple_of_lane(&s->cores.center, capsule), LANE(nearest->share, lane),
                          triple_of_lane(&s->cores.axis, capsule));
    const found_contact contact = {
        triple_add_scaled(on_core, SCALAR(-0.5) * (radius + distance), normal),
        normal,
        distance - radius,
        name,
        name.inner_item,
        false,
        normal};
    contact_set *set = &s->sets[capsule];
    if (!(s->touching >> capsule & 1)) {
        s->touching |= 1U << capsule;
        set->count = 0;
        set->size = radius + triple_length(triple_of_lane(&s->cores.axis, capsule));
        set->noise = LANE(s->cores.noise, capsule);
    }
    if (merge_contact(set, &contact)) {
        return;
    }
    if (set->count < s->max_points) {
        set->contacts[set->count++] = contact;
    } else {
        s->left |= 1U << capsule; /* The walk thins them. */
    }
}

/* Step 2. A capsule's contacts come in the order of its cells, whatever others share their vector.
 */
OUTLINED void measure_waiting_cells(capsule_sweep *s) {
    const scalar *rows[2][LANES];
    scalar places[2][LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const int own = lane < s->cell_count ? lane : 0;
        s->owners[lane] = s->owners[own];
        rows[0][lane] = sample_address(&s->ground.grid, s->cells[own]);
        rows[1][lane] = rows[0][lane] + s->ground.grid.cells.j + 1;
        places[0][lane] = (scalar)s->cells[own].i;
        places[1][lane] = (scalar)s->cells[own].j;
    }
    const core_lanes cores = spread_cores(&s->cores, s->owners, 1);
    real heights[2][4];
    UNROLLED for (int k = 0; k < 2; k++) { gather_fours(rows[k], heights[k]); }
    const cell_corners cell =
        place_corners(&s->ground, heights[0], heights[1], load_lanes(places[0]),
                      load_lanes(places[1]), cores.center);
    cell_feature features[CELL_FEATURES];
    const mask has_sunk = measure_cell(&s->ground, &cores, &cell, splat(s->sine), features);
    FOR_EACH_LANE (lane, has_sunk) {
        s->left |= 1U << s->owners[lane];
    }

    /* A sphere's two ends are one. */
    const mask has_length = greater(length_squared(cores.axis), REAL(0));
    real near_bits = REAL(0);
    UNROLLED for (int k = 0; k < CELL_FEATURES; k++) {
        const mask counts = k < CELL_FIRST_EDGE && k % 2 == 1 ? has_length : all_lanes();
        near_bits += zero_unless(features[k].is_near & counts, REAL(1 << k));
    }
    FOR_EACH_LANE (lane, greater(near_bits, REAL(0)) &
                             less(lane_numbers(), splat((scalar)s->cell_count))) {
        FOR_EACH_BIT (k, (unsigned)LANE(near_bits, lane)) {
            claim_cell_feature(s, lane, k, &features[k]);
        }
    }
    s->cell_count = 0;
}

OUTLINED void take_runs(capsule_sweep *s) {
    ROLLED for (int k = 0; k < s->run_count; k++) {
        const cell_run *run = &s->runs[k];
        FOR_EACH_BIT (lane, run->near) {
            s->owners[s->cell_count] = run->capsule;
            s->cells[s->cell_count] = make_place(run->first.i, run->first.j + lane);
            if (++s->cell_count == LANES) {
                measure_waiting_cells(s);
            }
        }
    }
    s->run_count = 0;
}

/* Whether any corner of the cells from `first` to `last` is as high as `bottom`. */
INLINE bool has_sample_above(const height_grid *grid, grid_place first, grid_place last,
                             scalar bottom) {
    mask is_above = no_lanes();
    ROLLED for (int j = first.j; j <= last.j + 1; j += LANES) {
        real top = REAL(-LARGEST);
        ROLLED for (int i = first.i; i <= last.i + 1; i += ROWS_AT_ONCE) {
            UNROLLED for (int k = 0; k < ROWS_AT_ONCE; k++) {
                const grid_place row = {i + k <= last.i ? i + k : last.i + 1, j};
                top = maximum(top, load_lanes(sample_address(grid, row)));
            }
        }
        is_above |= mask_not(less(top, splat(bottom))) &
                    less(lane_numbers(), splat((scalar)(last.j + 2 - j)));
    }
    return any_lane(is_above);
}

/* Step 1, for a capsule that reaches the cells from `first` to `last`. */
INLINE void test_cells(capsule_sweep *s, int capsule, grid_place first, grid_place last) {
    const mirrored_grid ground = s->ground;
    const core_lanes core = spread_cores(&s->cores, &capsule, 0);
    ROLLED for (int j = first.j; j <= last.j; j += LANES) {
        const real columns = splat((scalar)j) + lane_numbers();
        const unsigned reached = lane_bits(less(columns, splat((scalar)(last.j + 1))));
        ROLLED for (int i = first.i; i <= last.i; i++) {
            const scalar *row = sample_address(&ground.grid, make_place(i, j));
            const scalar *next_row = row + ground.grid.cells.j + 1;
            const real near[2] = {load_lanes(row), load_lanes(row + 1)};
            const real far[2] = {load_lanes(next_row), load_lanes(next_row + 1)};
            const cell_corners cell =
                place_corners(&ground, near, far, splat((scalar)i), columns, core.center);
            const cell_run run = {
                capsule, {i, j}, reached & lane_bits(may_touch_cell(&ground, &core, &cell))};
            s->runs[s->run_count] = run;
            s->run_count += run.near != 0;
            if (s->run_count == MAX_CELL_RUNS) {
                take_runs(s);
            }
        }
    }
}

/* Adds the `wanted` capsules' contacts to their sets, in the field's axes. Returns those that are
 * left. */
OUTLINED unsigned sweep_capsules(capsule_sweep *s, unsigned wanted) {
    const core_lanes *cores = &s->cores;
    s->search->grid = open_grid(&s->search->view);
    s->ground = mirror_grid(s->search->grid);
    const height_grid *grid = &s->ground.grid;
    const vector box = add(magnitudes(cores->axis), all_three(cores->reach + cores->noise));
    const real centers[2] = {cores->center.x, cores->center.y};
    const real reaches[2] = {box.x, box.y};
    const int counts[2] = {grid->cells.i, grid->cells.j};
    real low[2];
    real high[2];
    mask is_inside = greater(cores->reach, REAL(0));
    UNROLLED for (int k = 0; k < 2; k++) {
        const real middle = centers[k] - splat(grid->values[VALUE_FIRST_SAMPLE + k]);
        low[k] = (middle - reaches[k]) * splat(magnitude_of(s->ground.shrinks[k]));
        high[k] = (middle + reaches[k]) * splat(magnitude_of(s->ground.shrinks[k]));
        is_inside &= greater(low[k], REAL(0)) & less(high[k], splat((scalar)counts[k]));
    }
    const real bottom = cores->center.z - box.z;
    wanted &= ~lane_bits(greater(bottom, splat(grid->values[VALUE_HIGHEST])));
    is_inside &= less((high[0] - low[0]) * (high[1] - low[1]), REAL(MAX_SWEPT_CELLS));
    s->left = wanted & ~lane_bits(is_inside);
    s->run_count = s->cell_count = 0;
    grid_place firsts[LANES];
    grid_place lasts[LANES];
    unsigned is_low = 0;
    FOR_EACH_BIT (k, wanted & lane_bits(is_inside)) {
        firsts[k] = make_place((int)LANE(low[0], k), (int)LANE(low[1], k));
        lasts[k] = make_place((int)LANE(high[0], k), (int)LANE(high[1], k));
        is_low |= (unsigned)has_sample_above(grid, firsts[k], lasts[k], LANE(bottom, k)) << k;
    }
    FOR_EACH_BIT (k, is_low) {
        test_cells(s, k, firsts[k], lasts[k]);
    }
    take_runs(s);
    if (s->cell_count > 0) {
        measure_waiting_cells(s);
    }
    return s->left;
}

#endif

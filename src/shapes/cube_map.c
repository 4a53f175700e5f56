/* Builds a polytope's cube map.
 *
 * Each side of the cube is the root of a quadtree of squares, and each square has a list of
 * candidates. A vertex is dropped from a list if another is higher at all four of the square's
 * corners. Height is linear in the direction, so that other is then higher all over the square.
 * This uses the vertices alone, so the support function is right whatever their faces are.
 *
 * A square is split while its list is longer than one block. The cells are the squares of the
 * deepest level, and those under a square that was not split share its blocks. */
#include "shapes/cube_map.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "abi/shape_table.h"
#include "shapes/polytope_items.h"
#include "shapes/table.h"

/* Splitting stops before it passes any of these. The last is reached by a many-sided prism, whose
 * vertices are each a candidate all along a meridian. */
#define MAX_CELLS_PER_SIDE 256
#define MAX_CELLS_PER_VERTEX 32
#define MAX_CANDIDATES_PER_VERTEX 24

/* A list is first thinned by its champions: the vertices that are highest at the points of a 3 × 3
 * grid over the square. If this few are left, each is then tested against all the others. */
#define GRID_SIDE 3
#define CHAMPIONS (GRID_SIDE * GRID_SIDE)
#define MAX_ALL_PAIRS 32

#define CORNERS 4
/* The corners' directions are up to √3 long, and heights grow with that. */
#define CORNER_SLACK (1.7321 * CANDIDATE_SLACK)

typedef struct {
    int side, column, row;
    int cells_per_side;     /* at its own level */
    table_range candidates; /* in the tree's list of them */
} square;

typedef struct {
    int vertex;
    double heights[CORNERS];
} candidate;

/* The leaves of the six quadtrees. */
typedef struct {
    square *squares;
    int *candidates;
    int square_count, candidate_count;
    int cells_per_side; /* at the deepest level */
} leaves;

static void free_leaves(leaves *tree) {
    free(tree->squares);
    free(tree->candidates);
}

static candidate measure_at_corners(const square *s, const double *position, int vertex) {
    int axis = s->side / 2;
    double outward = s->side % 2 ? -position[axis] : position[axis];
    double along_u = position[(axis + 1) % 3];
    double along_v = position[(axis + 2) % 3];
    double width = 2.0 / s->cells_per_side;
    double first = outward + (s->column * width - 1) * along_u + (s->row * width - 1) * along_v;
    return (candidate){vertex,
                       {first, first + width * along_u, first + width * along_v,
                        first + width * (along_u + along_v)}};
}

static bool is_beaten(const candidate *own, const candidate *rivals, int rival_count) {
    for (int k = 0; k < rival_count; k++) {
        bool beaten = true;
        for (int corner = 0; corner < CORNERS; corner++) {
            beaten &= rivals[k].heights[corner] - own->heights[corner] > CORNER_SLACK;
        }
        if (beaten) {
            return true;
        }
    }
    return false;
}

static void find_champions(const candidate *list, int count, candidate *champions) {
    for (int point = 0; point < CHAMPIONS; point++) {
        int column = point % GRID_SIDE;
        int row = point / GRID_SIDE;
        double u = (double)column / (GRID_SIDE - 1);
        double v = (double)row / (GRID_SIDE - 1);
        double highest = -INFINITY;
        int best = 0;
        for (int k = 0; k < count; k++) {
            const double *at = list[k].heights;
            double height = at[0] + u * (at[1] - at[0]) + v * (at[2] - at[0]);
            best = height > highest ? k : best;
            highest = height > highest ? height : highest;
        }
        champions[point] = list[best];
    }
}

/* Keeps those of the list that no rival beats, in order, and returns their count. The rivals may be
 * the list itself: whatever a dropped vertex beats, the vertex that beat it beats too. */
static int keep_unbeaten(candidate *list, int count, const candidate *rivals, int rival_count) {
    int kept = 0;
    for (int k = 0; k < count; k++) {
        if (!is_beaten(&list[k], rivals, rival_count)) {
            list[kept++] = list[k];
        }
    }
    return kept;
}

/* Adds a leaf, whose candidates are those of `inherited` that can be farthest within it. A list
 * that fits one block is left as it is. */
static void add_leaf(const polytope_items *items, square s, const int *inherited, int count,
                     candidate *scratch, leaves *tree) {
    for (int k = 0; k < count; k++) {
        scratch[k] = measure_at_corners(&s, items->vertices[inherited[k]], inherited[k]);
    }
    if (count > MAX_ALL_PAIRS) {
        candidate champions[CHAMPIONS];
        find_champions(scratch, count, champions);
        count = keep_unbeaten(scratch, count, champions, CHAMPIONS);
    }
    if (count > BLOCK_VERTICES && count <= MAX_ALL_PAIRS) {
        count = keep_unbeaten(scratch, count, scratch, count);
    }
    s.candidates = (table_range){tree->candidate_count, count};
    tree->squares[tree->square_count++] = s;
    for (int k = 0; k < count; k++) {
        tree->candidates[tree->candidate_count++] = scratch[k].vertex;
    }
}

static bool reserve_leaves(leaves *tree, int squares, size_t candidates) {
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): a cube has at least its sides. */
    tree->squares = malloc((size_t)squares * sizeof *tree->squares);
    tree->candidates = malloc(candidates * sizeof *tree->candidates);
    return tree->squares && tree->candidates;
}

static bool plant_roots(const polytope_items *items, candidate *scratch, leaves *tree) {
    /* The room of one more side holds the list of all the vertices. */
    size_t count = (size_t)items->vertex_count;
    if (!reserve_leaves(tree, CUBE_SIDES, (CUBE_SIDES + 1) * count)) {
        return false;
    }
    int *all = tree->candidates + CUBE_SIDES * count;
    for (int vertex = 0; vertex < items->vertex_count; vertex++) {
        all[vertex] = vertex;
    }
    tree->cells_per_side = 1;
    for (int side = 0; side < CUBE_SIDES; side++) {
        add_leaf(items, (square){.side = side, .cells_per_side = 1}, all, items->vertex_count,
                 scratch, tree);
    }
    return true;
}

static bool split_leaves(const polytope_items *items, const leaves *tree, candidate *scratch,
                         leaves *next) {
    if (!reserve_leaves(next, CORNERS * tree->square_count,
                        CORNERS * (size_t)tree->candidate_count)) {
        return false;
    }
    next->cells_per_side = 2 * tree->cells_per_side;
    for (int k = 0; k < tree->square_count; k++) {
        square s = tree->squares[k];
        const int *inherited = tree->candidates + s.candidates.first;
        if (s.candidates.count <= BLOCK_VERTICES) {
            add_leaf(items, s, inherited, s.candidates.count, scratch, next);
            continue;
        }
        for (int part = 0; part < CORNERS; part++) {
            square child = {.side = s.side,
                            .column = 2 * s.column + part % 2,
                            .row = 2 * s.row + part / 2,
                            .cells_per_side = next->cells_per_side};
            add_leaf(items, child, inherited, s.candidates.count, scratch, next);
        }
    }
    return true;
}

static int blocks_of(const square *s) {
    return (s->candidates.count + BLOCK_VERTICES - 1) / BLOCK_VERTICES;
}

static int count_blocks(const leaves *tree) {
    int count = 0;
    for (int k = 0; k < tree->square_count; k++) {
        count += blocks_of(&tree->squares[k]);
    }
    return count;
}

static bool is_worth_splitting(const polytope_items *items, const leaves *tree) {
    int next_per_side = 2 * tree->cells_per_side;
    return count_blocks(tree) > tree->square_count && next_per_side <= MAX_CELLS_PER_SIDE &&
           CUBE_SIDES * next_per_side * next_per_side <= MAX_CELLS_PER_VERTEX * items->vertex_count;
}

static bool grow_quadtrees(const polytope_items *items, candidate *scratch, leaves *tree) {
    bool has_memory = plant_roots(items, scratch, tree);
    while (has_memory && is_worth_splitting(items, tree)) {
        leaves next = {0};
        has_memory = split_leaves(items, tree, scratch, &next);
        if (!has_memory || next.candidate_count > MAX_CANDIDATES_PER_VERTEX * items->vertex_count) {
            free_leaves(&next);
            break;
        }
        free_leaves(tree);
        *tree = next;
    }
    return has_memory;
}

/* Writes one leaf's blocks, and points its cells at them. */
static void store_leaf(const polytope_items *items, const leaves *tree, const square *s,
                       cube_map *map) {
    const table_range blocks = {map->block_count, blocks_of(s)};
    map->block_count += blocks.count;
    const int *candidates = tree->candidates + s->candidates.first;
    for (int k = 0; k < blocks.count * BLOCK_VERTICES; k++) {
        const double *vertex = items->vertices[candidates[k < s->candidates.count ? k : 0]];
        for (int part = 0; part < ITEM_REALS; part++) {
            map->blocks[blocks.first + k / BLOCK_VERTICES][part][k % BLOCK_VERTICES] = vertex[part];
        }
    }
    int per_side = map->cells_per_side;
    int span = per_side / s->cells_per_side;
    for (int row = s->row * span; row < (s->row + 1) * span; row++) {
        for (int column = s->column * span; column < (s->column + 1) * span; column++) {
            map->cells[(s->side * per_side + row) * per_side + column] = blocks;
        }
    }
}

bool abut_build_cube_map(const polytope_items *items, cube_map *map) {
    leaves tree = {0};
    candidate *scratch = malloc((size_t)items->vertex_count * sizeof *scratch);
    bool has_memory = scratch && grow_quadtrees(items, scratch, &tree);
    free(scratch);
    if (has_memory) {
        map->cells_per_side = tree.cells_per_side;
        map->cell_count = CUBE_SIDES * tree.cells_per_side * tree.cells_per_side;
        map->cells = malloc((size_t)map->cell_count * sizeof *map->cells);
        map->blocks = malloc((size_t)count_blocks(&tree) * sizeof *map->blocks);
        has_memory = map->cells && map->blocks;
    }
    for (int k = 0; has_memory && k < tree.square_count; k++) {
        store_leaf(items, &tree, &tree.squares[k], map);
    }
    free_leaves(&tree);
    return has_memory;
}

/* The row or the column of a coordinate from -1 to 1. */
static int cell_along(double coordinate, int per_side) {
    return (int)fmin(per_side * (coordinate + 1) / 2, per_side - 1);
}

static int cell_of(const double direction[3], int per_side) {
    int axis = fabs(direction[1]) > fabs(direction[0]) ? 1 : 0;
    axis = fabs(direction[2]) > fabs(direction[axis]) ? 2 : axis;
    int side = 2 * axis + (direction[axis] < 0);
    int column = cell_along(direction[(axis + 1) % 3] / fabs(direction[axis]), per_side);
    int row = cell_along(direction[(axis + 2) % 3] / fabs(direction[axis]), per_side);
    return (side * per_side + row) * per_side + column;
}

double abut_support_height(const shape_record *record, const double normal[3]) {
    const table_range *cells = record->items[SECTION_CELLS];
    const double(*blocks)[ITEM_REALS][BLOCK_VERTICES] =
        (const double(*)[ITEM_REALS][BLOCK_VERTICES])record->items[SECTION_CANDIDATES];
    table_range cell = cells[cell_of(normal, (int)record->values[VALUE_CELLS_PER_SIDE])];
    double highest = -INFINITY;
    for (int block = cell.first; block < cell.first + cell.count; block++) {
        for (int k = 0; k < BLOCK_VERTICES; k++) {
            double height = normal[0] * blocks[block][0][k] + normal[1] * blocks[block][1][k] +
                            normal[2] * blocks[block][2][k];
            highest = height > highest ? height : highest;
        }
    }
    return highest;
}

void abut_free_cube_map(cube_map *map) {
    free(map->cells);
    free(map->blocks);
}

void abut_cell_direction(int cell, int cells_per_side, double u, double v, double direction[3]) {
    const int column = cell % cells_per_side;
    const int row = cell / cells_per_side % cells_per_side;
    const int side = cell / (cells_per_side * cells_per_side);
    const int axis = side / 2;
    direction[axis] = side % 2 ? -1 : 1;
    direction[(axis + 1) % 3] = 2 * (column + u) / cells_per_side - 1;
    direction[(axis + 2) % 3] = 2 * (row + v) / cells_per_side - 1;
}

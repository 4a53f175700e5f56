/* A table of shapes, as the kernels read it.
 *
 * Each shape has a header of integers and a row of reals. One with faces, vertices or a user's
 * function also owns a range of items in some of the table's sections. An index that is stored in a
 * section counts from the start of that shape's own range, so tables are joined by copying. */
#ifndef ABUT_ABI_SHAPE_TABLE_H
#define ABUT_ABI_SHAPE_TABLE_H

#include "abi/composite_table.h"

/* The range of sizes that constructors accept, and that a pair's own sizes must keep to. */
#define MIN_LENGTH 1e-12
#define MAX_LENGTH 1e12
#define MAX_HALF_ANGLE 1.57079 /* of a cone */

/* A smooth cone is convex if β (lesser radius) height >= this (origin to narrow end) |taper|. */
#define CONE_CONVEXITY 0.307

/* The sharpness of an ellipsoid, and the least of any smooth shape. */
#define ELLIPSOID_SHARPNESS 4

typedef struct {
    int first, count;
} table_range;

/* An edge of a polytope, as it leaves a vertex. The face is on its left, seen from outside. A
 * segment's edges have NO_INDEX for that. */
typedef struct {
    int to, face;
} polytope_half_edge;

#define NO_INDEX (-1)

/* The reals of one item, in each section that holds reals. They are gathered by fours. */
#define ITEM_REALS 4

/* A polytope's cube map divides the directions into cells, and lists for each cell the vertices
 * that can be farthest along one of its directions. These are the cell's candidates.
 *
 * Side 2k of the cube is where component k of the direction is the largest and positive, and side
 * 2k + 1 is opposite. With u and v the next two components in turn, over the largest's magnitude,
 * the cell is (side × N + ⌊N (v + 1)/2⌋) × N + ⌊N (u + 1)/2⌋, where N is VALUE_CELLS_PER_SIDE.
 *
 * Candidates are held in blocks: BLOCK_VERTICES values of x, then as many of y, of z and of the
 * vertex's index. A block's spare places repeat its list's first candidate. */
#define CUBE_SIDES 6
#define BLOCK_VERTICES 8
enum { BLOCK_REALS = BLOCK_VERTICES * ITEM_REALS };
/* A cell also lists each vertex that comes within this many outer radii of being the farthest. That
 * covers float32's rounding of the direction, and every vertex that is level with the farthest. */
#define CANDIDATE_SLACK 1.2e-5

/* A smooth polytope's faces are (c, B), in its unit frame. A face's term in the log-sum-exp is
 * 2^(B (c·y - 1)). The shape's items are its SUPPORT_STARTS, and then one of two things.
 *
 *   - If VALUE_CELLS_PER_SIDE is 0, its faces.
 *   - Otherwise an item for each cell of a cube map, and then the cells' lists.
 *
 * A list has the faces that can carry weight on any ray through its cell, heaviest first. It is
 * held in blocks: BLOCK_FACES values of cx, then as many of cy, of cz and of B.
 *
 * The support starts are a cube map too. Each is the support point for the middle of its cell. */
#define SUPPORT_CELLS_PER_SIDE 8
enum { SUPPORT_STARTS = CUBE_SIDES * SUPPORT_CELLS_PER_SIDE * SUPPORT_CELLS_PER_SIDE };
#define BLOCK_FACES 16
/* The B of a face that is only padding. Its term is 2^-B, which is zero in both precisions. */
#define PADDING_RATE 1e4

/* The reals of a cell's item. The first is where its list starts, in items from the first cell's.
 * The others are how much of that list can be the outermost face, and how much each precision can
 * tell from nothing. */
enum { CELL_FIRST, CELL_OUTERMOST, CELL_IN_FLOAT32, CELL_IN_FLOAT64 };

enum {
    /* The smooth polytopes' items. Item 0 is a padding face, for a vector's shorter polytopes. */
    SECTION_SMOOTH_FACES,
    /* An exact polytope's vertices (x, y, z, own index), and its face planes (unit normal,
     * distance). Both are measured from its centre, in outer radii. A flat polytope has two faces,
     * back to back, and a segment or a point has none. */
    SECTION_VERTICES,
    SECTION_FACE_PLANES,
    /* A table_range for each face plane, in the same order: its part of the next section. */
    SECTION_FACE_LOOPS,
    /* The index of each vertex of each face, anticlockwise from outside. */
    SECTION_LOOP_VERTICES,
    /* In the same order: the face across the edge from that vertex to the next of its loop. */
    SECTION_LOOP_NEIGHBORS,
    /* A table_range for each vertex: its part of the next section. */
    SECTION_VERTEX_EDGES,
    /* The polytope_half_edge of each edge that leaves each vertex, in no order. */
    SECTION_HALF_EDGES,
    /* A table_range for each cell of the cube map: its blocks, which cells may share. */
    SECTION_CELLS,
    /* The blocks, each of which takes BLOCK_VERTICES items. */
    SECTION_CANDIDATES,
    /* In words of 8 bytes: a user_record, its parameters, and a string. That is the function's
     * name, a newline and its source, or empty if there is no source. */
    SECTION_USER_WORDS,
    /* The rest are a composite's, which abi/composite_table.h describes. */
    SECTION_HEIGHTS,
    SECTION_PYRAMID,
    SECTION_PYRAMID_LEVELS,
    SECTION_MESH_VERTICES,
    SECTION_MESH_TRIANGLES,
    SECTION_MESH_RINGS,
    SECTION_PARTS,
    SECTION_TREE_NODES,
    SECTION_COUNT
};

typedef struct {
    int family;
    int geometry; /* the family's, from its list */
    int exponent; /* a superquadric's n */
    int group;    /* the shapes of one vector share this, and so their family and exponent */
    table_range ranges[SECTION_COUNT];
    table_range part_rows; /* the shapes of a compound's parts, which follow the table's own */
} shape_header;

/* Where each value is in a shape's row of reals. A family leaves those that it lacks at zero. */
enum {
    VALUE_SIZE = 0, /* [MAX_SIZES] */

    VALUE_BETA = 4,               /* of a log-sum-exp */
    VALUE_EPSILON = 5,            /* of a superquadric */
    VALUE_HALF_ANGLE_TANGENT = 6, /* of a cone */
    VALUE_SHARPNESS = 7,          /* of a smooth polytope or a user's shape */

    /* For TRAIT_OWN_FRAME. The basis is a rotation by rows, and a plane's ends with its normal. */
    VALUE_CENTER = 8, /* [3] */
    VALUE_BASIS = 11, /* [9] */
    VALUE_PROXY_AXES =
        20, /* [3]: a smooth shape's proxy ellipsoid along the basis, or a composite's box */

    /* Of an exact polytope, about its centre. The width is that across one of its faces. */
    VALUE_OUTER_RADIUS = 24,
    VALUE_INNER_RADIUS = 25,
    VALUE_WIDTH = 26,
    VALUE_CELLS_PER_SIDE = 27,

    /* Of a smooth polytope, which has VALUE_CELLS_PER_SIDE too. It is over the first proxy axis. */
    VALUE_ROLLING_RADIUS = 26,

    /* Of a height field, in places that it has no other use for. Each pair is along x and y. */
    VALUE_SPACING = 4,       /* [2] */
    VALUE_SAMPLES = 6,       /* [2] */
    VALUE_DIAGONAL = 23,     /* the step in y of a cell's diagonal: 1 or -1 */
    VALUE_FIRST_SAMPLE = 24, /* [2]: where heights[0][0] is */
    VALUE_LOWEST = 26,
    VALUE_HIGHEST = 27,

    SHAPE_VALUES = 28
};

typedef struct {
    void (*function)(const double *y, const double *parameters, double *phi, double *gradient,
                     double *hessian);
    unsigned long long identity; /* a hash of the source */
    long long parameter_count;
    double center[3];
    double from_unit[3][3]; /* takes the unit frame to the shape's own */
} user_record;

typedef struct {
    const shape_header *headers;
    const void *values, *smooth_faces, *vertices, *face_planes; /* in the job's precision */
    const void *candidates;                                     /* likewise */
    const float *float32_smooth_faces;                          /* for float64's start */
    const table_range *face_loops, *vertex_edges, *cells;
    const int *loop_vertices, *loop_neighbors;
    const polytope_half_edge *half_edges;
    const unsigned long long *user_words;
    const void *heights, *mesh_vertices, *parts; /* in the job's precision */
    const float *pyramid;
    const int *pyramid_levels, *mesh_rings;
    const mesh_triangle *mesh_triangles;
    const tree_node *tree_nodes;
    int count;
    int size_count; /* the most sizes of any of its shapes */
} shape_table;

#endif

/* What the shape table holds of a composite: a height field, a triangle mesh or a compound.
 *
 * All lengths are in the geom's own axes, and from its origin. A height field or a mesh is a sheet.
 * Its header also has the faces, the edges and the cube map of a flat polytope of three vertices,
 * which serve for each of its triangles in turn. */
#ifndef ABUT_ABI_COMPOSITE_TABLE_H
#define ABUT_ABI_COMPOSITE_TABLE_H

/* A height field.
 *
 *   SECTION_HEIGHTS          heights[i][j] by rows, and then at least HEIGHT_PADDING zeros
 *   SECTION_PYRAMID          for each level from 1 on, its nodes' greatest heights by rows, rounded
 * up SECTION_PYRAMID_LEVELS   where each level starts in that; level 0 has no entries
 *
 * Node (i, j) of level L covers 2^L cells each way from cell (i, j) × 2^L, and the last level is
 * one node. Cell (i, j) has the triangles 2 (i × cells along y + j) + 0 and 1. The first of them
 * has the cell's side at the greater x. */
#define GRID_INDEX_BITS 13
#define HEIGHT_PADDING 16 /* so that the widest vector can be read from any sample */
#define MAX_PYRAMID_LEVELS (GRID_INDEX_BITS + 1)

/* A node of the bounding volume hierarchy over a mesh's triangles or a compound's parts, which
 * SECTION_TREE_NODES holds from the root on. Its box is rounded outwards. */
typedef struct __attribute__((aligned(16))) {
    float lower[3];
    int first; /* of its two children, which are in a row; or of a leaf's items */
    float upper[3];
    int count; /* of a leaf's items, and otherwise 0 */
} tree_node;

/* No leaf is deeper than this, less the few places that a traversal needs for itself. */
#define TREE_STACK_SIZE 48
#define MAX_TREE_DEPTH (TREE_STACK_SIZE - 2)

/* A triangle mesh.
 *
 *   SECTION_MESH_VERTICES    (x, y, z, unused), of which no two are equal
 *   SECTION_MESH_TRIANGLES   in the order of the tree's leaves
 *   SECTION_MESH_RINGS       for each vertex and one more, where its ring starts in this section;
 *                            and then the rings. A peak's lists its neighbours, and others are
 * empty
 *
 * A peak is a vertex that some plane may touch alone: one that is neither on a flat part nor on a
 * straight crease. */
typedef struct __attribute__((aligned(16))) {
    int vertices[3];
    int number; /* the caller's */
    /* Edge k leads from vertex k to the next. This is the far vertex of the triangle across it. */
    int opposite[3];
    int features; /* the FEATURE_ bits of the bent edges and the peaks that this one answers for */
} mesh_triangle;

/* In place of a far vertex. An edge of three or more triangles counts as a border of each. */
enum { EDGE_IS_FLAT = -1, EDGE_IS_BORDER = -2 };

/* A triangle's features, as numbers and as places of bits. */
enum { FEATURE_FACE = 0, FEATURE_FIRST_EDGE = 1, FEATURE_FIRST_PEAK = 4, FEATURE_COUNT = 7 };

/* An edge is flat if it bends by less than this share of the coordinates. That is what rounding a
 * plane's vertices to float32 can do, as most files have. */
#define FLAT_EDGE_ROUNDING 4e-7

/* The reals of one of a compound's parts, which SECTION_PARTS holds in the order of the tree's
 * leaves. The part's own frame, if it has one, is already in its centre and its axes. */
enum {
    PART_CENTER = 0, /* [3]: that it grows about */
    PART_ROW = 3,    /* among the compound's `part_rows` */
    PART_AXES = 4,   /* [3][4]: each axis is followed by one of the next three */
    PART_NUMBER = 7, /* the caller's */
    PART_CONVEX_RADIUS = 11,
    PART_IS_PLANE = 15,     /* never in a compound; but a sheet's pieces are described as parts */
    PART_SIZE = 16,         /* [MAX_SIZES] */
    PART_BOX_CENTER = 20,   /* [3]: of the box along its axes that holds its core */
    PART_HALF_EXTENTS = 24, /* [3] */
    PART_VALUES = 28,
    PART_ITEMS = PART_VALUES / 4
};

#endif

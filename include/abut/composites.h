/* Bodies that are not convex. Each is a table of one shape, as in shapes.h, and has no sizes.
 *
 * Any of them may be a geom of a scene, either body of abut_distance, or the target of a ray. The
 * distance is the least over its parts or triangles, and part_a or part_b says which. A height
 * field or a mesh meets convex bodies and compounds, but not another of those two. abut_contact
 * takes a compound, and gives the least α over its parts, each grown about its own centre. */
#ifndef ABUT_COMPOSITES_H
#define ABUT_COMPOSITES_H

#include "abut/core.h"
#include "abut/shapes.h"

#define ABUT_MAX_FIELD_SAMPLES 8193 /* along each side */
#define ABUT_MAX_TRIANGLES 8388608
#define ABUT_MAX_PARTS 4194304

/* Which two corners of each cell are joined. */
typedef enum abut_diagonal {
    ABUT_DIAGONAL_MAIN = 0, /* (i, j) and (i + 1, j + 1) */
    ABUT_DIAGONAL_ANTI = 1  /* (i + 1, j) and (i, j + 1) */
} abut_diagonal;

typedef struct abut_height_field_info {
    size_t struct_size;
    /* [n_x][n_y]; required. heights[i][j] is at origin + (i spacing[0], j spacing[1]). */
    const double *heights;
    int64_t n_x, n_y;  /* each at least 2 */
    double spacing[2]; /* 1 by default */
    double origin[2];
    abut_diagonal diagonal;
} abut_height_field_info;

static inline abut_height_field_info abut_default_height_field_info(void) {
    abut_height_field_info info = ABUT_ZEROED;
    info.struct_size = sizeof info;
    info.spacing[0] = info.spacing[1] = 1;
    return info;
}

/* Ground that is solid below its triangles, and has no side walls. Cell (i, j) has the triangles
 * 2 (i (n_y - 1) + j) + 0 and 1, of which the first has the cell's side at the greater x. */
ABUT_API abut_shapes *abut_height_field(const abut_height_field_info *info, abut_error *error);

typedef struct abut_triangle_mesh_info {
    size_t struct_size;
    const double *vertices; /* [n_vertices][3]; required */
    int64_t n_vertices;
    const int32_t *triangles; /* [n_triangles][3]; required */
    int64_t n_triangles;
} abut_triangle_mesh_info;

static inline abut_triangle_mesh_info abut_default_triangle_mesh_info(void) {
    abut_triangle_mesh_info info = ABUT_ZEROED;
    info.struct_size = sizeof info;
    return info;
}

/* A surface with two sides and no inside, which may be open, and wound in any way. Equal vertices
 * are joined. Triangles that have no area, or that repeat an earlier one, are left out. */
ABUT_API abut_shapes *abut_triangle_mesh(const abut_triangle_mesh_info *info, abut_error *error);

typedef struct abut_compound_info {
    size_t struct_size;
    const abut_shapes *shapes; /* convex ones, and no planes; required. They are copied */
    int64_t n_parts;
    const int32_t *shape_idx; /* [n_parts]: each part's row of those; NULL makes part i row i */
    const double *pos;        /* [n_parts][3]; NULL is the origin */
    const double *quat;       /* [n_parts][4], as (w, x, y, z); NULL is the identity */
    /* [n_parts][abut_shapes_size_count(shapes)]; NULL is each row's own. A point cloud is one
     * sphere, with a radius here for each point. */
    const double *size;
} abut_compound_info;

static inline abut_compound_info abut_default_compound_info(void) {
    abut_compound_info info = ABUT_ZEROED;
    info.struct_size = sizeof info;
    return info;
}

/* Convex parts that move as one body. They may overlap. */
ABUT_API abut_shapes *abut_compound(const abut_compound_info *info, abut_error *error);

#endif

/* Shapes. Those of revolution lie along local z. With LSE(f) = log(Σ exp(β fᵢ))/β and ρ² = x² + y²,
 * each smooth body is the set φ <= 0. */
#ifndef ABUT_SHAPES_H
#define ABUT_SHAPES_H

#include "abut/core.h"

#define ABUT_MAX_FACES 4096
#define ABUT_MAX_EXPONENT 64
#define ABUT_MAX_HULL_VERTICES 1048576
#define ABUT_MAX_MESH_SIZE \
    16777216 /* of the vertices, or the triangles, that a hull is made from */

/* A constant table of one or more shapes, which any number of threads and contexts may share. Each
 * constructor checks its arguments and returns a table of one, or NULL with `error` set. The
 * parameters marked "sizes" can be replaced per pair, in the order given. */
typedef struct abut_shapes abut_shapes;

/* φ = |y|/radius - 1. Sizes: radius. */
ABUT_API abut_shapes *abut_sphere(double radius, abut_error *error);

/* φ = |y/semi_axes| - 1. Sizes: semi_axes. */
ABUT_API abut_shapes *abut_ellipsoid(const double semi_axes[3], abut_error *error);

/* φ = (Σ ((yᵢ/aᵢ)² + ε)ⁿ)^(1/2n) - 1, with ε = 0.002 min(1, (n - 1)/7)². Sizes: semi_axes. */
ABUT_API abut_shapes *abut_superellipsoid(const double semi_axes[3], int n, abut_error *error);

/* The same over two terms, (ρ/radius)² and (z/half_length)². Sizes: radius, half_length. */
ABUT_API abut_shapes *abut_supercylinder(double radius, double half_length, int n,
                                         abut_error *error);

/* φ = LSE(±yᵢ/hᵢ - 1). Sizes: half_extents. */
ABUT_API abut_shapes *abut_smooth_box(const double half_extents[3], double beta, abut_error *error);

/* φ = LSE(ρ²/Q(z)² - 1, -z/below - 1, z/above - 1), with Q linear from radius_bottom at -below to
 * radius_top at +above. Sizes: radius_bottom, radius_top, below, above. */
ABUT_API abut_shapes *abut_smooth_cone(double radius_bottom, double radius_top, double below,
                                       double above, double beta, abut_error *error);

/* The smoothed set A y <= b, where A holds three numbers for each face. With unit rows, and dᵢ the
 * distance of face i from the centre, φ = LSE((aᵢ·y - bᵢ)/L), where L is the greatest dᵢ, or each
 * face's own if `relative` is not 0. The body grows about `center`; NULL is the origin. All of it
 * is then scaled about the origin. Sizes: scale.
 *
 * Smoothing shrinks the set: where k faces meet, each is drawn in by L log(k)/β. */
ABUT_API abut_shapes *abut_smooth_polytope(const double *A, const double *b, int n_faces,
                                           double beta, int relative, const double *center,
                                           double scale, abut_error *error);

/* The exact shapes, which keep their sharp edges. */

/* Sizes: half_extents. */
ABUT_API abut_shapes *abut_box(const double half_extents[3], abut_error *error);

/* half_length is the segment's, without the caps. Sizes: radius, half_length. */
ABUT_API abut_shapes *abut_capsule(double radius, double half_length, abut_error *error);

/* Sizes: radius, half_length. */
ABUT_API abut_shapes *abut_cylinder(double radius, double half_length, abut_error *error);

/* The base is at z = -height/4, and the apex at +3 height/4. Sizes: height, half_angle. */
ABUT_API abut_shapes *abut_cone(double height, double half_angle, abut_error *error);

/* Either radius may be 0. Sizes: radius_bottom, radius_top, half_length. */
ABUT_API abut_shapes *abut_truncated_cone(double radius_bottom, double radius_top,
                                          double half_length, abut_error *error);

/* A y <= b. The arguments are as abut_smooth_polytope's. Sizes: scale. */
ABUT_API abut_shapes *abut_polytope(const double *A, const double *b, int n_faces,
                                    const double *center, double scale, abut_error *error);

typedef struct abut_hull_info {
    size_t struct_size;
    const double *vertices; /* [n_vertices][3]; required */
    int64_t n_vertices;
    /* [n_triangles][3]: the indices of a closed convex mesh, in any winding. If it is flat then one
     * side will do. Equal vertices are joined, and those that no triangle uses are left out. With
     * no triangles Qhull finds them, which is ABUT_ERROR_UNAVAILABLE without that library. */
    const int32_t *triangles;
    int64_t n_triangles;
    const double *center; /* [3]: a point inside, that the body grows about; NULL is the centroid */
    double scale;         /* about the origin; 1 by default */
    double radius;        /* a convex radius, which the scale leaves as it is; 0 by default */
} abut_hull_info;

static inline abut_hull_info abut_default_hull_info(void) {
    abut_hull_info info = ABUT_ZEROED;
    info.struct_size = sizeof info;
    info.scale = 1;
    return info;
}

/* All within `radius` of the convex hull of the vertices, which may be flat, a segment or a point.
 * A mesh that is convex only to a file's rounding gives the true hull of its vertices, and one with
 * a dent of over a thousandth of its length is refused. Sizes: scale, and radius if it is not 0. */
ABUT_API abut_shapes *abut_hull(const abut_hull_info *info, abut_error *error);

/* All within `radius` of the flat polygon A (x, y) <= b, z = 0, where A holds two numbers for each
 * edge and `center` two or none. The radius is a convex radius, which the scale leaves as it is.
 * Sizes: scale, radius. */
ABUT_API abut_shapes *abut_polygon(const double *A, const double *b, int n_edges,
                                   const double *center, double scale, double radius,
                                   abut_error *error);

/* normal·(y - point) <= 0; a NULL point is the origin. It does not grow, and has no sizes. */
ABUT_API abut_shapes *abut_plane(const double normal[3], const double *point, abut_error *error);

/* A user's φ at the point y of the shape's own frame, with its gradient and its 3×3 Hessian. It
 * must set all three, be safe to call from several threads, and give a positive φ or NaN anywhere
 * outside. */
typedef void abut_shape_function(const double *y, const double *parameters, double *phi,
                                 double *gradient, double *hessian);

/* Compiles the code that follows the name, and also keeps it as the string name##_source. */
#define ABUT_SHAPE_SOURCE(name, ...) \
    __VA_ARGS__                      \
    static const char name##_source[] = #__VA_ARGS__;

typedef struct abut_user_shape_info {
    size_t struct_size;
    abut_shape_function *function; /* required */
    /* Needed for CUDA alone: source that is both C and C++, includes nothing but <math.h>, and
     * defines the same function, by this name. It is compiled at the first solve. */
    const char *source, *name;
    const double *parameters; /* copied, and handed to the function */
    int64_t n_parameters;
    double center[3]; /* that the body grows about; φ must be negative there */
    double scale;     /* the table's size: a uniform scale about the origin, 1 by default */
} abut_user_shape_info;

static inline abut_user_shape_info abut_default_user_shape_info(void) {
    abut_user_shape_info info = ABUT_ZEROED;
    info.struct_size = sizeof info;
    info.scale = 1;
    return info;
}

/* A smooth convex body of the user's own. This finds its extent, and refuses it if, at 600 points
 * of its surface, its gradient or Hessian is wrong or it is not convex. Sizes: scale. */
ABUT_API abut_shapes *abut_user_shape(const abut_user_shape_info *info, abut_error *error);

/* A new table with the shapes of all the given tables, in order. */
ABUT_API abut_shapes *abut_shapes_join(abut_shapes *const *tables, int n_tables, abut_error *error);

ABUT_API int abut_shapes_count(const abut_shapes *shapes);

/* The most size parameters that any of the shapes has, and at least 1. */
ABUT_API int abut_shapes_size_count(const abut_shapes *shapes);

/* The vertices and faces of a hull, an exact polytope or a polygon, at a scale of 1 and without its
 * radius. A flat one has two faces, back to back, and a segment or a point has none. */
typedef struct abut_polytope_mesh {
    size_t struct_size;
    double *vertices;    /* [n_vertices][3] */
    double *face_planes; /* [n_faces][4]: the unit normal and the offset of normal·y <= offset */
    int32_t *face_sizes; /* [n_faces]: how many vertices each face has */
    int32_t *indices;    /* [n_indices]: each face's vertices in turn, anticlockwise from outside */
    int64_t n_vertices, n_faces, n_indices;
    double center[3];
} abut_polytope_mesh;

static inline abut_polytope_mesh abut_default_polytope_mesh(void) {
    abut_polytope_mesh mesh = ABUT_ZEROED;
    mesh.struct_size = sizeof mesh;
    return mesh;
}

/* Writes the counts and the centre, and each array that is not NULL. On entry the counts say how
 * much room those have. So call it once with no arrays, allocate them, and call it again. */
ABUT_API abut_result abut_shapes_read_polytope(const abut_shapes *shapes, int index,
                                               abut_polytope_mesh *mesh, abut_error *error);

/* Accepts NULL. Work that uses the table on a GPU must have finished. */
ABUT_API void abut_shapes_destroy(abut_shapes *shapes);

#endif

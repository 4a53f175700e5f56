/* The shape families, and the table that holds shapes. */
#ifndef ABUT_ABI_SHAPE_TABLE_H
#define ABUT_ABI_SHAPE_TABLE_H

/* X(NAME, name, count of size parameters). shapes/shape.h says what each smooth family provides,
 * and shapes/exact.h what each exact one does. */
#define BUILT_IN_FAMILIES(X)             \
    X(SPHERE, sphere, 1)                 \
    X(ELLIPSOID, ellipsoid, 3)           \
    X(SUPERELLIPSOID, superellipsoid, 3) \
    X(SUPERCYLINDER, supercylinder, 2)   \
    X(SMOOTH_BOX, smooth_box, 3)         \
    X(SMOOTH_CONE, smooth_cone, 4)       \
    X(SMOOTH_POLYTOPE, smooth_polytope, 1)
#define EXACT_FAMILIES(X)                \
    X(BOX, box, 3)                       \
    X(CAPSULE, capsule, 2)               \
    X(CYLINDER, cylinder, 2)             \
    X(CONE, cone, 2)                     \
    X(TRUNCATED_CONE, truncated_cone, 3) \
    X(POLYTOPE, polytope, 1)             \
    X(POLYGON, polygon, 2)               \
    X(PLANE, plane, 0)
#define ALL_FAMILIES(X) BUILT_IN_FAMILIES(X) X(USER, user, 1) EXACT_FAMILIES(X)

/* On a GPU, only the modules that are compiled with users' sources have their family. */
#if defined(__CUDACC__) && !defined(ABUT_USER_SHAPES)
#define SMOOTH_FAMILIES(X) BUILT_IN_FAMILIES(X)
#else
#define HAS_USER_FAMILY
#define SMOOTH_FAMILIES(X) BUILT_IN_FAMILIES(X) X(USER, user, 1)
#endif

#define FAMILY_ENUMERATOR(NAME, name, sizes) FAMILY_##NAME,
enum { ALL_FAMILIES(FAMILY_ENUMERATOR) FAMILY_COUNT };

#define IS_EXACT(family) ((family) >= FAMILY_BOX)
/* Whether the host gives a family a centre, a basis and axes of its own. */
#define IS_FITTED(family) \
    ((family) >= FAMILY_POLYTOPE || ((family) >= FAMILY_SMOOTH_POLYTOPE && !IS_EXACT(family)))

#define MAX_SIZES 4
#define MAX_HALF_ANGLE 1.57079 /* of a cone */
#define MIN_LENGTH 1e-12
#define MAX_LENGTH 1e12

/* A cone is convex if beta (lesser radius) height >= this * (origin to narrow end) |taper|. */
#define CONE_CONVEXITY 0.307

/* The whole numbers of a shape. Lanes of one vector share `group`, and so the family and n. */
typedef struct {
    int family;
    int order;            /* a superquadric's n, or a polytope's count of faces */
    int first_face, rows; /* its part of the table's faces */
    int vertex_count;
    int group;
} shape_header;

/* The real numbers of a shape. Those after β are a fitted shape's: its proxy ellipsoid has
 * semi-axes VALUE_AXES along the rows of VALUE_BASIS. An exact polytope's axes are its
 * outer and inner radii and its least width across a face, and a plane's basis ends with its
 * normal. */
enum {
    VALUE_SIZE = 0,
    VALUE_BETA = 4, /* for a superquadric its ε, and for a cone its half angle's tangent */
    VALUE_SHARPNESS = 5,
    VALUE_CENTER = 6,
    VALUE_AXES = 9,
    VALUE_BASIS = 12,
    SHAPE_VALUES = 21
};

/* A face is (c, B), in the unit frame; its term in the log-sum-exp is 2^(B (c·y - 1)). Face 0 of a
 * table has no weight anywhere, and pads the shorter polytopes of a vector. */
#define FACE_VALUES 4

/* An exact polytope's rows are its vertices; its faces, as (unit normal, distance); for each face,
 * (first row, count) of its corners; and those corners, in order round each face. All are measured
 * from the centre, in outer radii. A polygon is a polytope with two faces. */

/* A user's shape fills its rows with this, its parameters, and one string: its function's name, a
 * newline and its source, or nothing if it has no source. */
typedef struct {
    void (*function)(const double *y, const double *parameters, double *phi, double *gradient,
                     double *hessian);
    unsigned long long identity; /* a hash of the source */
    long long parameter_count;
    double center[3], from_unit[3][3];
} user_record;

typedef struct {
    const shape_header *headers;
    const double *exact_faces;  /* in float64, whatever the job's precision */
    const float *rough_faces;   /* and in float32 */
    const void *values, *faces; /* in the job's precision */
    int count;
    int size_count; /* the most size parameters of any shape */
} shape_table;

#endif

/* All that the host hands a kernel. It has no system headers, so that NVRTC can read it. */
#ifndef ABUT_ABI_PAIR_JOB_H
#define ABUT_ABI_PAIR_JOB_H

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

/* Component k of pair (inner, outer) is data[inner * inner_stride + outer * outer_stride + k *
 * component_stride]. The host makes the inner axis the one that is closer in memory. */
typedef struct {
    void *data;
    long long inner_stride, outer_stride, component_stride;
} field;

/* X(NAME, name, components): the outputs that have derivatives. */
#define QUANTITIES(X)            \
    X(MEASURE, alpha, 1)         \
    X(POINT, point, 3)           \
    X(NORMAL, normal, 3)         \
    X(WITNESS_A, witness_a, 3)   \
    X(WITNESS_B, witness_b, 3)   \
    X(GAP, gap, 1)               \
    X(SEPARATION, separation, 1) \
    X(MULTIPLIERS, multipliers, 2)

#define QUANTITY_ENUMERATOR(NAME, name, components) QUANTITY_##NAME,
enum { QUANTITIES(QUANTITY_ENUMERATOR) QUANTITY_COUNT };

/* X(NAME, name, components): the quantities that each point of a manifold has too. */
#define MANIFOLD_QUANTITIES(X) \
    X(POINT, points, 3)        \
    X(WITNESS_A, witness_a, 3) \
    X(WITNESS_B, witness_b, 3) \
    X(GAP, gap, 1)

#define MANIFOLD_ENUMERATOR(NAME, name, components) MANIFOLD_##NAME,
enum { MANIFOLD_QUANTITIES(MANIFOLD_ENUMERATOR) MANIFOLD_QUANTITY_COUNT };

#define MAX_POINTS 8

/* The signed distance takes α's place among the quantities. */
enum { QUERY_GROWTH, QUERY_DISTANCE };
enum { SIDE_A, SIDE_B };
enum { ROTATION_WXYZ, ROTATION_XYZW, ROTATION_MATRIX };

enum {
    STATUS_BAD_POSE = 1 << 0,
    STATUS_BAD_SHAPE = 1 << 1,
    STATUS_NOT_CONVERGED = 1 << 2,
    STATUS_COINCIDENT = 1 << 8,
    STATUS_WITNESS_JACOBIAN_INVALID = 1 << 9,
    STATUS_NORMAL_JACOBIAN_INVALID = 1 << 10,
    STATUS_DEEP = 1 << 11
};

#define WARM_VALUES 8

typedef struct {
    shape_table shapes;
    field index, position, rotation, size;                      /* read */
    field jacobians[QUANTITY_COUNT];                            /* written, for this body's twist */
    field manifold_jacobians[MANIFOLD_QUANTITY_COUNT];          /* written */
    field hessian, size_gradient;                               /* written */
    field twist_gradient, position_gradient, rotation_gradient; /* written */
} body_fields;

/* Which stages the requested outputs need. */
enum {
    WANT_MEASURE_GRADIENT = 1 << 0,
    WANT_JACOBIANS_A = 1 << 1,
    WANT_JACOBIANS_B = 1 << 2,
    WANT_VJP = 1 << 3,
    WANT_SIZE_GRADIENT = 1 << 4,
    WANT_MANIFOLD = 1 << 5,
    WANT_MANIFOLD_RATES = 1 << 6
};

typedef struct {
    long long inner_count, outer_count;
    int query, rotation_format;
    int wanted;
    int mixed; /* whether both kernels have pairs */
    int max_points;
    float manifold_angle;
    body_fields sides[2];
    field warm_in, cotangents[QUANTITY_COUNT];
    field values[QUANTITY_COUNT], iterations, status, ok, warm_out, mixed_hessian;
    field manifold_values[MANIFOLD_QUANTITY_COUNT], manifold_cotangents[MANIFOLD_QUANTITY_COUNT];
    field manifold_count, manifold_dimension, cone_dimension;
} pair_job;

/* The most threads in a block. The kernel outgrows the instruction cache, and warps that start
 * together share what is fetched. float64 is held back by its shared memory. */
#define CUDA_NEWTON_BLOCK_32 256
#define CUDA_NEWTON_BLOCK_64 128
#define CUDA_CONVEX_BLOCK 128

#endif

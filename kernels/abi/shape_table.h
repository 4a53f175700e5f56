/* A table of shapes, as the kernels read it.
 *
 * Each shape has a header of integers and a row of reals. One with faces, vertices or a user's
 * function also owns a range of items in some of the table's sections. An index that is stored in a
 * section counts from the start of that shape's own range, so tables are joined by copying. */
#ifndef ABUT_ABI_SHAPE_TABLE_H
#define ABUT_ABI_SHAPE_TABLE_H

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

/* The reals of one item, in each section that holds reals. They are gathered by fours. */
#define ITEM_REALS 4

enum {
    /* A smooth polytope's faces (c, B) in its unit frame. The face's term in the log-sum-exp is
     * 2^(B (c·y - 1)). Item 0 has no weight anywhere, and pads a vector's shorter polytopes. */
    SECTION_SMOOTH_FACES,
    /* An exact polytope's vertices (x, y, z, 0), and its face planes (unit normal, distance). Both
     * are measured from its centre, in outer radii. A polygon is a polytope with two faces. */
    SECTION_VERTICES,
    SECTION_FACE_PLANES,
    /* A table_range for each face plane, in the same order: its part of the next section. */
    SECTION_FACE_LOOPS,
    /* The index of each vertex of each face, anticlockwise from outside. */
    SECTION_LOOP_VERTICES,
    /* In words of 8 bytes: a user_record, its parameters, and a string. That is the function's
     * name, a newline and its source, or empty if there is no source. */
    SECTION_USER_WORDS,
    SECTION_COUNT
};

typedef struct {
    int family;
    int geometry; /* the family's, from its list */
    int exponent; /* a superquadric's n */
    int group;    /* the shapes of one vector share this, and so their family and exponent */
    table_range ranges[SECTION_COUNT];
} shape_header;

/* Where each value is in a shape's row of reals. A family leaves those that it lacks at zero. */
enum {
    VALUE_SIZE = 0, /* [MAX_SIZES] */

    VALUE_BETA = 4,               /* of a log-sum-exp */
    VALUE_EPSILON = 5,            /* of a superquadric */
    VALUE_HALF_ANGLE_TANGENT = 6, /* of a cone */
    VALUE_SHARPNESS = 7,          /* of a smooth polytope or a user's shape */

    /* For TRAIT_OWN_FRAME. The basis is a rotation by rows, and a plane's ends with its normal. */
    VALUE_CENTER = 8,      /* [3] */
    VALUE_BASIS = 11,      /* [9] */
    VALUE_PROXY_AXES = 20, /* [3]: a smooth shape's proxy ellipsoid, along the basis */

    /* Of an exact polytope, about its centre. The width is the least across any face. */
    VALUE_OUTER_RADIUS = 24,
    VALUE_INNER_RADIUS = 25,
    VALUE_WIDTH = 26,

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
    const float *float32_smooth_faces;                          /* for float64's start */
    const table_range *face_loops;
    const int *loop_vertices;
    const unsigned long long *user_words;
    int count;
    int size_count; /* the most sizes of any of its shapes */
} shape_table;

#endif

/* Reads and checks the faces A y <= b of a polytope, smooth or exact, or of a polygon. */
#ifndef ABUT_SOURCE_SHAPES_FACES_H
#define ABUT_SOURCE_SHAPES_FACES_H

#include "abut/core.h"

/* A polygon is a polytope with no thickness: its edges, and then two faces that are normal to z. */
#define POLYGON_FLAT_FACES 2

/* The half-space normal·y <= distance, with y measured from the centre. The normal is unit. */
typedef struct {
    double normal[3], distance;
} face;

typedef struct {
    const char *name; /* of the shape, for errors */
    face *faces;      /* The caller frees these, even after a failure. */
    int count;
    double center[3];
} face_list;

/* Fills in a list that is zero but for its name. A has 3 columns, or 2 for a polygon, and a NULL
 * center is the origin. It refuses faces that leave the body unbounded or the centre outside. */
abut_result abut_read_faces(face_list *list, const double *A, const double *b, int rows,
                            int columns, const double *center, abut_error *error);

#endif

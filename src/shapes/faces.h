/* Reads and checks the faces A y <= b of a polytope, smooth or exact. */
#ifndef ABUT_SOURCE_SHAPES_FACES_H
#define ABUT_SOURCE_SHAPES_FACES_H

#include "abut/core.h"

typedef struct {
    double normal[3], distance; /* unit, and from the centre */
} face;

typedef struct {
    const char *name; /* of the shape, for errors */
    face *faces;      /* the caller frees them, even after a failure */
    int count;
    double center[3];
} face_list;

/* A has 3 columns, or 2 for a polygon. A polygon's faces are its edges, and then two more that are
 * normal to z. A NULL center is the origin. */
abut_result abut_read_faces(face_list *shape, const double *A, const double *b, int rows,
                            int columns, const double *center, abut_error *error);

#endif

/* The queries on a pair of bodies. Each has a driver in kernels/queries. */
#ifndef ABUT_ABI_QUERIES_H
#define ABUT_ABI_QUERIES_H

enum { QUERY_GROWTH, QUERY_DISTANCE, QUERY_COUNT };

/* What the code that the queries share needs to know of one. */
typedef struct {
    int kind;          /* which driver solves it */
    int scales_bodies; /* the bodies grow about their centres until they touch */
    int uses_newton;   /* a pair of smooth shapes goes to the Newton solver */
} query_descriptor;

/* Their initialisers. */
#define GROWTH_QUERY \
    { QUERY_GROWTH, 1, 1 }
#define DISTANCE_QUERY \
    { QUERY_DISTANCE, 0, 0 }

#endif

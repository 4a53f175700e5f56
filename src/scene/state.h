/* What a scene holds. info.c fills in its shapes and tables, and workspace.c its memory. */
#ifndef ABUT_SOURCE_SCENE_STATE_H
#define ABUT_SOURCE_SCENE_STATE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "abi/scene_job.h"
#include "abut/contact.h"
#include "abut/context.h"
#include "abut/scene.h"
#include "abut/shapes.h"

/* From this many geoms, one block of environments is enough work for all the CPU's threads. They
 * then share each of its phases, instead of taking a block each. */
#define LARGE_SCENE_GEOMS 1024

/* The most pairs that a scene lists or keeps room for. Several times this still fits in an int. */
#define MAX_SCENE_PAIRS (1 << 27)

/* The most environments, links or geoms in any call, so that their indices fit in an int. */
#define MAX_SCENE_COUNT (1 << 30)

/* The constant tables in host memory, from which the back end's copy is made. */
typedef struct {
    geom_record *geoms;
    pair_record *pairs;           /* the listed pairs, sorted by their geoms */
    unsigned long long *excluded; /* the pair_key of each excluded pair of links, sorted */
    int pair_count, excluded_count, link_count;

    /* For the dense mode. */
    unsigned char *moves; /* [link][dof]: 1 if that degree of freedom moves the link; may be NULL */
    int *dof_groups;
} scene_tables;

/* A scratch is what a step needs only while it runs: bounds, the BVH and the candidates. A GPU has
 * one for all environments. Each CPU thread has one for a block of them, which stays in its cache.
 */
typedef struct {
    int count;
    int block_envs;    /* that each scratch has room for */
    size_t stride;     /* in bytes, from one scratch to the next */
    atomic_bool *busy; /* for each, whether a thread is using it */
} scene_scratches;

struct abut_scene {
    abut_context *context;
    abut_precision precision;
    bool uses_bvh;       /* for its broad phase, instead of the list of pairs */
    abut_shapes *shapes; /* the caller's rows, and then those that were made from geoms' types */
    scene_tables tables;
    scene_scratches scratches;
    void *memory;  /* on the back end: the tables' copy, the scratches and the warm states */
    scene_job job; /* with all but a call's own fields; each call starts from a copy */
};

#endif

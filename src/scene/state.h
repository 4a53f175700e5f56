/* What a scene holds. info.c fills in its shapes and tables, and workspace.c its memory. */
#ifndef ABUT_SOURCE_SCENE_STATE_H
#define ABUT_SOURCE_SCENE_STATE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "abut/contact.h"
#include "abut/context.h"
#include "abut/scene.h"
#include "abut/shapes.h"
#include "backends/cuda_turns.h"

/* From this many placed geoms in a BVH, one environment is enough work for all the CPU's threads.
 * They then share each of its phases, instead of taking a block of environments each. */
#define LARGE_SCENE_GEOMS 1024

/* A CPU takes environments through the narrow phase in batches of about this many candidates. That
 * fills the vectors of each kind of pair, and the contacts are still in the cache when they are
 * written out. */
#define BATCH_CANDIDATES 4096

/* The most pairs that a scene lists or keeps room for. Several times this still fits in an int. */
#define MAX_SCENE_PAIRS (1 << 27)

/* The most environments, links or geoms in any call, so that their indices fit in an int. */
#define MAX_SCENE_COUNT (1 << 30)

/* The constant tables in host memory, from which the back end's copy is made. */
typedef struct {
    geom_record *geoms;
    pair_record *pairs;           /* the listed pairs, sorted by their geoms */
    unsigned long long *excluded; /* the pair_key of each excluded pair of links, sorted */
    int pair_count, given_count, excluded_count, link_count;
    int static_count;
    bool greater_margin;
    void *mixing_rules, *pair_materials; /* in the scene's precision, for MuJoCo alone */
    int *row_shapes;   /* each geom's shape by its `row`: those that are not static, and the rest */
    void *local_boxes; /* in the scene's precision */
    void *static_poses; /* likewise, by `row` */
    geom_set placed, in_static_bvh;

    /* For the list. */
    slot_pair *tests;
    int *listed_tests;
    geom_run *runs;
    test_span *spans;
    int test_count, run_count, span_count;

    link_record *links; /* NULL unless the info has a tree of joints that is in order */

    /* For the dense mode. */
    unsigned char *moves; /* [link][dof]: 1 if that degree of freedom moves the link; may be NULL */
    int *dof_groups;
} scene_tables;

/* A scratch is what a step needs only while it runs: boxes, the BVH and the candidates. A GPU has
 * one for all environments. Each CPU thread has one for a block of them, which stays in its cache.
 */
typedef struct {
    int count;
    int block_envs; /* that each scratch has room for */
    scene_scratch *arrays;
    atomic_bool *busy; /* for each, whether a thread is using it */
} scene_scratches;

struct abut_scene {
    abut_context *context;
    abut_precision precision;
    bool uses_bvh;       /* for its placed geoms, instead of the list of pairs */
    abut_shapes *shapes; /* the caller's rows, and then those that were made from geoms' types */
    scene_tables tables;
    scene_scratches scratches;
    const int *row_shapes; /* on the back end */
    void *static_poses;    /* likewise */
    void *memory;     /* on the back end: the tables' copy, the scratches and the warm states */
    cuda_turns turns; /* at that memory */
    scene_job job;    /* with all but a call's own fields; each call starts from a copy */
};

static inline bool is_large_scene(const abut_scene *scene) {
    return scene->uses_bvh && scene->tables.placed.count >= LARGE_SCENE_GEOMS;
}

#endif

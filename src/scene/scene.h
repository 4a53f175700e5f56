/* What a scene holds. */
#ifndef ABUT_SOURCE_SCENE_SCENE_H
#define ABUT_SOURCE_SCENE_SCENE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "abi/scene_job.h"
#include "abut/scene.h"
#include "backends/context.h"
#include "shapes/table.h"

/* The constant tables on the host, from which the back end's copy is made. */
typedef struct {
    geom_record *geoms;
    pair_record *pairs;
    unsigned long long *excluded;
    unsigned char *moves;
    int *dof_groups;
    int pair_count, excluded_count, link_count;
    bool tree;
} scene_tables;

/* What a step needs only while it runs: bounds, the tree and the candidates. A GPU has one for all
 * environments. Each CPU thread has one for a block of them, which stays in its cache. */
typedef struct {
    int environments, count;
    size_t bytes;      /* from one to the next */
    atomic_bool *busy; /* for each */
} scene_scratch;

#define LARGE_SCENE 1024 /* geoms, from which the CPU's threads share one block */

struct abut_scene {
    abut_context *context;
    abut_precision precision;
    abut_shapes *shapes; /* the caller's rows, and then those made from types */
    scene_tables tables;
    scene_scratch scratch;
    void *memory;  /* the tables' copy and the workspace, on the back end */
    scene_job job; /* with all but a step's own fields */
};

/* Fills in the scene's shapes and tables. */
abut_result abut_read_scene(abut_scene *scene, const abut_scene_info *info,
                            const abut_scene_options *options, abut_error *error);

/* Allocates the scene's memory, and points its job there. */
abut_result abut_lay_out_scene(abut_scene *scene, const abut_scene_options *options,
                               abut_error *error);

typedef enum { WORK_BOUNDS, WORK_LIST, WORK_BVH, WORK_GATHER, WORK_JOINTS } scene_work;

typedef struct {
    abut_context *context;
    int device; /* -1 for the CPU */
    const abut_shapes *shapes;
    abut_precision precision;
    abut_solve_options options;
    const scene_scratch *scratch; /* NULL unless the work has one */
} scene_target;

/* Runs the phases of one kind of work. */
abut_result abut_run_scene(const scene_target *on, scene_job *job, scene_work work,
                           abut_error *error);

#endif

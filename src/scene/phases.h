/* Runs a call's job through the scene kernels, phase by phase. */
#ifndef ABUT_SOURCE_SCENE_PHASES_H
#define ABUT_SOURCE_SCENE_PHASES_H

#include "abut/core.h"
#include "scene/call.h"

/* The sequences of phases. abi/scene_job.h lists the phases themselves. */
typedef enum {
    PIPELINE_BOUNDS,    /* abut_bounds */
    PIPELINE_OWN_RAYS,  /* abut_ray_cast */
    PIPELINE_RAYS,      /* a scene's */
    PIPELINE_COLLIDE,   /* the broad, mid and narrow phases, and the contacts */
    PIPELINE_GATHER,    /* the dense mode, before its solve */
    PIPELINE_JOINTS,    /* the dense mode, after its solve */
    PIPELINE_DERIVATIVE /* of a step's contacts */
} scene_pipeline;

/* The call's binding must have been applied. On a GPU this only puts work on the stream. */
abut_result abut_run_pipeline(scene_call *call, scene_pipeline pipeline, abut_error *error);

#endif

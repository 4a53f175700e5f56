/* Steps a recorded scene on any back end. Its arrays are laid out as the Python package's are, as
 * [env][geom or contact][component], and it asks for the same outputs. */
#ifndef PLAYER_H
#define PLAYER_H

#include "recording.h"

typedef struct {
    const recording *recording;
    abut_context *context;
    int64_t n_envs; /* environment e plays the recorded one e % header.n_envs */
    abut_scene *scene;
    /* These are in the back end's memory. */
    float *pos, *rot; /* [step][env][geom][3 or 9] */
    uint8_t *reset;   /* a single 1 */
    abut_collisions_state collisions;
} player;

player open_player(const recording *r, abut_context *context, int64_t n_envs);
void close_player(player *p);

/* An array of [env][item][component] in the back end's memory, for the caller to free. */
abut_field allocate_rows(const player *p, int64_t items, int64_t components);

/* Step 0 starts cold. */
abut_geoms_state geoms_of_step(const player *p, int step);

/* On a GPU this only enqueues the work. */
void play_step(const player *p, int step);

/* Returns when the steps so far are done. */
void wait_for_steps(const player *p);

/* A host copy, for the caller to free, of one of `collisions` with so many numbers for each
 * environment. */
void *download(const player *p, abut_field field, int64_t numbers_per_env);

#endif

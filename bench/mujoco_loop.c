/* Calls mj_collision in a loop, for bench/scenes.py to time. */
#include <mujoco/mujoco.h>
#include <string.h>
#include <time.h>

/* Each world is MjData's xpos, xmat, xipos, ximat, geom_xpos and geom_xmat, end to end. Returns the
 * seconds spent in mj_collision alone. */
double time_collisions(const mjModel *model, mjData *data, const double *worlds, long count,
                       long *contacts) {
    double *parts[] = {data->xpos,  data->xmat,      data->xipos,
                       data->ximat, data->geom_xpos, data->geom_xmat};
    double seconds = 0;
    for (long world = 0; world < count; world++) {
        for (int k = 0; k < 6; k++) {
            size_t size = (size_t)(k < 4 ? model->nbody : model->ngeom) * (k % 2 ? 9 : 3);
            memcpy(parts[k], worlds, size * sizeof *worlds);
            worlds += size;
        }
        struct timespec start;
        struct timespec end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        mj_collision(model, data);
        clock_gettime(CLOCK_MONOTONIC, &end);
        seconds +=
            (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
        *contacts += data->ncon;
    }
    return seconds;
}

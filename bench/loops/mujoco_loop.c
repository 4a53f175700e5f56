/* Calls MuJoCo in loops, so that Python's calls are not in its time. */
#include <mujoco/mujoco.h>
#include <stdlib.h>
#include <time.h>

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Returns the seconds spent in mj_collision alone, over `count` rows of qpos. Every world is posed
 * in the one MjData just before its turn, so MuJoCo finds its inputs in the cache. */
double time_collisions(const mjModel *model, mjData *data, const double *qpos, long count) {
    double seconds = 0;
    for (long world = 0; world < count; world++) {
        mju_copy(data->qpos, qpos + world * model->nq, (int)model->nq);
        mj_kinematics(model, data);
        double start = seconds_now();
        mj_collision(model, data);
        seconds += seconds_now() - start;
    }
    return seconds;
}

/* The same for `n_rays` rays in each world, which see only the geoms of group 0. A world's rays
 * have one origin for mj_multiRay, or else one each for mj_ray. The worlds share the directions. */
double time_rays(const mjModel *model, mjData *data, const double *qpos, const double *origins,
                 const double *directions, long count, int n_origins, int n_rays,
                 double *distances) {
    const mjtByte groups[mjNGROUP] = {1};
    int *geoms = malloc((size_t)n_rays * sizeof *geoms);
    double seconds = 0;
    for (long world = 0; world < count && geoms; world++) {
        mju_copy(data->qpos, qpos + world * model->nq, (int)model->nq);
        mj_kinematics(model, data);
        mj_comPos(model, data);
        const double *from = origins + 3 * world * n_origins;
        double *found = distances + world * n_rays;
        double start = seconds_now();
        if (n_origins == 1) {
            mj_multiRay(model, data, from, directions, groups, 1, -1, geoms, found, NULL, n_rays,
                        mjMAXVAL);
        } else {
            for (long k = 0; k < n_rays; k++) {
                found[k] = mj_ray(model, data, from + 3 * k, directions + 3 * k, groups, 1, -1,
                                  geoms + k, NULL);
            }
        }
        seconds += seconds_now() - start;
    }
    free(geoms);
    return seconds;
}

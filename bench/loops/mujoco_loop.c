/* Calls mj_collision in a loop, so that Python's calls are not in its time. */
#include <mujoco/mujoco.h>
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

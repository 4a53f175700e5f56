#include "trace.h"

static int max_iterations;
#define MAX_NEWTON_ITERATIONS max_iterations

#include "queries/smooth_growth.h"
#include "shapes/table.h"

void trace_newton(abut_shapes *const *shapes, void *pose, int iterations, double result[5]) {
    pair_job job = {.inner_count = 1, .outer_count = 1, .query = GROWTH_QUERY};
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        job.sides[side].shapes = abut_table_view(shapes[side], shapes[side]->block, ABUT_FLOAT64);
    }
    job.sides[SIDE_B].position = (field){pose, 0, 0, 1};
    job.sides[SIDE_B].rotation = (field){(double *)pose + 3, 0, 0, 1};
    if (!is_for_newton(&job, 0, 0) || iterations < 1) {
        result[0] = result[1] = result[2] = result[3] = result[4] = not_a_number();
        return;
    }
    newton_lanes s = {.items.consecutive = true};
    start_plan b = {.stale = no_lanes()};
    begin_growth(&job, &s, &b);
    start_cold(&s, &b);
    max_iterations = iterations;
    newton_solver solver;
    begin_newton(&solver, &s.pair, b.from.at, no_lanes(), no_lanes());
    newton_solve(&solver, 1);
    real stretch = s.line.distance / (b.from.reach * s.line.unit_frame_length);
    set_vector(result, scale(stretch, apply(&s.place[SIDE_A].frame,
                                            multiply(s.pair.a.axes, solver.now.at.p))));
    result[3] = stretch * maximum(solver.now.both.a.value, solver.now.both.b.value);
    result[4] = solver.now.step.residual;
}

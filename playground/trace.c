#include "trace.h"

static int most_trips;
#define MOST_TRIPS most_trips

#include "queries/smooth_growth.h"
#include "shapes/table.h"

void trace_newton(abut_shapes *const *shapes, void *pose, int trips, double result[5]) {
    contact_job job = {.inner_count = 1, .outer_count = 1};
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        job.sides[side].shapes = abut_table_view(shapes[side], shapes[side]->block, ABUT_FLOAT64);
    }
    job.sides[SIDE_B].position = (field){pose, 0, 0, 1};
    job.sides[SIDE_B].rotation = (field){(double *)pose + 3, 0, 0, 1};
    if (!is_for_newton(&job, 0, 0) || trips < 1) {
        result[0] = result[1] = result[2] = result[3] = result[4] = not_a_number();
        return;
    }
    solved s = {.pairs.consecutive = true};
    beginning b = {.stale = no_lanes()};
    begin_contact(&job, &s, &b);
    start_cold(&s, &b);
    most_trips = trips;
    newton solver;
    begin_newton(&solver, &s.pair, b.from.at, no_lanes(), no_lanes());
    newton_solve(&solver, 1);
    real stretch = s.line.distance / (b.from.reach * s.line.unit_length);
    set_vector(result, scale(stretch,
                             apply(&s.place[SIDE_A].frame, times(s.pair.a.axes, solver.now.at.p))));
    result[3] = stretch * maximum(solver.now.both.a.value, solver.now.both.b.value);
    result[4] = solver.now.step.residual;
}

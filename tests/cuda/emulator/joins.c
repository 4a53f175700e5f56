/* Reconvergence. Lanes that part at a branch or enter a call wait for one another where their ways
 * must meet, as they do at a GPU's convergence barriers. A join affects only which lanes run
 * together, so it is always safe to take lanes out of one. */
#include "machine.h"

join *innermost_join(warp *w, unsigned lane) {
    for (int k = w->join_count - 1; k >= 0; k--) {
        if (w->joins[k].lanes & LANE(lane)) {
            return &w->joins[k];
        }
    }
    return NULL;
}

/* A loop's branch parts its lanes again and again, and one join serves for them all. */
void open_join(warp *w, int at, lane_mask lanes) {
    const join *around = innermost_join(w, first_lane(lanes));
    bool is_needed = at != NOWHERE && !(around && around->at == at);
    if (is_needed && w->join_count < MOST_JOINS) {
        w->joins[w->join_count++] = (join){at, lanes, 0};
    }
}

static void close_complete_joins(warp *w) {
    int kept = 0;
    for (int k = 0; k < w->join_count; k++) {
        if (w->joins[k].arrived == w->joins[k].lanes) {
            w->parked &= ~w->joins[k].arrived;
        } else {
            w->joins[kept++] = w->joins[k];
        }
    }
    w->join_count = kept;
}

void arrive_at_join(warp *w, join *j, lane_mask lanes) {
    j->arrived |= lanes;
    w->parked |= lanes;
    close_complete_joins(w);
}

void leave_all_joins(warp *w, lane_mask lanes) {
    for (int k = 0; k < w->join_count; k++) {
        w->joins[k].lanes &= ~lanes;
    }
    close_complete_joins(w);
}

/* Lanes that met early, at a collective, leave the joins that would hold only some of them. */
void keep_together(warp *w, lane_mask lanes) {
    for (int k = 0; k < w->join_count; k++) {
        if (lanes & ~w->joins[k].lanes) {
            w->joins[k].lanes &= ~lanes;
        }
    }
    close_complete_joins(w);
}

/* A GPU lets waiting lanes go on when others need them to. Returns whether it found any. */
bool release_parked_lanes(warp *w, lane_mask wanted) {
    for (int k = w->join_count - 1; k >= 0; k--) {
        join *j = &w->joins[k];
        if (j->arrived & wanted) {
            w->parked &= ~j->arrived;
            j->lanes &= ~j->arrived;
            j->arrived = 0;
            return true;
        }
    }
    return false;
}

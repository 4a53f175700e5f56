/* A block's barrier: bar.sync and bar.red. Threads that have exited count as having arrived. */
#include "ordering.h"

static bool all_have_arrived(const launch *l, const block *b) {
    for (unsigned k = 0; k < l->block_warps; k++) {
        if (b->warps[k] && b->warps[k]->at_barrier != b->warps[k]->alive) {
            return false;
        }
    }
    return b->started == l->block_warps && b->ended < b->started;
}

typedef struct {
    const instruction *barrier;
    unsigned threads, in_favour;
} tally;

/* CUDA leaves it undefined what happens if a block's threads reach different barriers. */
static void count_arrivals(const warp *w, tally *t) {
    FOR_EACH_LANE (lane, w->alive) {
        const instruction *i = instruction_of(w, lane);
        t->barrier = t->barrier ? t->barrier : i;
        if (i != t->barrier) {
            fail_in_thread(w, i, lane, "deadlock: other threads wait at the barrier in line %d",
                           t->barrier->line);
        }
        if (i->count != (HAS(i, red) ? 3 : 1)) {
            fail_in_thread(w, i, lane, "a barrier for part of a block is not modelled");
        }
        t->threads++;
        t->in_favour += (operand(w, i, 2)[lane] & 1) != i->input_negated;
    }
}

static void let_go(warp *w, const tally *t) {
    FOR_EACH_LANE (lane, w->alive) {
        const instruction *i = instruction_of(w, lane);
        if (HAS(i, red)) {
            operand(w, i, 0)[lane] = i->variant == VARIANT_popc  ? t->in_favour
                                     : i->variant == VARIANT_and ? t->in_favour == t->threads
                                                                 : t->in_favour > 0;
        }
        w->next[lane]++;
    }
    w->at_barrier = 0;
    keep_together(w, w->alive);
}

bool complete_barrier(launch *l, block *b) {
    if (!all_have_arrived(l, b)) {
        return false;
    }
    tally t = {0};
    for (unsigned k = 0; k < l->block_warps; k++) {
        if (b->warps[k]) {
            count_arrivals(b->warps[k], &t);
        }
    }
    for (unsigned k = 0; k < l->block_warps; k++) {
        if (b->warps[k]) {
            let_go(b->warps[k], &t);
        }
    }
    order_block(l, b);
    return true;
}

#include "ordering.h"

#include <string.h>

#define ANY_BLOCK UINT32_MAX
#define NO_WARP UINT32_MAX

/* A history holds two older ones, and perhaps what one thread had seen of its own block. Histories
 * never change, so a hand-over costs one node however much it passes on. */
typedef struct history_node {
    history parts[2];
    uint32_t scope; /* the block outside which it says nothing, or ANY_BLOCK */
    uint32_t warp;  /* the thread's, or NO_WARP */
    uint32_t barrier_time, seen[WARP_SIZE];
    uint64_t last_search; /* that came this way */
    history next_to_search;
} history_node;

static history add_history(launch *l, history_node node) {
    *APPEND(l->histories, l->history_count) = node;
    return l->history_count;
}

static history_node *node_of(const launch *l, history h) { return &l->histories[h - 1]; }

static bool holds_directly(const launch *l, history whole, history part) {
    return node_of(l, whole)->scope == ANY_BLOCK &&
           (node_of(l, whole)->parts[0] == part || node_of(l, whole)->parts[1] == part);
}

history both_histories(launch *l, history a, history b) {
    if (!a || !b) {
        return a ? a : b;
    }
    if (a == b || holds_directly(l, a, b)) {
        return a;
    }
    return add_history(l, (history_node){.parts = {a, b}, .scope = ANY_BLOCK, .warp = NO_WARP});
}

static lane_mask lanes_seen(const uint32_t *seen, event earlier) {
    lane_mask lanes = 0;
    FOR_EACH_LANE (lane, earlier.lanes) {
        lanes |= seen[lane] > earlier.time ? LANE(lane) : 0;
    }
    return lanes;
}

static void queue_for_search(const launch *l, history h, history *queue) {
    if (h && node_of(l, h)->last_search != l->searches) {
        node_of(l, h)->last_search = l->searches;
        node_of(l, h)->next_to_search = *queue;
        *queue = h;
    }
}

static lane_mask lanes_not_handed_over(const warp *w, history known, event earlier) {
    launch *l = w->launch;
    uint32_t earlier_block = earlier.warp / l->block_warps;
    history queue = 0;
    l->searches++;
    queue_for_search(l, known, &queue);
    while (queue && earlier.lanes) {
        const history_node *node = node_of(l, queue);
        queue = node->next_to_search;
        bool is_in_scope = node->scope == w->block->number && node->scope == earlier_block;
        if (node->scope != ANY_BLOCK && !is_in_scope) {
            continue;
        }
        if (node->warp != NO_WARP && node->warp / l->block_warps == earlier_block &&
            node->barrier_time > earlier.time) {
            return 0;
        }
        if (node->warp == earlier.warp) {
            earlier.lanes &= ~lanes_seen(node->seen, earlier);
        }
        queue_for_search(l, node->parts[0], &queue);
        queue_for_search(l, node->parts[1], &queue);
    }
    return earlier.lanes;
}

lane_mask unordered_lanes(const warp *w, unsigned lane, event earlier) {
    const thread_order *own = &w->order[lane];
    if (earlier.warp == warp_in_grid(w)) {
        earlier.lanes &= ~LANE(lane);
        earlier.lanes &= ~lanes_seen(own->seen, earlier);
    }
    if (!earlier.lanes || (w->block->barrier_time > earlier.time &&
                           earlier.warp / w->launch->block_warps == w->block->number)) {
        return 0;
    }
    return lanes_not_handed_over(w, own->histories.acquired, earlier);
}

static void pool_histories(launch *l, thread_histories *pool, const thread_histories *own) {
    pool->observed = both_histories(l, pool->observed, own->observed);
    pool->acquired = both_histories(l, pool->acquired, own->acquired);
    pool->released = both_histories(l, pool->released, own->released);
}

void order_lanes(warp *w, lane_mask lanes) {
    uint32_t now = ++w->launch->time;
    thread_order pool = {0};
    FOR_EACH_LANE (lane, lanes) {
        pool_histories(w->launch, &pool.histories, &w->order[lane].histories);
        FOR_EACH_LANE (other, ~lanes) {
            uint32_t seen = w->order[lane].seen[other];
            pool.seen[other] = seen > pool.seen[other] ? seen : pool.seen[other];
        }
        pool.seen[lane] = now;
    }
    FOR_EACH_LANE (lane, lanes) {
        w->order[lane] = pool;
    }
}

void order_block(launch *l, block *b) {
    b->barrier_time = ++l->time;
    thread_histories pool = {0};
    for (unsigned k = 0; k < l->block_warps; k++) {
        FOR_EACH_LANE (lane, b->warps[k] ? b->warps[k]->alive : 0) {
            pool_histories(l, &pool, &b->warps[k]->order[lane].histories);
        }
    }
    for (unsigned k = 0; k < l->block_warps; k++) {
        FOR_EACH_LANE (lane, b->warps[k] ? b->warps[k]->alive : 0) {
            b->warps[k]->order[lane].histories = pool;
        }
    }
}

void acquire(warp *w, unsigned lane, bool in_block) {
    thread_histories *own = &w->order[lane].histories;
    history gained = own->observed;
    if (gained && in_block) {
        history_node narrowed = {.parts = {gained}, .scope = w->block->number, .warp = NO_WARP};
        gained = add_history(w->launch, narrowed);
    } else {
        own->observed = 0;
    }
    own->acquired = both_histories(w->launch, own->acquired, gained);
}

history release(warp *w, unsigned lane, bool in_block) {
    const thread_order *own = &w->order[lane];
    history_node node = {.parts = {own->histories.acquired},
                         .scope = in_block ? w->block->number : ANY_BLOCK,
                         .warp = warp_in_grid(w),
                         .barrier_time = w->block->barrier_time};
    memcpy(node.seen, own->seen, sizeof node.seen);
    node.seen[lane] = ++w->launch->time;
    history released = add_history(w->launch, node);
    /* A narrow fence must not undo what a wide one has already released. */
    return in_block ? both_histories(w->launch, own->histories.released, released) : released;
}

void run_fence(warp *w, const instruction *i, lane_mask lanes) {
    FOR_EACH_LANE (lane, lanes) {
        acquire(w, lane, HAS(i, cta));
        w->order[lane].histories.released = release(w, lane, HAS(i, cta));
    }
}

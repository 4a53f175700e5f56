/* Finds where lanes meet again after each branch: its immediate post-dominator, which is the first
 * instruction on every way from the branch to the function's end. The method is the iterative one
 * of Cooper, Harvey and Kennedy, on the reversed graph of instructions.
 *
 * A GPU does not wait for a lane that has exited. So an edge straight to an exit is left out where
 * that is possible, or else one early return would keep the other lanes apart to the end. */
#include <stdlib.h>

#include "ptx.h"

typedef struct {
    int from, to;
    int next_in, next_out; /* the next edges with the same `to`, and with the same `from` */
    bool left_out;
} edge;

typedef struct {
    int first_in, first_out;
    int unexplored; /* the next edge in, during the search */
    int dominator;
    int rank; /* in the post-order of a search back from the end, or NOWHERE if not reached */
} node;

/* Node k is the function's instruction k, and one more node is its end. */
typedef struct {
    const ptx_module *module;
    const ptx_function *function;
    node *nodes;
    edge *edges;
    int *by_rank;
    int end, edge_count, reached;
} graph;

static bool ends_the_thread(const graph *g, int at) {
    const instruction *i = &g->module->code[at];
    if (i->opcode == OP_bra && !i->guard) {
        i = &g->module->code[i->target];
    }
    bool returns = i->opcode == OP_ret && g->function->is_kernel;
    return !i->guard && (returns || i->opcode == OP_exit || i->opcode == OP_trap);
}

static void add_edge(graph *g, int from, int to, bool left_out) {
    int number = g->edge_count;
    g->edges[g->edge_count++] =
        (edge){from, to, g->nodes[to].first_in, g->nodes[from].first_out, left_out};
    g->nodes[to].first_in = number;
    g->nodes[from].first_out = number;
}

static void add_step(graph *g, int from, int instruction_number, bool is_choice) {
    bool left_out = is_choice && ends_the_thread(g, instruction_number);
    add_edge(g, from, instruction_number - g->function->start, left_out);
}

static void add_edges_from(graph *g, int from) {
    int at = g->function->start + from;
    const instruction *i = &g->module->code[at];
    bool is_guarded = i->guard != NO_SLOT;
    bool runs_on = is_guarded;
    if (i->opcode == OP_bra) {
        add_step(g, from, i->target, is_guarded);
    } else if (i->opcode == OP_brx) {
        const operand_list *list = &g->module->lists[i->list];
        for (int k = 0; k < list->target_count; k++) {
            add_step(g, from, list->targets[k], true);
        }
    } else if (i->opcode == OP_ret) {
        add_edge(g, from, g->end, is_guarded && g->function->is_kernel);
    } else if (i->opcode == OP_exit || i->opcode == OP_trap) {
        add_edge(g, from, g->end, is_guarded || !g->function->is_kernel);
    } else {
        runs_on = true;
    }
    if (runs_on) {
        add_step(g, from, at + 1, is_guarded && i->opcode == OP_bra);
    }
}

static void rank_nodes(graph *g) {
    int *path = allocate((size_t)g->end + 1, sizeof *path);
    for (int k = 0; k <= g->end; k++) {
        g->nodes[k].rank = NOWHERE;
        g->nodes[k].unexplored = g->nodes[k].first_in;
    }
    g->reached = 0;
    int depth = 0;
    path[0] = g->end;
    while (depth >= 0) {
        node *here = &g->nodes[path[depth]];
        if (here->unexplored == NOWHERE) {
            here->rank = g->reached;
            g->by_rank[g->reached++] = path[depth--];
            continue;
        }
        const edge *in = &g->edges[here->unexplored];
        here->unexplored = in->next_in;
        if (!in->left_out && g->nodes[in->from].rank == NOWHERE) {
            g->nodes[in->from].rank = 0; /* any rank marks it as seen until it gets its own */
            path[++depth] = in->from;
        }
    }
    free(path);
}

/* A loop may have no way out but an edge that was left out. This puts back the last such edge. */
static bool restore_an_edge(graph *g) {
    for (int k = g->edge_count - 1; k >= 0; k--) {
        edge *e = &g->edges[k];
        bool is_needed = g->nodes[e->from].rank == NOWHERE && g->nodes[e->to].rank != NOWHERE;
        if (e->left_out && is_needed && g->function->is_kernel) {
            e->left_out = false;
            return true;
        }
    }
    return false;
}

static int common_dominator(const node *nodes, int a, int b) {
    while (a != b) {
        if (nodes[a].rank < nodes[b].rank) {
            a = nodes[a].dominator;
        } else {
            b = nodes[b].dominator;
        }
    }
    return a;
}

static bool improve_dominators(graph *g) {
    bool changed = false;
    for (int rank = g->reached - 2; rank >= 0; rank--) {
        node *here = &g->nodes[g->by_rank[rank]];
        int found = NOWHERE;
        for (int k = here->first_out; k != NOWHERE; k = g->edges[k].next_out) {
            int to = g->edges[k].to;
            if (!g->edges[k].left_out && g->nodes[to].dominator != NOWHERE) {
                found = found == NOWHERE ? to : common_dominator(g->nodes, found, to);
            }
        }
        changed |= found != here->dominator;
        here->dominator = found;
    }
    return changed;
}

static size_t most_edges(const ptx_module *module, const ptx_function *function) {
    size_t count = 0;
    for (int at = function->start; at < function->end; at++) {
        const instruction *i = &module->code[at];
        count += 1 + (i->opcode == OP_brx ? (size_t)module->lists[i->list].target_count : 1);
    }
    return count;
}

void find_rejoins(ptx_module *module, const ptx_function *function) {
    graph g = {.module = module, .function = function, .end = function->end - function->start};
    g.nodes = allocate((size_t)g.end + 1, sizeof *g.nodes);
    g.edges = allocate(most_edges(module, function), sizeof *g.edges);
    g.by_rank = allocate((size_t)g.end + 1, sizeof *g.by_rank);
    for (int k = 0; k <= g.end; k++) {
        g.nodes[k] = (node){.first_in = NOWHERE, .first_out = NOWHERE, .dominator = NOWHERE};
    }
    for (int k = 0; k < g.end; k++) {
        add_edges_from(&g, k);
    }
    do {
        rank_nodes(&g);
    } while (restore_an_edge(&g));
    g.nodes[g.end].dominator = g.end;
    while (improve_dominators(&g)) {
    }
    for (int k = 0; k < g.end; k++) {
        int dominator = g.nodes[k].dominator;
        if (dominator != NOWHERE && dominator != g.end) {
            module->code[function->start + k].rejoin = function->start + dominator;
        }
    }
    free(g.nodes);
    free(g.edges);
    free(g.by_rank);
}

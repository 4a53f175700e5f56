#include "races.h"

#include "shadow.h"

#define KIND(kind) (1U << (kind))

static const unsigned conflicts[ACCESS_KINDS] = {
    [PLAIN_WRITE] = KIND(PLAIN_WRITE) | KIND(PLAIN_READ) | KIND(ATOMIC_WRITE) | KIND(ATOMIC_READ),
    [PLAIN_READ] = KIND(PLAIN_WRITE) | KIND(ATOMIC_WRITE),
    [ATOMIC_WRITE] = KIND(PLAIN_WRITE) | KIND(PLAIN_READ),
    [ATOMIC_READ] = KIND(PLAIN_WRITE),
};

static bool is_shared(const visible_access *a) {
    return a->address >> WINDOW_SHIFT == SHARED_WINDOW;
}

static access_kind kind_of(const visible_access *a) {
    const instruction *i = a->i;
    if (i->opcode == OP_atom || i->opcode == OP_red) {
        return a->stored ? ATOMIC_WRITE : ATOMIC_READ;
    }
    bool is_atomic = HAS(i, relaxed) || HAS(i, acquire) || HAS(i, release) ||
                     (HAS(i, volatile) && !(a->stored && is_shared(a)));
    if (a->stored) {
        return is_atomic ? ATOMIC_WRITE : PLAIN_WRITE;
    }
    return is_atomic ? ATOMIC_READ : PLAIN_READ;
}

static _Noreturn void fail_in_race(const visible_access *a, const record *other,
                                   access_kind other_kind, unsigned other_lane) {
    static const char *const names[ACCESS_KINDS] = {"write", "read", "atomic write", "atomic read"};
    unsigned block_warps = a->w->launch->block_warps;
    uint64_t window_start = is_shared(a) ? WINDOW_START(SHARED_WINDOW) : 0;
    fail_in_thread(a->w, a->i, a->lane,
                   "race: nothing orders its %s of %s memory at %#llx after the %s by thread %u of "
                   "block %u at line %d",
                   names[kind_of(a)], is_shared(a) ? "shared" : "global",
                   (unsigned long long)(a->address - window_start), names[other_kind],
                   other->what.warp % block_warps * WARP_SIZE + other_lane,
                   other->what.warp / block_warps, other->line);
}

static void require_order(const visible_access *a, access_kind kind, const record_list *lists) {
    const launch *l = a->w->launch;
    for (unsigned kinds = conflicts[kind]; kinds; kinds &= kinds - 1) {
        access_kind other = (access_kind)__builtin_ctz(kinds);
        for (record_list list = lists[other]; list; list = record_at(l, list)->rest) {
            lane_mask unordered = unordered_lanes(a->w, a->lane, record_at(l, list)->what);
            if (unordered) {
                fail_in_race(a, record_at(l, list), other, first_lane(unordered));
            }
        }
    }
}

/* A thread's access stands for its own earlier ones, which keeps the lists short in a loop. */
static void remember(const visible_access *a, record_list *list) {
    launch *l = a->w->launch;
    event now = {warp_in_grid(a->w), LANE(a->lane), l->time};
    record *first = *list ? record_at(l, *list) : NULL;
    if (first && first->what.warp == now.warp && first->what.time == now.time) {
        first->what.lanes |= now.lanes;
    } else {
        push_record(l, list, now, a->i->line);
        first = record_at(l, *list);
    }
    if (first->rest) {
        event second = record_at(l, first->rest)->what;
        if (second.warp == now.warp && second.time <= now.time &&
            !(second.lanes & ~first->what.lanes)) {
            pop_record(l, &first->rest);
        }
    }
}

static bool holds_only_plain_writes(const cell *c) {
    return c->present[PLAIN_WRITE] && !c->present[PLAIN_READ] && !c->present[ATOMIC_WRITE] &&
           !c->present[ATOMIC_READ];
}

static void check_plain_write(const visible_access *a, cell *c, bool changed) {
    if (!changed && holds_only_plain_writes(c)) {
        require_order(a, PLAIN_WRITE, c->previous);
        return;
    }
    require_order(a, PLAIN_WRITE, c->present);
    for (int kind = 0; kind < ACCESS_KINDS; kind++) {
        clear_records(a->w->launch, &c->previous[kind]);
        c->previous[kind] = c->present[kind];
        c->present[kind] = 0;
    }
    c->released = 0;
}

/* An atomic that both reads and writes passes on what earlier ones released; a store does not. */
static void hand_over(const visible_access *a, cell *c) {
    const instruction *i = a->i;
    launch *l = a->w->launch;
    thread_histories *own = &a->w->order[a->lane].histories;
    if (i->opcode == OP_ld || i->opcode == OP_atom) {
        own->observed = both_histories(l, own->observed, c->released);
        if (HAS(i, acquire) || HAS(i, acq_rel)) {
            acquire(a->w, a->lane, HAS(i, cta));
        }
    }
    if (a->stored) {
        bool releases = HAS(i, release) || HAS(i, acq_rel);
        history released = releases ? release(a->w, a->lane, HAS(i, cta)) : own->released;
        c->released = both_histories(l, i->opcode == OP_st ? 0 : c->released, released);
    }
}

void check_for_race(const visible_access *a) {
    launch *l = a->w->launch;
    access_kind kind = kind_of(a);
    shadow *memory = is_shared(a) ? &a->w->block->shared_shadow : &l->global_shadow;
    const sector *s = find_sector(l, memory, a->address, a->bytes);
    cell *c = &s->cells[a->address % EMULATOR_SECTOR_BYTES / s->cell_bytes];
    bool was_written = false;
    for (size_t at = 0; at < a->bytes; at += s->cell_bytes, c++) {
        was_written |= c->present[PLAIN_WRITE] || c->present[ATOMIC_WRITE];
        if (kind == PLAIN_WRITE) {
            check_plain_write(a, c, (a->changed >> at & ((1U << s->cell_bytes) - 1)) != 0);
        } else {
            require_order(a, kind, c->present);
        }
        remember(a, &c->present[kind]);
        if (kind == ATOMIC_WRITE || kind == ATOMIC_READ) {
            hand_over(a, c);
        }
    }
    if (a->i->opcode == OP_ld && is_shared(a) && !was_written) {
        fail_in_thread(a->w, a->i, a->lane, "it reads shared memory that nothing has written");
    }
    if (HAS(a->i, nc) && was_written) {
        fail_in_thread(a->w, a->i, a->lane,
                       "it reads through the read-only cache what this launch has written");
    }
}

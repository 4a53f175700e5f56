/* The state of a running kernel, and the parts of the interpreter that act on it. */
#ifndef MACHINE_H
#define MACHINE_H

#include "emulator.h"
#include "ptx.h"

#define POISON 0x7ff5dead7fa5beefULL /* NaN in both precisions, and no address */
#define POISON_BYTE 0xff

typedef uint32_t lane_mask;
typedef uint64_t lane_values[WARP_SIZE];

#define LANE(lane) ((lane_mask)1 << (lane))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* NOLINTBEGIN(bugprone-macro-parentheses): `lane` is a name that is being declared */
#define FOR_EACH_LANE(lane, lanes)                                            \
    for (lane_mask lane##_rest = (lanes), lane = 0;                           \
         lane##_rest && (lane = (lane_mask)__builtin_ctz(lane##_rest), true); \
         lane##_rest &= lane##_rest - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline unsigned first_lane(lane_mask lanes) { return (unsigned)__builtin_ctz(lanes); }
static inline int count_lanes(lane_mask lanes) { return __builtin_popcount(lanes); }

/* Lanes that have parted, and the instruction at which they wait for one another. */
typedef struct {
    int at;
    lane_mask lanes, arrived;
} join;

enum { MOST_JOINS = 128, MOST_BLOCK_WARPS = MOST_BLOCK_THREADS / WARP_SIZE };

/* A set of accesses that a fence has released, or 0 for none; ordering.h explains these three. */
typedef uint32_t history;

typedef struct {
    history observed; /* through its atomic reads, to be acquired at its next fence */
    history acquired; /* ordered before all that it does from now on */
    history released; /* at its last fence, to be passed on by its atomic writes */
} thread_histories;

typedef struct {
    uint32_t seen[WARP_SIZE]; /* by lane: accesses before this time are ordered before its own */
    thread_histories histories;
} thread_order;

/* A hash table of the sectors that have been touched; see shadow.h. */
typedef struct {
    struct sector *sectors;
    size_t count, room;
} shadow;

typedef struct {
    int function;
    int64_t warp_instructions, lane_instructions, in_longest_warp;
    int64_t bytes_asked, sectors_asked;
} function_counts;

typedef struct warp {
    struct warp *next_spare;
    lane_values *registers; /* by slot, so the constants lie before it */
    unsigned char *local;   /* [lane][the module's local_bytes] */
    int64_t *spent;         /* instructions, by function */
    bool *entered;          /* by function: whether its registers have been poisoned yet */

    struct launch *launch;
    struct block *block;
    unsigned number; /* in its block */

    int next[WARP_SIZE];    /* each lane's instruction, whenever the lane is not running */
    lane_mask alive;        /* those that have not exited; the next three are among them */
    lane_mask parked;       /* waiting at a join */
    lane_mask syncing;      /* waiting at a warp's collective, such as a shuffle */
    lane_mask at_barrier;   /* waiting at the block's barrier */
    join joins[MOST_JOINS]; /* the innermost come last */
    int join_count;
    unsigned favoured_lane; /* which runs first if it can */

    int impatience;       /* how much it has polled since it last gave way */
    int idle_turns;       /* how many times in a row it has given way with memory unchanged */
    int64_t changes_seen; /* the launch's `changes` when it last gave way */
    int64_t instructions;
    thread_order order[WARP_SIZE];
} warp;

typedef struct block {
    unsigned number;
    warp *warps[MOST_BLOCK_WARPS]; /* NULL before one starts, and after it ends */
    unsigned started, ended;       /* warps */
    unsigned char *shared;
    shadow shared_shadow;
    uint32_t barrier_time;
} block;

typedef struct launch {
    ptx_module *module;
    const ptx_function *kernel;
    unsigned blocks, threads, block_warps;
    bool is_reversed; /* whether the last block and the last warp go first */
    size_t shared_bytes;
    segment parameters;
    int64_t changes; /* how many stores have changed what other threads can see */
    emulator *totals;
    emulator_launch *counts;
    function_counts *profile; /* by function, or NULL if none is wanted */

    /* These are for catching races. */
    uint32_t time;
    shadow global_shadow;
    struct record *records;
    uint32_t record_count, spare_records;
    struct history_node *histories;
    uint32_t history_count;
    uint64_t searches;
} launch;

/* Some of a device's memory: where kernels see it, and where it lies on the host. */
typedef struct {
    uint64_t address;
    segment memory;
} region;

/* Returns NULL unless all the bytes are within the segment. */
static inline unsigned char *bytes_within(segment s, uint64_t offset, size_t bytes) {
    return offset < s.bytes && bytes <= s.bytes - offset ? s.contents + offset : NULL;
}

/* driver.c: the allocation that holds an address. It is empty if the kernel may not touch it. */
region device_region(uint64_t address, bool writing);

/* launch.c */
void run_kernel(launch *l, void **parameters);
void free_spare_warps(ptx_module *module);
_Noreturn void fail_in_thread(const warp *w, const instruction *i, unsigned lane,
                              const char *format, ...) __attribute__((format(printf, 4, 5)));

/* warp.c */
void enter_function(warp *w, int function);
/* Runs until each lane has exited or is at the barrier. Returns true if it gave way before that. */
bool run_warp(warp *w);

/* A warp gives way at the end of a loop in which it may be waiting for another. That is at once
 * after an atomic or a sleep, so that warps also take turns at a queue of work. */
enum { PATIENCE = 256 };

/* joins.c */
void open_join(warp *w, int at, lane_mask lanes);
join *innermost_join(warp *w, unsigned lane); /* NULL if it has none */
void arrive_at_join(warp *w, join *j, lane_mask lanes);
void leave_all_joins(warp *w, lane_mask lanes);
void keep_together(warp *w, lane_mask lanes);
bool release_parked_lanes(warp *w, lane_mask wanted);

/* collectives.c */
void complete_collectives(warp *w);
lane_mask lanes_awaited(const warp *w);
_Noreturn void fail_in_deadlock(const warp *w);

/* barrier.c: lets the block's threads go on, if they have all arrived. */
bool complete_barrier(launch *l, block *b);

/* profile.c */
void begin_profile(launch *l);
void end_profile(launch *l);

/* Each of these runs one instruction in some lanes. */
void run_move(warp *w, const instruction *i, lane_mask lanes);
void run_integer(warp *w, const instruction *i, lane_mask lanes);
void run_real(warp *w, const instruction *i, lane_mask lanes);
void run_comparison(warp *w, const instruction *i, lane_mask lanes);
void run_conversion(warp *w, const instruction *i, lane_mask lanes);
void run_access(warp *w, const instruction *i, lane_mask lanes);

static inline uint64_t *operand(const warp *w, const instruction *i, int number) {
    return w->registers[i->operands[number]];
}

static inline const instruction *instruction_of(const warp *w, unsigned lane) {
    return &w->launch->module->code[w->next[lane]];
}

#endif

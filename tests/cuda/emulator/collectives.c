/* A warp's collectives: shfl, vote, match and bar.warp.sync. One completes when every lane of its
 * mask that has not exited waits at an instruction of the same kind with the same mask. From sm_70
 * on that need not be the same instruction, so each lane's operands are read from its own. */
#include "ordering.h"
#include "values.h"

enum { LANE_BITS = WARP_SIZE - 1, SEGMENT_MASK_SHIFT = 8 };

static uint64_t own_operand(const warp *w, unsigned lane, int number) {
    return operand(w, instruction_of(w, lane), number)[lane];
}

static lane_mask mask_of(const warp *w, unsigned lane) {
    return (lane_mask)own_operand(w, lane, instruction_of(w, lane)->count - 1);
}

typedef struct {
    uint64_t value;
    bool predicate;
} outcome;

/* A lane that takes no part gives an undefined value, so that is poison. */
static outcome shuffle(const warp *w, unsigned lane, lane_mask members) {
    int own = (int)lane;
    int step = (int)(own_operand(w, lane, 2) & LANE_BITS);
    uint64_t bounds = own_operand(w, lane, 3);
    int segment_mask = (int)(bounds >> SEGMENT_MASK_SHIFT & LANE_BITS);
    int limit = (own & segment_mask) | ((int)(bounds & LANE_BITS) & ~segment_mask);
    int variant = instruction_of(w, lane)->variant;
    int source = variant == VARIANT_up     ? own - step
                 : variant == VARIANT_down ? own + step
                 : variant == VARIANT_bfly ? own ^ step
                                           : (own & segment_mask) | (step & ~segment_mask);
    bool in_range = variant == VARIANT_up ? source >= limit : source <= limit;
    unsigned from = in_range ? (unsigned)source : lane;
    return (outcome){members & LANE(from) ? own_operand(w, from, 1) : POISON, in_range};
}

static lane_mask count_ballot(const warp *w, lane_mask members) {
    lane_mask ballot = 0;
    FOR_EACH_LANE (lane, members) {
        bool holds = (own_operand(w, lane, 1) & 1) != instruction_of(w, lane)->input_negated;
        ballot |= holds ? LANE(lane) : 0;
    }
    return ballot;
}

static outcome vote(int variant, lane_mask ballot, lane_mask members) {
    uint64_t value = variant == VARIANT_any   ? ballot != 0
                     : variant == VARIANT_all ? ballot == members
                     : variant == VARIANT_uni ? ballot == 0 || ballot == members
                                              : ballot;
    return (outcome){value, false};
}

static outcome match(const warp *w, unsigned lane, lane_mask members) {
    const instruction *i = instruction_of(w, lane);
    uint64_t own = integer(own_operand(w, lane, 1), i->type);
    lane_mask equal = 0;
    FOR_EACH_LANE (other, members) {
        equal |= integer(own_operand(w, other, 1), i->type) == own ? LANE(other) : 0;
    }
    bool all_equal = equal == members;
    return (outcome){i->variant == VARIANT_any || all_equal ? equal : 0, all_equal};
}

/* Every result is found before any is written, since a register may be both read and written. */
static void exchange(warp *w, const instruction *kind, lane_mask members) {
    outcome outcomes[WARP_SIZE] = {{0}};
    lane_mask ballot = kind->opcode == OP_vote ? count_ballot(w, members) : 0;
    FOR_EACH_LANE (lane, members) {
        outcomes[lane] = kind->opcode == OP_shfl   ? shuffle(w, lane, members)
                         : kind->opcode == OP_vote ? vote(kind->variant, ballot, members)
                                                   : match(w, lane, members);
    }
    FOR_EACH_LANE (lane, members) {
        const instruction *i = instruction_of(w, lane);
        operand(w, i, 0)[lane] = outcomes[lane].value;
        w->registers[i->second_result][lane] = outcomes[lane].predicate;
    }
}

static void move_on(warp *w, lane_mask members) {
    w->syncing &= ~members;
    while (members) {
        int at = w->next[first_lane(members)];
        lane_mask together = 0;
        FOR_EACH_LANE (lane, members) {
            if (w->next[lane] == at) {
                together |= LANE(lane);
                w->next[lane]++;
            }
        }
        keep_together(w, together);
        members &= ~together;
    }
}

/* The waiting lanes that are in the same collective as this one. */
static lane_mask fellows_of(const warp *w, unsigned lane) {
    const instruction *own = instruction_of(w, lane);
    lane_mask mask = mask_of(w, lane);
    if (!(mask & LANE(lane))) {
        fail_in_thread(w, own, lane, "the mask %#010x lacks its own lane, %u", mask, lane);
    }
    lane_mask fellows = 0;
    FOR_EACH_LANE (other, w->syncing & mask) {
        const instruction *i = instruction_of(w, other);
        if (i->opcode == own->opcode && i->variant == own->variant && mask_of(w, other) == mask) {
            fellows |= LANE(other);
        }
    }
    return fellows;
}

void complete_collectives(warp *w) {
    lane_mask unexamined = w->syncing;
    while (unexamined) {
        unsigned lane = first_lane(unexamined);
        lane_mask fellows = fellows_of(w, lane);
        unexamined &= ~fellows;
        if (fellows != (mask_of(w, lane) & w->alive)) {
            continue;
        }
        const instruction *kind = instruction_of(w, lane);
        if (kind->opcode == OP_bar) {
            order_lanes(w, fellows);
        } else {
            exchange(w, kind, fellows);
        }
        move_on(w, fellows);
    }
}

lane_mask lanes_awaited(const warp *w) {
    lane_mask awaited = w->at_barrier ? w->alive : 0;
    FOR_EACH_LANE (lane, w->syncing) {
        awaited |= mask_of(w, lane);
    }
    return awaited;
}

void fail_in_deadlock(const warp *w) {
    unsigned lane = first_lane(w->syncing);
    lane_mask missing = mask_of(w, lane) & w->alive & ~fellows_of(w, lane);
    fail_in_thread(w, instruction_of(w, lane), lane,
                   "deadlock: it waits with the mask %#010x for the lanes %#010x, the first of "
                   "which waits at line %d for something else",
                   mask_of(w, lane), missing, instruction_of(w, first_lane(missing))->line);
}

/* Holds a replay's contacts to those in its recording. */
#ifndef CHECK_H
#define CHECK_H

#include <stdbool.h>

#include "player.h"

typedef struct {
    int64_t worlds, wrong_worlds;
    int64_t contacts, recorded_contacts;
    double worst_depth_error; /* metres */
    bool right;
} replay_totals;

/* Plays every step, and prints the first few wrong worlds to stderr. A world is wrong if it has a
 * status, if it has or lacks a pair that the recording does not allow it to, or if a pair's depth
 * is out of tolerance. A replay is right if no world is wrong and it has about the recorded count
 * of contacts. */
replay_totals check_replay(const player *p);

#endif

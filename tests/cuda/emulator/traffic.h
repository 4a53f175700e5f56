/* Counts how well a warp's accesses to global memory use its sectors. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include "machine.h"

/* Each of `lanes` touches `bytes` at its address, which is aligned and so within one sector. */
void count_traffic(launch *l, const instruction *i, const uint64_t *addresses, lane_mask lanes,
                   size_t bytes);

#endif

#include "traffic.h"

#include "values.h"

/* Counts the accesses that repeat the lane before's address, or follow straight on from it. */
static void count_neighbours(emulator *totals, const uint64_t *addresses, lane_mask lanes,
                             size_t bytes, bool writing) {
    lane_mask followers = lanes & lanes << 1;
    int beside = 0;
    FOR_EACH_LANE (lane, followers) {
        uint64_t step = addresses[lane] - addresses[lane - 1];
        beside += step == 0 || step == bytes;
    }
    *(writing ? &totals->stores : &totals->loads) += count_lanes(followers);
    *(writing ? &totals->stores_beside_neighbour : &totals->loads_beside_neighbour) += beside;
}

void count_traffic(launch *l, const instruction *i, const uint64_t *addresses, lane_mask lanes,
                   size_t bytes) {
    uint64_t sectors[WARP_SIZE];
    uint64_t bytes_used[WARP_SIZE]; /* a bit for each byte of that sector */
    int count = 0;
    int64_t bytes_asked = 0;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t sector = addresses[lane] / EMULATOR_SECTOR_BYTES;
        int k = count - 1;
        while (k >= 0 && sectors[k] != sector) {
            k--;
        }
        if (k < 0) {
            k = count++;
            sectors[k] = sector;
            bytes_used[k] = 0;
        }
        uint64_t used = low_bits(bytes) << addresses[lane] % EMULATOR_SECTOR_BYTES;
        bytes_asked += bytes_used[k] & used ? 0 : (int64_t)bytes;
        bytes_used[k] |= used;
    }
    l->counts->bytes_asked += bytes_asked;
    l->counts->sectors_asked += count;
    if (l->profile) {
        l->profile[i->function].bytes_asked += bytes_asked;
        l->profile[i->function].sectors_asked += count;
    }
    count_neighbours(l->totals, addresses, lanes, bytes, i->opcode != OP_ld);
}

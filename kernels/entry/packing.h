/* Packs a CPU's work into vectors whose lanes are of one group, and so run the same code.
 *
 * Each item waits in its group's bucket of a small hash table, until the bucket is full. */
#ifndef ABUT_ENTRY_PACKING_H
#define ABUT_ENTRY_PACKING_H

#include "io/fields.h"
#include "simd/lanes.h"

#define BUCKET_BITS 7
#define BUCKETS (1 << BUCKET_BITS)
#define MAX_PROBES 6
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15ULL /* 2^64 over the golden ratio */

/* Does the work of `count` vectors of one group. */
typedef void vector_task(const void *argument, const lane_items *lanes, int count,
                         unsigned long long group);

typedef struct {
    vector_task *task;
    const void *argument;
    int width; /* the most vectors that the task is given */
    unsigned char count[BUCKETS];
    unsigned long long group[BUCKETS];
    lane_items *waiting; /* [BUCKETS][width] */
} packer;                /* the counts start at zero */

/* Hands a bucket to the task, and empties it. Spare lanes repeat the first. */
OUTLINED_ON_CPU void flush_bucket(packer *p, int bucket) {
    int count = 0;
    for (int left = p->count[bucket]; left > 0; left -= LANES) {
        lane_items *lanes = &p->waiting[bucket * p->width + count++];
        for (int lane = left; lane < LANES; lane++) {
            lanes->inner[lane] = lanes->inner[0];
            lanes->outer[lane] = lanes->outer[0];
        }
        long long differences = 0;
        UNROLLED for (int lane = 1; lane < LANES; lane++) {
            differences |= (lanes->outer[lane] ^ lanes->outer[0]) |
                           (lanes->inner[lane] ^ (lanes->inner[0] + lane));
        }
        lanes->consecutive = differences == 0;
    }
    p->count[bucket] = 0;
    p->task(p->argument, &p->waiting[(long)bucket * p->width], count, p->group[bucket]);
}

/* The bucket that holds this group, or else an empty one: the fullest is solved to make room. */
INLINE int find_bucket(packer *p, int home, unsigned long long group) {
    int spare = home;
    for (int probe = 0; probe < MAX_PROBES; probe++) {
        int next = (home + probe) % BUCKETS;
        if (p->count[next] > 0 && p->group[next] == group) {
            return next;
        }
        if (p->count[spare] > 0 && (p->count[next] == 0 || p->count[next] > p->count[spare])) {
            spare = next;
        }
    }
    if (p->count[spare] > 0) {
        flush_bucket(p, spare);
    }
    p->group[spare] = group;
    return spare;
}

INLINE void pack(packer *p, unsigned long long group, long long inner, long long outer) {
    int bucket = (int)(group * HASH_MULTIPLIER >> (64 - BUCKET_BITS));
    if (p->group[bucket] != group) {
        bucket = find_bucket(p, bucket, group);
    }
    unsigned place = p->count[bucket]++;
    lane_items *lanes = &p->waiting[bucket * p->width + (int)(place / LANES)];
    lanes->inner[place % LANES] = inner;
    lanes->outer[place % LANES] = outer;
    if ((int)place + 1 == p->width * LANES) {
        flush_bucket(p, bucket);
    }
}

/* Does whatever is still waiting. */
INLINE void end_packing(packer *p) {
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        if (p->count[bucket] > 0) {
            flush_bucket(p, bucket);
        }
    }
}

#endif

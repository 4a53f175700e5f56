/* Packs a range of pairs into vectors whose lanes share their shape families. */
#include "cpu.h"

#include "contact.h"
#include "support/query.h"

#define BUCKETS 64
#define PROBES 4

/* Pairs of one kind, waiting for a vector to fill. */
typedef struct {
    slots pairs;
    unsigned long long key;
    int count;
} bucket;

static void flush(const contact_job *job, bucket *waiting) {
    slots pairs;
    for (int lane = 0; lane < LANES; lane++) {
        pairs.inner[lane] = waiting->pairs.inner[lane < waiting->count ? lane : 0];
        pairs.outer[lane] = waiting->pairs.outer[lane < waiting->count ? lane : 0];
    }
    pairs.consecutive = pairs.outer[LANES - 1] == pairs.outer[0] &&
                        pairs.inner[LANES - 1] == pairs.inner[0] + LANES - 1;
    waiting->count = 0;
    if (is_for_newton(job, pairs.inner[0], pairs.outer[0])) {
        solved s;
        s.pairs = pairs;
        solve_contact(job, &s);
    } else {
        searched s;
        s.pairs = pairs;
        solve_by_support(job, &s);
    }
}

static unsigned long long group_of(const job_side *side, long long inner, long long outer) {
    int index = shape_index(side, inner, outer);
    return (unsigned long long)side->shapes.headers[index < 0 ? 0 : index].group;
}

/* The bucket that holds this kind, or else an empty one: the fullest is solved to make room. */
static bucket *find_bucket(const contact_job *job, bucket *buckets, unsigned long long key) {
    unsigned home = (unsigned)(key * 0x9e3779b97f4a7c15ULL >> 58);
    bucket *spare = &buckets[home];
    for (unsigned probe = 0; probe < PROBES; probe++) {
        bucket *next = &buckets[(home + probe) % BUCKETS];
        if (next->key == key) {
            return next;
        }
        if (spare->count > 0 && (next->count == 0 || next->count > spare->count)) {
            spare = next;
        }
    }
    if (spare->count > 0) {
        flush(job, spare);
    }
    spare->key = key;
    return spare;
}

void ABUT_KERNEL(const contact_job *job, long long begin, long long end) {
    bucket buckets[BUCKETS];
    for (int k = 0; k < BUCKETS; k++) {
        buckets[k].key = ~0ULL, buckets[k].count = 0;
    }
    bucket *current = buckets;
    long long inner = begin % job->inner_count, outer = begin / job->inner_count;
    for (long long pair = begin; pair < end; pair++) {
        unsigned long long key = group_of(&job->sides[SIDE_A], inner, outer) << 32 |
                                 group_of(&job->sides[SIDE_B], inner, outer);
        if (current->key != key) {
            current = find_bucket(job, buckets, key);
        }
        current->pairs.inner[current->count] = inner;
        current->pairs.outer[current->count] = outer;
        if (++current->count == LANES) {
            flush(job, current);
        }
        if (++inner == job->inner_count) {
            inner = 0, outer++;
        }
    }
    for (int k = 0; k < BUCKETS; k++) {
        if (buckets[k].count > 0) {
            flush(job, &buckets[k]);
        }
    }
}

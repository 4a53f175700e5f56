/* Seeded random numbers. */
#ifndef RANDOM_H
#define RANDOM_H

#include <math.h>
#include <stdint.h>

/* SplitMix64, on [0, 1). */
static inline double uniform(uint64_t *seed) {
    uint64_t z = *seed += 0x9e3779b97f4a7c15ULL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}
static inline int pick(uint64_t *seed, int count) { return (int)(uniform(seed) * count); }
static inline double log_uniform(uint64_t *seed, double low, double high) {
    return low * pow(high / low, uniform(seed));
}
static inline double gaussian(uint64_t *seed) {
    double radius = sqrt(-2 * log(1 - uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

#endif

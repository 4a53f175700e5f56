/* Which pairs of geoms may collide. The host lists them by this, and the BVH asks it of each. */
#ifndef ABUT_ABI_PAIR_FILTER_H
#define ABUT_ABI_PAIR_FILTER_H

#include "abi/host_and_kernel.h"
#include "abi/scene_records.h"

/* Keys sort by the lesser of the two, and then by the greater. */
HOST_AND_KERNEL unsigned long long pair_key(int a, int b) {
    return (unsigned long long)(a < b ? a : b) << 32 | (unsigned)(a < b ? b : a);
}

/* How many of the sorted keys are below this one. */
HOST_AND_KERNEL int rank_of(const unsigned long long *keys, int count, unsigned long long key) {
    int low = 0;
    for (int high = count; low < high;) {
        int middle = low + (high - low) / 2;
        if (keys[middle] < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The pair's place among those listed, or NOT_LISTED. */
HOST_AND_KERNEL int find_listed(const pair_record *pairs, int count, int a, int b) {
    int low = 0;
    for (int high = count; low < high;) {
        int middle = low + (high - low) / 2;
        if (pair_key(pairs[middle].a, pairs[middle].b) < pair_key(a, b)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool is_found = low < count && pair_key(pairs[low].a, pairs[low].b) == pair_key(a, b);
    return is_found ? low : NOT_LISTED;
}

/* The margin of a pair that has none of its own. */
HOST_AND_KERNEL double joint_margin(const geom_record *a, const geom_record *b, bool take_greater) {
    const double greater_margin = a->margin > b->margin ? a->margin : b->margin;
    return take_greater ? greater_margin : a->margin + b->margin;
}

/* Geoms that are welded together are dropped, and so are two fixed geoms, and a parent and child of
 * which neither is fixed. */
HOST_AND_KERNEL bool welds_may_collide(const geom_record *a, const geom_record *b) {
    bool parent_and_child =
        !a->fixed && !b->fixed && (a->parent_weld == b->weld || b->parent_weld == a->weld);
    return a->weld != b->weld && !(a->fixed && b->fixed) && !parent_and_child;
}

HOST_AND_KERNEL bool masks_meet(const geom_record *a, unsigned contype, unsigned conaffinity) {
    return ((a->contype & conaffinity) | (contype & a->conaffinity)) != 0;
}

/* `excluded` holds the sorted keys of pairs of links. */
HOST_AND_KERNEL bool is_excluded(const geom_record *a, const geom_record *b,
                                 const unsigned long long *excluded, int excluded_count) {
    unsigned long long key = pair_key(a->link, b->link);
    int rank = rank_of(excluded, excluded_count, key);
    return rank < excluded_count && excluded[rank] == key;
}

HOST_AND_KERNEL bool passes_filters(const geom_record *a, const geom_record *b,
                                    const unsigned long long *excluded, int excluded_count) {
    return welds_may_collide(a, b) && masks_meet(a, b->contype, b->conaffinity) &&
           !is_excluded(a, b, excluded, excluded_count);
}

#endif

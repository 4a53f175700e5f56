/* Sorts an array in place, with a team.
 *
 * DEFINE_TEAM_SORT(name, type, comes_before) defines name(type *items, int count). The items must
 * have been visible to the whole team, and are so again afterwards. */
#ifndef ABUT_SCENE_COMMON_SORTING_H
#define ABUT_SCENE_COMMON_SORTING_H

#include "simd/lanes.h"
#include "simd/team.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#if MAX_TEAM_SIZE > 1
/* Batcher's bitonic network. Each merge begins by comparing mirror images, so every comparison puts
 * the lesser first, and the count need not be a power of two. */
#define DEFINE_TEAM_SORT(name, type, comes_before)                          \
    INLINE void name(type *items, int count) {                              \
        ROLLED for (int span = 2; span / 2 < count; span *= 2) {            \
            ROLLED for (int step = span / 2; step > 0; step /= 2) {         \
                FOR_TEAM(own, count) {                                      \
                    int other = own ^ (step == span / 2 ? span - 1 : step); \
                    if (other > own && other < count &&                     \
                        comes_before(&items[other], &items[own])) {         \
                        type first = items[other];                          \
                        items[other] = items[own];                          \
                        items[own] = first;                                 \
                    }                                                       \
                }                                                           \
                team_sync();                                                \
            }                                                               \
        }                                                                   \
    }
#else
/* Shell's sort, with Knuth's gaps. A short array takes a plain insertion sort. */
#define DEFINE_TEAM_SORT(name, type, comes_before)                                                \
    INLINE void name(type *items, int count) {                                                    \
        int gap = 1;                                                                              \
        while (gap < count / 9) {                                                                 \
            gap = 3 * gap + 1;                                                                    \
        }                                                                                         \
        for (; gap > 0; gap /= 3) {                                                               \
            for (int next = gap; next < count; next++) {                                          \
                type moved = items[next];                                                         \
                int place = next;                                                                 \
                for (; place >= gap && comes_before(&moved, &items[place - gap]); place -= gap) { \
                    items[place] = items[place - gap];                                            \
                }                                                                                 \
                items[place] = moved;                                                             \
            }                                                                                     \
        }                                                                                         \
    }
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

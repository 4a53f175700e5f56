/* A manifold's points once their heights are known, and their order. */
#ifndef ABUT_CONVEX_MANIFOLD_POINTS_H
#define ABUT_CONVEX_MANIFOLD_POINTS_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/reduction.h"
#include "convex/tolerances.h"
#include "math/vector2.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* In the coordinates of projected_face.h. */
typedef struct {
    vector2 at; /* NaN if there is none */
    real height[2];
    real index; /* in the overlap's list, or NO_VERTEX for the main contact itself */
} manifold_point;

INLINE mask is_main_contact(const manifold_point *point) { return less(point->index, REAL(0)); }

/* How much farther apart the bodies are there than at the main contact. */
INLINE real extra_gap(const manifold_point *point) {
    return -(point->height[SIDE_A] + point->height[SIDE_B]);
}

INLINE manifold_point main_point(void) {
    manifold_point point = {{REAL(0), REAL(0)}, {REAL(0), REAL(0)}, REAL(NO_VERTEX)};
    return point;
}

INLINE manifold_point choose_point(mask m, const manifold_point *a, const manifold_point *b) {
    manifold_point point = {choose_vector2(m, a->at, b->at),
                            {choose(m, a->height[SIDE_A], b->height[SIDE_A]),
                             choose(m, a->height[SIDE_B], b->height[SIDE_B])},
                            choose(m, a->index, b->index)};
    return point;
}

/* Whether a point's score beats the best so far. Within `tie`, the earlier in the overlap wins. */
INLINE mask comes_first(real score, real best_score, real tie, const manifold_point *point,
                        const manifold_point *best) {
    return greater(score, best_score + tie) |
           (greater(score, best_score - tie) & less(point->index, best->index));
}

/* Lists the deepest point, and then each that is farthest from those before it. The list is padded
 * to `max_points` with its first. Returns how many points there were, which may be more. */
OUTLINED_ON_CPU real order_points(const manifold_point *points, int slots, int max_points,
                                  manifold_point *ordered) {
    real spans[MAX_POINTS];
    real count = REAL(0);
    real best_score = REAL(-LARGEST);
    manifold_point best = main_point();
    ROLLED for (int k = 0; k < slots; k++) {
        mask present = is_present(points[k].at);
        real depth = -extra_gap(&points[k]);
        mask better =
            present & comes_first(depth, best_score, REAL(POINT_NOISE), &points[k], &best);
        best = choose_point(better, &points[k], &best);
        best_score = choose(better, depth, best_score);
        spans[k] = choose(present, REAL(LARGEST), REAL(0));
        count += one_if(present);
    }
    ordered[0] = best;
    ROLLED for (int place = 1; place < max_points; place++) {
        const vector2 last = best.at;
        best = ordered[0];
        best_score = REAL(0);
        ROLLED for (int k = 0; k < slots && place < slots; k++) {
            real span = distance_squared2(points[k].at, last);
            spans[k] = choose(less(span, spans[k]), span, spans[k]);
            mask better = greater(spans[k], REAL(0)) &
                          comes_first(spans[k], best_score, REAL(0.5 * TIE_SHARE) * best_score,
                                      &points[k], &best);
            best = choose_point(better, &points[k], &best);
            best_score = choose(better, spans[k], best_score);
        }
        ordered[place] = best;
    }
    return count;
}

#endif

/* Where a line is inside a convex body. The line is origin + t·direction, with a unit direction,
 * and all is in the body's own axes and from its centre. */
#ifndef ABUT_RAYS_SPAN_H
#define ABUT_RAYS_SPAN_H

#include "math/slopes.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* Beyond this t nothing is hit. Twice it is still finite. */
#define FAR_AWAY (LARGEST / 4)

typedef struct {
    vector origin, direction;
} ray;

/* The normals are outward, and of any length. The span is empty if it leaves before it enters. */
typedef struct {
    real enter, leave;
    vector enter_normal, leave_normal;
} line_span;

INLINE vector point_on(const ray *line, real t) {
    return add_scaled(line->origin, t, line->direction);
}

INLINE line_span whole_line(void) {
    const line_span span = {REAL(-FAR_AWAY), REAL(FAR_AWAY), zero_vector(), zero_vector()};
    return span;
}

INLINE line_span empty_span(void) {
    const line_span span = {REAL(FAR_AWAY), REAL(-FAR_AWAY), zero_vector(), zero_vector()};
    return span;
}

INLINE void set_entry(line_span *span, mask m, real t, vector normal) {
    span->enter = choose(m, t, span->enter);
    span->enter_normal = choose_vector(m, normal, span->enter_normal);
}

INLINE void set_exit(line_span *span, mask m, real t, vector normal) {
    span->leave = choose(m, t, span->leave);
    span->leave_normal = choose_vector(m, normal, span->leave_normal);
}

INLINE void empty_unless(line_span *span, mask meets) {
    span->leave = choose(meets, span->leave, REAL(-LARGEST));
}

/* Keeps the part of the span in which normal·x is at most `offset`. */
INLINE void clip_span(line_span *span, const ray *line, vector normal, real offset) {
    const real slope = dot(normal, line->direction);
    const real room = offset - dot(normal, line->origin);
    const real t = room * reciprocal(slope);
    const mask falls = less(slope, REAL(-PARALLEL_SLOPE));
    const mask rises = greater(slope, REAL(PARALLEL_SLOPE));
    set_entry(span, falls & greater(t, span->enter), t, normal);
    set_exit(span, rises & less(t, span->leave), t, normal);
    empty_unless(span, falls | rises | mask_not(less(room, REAL(0))));
}

/* Makes the span take in a crossing of one piece of a convex surface. Where two pieces are tangent,
 * each one's crossing is within rounding of the other's for some way, but has another normal. So
 * the flatter piece comes later, and wins unless it is behind by more than `favour`. */
INLINE void widen_span(line_span *span, const ray *line, mask crosses, real t, vector normal,
                       real favour) {
    const mask enters = less(dot(normal, line->direction), REAL(0));
    set_entry(span, crosses & enters & less(t - favour, span->enter), t, normal);
    set_exit(span, crosses & mask_not(enters) & greater(t + favour, span->leave), t, normal);
}

/* The line origin + t·step is within `radius` of zero from middle - half to middle + half. */
typedef struct {
    real middle, half;
    vector nearest; /* its point at the middle */
    mask meets;
} ball_chord;

INLINE ball_chord chord_of_ball(vector origin, vector step, real radius) {
    const real inverse = reciprocal(length_squared(step) + REAL(TINY));
    ball_chord chord;
    chord.middle = -dot(origin, step) * inverse;
    chord.nearest = add_scaled(origin, chord.middle, step);
    const real room = square(radius) - length_squared(chord.nearest);
    chord.meets = greater(room, REAL(0));
    chord.half = square_root(maximum(room, REAL(0)) * inverse);
    return chord;
}

#endif

/* The running record of a proof: of all the claims made so far, the one that is farthest out. */
#ifndef PROOF_H
#define PROOF_H

#include "numbers.h"

typedef struct {
    double error;        /* in tolerances, so that above 1 is wrong. NaN counts as infinite */
    const char *subject; /* what the worst claim was about */
    int64_t item;        /* the pair or environment of the worst claim */
} proof;

static inline bool holds(proof p) { return p.error <= 1; }

/* Claims that `excess` is at most `tolerance`. */
static inline void claim_below(proof *p, const char *subject, double excess, double tolerance) {
    if (excess <= p->error * tolerance || isinf(p->error)) {
        return;
    }
    p->error = tolerance > 0 ? worse(excess / tolerance, 0) : INFINITY;
    p->subject = subject;
}

static inline void claim_near(proof *p, const char *subject, double got, double expected,
                              double tolerance) {
    claim_below(p, subject, fabs(got - expected), tolerance);
}

static inline void claim_near_vector(proof *p, const char *subject, const double *got,
                                     const double *expected, double tolerance) {
    claim_below(p, subject, distance_between(got, expected), tolerance);
}

static inline void claim(proof *p, const char *subject, bool condition) {
    claim_below(p, subject, condition ? 0 : INFINITY, 1);
}

/* Adds the proof of one item to that of the whole. */
static inline void merge_proof(proof *whole, proof part, int64_t item) {
    if (part.error > whole->error) {
        *whole = part;
        whole->item = item;
    }
}

#endif

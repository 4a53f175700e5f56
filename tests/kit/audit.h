/* Judges results against the stated accuracy. Errors come back as multiples of their tolerance, so
 * that anything above 1 is wrong. NaN is infinitely wrong. */
#ifndef AUDIT_H
#define AUDIT_H

#include "accuracy.h"
#include "oracle.h"
#include "staging.h"

/* The worst error met, and where. */
typedef struct {
    double error;
    int field;
    int64_t pair;
} discrepancy;

typedef enum {
    ALPHA_ONLY,  /* α, gap and separation, which hold over the whole supported range */
    EVERY_FIELD, /* also points, normals and derivatives where no flag is raised, as on `paper` */
} strictness;

oracle_pair oracle_pair_of(const batch *b, int64_t pair);

/* The worst difference of one pair, over the outputs that both batches have. */
discrepancy compare_pair(const batch *got, const batch *expected, int64_t pair,
                         abut_precision precision, strictness how);
discrepancy compare_batches(const batch *got, const batch *expected, abut_precision precision,
                            strictness how);

/* The first pair that differs in any bit of an output that both have, with an error of infinity. */
discrepancy compare_bits(const batch *got, const batch *expected);

/* Checks a float64 result from first principles. The batch has wxyz rotations and VALUES. */
discrepancy certify_pair(const batch *b, int64_t pair);

/* Solves tests/data/smooth.txt, and compares with its 50-digit results. */
discrepancy check_reference(abut_context *context, abut_precision precision);

#endif

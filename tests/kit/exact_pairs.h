/* Holds a back end's support search to the scalar float64 one, which the Python tests prove. */
#ifndef EXACT_PAIRS_H
#define EXACT_PAIRS_H

#include "audit.h"

/* One of every exact shape, a plane last, and smooth shapes to go with them. */
abut_shapes *mixed_table(void);

/* `each` poses of every ordered pair: cold with every kind of output, and then warm. */
finding check_exact_pairs(abut_context *context, abut_precision precision, bool distance,
                          int64_t each);

#endif

/* The floating-point instructions that the float32 CUDA kernel executes for one pair of `paper`,
 * with values as its output. A multiply-add counts as one. The benchmark's floor is made from
 * these, and a test holds them to a count taken from the PTX. */
#ifndef OPERATIONS_H
#define OPERATIONS_H

#define OPERATIONS_COLD_PAIR 1070
#define OPERATIONS_WARM_PAIR 760
#define OPERATIONS_PER_EVALUATION 775

#endif

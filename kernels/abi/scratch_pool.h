/* A GPU's pool of working memory, from which warps borrow what is too large for their stacks.
 *
 * The driver reserves a kernel's stack for every thread that could be resident, whether or not it
 * uses it. The pool has one size on any GPU, and serves only the warps that are using it now.
 * simd/scratch.h borrows from it. */
#ifndef ABUT_ABI_SCRATCH_POOL_H
#define ABUT_ABI_SCRATCH_POOL_H

/* The pool is 128 MiB. A loan is a run of pages within one bank. */
#define SCRATCH_PAGE_BYTES 16384
#define SCRATCH_BANK_PAGES 32 /* so that one atomic operation on one word claims a run */
#define SCRATCH_BANKS 256
#define OUTER_SCRATCH_BANKS 176 /* the first ones, which are all that outer loans may take */

typedef struct {
    unsigned claimed[SCRATCH_BANKS]; /* a bit for each page; all are zero while no kernel runs */
    unsigned char pages[SCRATCH_BANKS * SCRATCH_BANK_PAGES][SCRATCH_PAGE_BYTES];
} scratch_pool;

#endif

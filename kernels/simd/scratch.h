/* Large working memory for one function. On a CPU it is on the stack, and on a GPU it is borrowed
 * from the pool of abi/scratch_pool.h.
 *
 *   BORROW_SCRATCH(type, name, pool)   declares `type *name`, whose contents are arbitrary
 *   BORROW_FIRST_OF(type, name, count, pool)   the same for an array, of up to MOST_OF_type
 *   RETURN_SCRATCH(name)               must be reached on every path, in the same function
 *
 * On a GPU the threads of a warp that arrive together share one loan, in which each has a column.
 * So every array in the type has a factor of SCRATCH_COLUMNS in its length, and a thread's element
 * k is at in_column(k). Threads that are at the same k then touch neighbouring addresses. Where
 * each thread has just one element, that is at own_column(). A CPU has one column.
 *
 * A struct on a GPU's stack can keep a long list in a loan. Its member SCRATCH_LIST(name, length,
 * width) is read as name[item][part][own_column()]. That is an array of reals on a CPU, and on a
 * GPU a pointer to one, which ATTACH_SCRATCH_LIST sets.
 *
 * A thread that finds the pool full waits. That cannot deadlock as long as no thread waits while it
 * has a loan. So between the two macros there must be no other loan, and no barrier. The function
 * must be OUTLINED or OUTLINED_ON_GPU and borrow before it branches, so that the compiler cannot
 * make threads that have a loan wait there for others of their warp that have none.
 *
 * BORROW_OUTER_SCRATCH is the one exception: plain loans may be made within it. Some banks are kept
 * from it, so a thread that waits for a plain loan always gets one in the end. */
#ifndef ABUT_SIMD_SCRATCH_H
#define ABUT_SIMD_SCRATCH_H

#include "abi/scratch_pool.h"
#include "simd/lanes.h"

#ifdef __CUDACC__
#include "simd/cuda_scratch.h"
#else
#define SCRATCH_COLUMNS 1
INLINE int own_column(void) { return 0; }
INLINE int in_column(int index) { return index; }

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations */
#define BORROW_SCRATCH(type, name, pool) \
    type name##_on_stack;                \
    type *const name = &name##_on_stack
#define BORROW_FIRST_OF(type, name, count, pool) type name[MOST_OF_##type]
/* NOLINTEND(bugprone-macro-parentheses) */
#define BORROW_OUTER_SCRATCH BORROW_SCRATCH
#define RETURN_SCRATCH(name) ((void)(name))
#define SCRATCH_LIST(name, length, width) real name[length][width][SCRATCH_COLUMNS]
#define ATTACH_SCRATCH_LIST(list, room) ((void)(list), (void)(room))
#endif

#endif

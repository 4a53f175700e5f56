/* A kernel for test_scratch.c, in which warps keep their loans long enough to compete for them. */
#define ABUT_BITS 32

#include "abi/scratch_pool.h"
#include "simd/scratch.h"

/* The loans take one page, a few, and most of a bank. */
enum { SMALL_ROWS = 100, MEDIUM_ROWS = 600, LARGE_ROWS = 3000 };
/* A thread marks rows this far apart, and so a row of every page. */
enum { ROW_STEP = SCRATCH_PAGE_BYTES / (SCRATCH_COLUMNS * sizeof(int)) };
/* Other warps run during each pause. */
enum { PAUSES = 8, PAUSE_NANOSECONDS = 10000 };

/* Marks a loan, keeps it a while, and returns whether the marks are still there. */
template <int ROWS> OUTLINED bool keeps_marks(scratch_pool *pool, int mark) {
    typedef struct {
        int marks[ROWS * SCRATCH_COLUMNS];
    } marked_scratch;
    BORROW_SCRATCH(marked_scratch, scratch, pool);
    for (int row = 0; row < ROWS; row += ROW_STEP) {
        scratch->marks[in_column(row)] = mark;
    }
    ROLLED for (int pause = 0; pause < PAUSES; pause++) { __nanosleep(PAUSE_NANOSECONDS); }
    /* The marks must be read from memory. Were they volatile, the emulator would take them for
     * atomic, and miss a lost fence. */
    asm volatile("" : : : "memory");
    bool kept = true;
    for (int row = 0; row < ROWS; row += ROW_STEP) {
        kept &= scratch->marks[in_column(row)] == mark;
    }
    RETURN_SCRATCH(scratch);
    return kept;
}

/* Each warp splits three ways, so that its own threads compete too. Threads that leave early must
 * hold none of them up. */
extern "C" __global__ void borrow(scratch_pool *pool, int *kept) {
    int thread = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    switch (thread % 5) {
    case 0:
        kept[thread] = true;
        break;
    case 1:
        kept[thread] = keeps_marks<SMALL_ROWS>(pool, thread);
        break;
    case 2:
        kept[thread] = keeps_marks<MEDIUM_ROWS>(pool, thread);
        break;
    default:
        kept[thread] = keeps_marks<LARGE_ROWS>(pool, thread);
    }
}

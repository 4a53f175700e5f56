/* How a warp borrows pages from the GPU's pool, and returns them. scratch.h has the rules. */
#ifndef ABUT_SIMD_CUDA_SCRATCH_H
#define ABUT_SIMD_CUDA_SCRATCH_H

#include "abi/scratch_pool.h"
#include "simd/lanes.h"

#define SCRATCH_COLUMNS 32 /* the threads of a warp */
/* The pause after each full bank, which leaves the memory system to the warps that have loans. */
#define SCRATCH_PAUSE_NANOSECONDS 500

INLINE int own_column(void) { return (int)(threadIdx.x % SCRATCH_COLUMNS); }
INLINE int in_column(int index) { return index * SCRATCH_COLUMNS + own_column(); }

typedef struct {
    scratch_pool *pool;
    unsigned first_page, page_count;
    unsigned borrowers; /* a bit for each thread of the warp that shares it */
} scratch_loan;

/* The thread that claims and frees the pages for all. */
INLINE int leader_of(unsigned borrowers) { return __ffs((int)borrowers) - 1; }

/* The bits of a run of pages in their bank's word. */
INLINE unsigned run_bits(unsigned first_in_bank, unsigned page_count) {
    return ~0U >> (SCRATCH_BANK_PAGES - page_count) << first_in_bank;
}

/* Returns the first page of the run that it claimed. It takes a whole run or nothing, and a swap
 * fails only because another warp's succeeded, so some warp always gets on. Warps start at
 * different banks, to keep out of each other's way. */
INLINE unsigned claim_pages(scratch_pool *pool, unsigned page_count, unsigned bank_count) {
    unsigned warp = (blockIdx.x * blockDim.x + threadIdx.x) / SCRATCH_COLUMNS;
    ROLLED for (unsigned bank = warp % bank_count;; bank = (bank + 1) % bank_count) {
        unsigned expected = 0; /* a guess, which the first swap corrects */
        unsigned first = 0;
        ROLLED while (first + page_count <= SCRATCH_BANK_PAGES) {
            unsigned wanted = run_bits(first, page_count);
            if (expected & wanted) {
                first += page_count;
                continue;
            }
            unsigned found = atomicCAS(&pool->claimed[bank], expected, expected | wanted);
            if (found == expected) {
                return bank * SCRATCH_BANK_PAGES + first;
            }
            expected = found;
        }
        __nanosleep(SCRATCH_PAUSE_NANOSECONDS);
    }
}

/* The fences here and in return_pages order each borrower's accesses after the last one's. */
INLINE scratch_loan borrow_pages(scratch_pool *pool, unsigned page_count, unsigned bank_count) {
    scratch_loan loan = {pool, 0, page_count, __activemask()};
    int leader = leader_of(loan.borrowers);
    if (own_column() == leader) {
        loan.first_page = claim_pages(pool, page_count, bank_count);
        __threadfence();
    }
    __syncwarp(loan.borrowers);
    loan.first_page = __shfl_sync(loan.borrowers, loan.first_page, leader);
    return loan;
}

INLINE void return_pages(const scratch_loan *loan) {
    __syncwarp(loan->borrowers);
    if (own_column() == leader_of(loan->borrowers)) {
        __threadfence();
        atomicAnd(&loan->pool->claimed[loan->first_page / SCRATCH_BANK_PAGES],
                  ~run_bits(loan->first_page % SCRATCH_BANK_PAGES, loan->page_count));
    }
}

#define SCRATCH_PAGES_FOR(type) ((sizeof(type) + SCRATCH_PAGE_BYTES - 1) / SCRATCH_PAGE_BYTES)

#define BORROW_FROM_BANKS(type, name, pool_to_use, banks)                                       \
    static_assert(SCRATCH_PAGES_FOR(type) <= SCRATCH_BANK_PAGES, "a loan must fit a bank");     \
    const scratch_loan name##_loan = borrow_pages(pool_to_use, SCRATCH_PAGES_FOR(type), banks); \
    type *const name = (type *)name##_loan.pool->pages[name##_loan.first_page]
#define BORROW_SCRATCH(type, name, pool) BORROW_FROM_BANKS(type, name, pool, SCRATCH_BANKS)
#define BORROW_OUTER_SCRATCH(type, name, pool) \
    BORROW_FROM_BANKS(type, name, pool, OUTER_SCRATCH_BANKS)
#define BORROW_FIRST_OF(type, name, count, pool_to_use)                                            \
    const scratch_loan name##_loan =                                                               \
        borrow_pages(pool_to_use, (unsigned)((count) * sizeof(type) - 1) / SCRATCH_PAGE_BYTES + 1, \
                     SCRATCH_BANKS);                                                               \
    type *const name = (type *)name##_loan.pool->pages[name##_loan.first_page]
#define RETURN_SCRATCH(name) return_pages(&name##_loan)
#define SCRATCH_LIST(name, length, width) real(*name)[width][SCRATCH_COLUMNS]
#define ATTACH_SCRATCH_LIST(list, room) ((list) = (room))

#endif

/* Ordinary warp-cooperative CUDA, for test_samples.c to run as nvcc compiles it. Every kernel has
 * one array, which starts as zeros. */
#define KERNEL extern "C" __global__ void
#define WHOLE_WARP 0xffffffffU

enum { WARP = 32, MOST_WARPS = 32 };

static __device__ int thread_in_grid(void) { return blockIdx.x * blockDim.x + threadIdx.x; }

static __device__ __noinline__ int inclusive_sum(int value) {
    for (int step = 1; step < WARP; step *= 2) {
        int below = __shfl_up_sync(WHOLE_WARP, value, step);
        value += threadIdx.x % WARP >= step ? below : 0;
    }
    return value;
}

/* Each thread gets the sum of the threads' numbers up to its own. */
KERNEL block_scan(int *out) {
    __shared__ int totals[MOST_WARPS];
    int sum = inclusive_sum(threadIdx.x);
    if (threadIdx.x % WARP == WARP - 1) {
        totals[threadIdx.x / WARP] = sum;
    }
    __syncthreads();
    for (int k = 0; k < threadIdx.x / WARP; k++) {
        sum += totals[k];
    }
    out[threadIdx.x] = sum;
}

/* The multiples of three are listed after their count, with one atomic for each warp. */
KERNEL compact(int *out) {
    int lane = threadIdx.x % WARP;
    bool kept = thread_in_grid() % 3 == 0;
    unsigned ballot = __ballot_sync(WHOLE_WARP, kept);
    if (!kept) {
        return;
    }
    int leader = __ffs(ballot) - 1;
    int first = lane == leader ? atomicAdd(out, __popc(ballot)) : 0;
    first = __shfl_sync(ballot, first, leader);
    out[1 + first + __popc(ballot & ((1U << lane) - 1))] = thread_in_grid();
}

/* Groups of eight lanes loop for different times. Each time round, a group sums its lanes' ones. */
KERNEL groups(int *out) {
    enum { GROUP = 8 };
    int group = threadIdx.x / GROUP;
    unsigned mask = 0xffU << GROUP * group;
    int total = 0;
    for (int round = 0; round <= group; round++) {
        int sum = 1;
        for (int step = 1; step < GROUP; step *= 2) {
            sum += __shfl_xor_sync(mask, sum, step, GROUP);
        }
        total += sum;
    }
    out[threadIdx.x] = total;
}

/* Every thread takes the lock in out[0], and adds one to out[1] without an atomic. */
KERNEL locked_count(int *out) {
    while (atomicCAS(out, 0, 1) != 0) {
    }
    __threadfence();
    out[1]++;
    __threadfence();
    atomicExch(out, 0);
}

/* The last block to finish sums what every thread wrote, into out[1]. */
KERNEL last_block_sums(int *out) {
    int *values = out + 2;
    values[thread_in_grid()] = thread_in_grid();
    __threadfence();
    __syncthreads();
    bool is_last = threadIdx.x == 0 && atomicAdd(out, 1) == gridDim.x - 1;
    __threadfence();
    if (__syncthreads_or(is_last)) {
        for (int k = threadIdx.x; k < gridDim.x * blockDim.x; k += blockDim.x) {
            atomicAdd(out + 1, values[k]);
        }
    }
}

/* Each block waits for the one after it, which has not yet started, and adds one to its count. */
KERNEL wait_for_later_block(int *out) {
    int count = 0;
    while (blockIdx.x + 1 < gridDim.x && (count = *(volatile int *)&out[blockIdx.x + 1]) == 0) {
        __nanosleep(100);
    }
    atomicExch(&out[blockIdx.x], count + 1);
}

/* Warps draw items from a queue, and each counts how many it drew. */
KERNEL work_queue(int *out) {
    enum { ITEMS = 80 };
    while (true) {
        int item = threadIdx.x % WARP == 0 ? atomicAdd(out, 1) : 0;
        if (__shfl_sync(WHOLE_WARP, item, 0) >= ITEMS) {
            return;
        }
        if (threadIdx.x % WARP == 0) {
            out[1 + thread_in_grid() / WARP]++;
        }
    }
}

__constant__ int primes[4] = {2, 3, 5, -7};
__device__ short squares[4] = {0, 1, 4};
__device__ const char *words[2] = {"a", "bc"};

KERNEL tables(int *out) {
    out[threadIdx.x] = primes[threadIdx.x] + squares[threadIdx.x] + words[threadIdx.x % 2][0];
}

/* Shared memory of a size that the launch gives, reached through a generic pointer. */
static __device__ __noinline__ void put(int *place, int value) { *place = value; }

KERNEL reverse(int *out) {
    extern __shared__ int values[];
    put(&values[threadIdx.x], threadIdx.x);
    __syncwarp();
    put(&out[threadIdx.x], values[WARP - 1 - threadIdx.x]);
}

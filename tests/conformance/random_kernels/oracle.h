// Just enough of CUDA to build a random kernel as host C++. Each thread is a coroutine that runs
// until it must wait for others. Nothing here is shared with Lanewise.
#include <stdlib.h>
#include <ucontext.h>

#define __global__
#define __device__ static
#define __constant__ static
#define __shared__ static
#define __forceinline__
#define __noinline__

struct Triple { unsigned x, y, z; };
static Triple threadIdx, blockIdx, blockDim, gridDim;

namespace oracle {

typedef unsigned long long Word;
enum State { READY, AT_BARRIER, IN_WARP, DONE };

struct Thread {
    ucontext_t context;
    State state;
    unsigned mask;
    Word offered, received[32];
    char stack[1 << 16];
};

static Thread threads[1024];
static ucontext_t scheduler;
static int current, waiting, votes;
static void (*call_kernel)();

static void wait(State state) {
    threads[current].state = state;
    swapcontext(&threads[current].context, &scheduler);
}

// Meets the lanes of `mask`, and returns what each has offered.
static const Word *exchange(unsigned mask, Word value) {
    Thread &self = threads[current], *warp = threads + current / 32 * 32;
    self.mask = mask, self.offered = value, self.state = IN_WARP;
    for (int lane = 0; lane < 32; lane++)
        if (mask >> lane & 1 && (warp[lane].state != IN_WARP || warp[lane].mask != mask)) {
            wait(IN_WARP);
            return self.received;
        }
    for (int lane = 0; lane < 32; lane++)
        if (mask >> lane & 1) {
            for (int from = 0; from < 32; from++) warp[lane].received[from] = warp[from].offered;
            warp[lane].state = READY;
        }
    return self.received;
}

static Triple position(unsigned i, Triple size) {
    return {i % size.x, i / size.x % size.y, i / size.x / size.y};
}

// Returns false on a deadlock.
static bool run_block(int count) {
    for (Thread *t = threads; t < threads + count; t++) {
        getcontext(&t->context);
        t->context.uc_stack.ss_sp = t->stack, t->context.uc_stack.ss_size = sizeof t->stack;
        makecontext(&t->context, [] { call_kernel(), wait(DONE); }, 0);
        t->state = READY;
    }
    for (;;) {
        bool ran = false;
        for (current = 0; current < count; current++)
            if (threads[current].state == READY) {
                threadIdx = position(current, blockDim), ran = true;
                swapcontext(&scheduler, &threads[current].context);
            }
        if (ran) continue;
        waiting = votes = 0;
        for (Thread *t = threads; t < threads + count; t++) {
            if (t->state == IN_WARP) return false;
            if (t->state == AT_BARRIER) waiting++, votes += t->offered, t->state = READY;
        }
        if (!waiting) return true;
    }
}

static bool launch(const Triple shape[2], void (*kernel)()) {
    gridDim = shape[0], blockDim = shape[1], call_kernel = kernel;
    for (unsigned block = 0; block < gridDim.x * gridDim.y * gridDim.z; block++) {
        blockIdx = position(block, gridDim);
        if (!run_block(blockDim.x * blockDim.y * blockDim.z)) return false;
    }
    return true;
}

static int lane() { return current % 32; }

}  // namespace oracle

static int __syncthreads_count(bool vote) {
    oracle::threads[oracle::current].offered = vote;
    oracle::wait(oracle::AT_BARRIER);
    return oracle::votes;
}
static void __syncthreads() { __syncthreads_count(false); }
static int __syncthreads_or(bool vote) { return __syncthreads_count(vote) != 0; }
static int __syncthreads_and(bool vote) { return __syncthreads_count(!vote) == 0; }

static void __syncwarp(unsigned mask) { oracle::exchange(mask, 0); }
static unsigned lanes_that_offer(unsigned mask, oracle::Word offer, oracle::Word wanted) {
    const oracle::Word *offers = oracle::exchange(mask, offer);
    unsigned found = 0;
    for (int lane = 0; lane < 32; lane++) found |= unsigned(offers[lane] == wanted) << lane;
    return found & mask;
}
static unsigned __ballot_sync(unsigned mask, bool vote) { return lanes_that_offer(mask, vote, 1); }
static unsigned __match_any_sync(unsigned mask, unsigned v) { return lanes_that_offer(mask, v, v); }
static int __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
static int __all_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) == mask; }

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    return oracle::exchange(mask, value)[oracle::lane() / width * width + source % width];
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip) {
    return __shfl_sync(mask, value, oracle::lane() ^ flip);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, int by, int width) {
    int own = oracle::lane() % width;
    return __shfl_sync(mask, value, own >= by ? own - by : own, width);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, int by, int width) {
    int own = oracle::lane() % width;
    return __shfl_sync(mask, value, own + by < width ? own + by : own, width);
}

static unsigned atomicAdd(unsigned *p, unsigned v) { return (*p += v) - v; }
static void atomicSub(unsigned *p, unsigned v) { *p -= v; }
static void atomicXor(unsigned *p, unsigned v) { *p ^= v; }
static void atomicOr(unsigned *p, unsigned v) { *p |= v; }
static void atomicMax(unsigned *p, unsigned v) { *p = *p > v ? *p : v; }

static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }
static int __popc(unsigned v) { return __builtin_popcount(v); }
static int __clz(unsigned v) { return v ? __builtin_clz(v) : 32; }
#define sqrtf __builtin_sqrtf

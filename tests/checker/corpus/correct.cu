// Correct kernels that look like faulty ones. test_corpus.py says how they are launched.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

__global__ void lock_for_each_thread(int *counts) {
    for (bool done = false; !done;)
        if (atomicCAS(&counts[0], 0, 1) == 0) {
            __threadfence();
            counts[1] += 1;
            __threadfence();
            atomicExch(&counts[0], 0);
            done = true;
        }
}

__global__ void lock_for_each_block(float *out, int *counts) {
    if (threadIdx.x == 0)
        while (*(volatile int *)counts || atomicExch(counts, 1)) {}
    __syncthreads();
    out[(threadIdx.x + blockIdx.x) % 64] += 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) *(volatile int *)counts = 0;
}

__global__ void lock_in_shared_memory() {
    __shared__ int lock, total;
    lock = total = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1)) {}
    total++;
    __threadfence_block();
    atomicExch(&lock, 0);
}

__global__ void ticket_lock(int *counts) {
    volatile int *serving = counts + 1;
    int ticket = atomicAdd(counts, 1);
    while (*serving != ticket) {}
    counts[2] += ticket;
    __threadfence();
    *serving = ticket + 1;
}

__global__ void lock_for_each_bucket(const float *in, float *out, int *counts) {
    for (int k = 0; k < 3; k++) {
        int bucket = 16 * in[threadIdx.x + 50 * k];
        while (atomicCAS(counts + bucket, 0, 1)) {}
        out[bucket] += k;
        __threadfence();
        atomicExch(counts + bucket, 0);
    }
}

__device__ double add(double *address, double value) {
    unsigned long long *bits = (unsigned long long *)address, old = *bits, assumed;
    do {
        assumed = old;
        old = atomicCAS(bits, assumed, __double_as_longlong(value + __longlong_as_double(assumed)));
    } while (assumed != old);
    return __longlong_as_double(old);
}

__device__ void raise_to(float *address, float value) {
    if (*address >= value) return;
    for (float seen = *address; seen < value;) {
        int expected = __float_as_int(seen);
        seen = __int_as_float(atomicCAS((int *)address, expected, __float_as_int(value)));
    }
}

__global__ void compare_and_swap_loops(const float *in, float *out, int *counts) {
    add((double *)out, in[threadIdx.x]);
    raise_to(out + 2, in[threadIdx.x] + blockIdx.x);
    int old;
    do old = counts[0]; while (atomicCAS(counts, old, old * 3 + 1) != old);
}

__global__ void hash_table_insert(int *counts) {
    int key = 1 + (blockIdx.x * 64 + threadIdx.x) % 40;
    for (int slot = key * 7 % 64;; slot = (slot + 1) % 64) {
        int seen = counts[slot];
        if (seen == 0) seen = atomicCAS(&counts[slot], 0, key);
        if (seen == 0 || seen == key) break;
    }
}

// launch: grid=200
__global__ void last_block_reduction(const float *in, float *blank, int *counts) {
    __shared__ float sums[64];
    __shared__ bool last;
    int t = threadIdx.x;
    sums[t] = in[t];
    for (int step = 32; step; step /= 2) {
        __syncthreads();
        if (t < step) sums[t] += sums[t + step];
    }
    if (t == 0) blank[blockIdx.x] = sums[0];
    __threadfence();
    __syncthreads();
    if (t == 1) last = atomicAdd(counts, 1) == gridDim.x - 1;
    __syncthreads();
    if (!last) return;
    float total = 0;
    for (int i = t; i < gridDim.x; i += 64) total += blank[i];
    __syncthreads();
    blank[t] = total;
    if (t == 0) *counts = 0;
}

// launch: grid=50
__global__ void chained_scan(float *blank, int *counts) {
    if (threadIdx.x != 0) return;
    while (blockIdx.x && !atomicAdd(&counts[blockIdx.x - 1], 0)) {}
    blank[blockIdx.x] = blockIdx.x ? blank[blockIdx.x - 1] + blank[0] : 1;
    __threadfence();
    atomicExch(&counts[blockIdx.x], 1);
}

__global__ void everyone_stores_the_same(const float *in, float *wide, int *counts, int n) {
    __shared__ int size;
    size = n;
    wide[blockIdx.x * 64 + threadIdx.x] = size;
    for (int k = 0; k < 3; k++)
        if (in[threadIdx.x + k] > 0.5f) ((bool *)counts)[1] = true;
}

__global__ void queue_of_work(const float *in, float *out, int *counts, int n) {
    for (int i; (i = atomicAdd(counts, 1)) < n;)
        if (in[i] > 0.5f) out[atomicAdd(counts + 1, 1)] = in[i];
}

__global__ void stops_early_on_a_flag(const float *in, int *counts) {
    if (*(volatile int *)counts) return;
    if (in[threadIdx.x] > 0.9f) *(volatile int *)counts = 1;
}

__global__ void swaps_through_a_shuffle(float *wide) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = __shfl_xor_sync(~0u, wide[i], 1);
    wide[i ^ 2] = value;
}

__device__ void copy_some(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    __syncthreads();
    out[i] = __ballot_sync(~0u, in[i] > 0.5f);
}

__global__ void returns_early_in_a_callee(const float *in, float *out, int n) { copy_some(in, out, n); }

__global__ void returns_early_with_no_variables(float *out) {
    if (threadIdx.x >= 40) {
        out[0] = 1;
        return;
    }
    __syncthreads();
}

// launch: block=48
__global__ void reads_what_it_then_ignores(const float *in, float *wide) {
    __shared__ float sums[32];
    float value = in[threadIdx.x];
    for (int step = 8; step; step /= 2) value += __shfl_down_sync(~0u, value, step);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
    __syncthreads();
    float partial = sums[threadIdx.x % 32];
    wide[blockIdx.x * 48 + threadIdx.x] = threadIdx.x < 2 ? partial : 0;
}

__global__ void cooperative_groups_of_threads(const float *in, float *out) {
    auto block = cg::this_thread_block();
    auto tile = cg::tiled_partition<16>(block);
    float sum = cg::reduce(tile, in[threadIdx.x], cg::plus<float>());
    if (threadIdx.x % 3 == 0) {
        auto some = cg::coalesced_threads();
        sum += some.shfl(sum, 0);
    }
    auto whole = cg::tiled_partition<64>(block);
    atomicAdd(out, cg::reduce(whole, sum, cg::plus<float>()));
}

__device__ int depth(const float *in, int i) { return i < 2 ? in[i] > 2 : 1 + depth(in, i / 2); }

struct View {
    float *data;
    __device__ float &operator[](int i) { return data[i]; }
};

__global__ void recursion_lambdas_and_views(const float *in, float *wide) {
    __shared__ float tile[64];
    View view{tile};
    float total = 0;
    auto accumulate = [&](int i) { total += view[i]; };
    view[threadIdx.x] = depth(in, threadIdx.x);
    __syncthreads();
    for (int i = 0; i < 64; i++) accumulate(i);
    switch (threadIdx.x % 3) {
    case 0: total = sinf(total); break;
    case 1: total = powf(total, 1.5f);
    }
    wide[blockIdx.x * 64 + threadIdx.x] = total;
}

// launch: block=128
__global__ void scans_more_sums_than_it_wrote(const float *in, float *out) {
    __shared__ unsigned sums[32];
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    unsigned lane = warp.thread_rank();
    if (lane == 0) sums[threadIdx.x / 32] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    unsigned sum = sums[lane];
    for (unsigned step = 1; step < 32; step *= 2) {
        unsigned before = warp.shfl_up(sum, step);
        if (lane >= step) sum += before;
    }
    if (lane < 4) out[blockIdx.x * 4 + lane] = sum;
}

__global__ void sets_bit_fields_in_new_memory(float *wide) {
    __shared__ struct { unsigned kind : 3, size : 5; } cells[64];
    cells[threadIdx.x].kind = 1;
    wide[blockIdx.x * 64 + threadIdx.x] = cells[threadIdx.x].kind;
}

__device__ void serve(int *counts) {
    for (int round = 0;; round++) {
        if (round == threadIdx.x / 8) return;
        atomicAdd(counts, __syncthreads_count(1));
    }
}

__global__ void returns_from_an_endless_loop(int *counts) {
    if (blockIdx.x) serve(counts);
    else for (int round = 0;; round++) {
        if (round == threadIdx.x / 8) return;
        __syncthreads();
    }
}

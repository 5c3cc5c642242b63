// Data races, barriers and masks. test_corpus.py says how these kernels are launched and marked.

__global__ void reverse_without_barrier(const float *in, float *wide) {
    __shared__ float tile[64];
    tile[threadIdx.x] = in[threadIdx.x];  // finds: race
    if (!FAULTY) __syncthreads();
    wide[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];  // finds: race
}

// The values are all equal, which must not hide that the second store can overtake a read.
__global__ void tile_reused_too_early(float *wide) {
    __shared__ float tile[64];
    float total = 0;
    for (int step = 0; step < 3; step++) {
        tile[threadIdx.x] = 1;  // finds: race
        __syncthreads();
        total += tile[63 - threadIdx.x];  // finds: race
        if (!FAULTY) __syncthreads();
    }
    wide[blockIdx.x * 64 + threadIdx.x] = total;
}

__global__ void scan_in_place(const float *in) {
    __shared__ float sums[64];
    int t = threadIdx.x;
    sums[t] = in[t];
    for (int step = 1; step < 64; step *= 2) {
        __syncthreads();
        float before = t >= step ? sums[t - step] : 0;  // finds: race
        if (!FAULTY) __syncthreads();
        sums[t] += before;  // finds: race
    }
}

__global__ void volatile_warp_reduction(const float *in) {
    __shared__ volatile float sums[64];
    int t = threadIdx.x;
    sums[t] = in[t];
    __syncthreads();
    if (t >= 32) return;
    for (int step = 32; step; step /= 2) {
        float sum = sums[t] + sums[t + step];  // finds: race
        if (!FAULTY) __syncwarp();
        sums[t] = sum;  // finds: race
        if (!FAULTY) __syncwarp();
    }
}

__global__ void warp_sync_between_warps(float *wide) {
    __shared__ float tile[64];
    tile[threadIdx.x] = threadIdx.x;  // finds: race
    __syncwarp();
    wide[blockIdx.x * 64 + threadIdx.x] = tile[threadIdx.x ^ (FAULTY ? 32 : 16)];  // finds: race
}

__global__ void half_warp_sync(float *wide) {
    __shared__ float tile[64];
    tile[threadIdx.x] = threadIdx.x;  // finds: race
    __syncwarp(threadIdx.x & 16 ? 0xffff0000 : 0xffff);
    wide[blockIdx.x * 64 + threadIdx.x] = tile[threadIdx.x ^ (FAULTY ? 16 : 8)];  // finds: race
}

__global__ void lost_updates(const float *in, int *counts) {
    int bin = in[threadIdx.x] > 0.5f;
    if (FAULTY) counts[bin]++;  // finds: race
    else atomicAdd(&counts[bin], 1);
}

__global__ void blocks_store_to_one_place(float *out) {
    if (threadIdx.x == 0) out[0] = FAULTY ? blockIdx.x : 7;  // finds: race
}

__global__ void stencil_in_place(float *wide, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float right = wide[(i + 1) % 256];  // finds: race
    __syncthreads();
    if (i < n) (FAULTY ? wide : out)[i] = right;  // finds: race
}

__global__ void only_the_last_thread_differs(float *out) {
    out[0] = 1;  // finds: race
    if (FAULTY && blockIdx.x == 3 && threadIdx.x == 63) out[0] = 2;  // finds: race
}

__global__ void cleared_while_others_add(int *counts) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 0;  // finds: race
    if (!FAULTY) __syncthreads();
    atomicAdd(&total, 1);  // finds: race
}

__global__ void total_read_too_early(int *counts) {
    atomicAdd(&counts[blockIdx.x], 1);  // finds: race
    if (!FAULTY) __syncthreads();
    if (threadIdx.x == 63) counts[4 + blockIdx.x] = counts[blockIdx.x];  // finds: race
}

__global__ void bytes_overlap(float *wide) {
    unsigned char *pixels = (unsigned char *)wide + 3 * (blockIdx.x * 64 + threadIdx.x);
    pixels[0] = 1;  // finds: race
    pixels[1] = 2;
    pixels[FAULTY ? 3 : 2] = 3;  // finds: race
}

__global__ void word_covers_bytes(float *wide) {
    __shared__ __align__(4) unsigned char flags[64];
    flags[threadIdx.x] = threadIdx.x;  // finds: race
    if (!FAULTY) __syncwarp();
    wide[blockIdx.x * 64 + threadIdx.x] = ((unsigned *)flags)[threadIdx.x / 4];  // finds: race
}

__global__ void last_block_without_fence(float *out, int *counts) {
    __shared__ bool last;
    if (threadIdx.x == 0) {
        out[blockIdx.x] = blockIdx.x;  // finds: race
        if (!FAULTY) __threadfence();
        last = atomicInc((unsigned *)counts, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (last && threadIdx.x < gridDim.x) atomicAdd(&out[9], out[threadIdx.x]);  // finds: race
    if (last && threadIdx.x == 0) counts[0] = 0;
}

__global__ void fence_on_the_wrong_side(float *out, int *counts) {
    if (blockIdx.x == 3 && threadIdx.x == 0) {
        if (FAULTY) __threadfence();
        out[0] = 42;  // finds: race
        if (!FAULTY) __threadfence();
        atomicExch(counts, 1);
    } else if (blockIdx.x == 0 && threadIdx.x == 0) {
        while (!*(volatile int *)counts) {}
        out[1] = out[0];  // finds: race
    }
}

__global__ void lock_with_a_block_fence(int *counts) {
    while (atomicCAS(&counts[0], 0, 1)) {}
    counts[1] += 1;  // finds: race
    FAULTY ? __threadfence_block() : __threadfence();
    atomicExch(&counts[0], 0);
}

__global__ void two_locks_for_one_counter(int *counts) {
    int *lock = &counts[FAULTY ? blockIdx.x % 2 : 0];
    while (atomicCAS(lock, 0, 1)) {}
    __threadfence();
    counts[2] += 1;  // finds: race
    __threadfence();
    atomicExch(lock, 0);
}

__device__ void meet_the_grid(int *arrivals, int round) {
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(arrivals, 1);
        while (*(volatile int *)arrivals < round * gridDim.x) {}
    }
    __syncthreads();
}

__global__ void one_grid_barrier_too_few(float *wide, int *counts) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, round = 0;
    float value = i;
    for (int step = 0; step < 3; step++) {
        wide[i] = value;  // finds: race
        meet_the_grid(counts, ++round);
        value += wide[(i + 64) % 256];  // finds: race
        if (!FAULTY) meet_the_grid(counts, ++round);
    }
}

__global__ void check_then_act(const float *in, int *counts) {
    int value = 1000 * in[blockIdx.x * 32 + threadIdx.x];
    if (value > counts[0])  // finds: race
        FAULTY ? atomicExch(&counts[0], value) : atomicMax(&counts[0], value);  // finds: race
}

// launch: grid=1
__global__ void plain_flag(int *counts) {
    if (threadIdx.x == 32) FAULTY ? void(counts[0] = 1) : void(atomicExch(counts, 1));  // finds: race
    if (threadIdx.x == 0)
        while (!(FAULTY ? counts[0] : atomicAdd(counts, 0))) {}  // finds: race
}

__global__ void barrier_on_both_sides(float *wide) {
    if (FAULTY ? threadIdx.x < 32 : blockIdx.x < 2) {
        __syncthreads();  // finds: barrier
    } else {
        __syncthreads();  // finds: barrier
    }
}

__global__ void barrier_inside_the_guard(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (!FAULTY && i >= n) return;
    if (i < n) {
        __syncthreads();  // finds: barrier
        out[i] = in[i];
    }
}

__global__ void barrier_in_an_uneven_loop(int n) {
    for (int i = FAULTY ? threadIdx.x : 0; i < n; i += blockDim.x)
        __syncthreads();  // finds: barrier
}

__global__ void full_mask_in_a_branch(const float *in, float *wide) {
    float value = in[threadIdx.x];
    if (threadIdx.x % 32 < 16)
        value += __shfl_xor_sync(FAULTY ? ~0u : 0xffff, value, 1);  // finds: mask
    wide[blockIdx.x * 64 + threadIdx.x] = value;
}

__global__ void caller_left_out_of_the_mask(float *wide) {
    unsigned votes = __ballot_sync(FAULTY ? 0xffff : ~0u, threadIdx.x & 1);  // finds: mask
    wide[blockIdx.x * 64 + threadIdx.x] = votes;
}

__global__ void vote_while_others_wait_at_a_barrier(float *wide) {
    if (threadIdx.x < 8) wide[blockIdx.x * 8 + threadIdx.x] = __any_sync(FAULTY ? ~0u : 0xff, 1);  // finds: mask
    __syncthreads();
}

__global__ void shuffle_from_a_returned_lane(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = in[i];
    for (int step = 16; step; step /= 2) {
        float other = __shfl_down_sync(~0u, sum, step);  // finds: mask
        if (FAULTY || i + step < n) sum += other;
    }
    if (i % 32 == 0) out[i / 32] = sum;
}

__global__ void volatile_is_no_cure(float *out) {
    *(volatile float *)out = FAULTY ? threadIdx.x : 1;  // finds: race
}

__global__ void barrier_in_a_nested_branch(int n) {
    if (n > 0) {
        if (!FAULTY || threadIdx.x < 32) __syncthreads();  // finds: barrier
    }
}

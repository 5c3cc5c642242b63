// Which kernels run in lock step, and which need a fiber for each thread.
#define KERNEL extern "C" __global__ void

// block 128: fibers 0
KERNEL barrier_after_a_return(int *a, int n) {
    if (threadIdx.x >= n) return;
    a[threadIdx.x] = 1;
    __syncthreads();
    a[threadIdx.x] += a[0];
}

// block 128: fibers 0
KERNEL barrier_in_a_ragged_loop(int *a, int n) {
    for (int i = threadIdx.x; i < n; i += 128) {
        a[i] += 1;
        __syncthreads();
    }
    __syncthreads();
    a[threadIdx.x] = 0;
}

// block 128: fibers 0
KERNEL compare_and_swap_loop(int *a) {
    for (int seen = 0, old; (old = atomicCAS(a, seen, seen * 3 + 1)) != seen;) seen = old;
}

// block 128: fibers 0
KERNEL open_addressing(int *table, const int *keys) {
    int key = keys[threadIdx.x];
    for (int at = key % 999; atomicCAS(table + at, 0, key) != 0;) at = (at + 1) % 999;
}

// block 128: fibers 0
KERNEL work_queue(int *next, int *a, int n) {
    for (int i; (i = atomicAdd(next, 1)) < n;) a[i] = i;
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

// block 128: fibers 0, call 1
KERNEL recursion(int *a) { a[threadIdx.x] = fibonacci(a[threadIdx.x]); }

// block 128: fibers 1
KERNEL spin_lock(int *lock, int *a) {
    while (atomicCAS(lock, 0, 1)) {}
    ++*a;
    atomicExch(lock, 0);
}

// block 128: fibers 1
KERNEL barriers_on_both_sides(int *a) {
    if (threadIdx.x < 64) { a[0] = 1; __syncthreads(); a[2] = a[1]; }
    else { a[1] = 1; __syncthreads(); a[3] *= a[0]; }
}

__device__ void both(float x, float *s, float *c) { *s = sinf(x) * logf(x), *c = cosf(x) * expf(x); }

// block 128: scattered 0
KERNEL calls_are_inlined(float *a) {
    float s, c;
    both(a[threadIdx.x], &s, &c);
    if (__builtin_expect(s > c, 0)) both(s, &s, &c);
    a[threadIdx.x] = s + c;
}

// How accesses are compiled. Each kernel follows its block shape and what must come of it.
#define X (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define Y (int)(blockIdx.y * blockDim.y + threadIdx.y)
#define KERNEL extern "C" __global__ void

// block 256: contiguous load 2, contiguous store 1, scattered 0
KERNEL flat(const float *a, const float *b, float *c, int n) { if (X < n) c[X] = a[X] + b[X]; }

// block 16 16: axis 1, contiguous load 1, scattered 0
KERNEL x_picks_the_row(const int *a, int *c, int n) { c[X * n + Y] = a[X * n + Y]; }

// block 10 7: contiguous load 1, scattered 0
KERNEL odd_block(const int *a, int *c, int n) { c[Y * n + X] = a[Y * n + X]; }

// block 8 8 4: contiguous load 2, scattered 0
KERNEL volume(const double *a, double *c, int n) {
    int at = ((blockIdx.z * 4 + threadIdx.z) * n + Y) * n + X;
    c[at] = a[at - 1] + a[at + n * n];
}

// block 256: contiguous load 2, scattered 0
KERNEL clamped(const float *a, float *c, int n) { c[X] = a[max(X - 1, 0)] + a[min(X + 1, n - 1)]; }

// block 256: contiguous load 2, scattered 0
KERNEL periodic(const float *a, float *c, int n) { c[X] = a[(X + 1) % n] + a[X ? X - 1 : n - 1]; }

// block 256: rows load 1, contiguous load 1, scattered 0
KERNEL quotient_and_remainder(const float *a, const float *b, float *c, int n) {
    c[X] = a[X / n] * b[X % n];
}

// block 256: shuffled load 1, shuffled store 1, scattered 0
KERNEL structs(const float4 *a, float4 *c) { float4 v = a[X]; c[X] = {v.w, v.z * 2, v.y, v.x}; }

// block 256: contiguous load 1, contiguous store 1, shuffled 0
KERNEL pixels(const uchar4 *a, uchar4 *c) {
    uchar4 p = a[X];
    c[X] = make_uchar4(p.z + 1, p.y / 2, p.x * 3, 255 - p.w);
}

// block 256: shuffled load 3, scattered 0
KERNEL permuted(const int *a, int *c, int n) { c[X] = a[X ^ 1] + a[X / 2] + a[n - X]; }

// block 128: scattered 0
KERNEL chosen_array(const float4 *a, float4 *c, int n) {
    float4 nothing = {};
    c[X] = X < n ? a[X] : nothing;
}

// block 256: contiguous load 1, scattered 0
KERNEL grid_stride(const float *a, float *c, int n) {
    for (int i = X; i < n; i += gridDim.x * blockDim.x) c[i] = a[i];
}

// block 256: scalar load 1, contiguous load 1, scattered 0
KERNEL warp_for_each_row(const int *starts, const float *a, float *c) {
    float sum = 0;
    for (int i = starts[X / 32] + X % 32; i < starts[X / 32 + 1]; i += 32) sum += a[i];
    c[X] = sum + __shfl_down_sync(~0u, sum, 1);
}

// block 256: row 16, scattered 0
KERNEL tile_in_a_flat_block(const float *a, float *c, int n) {
    int at = threadIdx.x / 16 * n + threadIdx.x % 16;
    c[at] = a[at];
}

// block 16 16: bounds check 2
KERNEL tile_needs_no_checks(const float *a, float *c) {
    __shared__ float tile[16][16];
    tile[threadIdx.y][threadIdx.x] = a[X];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < 16; i++) sum += tile[threadIdx.y][i] * tile[i][threadIdx.x];
    c[X] = sum;
}

// block 256: scattered 0
KERNEL pointer_moves_across_barriers(const float *a, float *c, int n) {
    __shared__ float tile[256];
    const float *mine = a + X;
    float sum = 0;
    for (int i = 0; i < n; i++, mine += 1000) {
        tile[threadIdx.x] = *mine;
        __syncthreads();
        sum += tile[(threadIdx.x + i) % 256];
        __syncthreads();
    }
    c[X] = sum;
}

// block 64: scattered 0
KERNEL local_array(const float *a, float *c, int n) {
    float window[40];
    for (int i = 0; i < n; i++) window[i] = a[X + i];
    for (int i = 0; i < n; i++) c[X] += window[i] * window[n - 1 - i];
}

// block 256: scalar atomic 1
KERNEL one_counter(const int *a, int *total) { atomicAdd(total, a[X]); }

struct Matrix { int width; float *elements; };

// block 16 16: contiguous load 1, scattered 0, call 0
KERNEL pointer_in_a_struct(Matrix a, Matrix c) {
    c.elements[Y * c.width + X] = a.elements[Y * a.width + X];
}

// block 128: walking load 1, scattered 0
KERNEL thread_for_each_row(const float *a, const float *x, float *y, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[X * n + k] * x[k];
    y[X] = sum;
}

// block 128: walking 0
KERNEL row_is_rewritten(float *a, int n) {
    for (int k = 1; k < n; k++) a[X * n + k] += a[X * n + k + 1] * 2;
}

// block 1: row 64, contiguous load 1
KERNEL one_thread_in_each_block(const float *a, float *c) { c[blockIdx.x] = a[blockIdx.x]; }

// block 7 9: row 64, contiguous load 1
KERNEL odd_block_is_widened(const float *a, float *c, int n) { c[Y * n + X] = a[Y * n + X]; }

// block 256: contiguous store 2, scattered store 0
KERNEL halo(const float *a, float *c, int n) {
    __shared__ float tile[20][20];
    for (int k = threadIdx.x; k < 400; k += 256) tile[k / 20][k % 20] = a[k / 20 * n + k % 20];
    __syncthreads();
    c[X] = tile[n][threadIdx.x % 16];
}

// block 256: table load 1, scattered 0
KERNEL palette(const unsigned char *a, const float *colours, float *c) { c[X] = colours[a[X]]; }

// block 64 4: bounds check 1
KERNEL a_nest_is_checked_once(const float *a, const float *weights, float *c, int n, int r) {
    float sum = 0;
    for (int j = -r; j <= r; j++)
        for (int i = -r; i <= r; i++)
            sum += weights[(j + r) * n + i + r] * a[(Y + j) * n + min(X + i, n - 1)];
    c[Y * n + X] = sum;
}

// block 128: row 1, bounds check 3
KERNEL sparse_row(const int *starts, const int *columns, const float *a, const float *x, float *y) {
    float sum = 0;
    for (int k = starts[X]; k < starts[X + 1]; k++) sum += a[k] * x[columns[k]];
    y[X] = sum;
}

// block 128: row 64
KERNEL tree_walk(const int *children, const float *keys, float *c) {
    int node = 0;
    while (children[2 * node]) node = children[2 * node + (keys[node] < c[X])];
    c[X] = node;
}

// block 256: nearby load 1, scattered 0
KERNEL resized(const float *a, float *c, float step) { c[X] = a[(int)(X * step)]; }

// block 256: scattered load 1
KERNEL gathered_record(const int *at, const float4 *a, float *c) {
    float4 v = a[at[X]];
    c[X] = v.x * v.y + v.z * v.w;
}

// block 64: scattered 0
KERNEL swapped_local_arrays(const float *a, float *c, int n) {
    float one[33] = {}, two[33] = {}, *last = one, *next = two;
    for (int i = 0; i < n; i++) {
        for (int j = 1; j < n; j++) next[j] = fminf(last[j], next[j - 1]) + a[X + j];
        float *was = last;
        last = next, next = was;
    }
    c[X] = last[n];
}

// block 256: row 8, contiguous load 1, scattered load 0
KERNEL eight_threads_for_each_row(const int *rows, const float *a, float *c, int n) {
    float sum = 0;
    for (int k = threadIdx.x % 8; k < n; k += 8) sum += a[rows[X / 8] * n + k];
    c[X] = sum + __shfl_down_sync(~0u, sum, 4, 8);
}

// block 16 16: scattered 0, table 0
KERNEL index_is_used_in_and_after_a_branch(const float *a, float *c, int n) {
    __shared__ float tile[16][16];
    if (X < n) tile[threadIdx.y][threadIdx.x] = a[X];
    __syncthreads();
    c[Y * n + X] = tile[threadIdx.y][threadIdx.x] + tile[n][threadIdx.x];
}

// block 256: shuffled store 1
KERNEL mask_with_gaps(const int *a, int *c) { if (a[X]) c[X + (X & ~3)] = 1; }

struct Body { float x, y, z; };

// block 256: shuffled load 2, shuffled store 2
KERNEL fields_of_two_arrays(Body *p, Body *v) {
    v[X].x += p[X].x, v[X].y += p[X].y, v[X].z += p[X].z;
    p[X].x += v[X].x, p[X].y += v[X].y, p[X].z += v[X].z;
}

// block 64: scattered 0
KERNEL local_array_of_structs(const float2 *a, float *c, int n) {
    float2 own[16];
    for (int i = 0; i < n; i++) own[i] = a[i * n + X];
    c[X] = own[n / 2].x + own[n / 3].y;
}

// block 128: row 1
KERNEL frontier(const int *starts, const int *targets, const int *levels, char *reached) {
    for (int k = starts[X]; k < starts[X + 1]; k++)
        if (levels[targets[k]] < 0) reached[targets[k]] = 1;
}

// block 256: scattered atomic 1, scattered load 0, fibers 0
KERNEL sum_by_compare_and_swap(const int *at, const float *a, volatile float *sums) {
    volatile float *sum = sums + at[X];
    float x = a[X];
    int old;
    do old = __float_as_int(*sum);
    while (atomicCAS((int *)sum, old, __float_as_int(__int_as_float(old) + x * x)) != old);
}

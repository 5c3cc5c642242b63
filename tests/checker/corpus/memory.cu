// Bad accesses and unwritten memory. test_corpus.py says how these kernels are launched and marked.

__global__ void spare_threads(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (FAULTY || i < n) out[i] = 1;  // finds: out-of-bounds
}

__global__ void left_neighbour(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n || (!FAULTY && i == 0)) return;
    float left = in[i - 1];  // finds: out-of-bounds
    out[i] = left;
}

__global__ void lands_in_another_allocation(const float *in, float *out) {
    long long distance = FAULTY ? out - in : 0;
    float value = in[distance];  // finds: out-of-bounds
    if (value > 5) out[1] = 0;
}

__global__ void unused_load(const float *in, int n) {
    float unused = in[FAULTY ? n : n - 1];  // finds: out-of-bounds
}

__global__ void shared_neighbour(float *wide) {
    __shared__ float first[64], second[64];
    int t = threadIdx.x;
    second[t] = t;
    first[t + FAULTY] = t;  // finds: out-of-bounds
    __syncthreads();
    wide[blockIdx.x * 64 + t] = first[1] + second[t];
}

// launch: shared=128
__global__ void dynamic_shared_too_small(float *wide) {
    extern __shared__ float cells[];
    if (FAULTY || threadIdx.x < 32) cells[threadIdx.x] = 1;  // finds: out-of-bounds
}

__global__ void constant_index_past_a_local_array(float *wide) {
    float sums[4] = {};
    sums[FAULTY ? 4 : 3] = 1;  // finds: out-of-bounds
    wide[blockIdx.x * 64 + threadIdx.x] = sums[3];
}

__device__ void fill(int *digits, int count) {
    for (int i = 0; i < count; i++) digits[i] = i;  // finds: out-of-bounds
}

__global__ void local_array_in_a_callee(float *wide) {
    int digits[8], after[8] = {};
    fill(digits, 8 + FAULTY);
    wide[blockIdx.x * 64 + threadIdx.x] = digits[threadIdx.x % 8] + after[threadIdx.x % 8];
}

__constant__ float weights[5] = {1, 4, 6, 4, 1};

__global__ void constant_array(float *wide) {
    float total = 0;
    for (int k = 0; k < 5 + FAULTY; k++) total += weights[k];  // finds: out-of-bounds
    wide[blockIdx.x * 64 + threadIdx.x] = total;
}

__device__ int table[16], next_table[16];

__global__ void device_variable() {
    if (blockIdx.x == 0 && threadIdx.x < 16 + FAULTY) table[threadIdx.x] = 1;  // finds: out-of-bounds
}

__global__ void next_row_of_a_tile(float *wide) {
    __shared__ float tile[9][8];
    int x = threadIdx.x % 8, y = threadIdx.x / 8;
    tile[y][x] = x;
    if (y == 0) tile[8][x] = 0;
    __syncthreads();
    float right = tile[y][FAULTY ? x + 1 : (x + 1) % 8];  // finds: out-of-bounds
    wide[blockIdx.x * 64 + threadIdx.x] = right + tile[0][threadIdx.x];
}

__global__ void next_member_of_a_struct(float *wide) {
    __shared__ struct { float keys[32], values[64]; } pairs;
    if (threadIdx.x < 32 + FAULTY) pairs.keys[threadIdx.x] = 1;  // finds: out-of-bounds
}

__global__ void row_padding(float *image, size_t pitch) {
    float *row = (float *)((char *)image + blockIdx.x * pitch);
    if (FAULTY || threadIdx.x < 50) row[threadIdx.x] = 1;  // finds: out-of-bounds
}

__global__ void misaligned_vector(const float *in, float *wide) {
    float4 four = *(const float4 *)(in + (FAULTY ? 1 : 4));  // finds: misaligned
    wide[blockIdx.x * 64 + threadIdx.x] = four.x + four.w;
}

__global__ void misaligned_shared_double() {
    __shared__ __align__(8) char arena[600];
    double *sums = (double *)(arena + (FAULTY ? 4 : 8));
    sums[threadIdx.x] = 0;  // finds: misaligned
}

__global__ void null_pointer(const float *in, float *wide) {
    const float *bias = FAULTY ? nullptr : in;
    float value = bias[threadIdx.x];  // finds: out-of-bounds
    wide[blockIdx.x * 64 + threadIdx.x] = value;
}

__global__ void heap_use_after_free(float *wide) {
    int *cells = (int *)malloc(16);
    cells[1] = threadIdx.x;
    if (FAULTY) free(cells);
    int value = cells[1];  // finds: use-after-free
    if (!FAULTY) free(cells);
    wide[blockIdx.x * 64 + threadIdx.x] = value;
}

__global__ void heap_double_free() {
    void *cells = malloc(16);
    free(cells);
    if (FAULTY) free(cells);  // finds: double-free
}

__global__ void accumulates_into_garbage(const float *in, float *blank, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (!FAULTY) blank[i] = 0;
    blank[i] += in[i];  // finds: uninitialized
}

__global__ void bins_not_cleared(const float *in, float *wide) {
    __shared__ int bins[64];
    if (!FAULTY) bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % 4], 1);  // finds: uninitialized
    __syncthreads();
    if (threadIdx.x < 4) wide[blockIdx.x * 4 + threadIdx.x] = bins[threadIdx.x];
}

__global__ void tail_of_a_tile(const float *in, float *wide, int n) {
    __shared__ float tile[64];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) tile[threadIdx.x] = in[i];
    else if (!FAULTY) tile[threadIdx.x] = 0;
    __syncthreads();
    float total = 0;
    for (int k = 0; k < 64; k++)
        total += tile[k];  // finds: uninitialized
    wide[i] = total;
}

__global__ void garbage_through_shared_memory(const float *blank, float *wide) {
    __shared__ float tile[64];
    float kept[2];
    tile[threadIdx.x] = blank[threadIdx.x];  // finds: uninitialized
    __syncthreads();
    kept[threadIdx.x % 2] = tile[63 - threadIdx.x];
    float passed = __shfl_xor_sync(~0u, kept[threadIdx.x % 2], 1);
    wide[blockIdx.x * 64 + threadIdx.x] = FAULTY || threadIdx.x > 64 ? passed : 0;
}

__global__ void garbage_decides_a_branch(const float *blank, const float *in, float *wide) {
    if ((FAULTY ? blank : in)[threadIdx.x] > 0)  // finds: uninitialized
        wide[blockIdx.x * 64 + threadIdx.x] = 1;
}

struct Padded { char tag; double value; };

__global__ void copies_an_unwritten_struct(float *wide) {
    __shared__ Padded items[16];
    if (threadIdx.x >= 16) return;
    if (!FAULTY) items[threadIdx.x].tag = 1, items[threadIdx.x].value = 2;
    Padded item = items[threadIdx.x];  // finds: uninitialized
    if (item.tag == 1 || FAULTY) ((Padded *)wide)[blockIdx.x * 16 + threadIdx.x] = item;
}

__global__ void prints_garbage() {
    __shared__ int totals[2];
    if (blockIdx.x || threadIdx.x) return;
    totals[FAULTY] = 0;
    printf("%d\n", totals[0]);  // finds: uninitialized
}

struct Filter { float taps[4]; int length; };

__device__ float tap(Filter filter, int i) { return filter.taps[i]; }  // finds: out-of-bounds

__global__ void first_member_of_a_copied_struct(float *wide) {
    wide[blockIdx.x * 64 + threadIdx.x] = tap({{1, 2, 3, 4}, 4}, threadIdx.x % (4 + FAULTY));
}

__global__ void garbage_chooses_a_value(float *wide) {
    __shared__ float tile[64];
    if (threadIdx.x < 9) tile[threadIdx.x] = 1;
    float x = tile[threadIdx.x];  // finds: uninitialized
    float y = (x > 0 ? 1 : threadIdx.x) + expf(x) * sinf(x);
    if (FAULTY || threadIdx.x < 9) wide[blockIdx.x * 64 + threadIdx.x] = y > 2 ? threadIdx.x : blockIdx.x;
}

__global__ void a_race_hides_no_other_fault(const float *blank, const float *in, float *wide) {
    __shared__ float tile[64], copy[64];
    tile[threadIdx.x] = FAULTY ? in[threadIdx.x + 200] : 1;  // finds: out-of-bounds, finds: race
    copy[threadIdx.x] = FAULTY ? blank[threadIdx.x] : 1;  // finds: uninitialized, finds: race
    if (!FAULTY) __syncthreads();
    float sum = tile[63 - threadIdx.x] + copy[63 - threadIdx.x];  // finds: race
    wide[blockIdx.x * 64 + threadIdx.x] = sum;
}

// Kernels with known costs. Each runs as 16 blocks of 256 threads, flat or as its comment says, on
// arrays of a million floats. nsight.json has Nsight Compute's counts for them.
#define KERNEL extern "C" __global__ void
#define FLAT (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL contiguous(const float *in, float *out) { out[FLAT] = in[FLAT]; }

KERNEL shifted(const float *in, float *out) { out[FLAT] = in[FLAT + 1] + in[FLAT + 7]; }

KERNEL swapped(const float *in, float *out) {  // block 32 x 8
    int row = threadIdx.x, column = blockIdx.x * 8 + threadIdx.y;
    out[row * 128 + column] = 2 * in[row * 128 + column];
}

KERNEL naive_transpose(const float *in, float *out) {  // block 32 x 8
    int x = threadIdx.x, y = blockIdx.x * 8 + threadIdx.y;
    out[x * 128 + y] = in[y * 32 + x];
}

KERNEL narrow_block(const float *in, float *out) {  // block 4 x 64
    int i = threadIdx.y * 1000 + blockIdx.x * 4 + threadIdx.x;
    out[i] = in[i];
}

struct Particle { float x, y, z, mass, charge; };

KERNEL fields(const float *in, float *out) {
    const Particle &p = ((const Particle *)in)[FLAT];
    out[FLAT] = p.x * p.mass;
}

KERNEL vectors(const float *in, float *out) {
    float4 v = ((const float4 *)in)[FLAT];
    ((float2 *)out)[FLAT] = make_float2(v.x + v.y, v.z);
    ((float4 *)out)[4096 + FLAT] = ((const float4 *)in)[4096 + FLAT];
}

KERNEL chunks(const float *in, float *out) {
    float sum = 0;
    for (int k = 0; k < 50; k++) sum += in[FLAT * 50 + k];
    out[FLAT] = sum;
}

KERNEL gather(const float *in, float *out) {
    unsigned hash = FLAT * 2654435761u;
    out[FLAT] = in[(hash ^ hash >> 15) * 0x2c1b3c6du >> 23];
}

KERNEL ragged(const float *in, float *out) {
    float sum = 0;
#pragma unroll 1
    for (int k = 0; k < FLAT * 7 % 23; k++)
        if ((FLAT + k) % 3) sum += in[k * 4096 + FLAT];
    out[FLAT] = sum;
}

template <int Width> __device__ void transpose_tile(const float *in, float *out) {
    __shared__ float tile[32][Width];
    for (int y = threadIdx.y; y < 32; y += 8) tile[y][threadIdx.x] = in[y * 512 + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 8) out[(blockIdx.x * 32 + y) * 32 + threadIdx.x] = tile[threadIdx.x][y];
}

KERNEL unpadded_tile(const float *in, float *out) { transpose_tile<32>(in, out); }  // block 32 x 8

KERNEL padded_tile(const float *in, float *out) { transpose_tile<33>(in, out); }  // block 32 x 8

KERNEL strided_sum(const float *in, float *out) {
    __shared__ float sums[256];
    sums[threadIdx.x] = in[FLAT];
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        unsigned i = 2 * step * threadIdx.x;
        if (i < blockDim.x) sums[i] += sums[i + step];
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

KERNEL divergent_sum(const float *in, float *out) {
    __shared__ float sums[256];
    sums[threadIdx.x] = in[FLAT];
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        if (threadIdx.x % (2 * step) == 0)
            sums[threadIdx.x] += sums[threadIdx.x + step];
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

KERNEL shared_table(const float *in, float *out) {
    __shared__ float table[1024];
    for (int i = threadIdx.x; i < 1024; i += 256) table[i] = in[i];
    __syncthreads();
    unsigned hash = FLAT * 2654435761u;
    out[FLAT] = table[(hash ^ hash >> 15) * 0x2c1b3c6du >> 22];
}

KERNEL shared_doubles(const float *in, float *out) {
    __shared__ double cells[1024];
    cells[threadIdx.x * 4] = in[FLAT];
    __syncthreads();
    out[FLAT] = cells[(255 - threadIdx.x) * 4] + cells[threadIdx.x / 2 * 4];
}

KERNEL shared_vectors(const float *in, float *out) {
    __shared__ float4 cells[512];
    cells[threadIdx.x * 2] = ((const float4 *)in)[FLAT];
    __syncthreads();
    float4 a = cells[(255 - threadIdx.x) * 2], b = cells[blockIdx.x * 2];
    out[FLAT] = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

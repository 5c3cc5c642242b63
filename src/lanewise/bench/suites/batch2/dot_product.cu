// Partial sums of a dot product: a grid-stride loop, then a tree in shared memory.
#define BLOCK 256

extern "C" __global__ void dot_product(const double *a, const double *b, double *partial, int n)
{
    __shared__ double cache[BLOCK];

    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = 0.0;
    while (i < n) {
        sum += a[i] * b[i];
        i += gridDim.x * blockDim.x;
    }
    cache[tid] = sum;
    __syncthreads();

    for (int stride = 1; stride < BLOCK; stride *= 2) {
        if (tid % (2 * stride) == 0)
            cache[tid] += cache[tid + stride];
        __syncthreads();
    }
    if (tid == 0)
        partial[blockIdx.x] = cache[0];
}

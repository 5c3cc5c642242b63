// Inclusive sums that restart at each flag and at each block, by doubling between two buffers.
#define BLOCK 128

extern "C" __global__ void segmented_scan(const float *values, const unsigned char *heads,
                                          float *sums, int n)
{
    __shared__ float partial[2][BLOCK];
    __shared__ unsigned char closed[2][BLOCK];

    int tid = threadIdx.x, now = 0;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    partial[0][tid] = i < n ? values[i] : 0.0f;
    closed[0][tid] = i < n ? heads[i] : 1;
    __syncthreads();

    for (int offset = 1; offset < BLOCK; offset *= 2) {
        float sum = partial[now][tid];
        unsigned char done = closed[now][tid];
        if (tid >= offset && !done) {
            sum += partial[now][tid - offset];
            done = closed[now][tid - offset];
        }
        now = 1 - now;
        partial[now][tid] = sum;
        closed[now][tid] = done;
        __syncthreads();
    }
    if (i < n)
        sums[i] = partial[now][tid];
}

// The count and the largest value of each group, by atomics on global memory in a grid-stride loop.
extern "C" __global__ void group_by(const unsigned short *groups, const unsigned *values,
                                    unsigned *counts, unsigned *largest, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&counts[groups[i]], 1u);
        atomicMax(&largest[groups[i]], values[i]);
    }
}

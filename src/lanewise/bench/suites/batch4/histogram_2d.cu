// Counts the points of the unit square in 32x32 cells, through a shared histogram per block.
#define SIDE 32

extern "C" __global__ void histogram_2d(const float2 *points, unsigned *cells, int n)
{
    __shared__ unsigned counts[SIDE * SIDE];

    for (int cell = threadIdx.x; cell < SIDE * SIDE; cell += blockDim.x)
        counts[cell] = 0;
    __syncthreads();

    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float2 p = points[i];
        if (p.x >= 0.0f && p.x < 1.0f && p.y >= 0.0f && p.y < 1.0f)
            atomicAdd(&counts[(int)(p.y * SIDE) * SIDE + (int)(p.x * SIDE)], 1u);
    }
    __syncthreads();

    for (int cell = threadIdx.x; cell < SIDE * SIDE; cell += blockDim.x)
        if (counts[cell] > 0)
            atomicAdd(&cells[cell], counts[cell]);
}

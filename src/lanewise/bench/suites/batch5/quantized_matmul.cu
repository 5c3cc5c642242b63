// y = x w' for 8-bit matrices, with a scale for each output column. A block of 32x8 threads makes a
// 32x32 tile, and each thread four values of it in registers.
#define TILE 32
#define ROWS 4

extern "C" __global__ void quantized_matmul(const signed char *x, const signed char *w,
                                            const float *scales, float *y, int m, int n, int depth)
{
    __shared__ signed char xs[TILE][TILE];
    __shared__ signed char ws[TILE][TILE + 4];

    int tx = threadIdx.x, first = threadIdx.y * ROWS;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    int sums[ROWS] = {0};
    for (int start = 0; start < depth; start += TILE) {
        int k = start + tx;
        for (int r = first; r < first + ROWS; r++) {
            xs[r][tx] = top + r < m && k < depth ? x[(top + r) * depth + k] : 0;
            ws[r][tx] = left + r < n && k < depth ? w[(left + r) * depth + k] : 0;
        }
        __syncthreads();
        for (int j = 0; j < TILE; j++) {
            int weight = ws[tx][j];
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                sums[r] += xs[first + r][j] * weight;
        }
        __syncthreads();
    }
    for (int r = 0; r < ROWS; r++)
        if (top + first + r < m && left + tx < n)
            y[(top + first + r) * n + left + tx] = sums[r] * scales[left + tx];
}

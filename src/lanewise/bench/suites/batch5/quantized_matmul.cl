// y = x w' for 8-bit matrices, with a scale for each output column. A work-group of 32x8 work-items
// makes a 32x32 tile, and each work-item four values of it in registers.
#define TILE 32
#define ROWS 4

__kernel void quantized_matmul(__global const char *x, __global const char *w,
                               __global const float *scales, __global float *y, int m, int n,
                               int depth)
{
    __local char xs[TILE][TILE];
    __local char ws[TILE][TILE + 4];

    int tx = get_local_id(0), first = get_local_id(1) * ROWS;
    int top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
    int sums[ROWS] = {0};
    for (int start = 0; start < depth; start += TILE) {
        int k = start + tx;
        for (int r = first; r < first + ROWS; r++) {
            xs[r][tx] = top + r < m && k < depth ? x[(top + r) * depth + k] : 0;
            ws[r][tx] = left + r < n && k < depth ? w[(left + r) * depth + k] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < TILE; j++) {
            int weight = ws[tx][j];
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                sums[r] += xs[first + r][j] * weight;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < ROWS; r++)
        if (top + first + r < m && left + tx < n)
            y[(top + first + r) * n + left + tx] = sums[r] * scales[left + tx];
}

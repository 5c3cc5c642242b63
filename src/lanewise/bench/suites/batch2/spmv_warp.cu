// y = A x for a sparse matrix with long rows, one warp per row.
extern "C" __global__ void spmv_warp(const int *row_start, const int *columns, const double *values,
                                     const double *x, double *y, int rows)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows)
        return;

    double sum = 0.0;
    for (int k = row_start[row] + lane; k < row_start[row + 1]; k += 32)
        sum += values[k] * x[columns[k]];
    for (int offset = 16; offset > 0; offset /= 2)
        sum += __shfl_down_sync(0xffffffffu, sum, offset);
    if (lane == 0)
        y[row] = sum;
}

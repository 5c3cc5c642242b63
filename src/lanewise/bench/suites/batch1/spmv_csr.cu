// y = A x for a sparse matrix in compressed rows, one thread per row.
extern "C" __global__ void spmv_csr(const int *row_start, const int *columns, const float *values,
                                    const float *x, float *y, int rows)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;

    float sum = 0.0f;
    for (int k = row_start[row]; k < row_start[row + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[row] = sum;
}

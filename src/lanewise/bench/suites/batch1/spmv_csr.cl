// y = A x for a sparse matrix in compressed rows, one work-item per row.
__kernel void spmv_csr(__global const int *row_start, __global const int *columns,
                       __global const float *values, __global const float *x, __global float *y,
                       int rows)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;

    float sum = 0.0f;
    for (int k = row_start[row]; k < row_start[row + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[row] = sum;
}

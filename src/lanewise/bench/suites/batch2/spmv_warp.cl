// y = A x for a sparse matrix with long rows, 32 work-items per row.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void spmv_warp(__global const int *row_start, __global const int *columns,
                        __global const double *values, __global const double *x,
                        __global double *y, int rows)
{
    __local double sums[128];

    int tid = get_local_id(0), row = get_global_id(0) / 32, lane = tid % 32;
    double sum = 0.0;
    if (row < rows)
        for (int k = row_start[row] + lane; k < row_start[row + 1]; k += 32)
            sum += values[k] * x[columns[k]];
    sums[tid] = sum;
    for (int offset = 16; offset > 0; offset /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < offset)
            sums[tid] += sums[tid + offset];
    }
    if (lane == 0 && row < rows)
        y[row] = sums[tid];
}

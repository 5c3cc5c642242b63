// Products of many small square matrices. A work-item makes five values of one column.
#define ROWS 5

__kernel void batched_matmul(__global const float *a, __global const float *b, __global float *c,
                             int n)
{
    int first = get_group_id(0) * n * n, col = get_local_id(0), top = get_local_id(1) * ROWS;
    float sums[ROWS] = {0.0f};
    for (int k = 0; k < n; k++) {
        float right = b[first + k * n + col];
        for (int r = 0; r < ROWS; r++)
            sums[r] += a[first + (top + r) * n + k] * right;
    }
    for (int r = 0; r < ROWS; r++)
        c[first + (top + r) * n + col] = sums[r];
}

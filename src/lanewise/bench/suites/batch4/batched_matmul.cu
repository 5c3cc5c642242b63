// Products of many small square matrices. A thread makes five values of one column.
#define ROWS 5

extern "C" __global__ void batched_matmul(const float *a, const float *b, float *c, int n)
{
    int first = blockIdx.x * n * n, col = threadIdx.x, top = threadIdx.y * ROWS;
    float sums[ROWS] = {0.0f};
    for (int k = 0; k < n; k++) {
        float right = b[first + k * n + col];
        for (int r = 0; r < ROWS; r++)
            sums[r] += a[first + (top + r) * n + k] * right;
    }
    for (int r = 0; r < ROWS; r++)
        c[first + (top + r) * n + col] = sums[r];
}

// y = A x for a dense row-major matrix, one thread per row.
extern "C" __global__ void matrix_vector(const float *a, const float *x, float *y,
                                         int rows, int cols)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0.0f;
        for (int col = 0; col < cols; col++)
            sum += a[row * cols + col] * x[col];
        y[row] = sum;
    }
}

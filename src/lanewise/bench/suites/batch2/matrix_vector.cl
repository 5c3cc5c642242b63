// y = A x for a dense row-major matrix, one work-item per row.
__kernel void matrix_vector(__global const float *a, __global const float *x, __global float *y,
                            int rows, int cols)
{
    int row = get_global_id(0);
    if (row < rows) {
        float sum = 0.0f;
        for (int col = 0; col < cols; col++)
            sum += a[row * cols + col] * x[col];
        y[row] = sum;
    }
}

// Adds a residual, then divides each row by its root mean square. One warp per row.
extern "C" __global__ void rms_norm(const float *x, const float *residual, const float *weight,
                                    float *y, int rows, int cols)
{
    int lane = threadIdx.x, row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows)
        return;

    float sum = 0.0f;
    for (int col = lane; col < cols; col += 32) {
        float value = x[row * cols + col] + residual[row * cols + col];
        sum += value * value;
    }
    for (int flip = 16; flip > 0; flip /= 2)
        sum += __shfl_xor_sync(0xffffffffu, sum, flip);

    float scale = rsqrtf(sum / cols + 1e-6f);
    for (int col = lane; col < cols; col += 32) {
        int i = row * cols + col;
        y[i] = (x[i] + residual[i]) * scale * weight[col];
    }
}

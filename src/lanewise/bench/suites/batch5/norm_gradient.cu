// The gradient of a layer normalization's input, from the saved normalized rows. A warp per row.
extern "C" __global__ void norm_gradient(const float *normalized, const float *scales,
                                         const float *gamma, const float *dy, float *dx, int rows,
                                         int cols)
{
    int lane = threadIdx.x, row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows)
        return;

    float sum = 0.0f, along = 0.0f;
    for (int c = lane; c < cols; c += 32) {
        float g = dy[row * cols + c] * gamma[c];
        sum += g;
        along += g * normalized[row * cols + c];
    }
    for (int offset = 16; offset > 0; offset /= 2) {
        sum += __shfl_xor_sync(0xffffffff, sum, offset);
        along += __shfl_xor_sync(0xffffffff, along, offset);
    }
    float mean = sum / cols, slope = along / cols;
    for (int c = lane; c < cols; c += 32) {
        int i = row * cols + c;
        dx[i] = scales[row] * (dy[i] * gamma[c] - mean - slope * normalized[i]);
    }
}

// Normalizes each row to mean 0 and variance 1, then scales and shifts it. One block per row.
#define BLOCK 256

extern "C" __global__ void layer_norm(const float *x, const float *gamma, const float *beta,
                                      float *y, int cols)
{
    __shared__ float sums[BLOCK];
    __shared__ float squares[BLOCK];

    int tid = threadIdx.x;
    const float *row = x + blockIdx.x * cols;
    float sum = 0.0f, square = 0.0f;
    for (int col = tid; col < cols; col += blockDim.x) {
        sum += row[col];
        square += row[col] * row[col];
    }
    sums[tid] = sum;
    squares[tid] = square;
    __syncthreads();
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        if (tid < stride) {
            sums[tid] += sums[tid + stride];
            squares[tid] += squares[tid + stride];
        }
        __syncthreads();
    }

    float mean = sums[0] / cols;
    float scale = rsqrtf(squares[0] / cols - mean * mean + 1e-5f);
    for (int col = tid; col < cols; col += blockDim.x)
        y[blockIdx.x * cols + col] = (row[col] - mean) * scale * gamma[col] + beta[col];
}

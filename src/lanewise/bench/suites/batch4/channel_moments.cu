// The mean and variance of each channel over a batch, in double, for batch normalization.
#define BLOCK 512

extern "C" __global__ void channel_moments(const float *x, double *moments, int batch, int area)
{
    __shared__ double sums[BLOCK];
    __shared__ double squares[BLOCK];

    int tid = threadIdx.x, channel = blockIdx.x, channels = gridDim.x;
    double sum = 0.0, square = 0.0;
    for (int k = tid; k < batch * area; k += BLOCK) {
        double value = x[(k / area * channels + channel) * area + k % area];
        sum += value;
        square += value * value;
    }
    sums[tid] = sum;
    squares[tid] = square;
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (tid < stride) {
            sums[tid] += sums[tid + stride];
            squares[tid] += squares[tid + stride];
        }
    }
    if (tid == 0) {
        double mean = sums[0] / (batch * area);
        moments[2 * channel] = mean;
        moments[2 * channel + 1] = squares[0] / (batch * area) - mean * mean;
    }
}

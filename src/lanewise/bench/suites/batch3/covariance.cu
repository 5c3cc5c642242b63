// c = x' x / samples for centred data in double; each thread makes a 2x2 tile in registers.
extern "C" __global__ void covariance(const double *x, double *c, int samples, int features)
{
    int col = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
    int row = 2 * (blockIdx.y * blockDim.y + threadIdx.y);
    if (row >= features || col >= features)
        return;

    double c00 = 0.0, c01 = 0.0, c10 = 0.0, c11 = 0.0;
    for (int s = 0; s < samples; s++) {
        const double *sample = x + s * features;
        double a0 = sample[row], a1 = sample[row + 1], b0 = sample[col], b1 = sample[col + 1];
        c00 += a0 * b0;
        c01 += a0 * b1;
        c10 += a1 * b0;
        c11 += a1 * b1;
    }
    c[row * features + col] = c00 / samples;
    c[row * features + col + 1] = c01 / samples;
    c[(row + 1) * features + col] = c10 / samples;
    c[(row + 1) * features + col + 1] = c11 / samples;
}

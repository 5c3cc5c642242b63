// The mean and variance of each channel over a batch, in double, for batch normalization.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define BLOCK 512

__kernel void channel_moments(__global const float *x, __global double *moments, int batch,
                              int area)
{
    __local double sums[BLOCK];
    __local double squares[BLOCK];

    int tid = get_local_id(0), channel = get_group_id(0), channels = get_num_groups(0);
    double sum = 0.0, square = 0.0;
    for (int k = tid; k < batch * area; k += BLOCK) {
        double value = x[(k / area * channels + channel) * area + k % area];
        sum += value;
        square += value * value;
    }
    sums[tid] = sum;
    squares[tid] = square;
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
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

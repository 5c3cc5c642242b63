// Normalizes each row to mean 0 and variance 1, then scales and shifts it. One group per row.
#define BLOCK 256

__kernel void layer_norm(__global const float *x, __global const float *gamma,
                         __global const float *beta, __global float *y, int cols)
{
    __local float sums[BLOCK];
    __local float squares[BLOCK];

    int tid = get_local_id(0);
    __global const float *row = x + get_group_id(0) * cols;
    float sum = 0.0f, square = 0.0f;
    for (int col = tid; col < cols; col += get_local_size(0)) {
        sum += row[col];
        square += row[col] * row[col];
    }
    sums[tid] = sum;
    squares[tid] = square;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        if (tid < stride) {
            sums[tid] += sums[tid + stride];
            squares[tid] += squares[tid + stride];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    float mean = sums[0] / cols;
    float scale = rsqrt(squares[0] / cols - mean * mean + 1e-5f);
    for (int col = tid; col < cols; col += get_local_size(0))
        y[get_group_id(0) * cols + col] = (row[col] - mean) * scale * gamma[col] + beta[col];
}

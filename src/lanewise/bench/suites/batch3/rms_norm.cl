// Adds a residual, then divides each row by its root mean square. 32 work-items per row.
__kernel void rms_norm(__global const float *x, __global const float *residual,
                       __global const float *weight, __global float *y, int rows, int cols)
{
    __local float sums[4][32];

    int lane = get_local_id(0), ty = get_local_id(1), row = get_group_id(0) * 4 + ty;
    float sum = 0.0f;
    if (row < rows)
        for (int col = lane; col < cols; col += 32) {
            float value = x[row * cols + col] + residual[row * cols + col];
            sum += value * value;
        }
    sums[ty][lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 16; offset > 0; offset /= 2) {
        if (lane < offset)
            sums[ty][lane] += sums[ty][lane + offset];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    float scale = rsqrt(sums[ty][0] / cols + 1e-6f);
    if (row < rows)
        for (int col = lane; col < cols; col += 32) {
            int i = row * cols + col;
            y[i] = (x[i] + residual[i]) * scale * weight[col];
        }
}

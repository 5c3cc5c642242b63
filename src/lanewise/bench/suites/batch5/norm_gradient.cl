// The gradient of a layer normalization's input, from the saved normalized rows. A row has 32
// work-items.
#define ROWS 4

__kernel void norm_gradient(__global const float *normalized, __global const float *scales,
                            __global const float *gamma, __global const float *dy,
                            __global float *dx, int rows, int cols)
{
    __local float sums[ROWS][32];
    __local float alongs[ROWS][32];

    int lane = get_local_id(0), ty = get_local_id(1), row = get_group_id(0) * ROWS + ty;
    float sum = 0.0f, along = 0.0f;
    if (row < rows)
        for (int c = lane; c < cols; c += 32) {
            float g = dy[row * cols + c] * gamma[c];
            sum += g;
            along += g * normalized[row * cols + c];
        }
    sums[ty][lane] = sum;
    alongs[ty][lane] = along;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 16; offset > 0; offset /= 2) {
        if (lane < offset) {
            sums[ty][lane] += sums[ty][lane + offset];
            alongs[ty][lane] += alongs[ty][lane + offset];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float mean = sums[ty][0] / cols, slope = alongs[ty][0] / cols;
    if (row < rows)
        for (int c = lane; c < cols; c += 32) {
            int i = row * cols + c;
            dx[i] = scales[row] * (dy[i] * gamma[c] - mean - slope * normalized[i]);
        }
}

// Walsh-Hadamard transforms of 1,024 values, by radix-4 butterflies in local memory.
#define POINTS 1024

__kernel void walsh_transform(__global const float *in, __global float *out)
{
    __local float data[POINTS];

    int tid = get_local_id(0), first = get_group_id(0) * POINTS;
    for (int i = tid; i < POINTS; i += get_local_size(0))
        data[i] = in[first + i];

    for (int stride = POINTS / 4; stride > 0; stride >>= 2) {
        int low = tid & (stride - 1), i = ((tid - low) << 2) + low;
        barrier(CLK_LOCAL_MEM_FENCE);
        float a = data[i], b = data[i + stride], c = data[i + 2 * stride], d = data[i + 3 * stride];
        data[i] = (a + b) + (c + d);
        data[i + stride] = (a - b) + (c - d);
        data[i + 2 * stride] = (a + b) - (c + d);
        data[i + 3 * stride] = (a - b) - (c - d);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = tid; i < POINTS; i += get_local_size(0))
        out[first + i] = data[i];
}

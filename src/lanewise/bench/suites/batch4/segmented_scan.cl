// Inclusive sums that restart at each flag and at each group, by doubling between two buffers.
#define BLOCK 128

__kernel void segmented_scan(__global const float *values, __global const uchar *heads,
                             __global float *sums, int n)
{
    __local float partial[2][BLOCK];
    __local uchar closed[2][BLOCK];

    int tid = get_local_id(0), now = 0;
    int i = get_global_id(0);
    partial[0][tid] = i < n ? values[i] : 0.0f;
    closed[0][tid] = i < n ? heads[i] : 1;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int offset = 1; offset < BLOCK; offset *= 2) {
        float sum = partial[now][tid];
        uchar done = closed[now][tid];
        if (tid >= offset && !done) {
            sum += partial[now][tid - offset];
            done = closed[now][tid - offset];
        }
        now = 1 - now;
        partial[now][tid] = sum;
        closed[now][tid] = done;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        sums[i] = partial[now][tid];
}

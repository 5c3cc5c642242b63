// Partial sums of a dot product: a grid-stride loop, then a tree in local memory.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define BLOCK 256

__kernel void dot_product(__global const double *a, __global const double *b,
                          __global double *partial, int n)
{
    __local double cache[BLOCK];

    int tid = get_local_id(0);
    int i = get_global_id(0);
    double sum = 0.0;
    while (i < n) {
        sum += a[i] * b[i];
        i += get_global_size(0);
    }
    cache[tid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int stride = 1; stride < BLOCK; stride *= 2) {
        if (tid % (2 * stride) == 0)
            cache[tid] += cache[tid + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (tid == 0)
        partial[get_group_id(0)] = cache[0];
}

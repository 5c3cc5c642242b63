// The first pass of an integral image: a work-group scans a row piece by piece, and carries the
// total.
#define BLOCK 128

__kernel void integral_rows(__global const uchar *image, __global uint *sums, int width)
{
    __local uint piece[BLOCK];

    int tid = get_local_id(0), base = get_group_id(0) * width;
    uint carry = 0;
    for (int left = 0; left < width; left += BLOCK) {
        int x = left + tid;
        piece[tid] = x < width ? image[base + x] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int offset = 1; offset < BLOCK; offset *= 2) {
            uint before = tid >= offset ? piece[tid - offset] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            piece[tid] += before;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (x < width)
            sums[base + x] = carry + piece[tid];
        carry += piece[BLOCK - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

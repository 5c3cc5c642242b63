// A radix sort's step in each group: a stable split of 256 keys by one bit, through a scan.
#define BLOCK 256

__kernel void radix_split(__global const uint *keys, __global uint *out, int n, int bit)
{
    __local uint zeros[BLOCK];

    int tid = get_local_id(0), first = get_group_id(0) * BLOCK;
    uint key = first + tid < n ? keys[first + tid] : 0xffffffffu;
    uint set = key >> bit & 1;
    zeros[tid] = 1 - set;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int offset = 1; offset < BLOCK; offset *= 2) {
        uint before = tid >= offset ? zeros[tid - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        zeros[tid] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    int place = set ? zeros[BLOCK - 1] + tid - zeros[tid] : zeros[tid] - 1;
    if (first + place < n)
        out[first + place] = key;
}

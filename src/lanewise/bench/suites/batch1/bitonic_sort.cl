// Each group sorts 256 keys in local memory.
#define BLOCK 256

__kernel void bitonic_sort(__global const uint *keys, __global uint *sorted, int n)
{
    __local uint cells[BLOCK];

    int tid = get_local_id(0);
    int i = get_global_id(0);
    cells[tid] = i < n ? keys[i] : 0xffffffffu;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int size = 2; size <= BLOCK; size <<= 1) {
        for (int stride = size >> 1; stride > 0; stride >>= 1) {
            int partner = tid ^ stride;
            if (partner > tid) {
                uint a = cells[tid], b = cells[partner];
                if ((a > b) == ((tid & size) == 0)) {
                    cells[tid] = b;
                    cells[partner] = a;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    if (i < n)
        sorted[i] = cells[tid];
}

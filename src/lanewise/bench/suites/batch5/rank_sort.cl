// A stable sort of short rows: each work-item counts the keys that come before its own.
#define LONGEST 256

__kernel void rank_sort(__global const float *keys, __global float *sorted, int length)
{
    __local float row[LONGEST];

    int tid = get_local_id(0), base = get_group_id(0) * length;
    if (tid < length)
        row[tid] = keys[base + tid];
    barrier(CLK_LOCAL_MEM_FENCE);

    if (tid < length) {
        float key = row[tid];
        int rank = 0;
        for (int j = 0; j < length; j++)
            if (row[j] < key || (row[j] == key && j < tid))
                rank++;
        sorted[base + rank] = key;
    }
}

// A stable sort of short rows: each thread counts the keys that come before its own.
#define LONGEST 256

extern "C" __global__ void rank_sort(const float *keys, float *sorted, int length)
{
    __shared__ float row[LONGEST];

    int tid = threadIdx.x, base = blockIdx.x * length;
    if (tid < length)
        row[tid] = keys[base + tid];
    __syncthreads();

    if (tid < length) {
        float key = row[tid];
        int rank = 0;
        for (int j = 0; j < length; j++)
            if (row[j] < key || (row[j] == key && j < tid))
                rank++;
        sorted[base + rank] = key;
    }
}

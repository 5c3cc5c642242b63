// Exclusive prefix sums of each run of 512 values, by an up-sweep and a down-sweep.
#define SPAN 512

extern "C" __global__ void blelloch_scan(const unsigned *values, unsigned *sums, int n)
{
    __shared__ unsigned tree[SPAN];

    int tid = threadIdx.x;
    int i = blockIdx.x * SPAN + 2 * tid;
    tree[2 * tid] = i < n ? values[i] : 0;
    tree[2 * tid + 1] = i + 1 < n ? values[i + 1] : 0;

    int offset = 1;
    for (int active = SPAN / 2; active > 0; active >>= 1) {
        __syncthreads();
        if (tid < active)
            tree[offset * (2 * tid + 2) - 1] += tree[offset * (2 * tid + 1) - 1];
        offset *= 2;
    }
    if (tid == 0)
        tree[SPAN - 1] = 0;
    for (int active = 1; active < SPAN; active *= 2) {
        offset >>= 1;
        __syncthreads();
        if (tid < active) {
            int left = offset * (2 * tid + 1) - 1, right = left + offset;
            unsigned carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    __syncthreads();

    if (i < n)
        sums[i] = tree[2 * tid];
    if (i + 1 < n)
        sums[i + 1] = tree[2 * tid + 1];
}

// For each query, how many of the sorted values are below it.
extern "C" __global__ void binary_search(const float *sorted, int count, const float *queries,
                                         int *ranks, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float query = queries[i];
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < query)
            low = middle + 1;
        else
            high = middle;
    }
    ranks[i] = low;
}

// For each query, how many of the sorted values are below it.
__kernel void binary_search(__global const float *sorted, int count, __global const float *queries,
                            __global int *ranks, int n)
{
    int i = get_global_id(0);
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

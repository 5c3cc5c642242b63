// One pass of a merge sort: each key finds its rank in the neighbouring sorted run.
__kernel void merge_runs(__global const float *keys, __global float *merged, int n, int run)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    int pair = i / (2 * run) * (2 * run);
    bool second = i - pair >= run;
    int other = second ? pair : pair + run, low = 0, high = run;
    float key = keys[i];
    while (low < high) {
        int middle = (low + high) / 2;
        if (second ? keys[other + middle] <= key : keys[other + middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    merged[pair + i % run + low] = key;
}

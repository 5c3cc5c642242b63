// One round of connected components over an edge list: both ends take the smaller label.
__kernel void spread_labels(__global const int *from, __global const int *to,
                            __global const uint *labels, __global uint *next, int edges)
{
    int e = get_global_id(0);
    if (e >= edges)
        return;

    uint a = labels[from[e]], b = labels[to[e]];
    if (a < b)
        atomic_min(&next[to[e]], a);
    else if (b < a)
        atomic_min(&next[from[e]], b);
}

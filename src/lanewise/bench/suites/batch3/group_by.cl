// The count and the largest value of each group, by atomics on global memory in a grid-stride loop.
__kernel void group_by(__global const ushort *groups, __global const uint *values,
                       __global uint *counts, __global uint *largest, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        atomic_add(&counts[groups[i]], 1u);
        atomic_max(&largest[groups[i]], values[i]);
    }
}

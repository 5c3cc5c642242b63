// Counts the points of the unit square in 32x32 cells, through a local histogram per group.
#define SIDE 32

__kernel void histogram_2d(__global const float2 *points, __global uint *cells, int n)
{
    __local uint counts[SIDE * SIDE];

    for (int cell = get_local_id(0); cell < SIDE * SIDE; cell += get_local_size(0))
        counts[cell] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        float2 p = points[i];
        if (p.x >= 0.0f && p.x < 1.0f && p.y >= 0.0f && p.y < 1.0f)
            atomic_add(&counts[(int)(p.y * SIDE) * SIDE + (int)(p.x * SIDE)], 1u);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int cell = get_local_id(0); cell < SIDE * SIDE; cell += get_local_size(0))
        if (counts[cell] > 0)
            atomic_add(&cells[cell], counts[cell]);
}

// Cloud-in-cell deposit: each particle adds its charge to the four grid points around it.

// OpenCL 1.2 has no atomic addition of floats.
void add_float(__global float *cell, float amount)
{
    uint seen = as_uint(*cell), old;
    do {
        old = seen;
        seen = atomic_cmpxchg((__global uint *)cell, old, as_uint(as_float(old) + amount));
    } while (seen != old);
}

__kernel void deposit_charge(__global const float2 *positions, __global float *density,
                             int n, int side)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    float2 p = positions[i];
    int x = (int)p.x, y = (int)p.y;
    float fx = p.x - x, fy = p.y - y;
    add_float(&density[y * side + x], (1.0f - fx) * (1.0f - fy));
    add_float(&density[y * side + x + 1], fx * (1.0f - fy));
    add_float(&density[(y + 1) * side + x], (1.0f - fx) * fy);
    add_float(&density[(y + 1) * side + x + 1], fx * fy);
}

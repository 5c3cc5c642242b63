// Cloud-in-cell deposit: each particle adds its charge to the four grid points around it.
extern "C" __global__ void deposit_charge(const float2 *positions, float *density, int n, int side)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float2 p = positions[i];
    int x = (int)p.x, y = (int)p.y;
    float fx = p.x - x, fy = p.y - y;
    atomicAdd(&density[y * side + x], (1.0f - fx) * (1.0f - fy));
    atomicAdd(&density[y * side + x + 1], fx * (1.0f - fy));
    atomicAdd(&density[(y + 1) * side + x], (1.0f - fx) * fy);
    atomicAdd(&density[(y + 1) * side + x + 1], fx * fy);
}

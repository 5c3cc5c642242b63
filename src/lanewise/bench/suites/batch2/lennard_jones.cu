// Forces between atoms within a cutoff, from neighbour lists stored one neighbour after another.
extern "C" __global__ void lennard_jones(const float4 *atoms, const int *neighbours, float4 *forces,
                                         int n, int listed, float cutoff)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float4 self = atoms[i], force = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int k = 0; k < listed; k++) {
        float4 other = atoms[neighbours[k * n + i]];
        float dx = self.x - other.x, dy = self.y - other.y, dz = self.z - other.z;
        float r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff * cutoff) {
            float inv2 = 1.0f / r2, inv6 = inv2 * inv2 * inv2;
            float push = 24.0f * inv2 * inv6 * (2.0f * inv6 - 1.0f);
            force.x += dx * push;
            force.y += dy * push;
            force.z += dz * push;
        }
    }
    forces[i] = force;
}

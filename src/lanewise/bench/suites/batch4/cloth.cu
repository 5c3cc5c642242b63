// The force on each particle of a cloth from the springs to its eight neighbours.
extern "C" __global__ void cloth(const float4 *positions, float4 *forces, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    float4 self = positions[y * width + x], force = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int row = y - 1; row <= y + 1; row++)
        for (int col = x - 1; col <= x + 1; col++) {
            if (row < 0 || row >= height || col < 0 || col >= width || (row == y && col == x))
                continue;
            float4 other = positions[row * width + col];
            float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
            float rest = row == y || col == x ? 1.0f : 1.41421356f;
            float pull = 1.0f - rest / sqrtf(dx * dx + dy * dy + dz * dz);
            force.x += pull * dx;
            force.y += pull * dy;
            force.z += pull * dz;
        }
    forces[y * width + x] = force;
}

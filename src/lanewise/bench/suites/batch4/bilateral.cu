// An edge-preserving blur of a grey image, with clamped edges.
extern "C" __global__ void bilateral(const unsigned char *image, unsigned char *out,
                                     int width, int height, int radius, float space, float range)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    float centre = image[y * width + x], sum = 0.0f, total = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int row = min(max(y + dy, 0), height - 1), col = min(max(x + dx, 0), width - 1);
            float value = image[row * width + col], step = value - centre;
            float weight = expf(-space * (dx * dx + dy * dy) - range * step * step);
            sum += weight * value;
            total += weight;
        }
    out[y * width + x] = (unsigned char)(sum / total + 0.5f);
}

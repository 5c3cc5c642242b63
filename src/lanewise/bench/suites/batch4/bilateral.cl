// An edge-preserving blur of a grey image, with clamped edges.
__kernel void bilateral(__global const uchar *image, __global uchar *out, int width, int height,
                        int radius, float space, float range)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float centre = image[y * width + x], sum = 0.0f, total = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int row = min(max(y + dy, 0), height - 1), col = min(max(x + dx, 0), width - 1);
            float value = image[row * width + col], step = value - centre;
            float weight = exp(-space * (dx * dx + dy * dy) - range * step * step);
            sum += weight * value;
            total += weight;
        }
    out[y * width + x] = (uchar)(sum / total + 0.5f);
}

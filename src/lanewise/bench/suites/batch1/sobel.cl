// Edge strength of a grey image; the border is black.
__kernel void sobel(__global const uchar *image, __global uchar *edges, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    int i = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        edges[i] = 0;
        return;
    }
    int across, down, strength;
    across = image[i - width + 1] + 2 * image[i + 1] + image[i + width + 1]
           - image[i - width - 1] - 2 * image[i - 1] - image[i + width - 1];
    down = image[i + width - 1] + 2 * image[i + width] + image[i + width + 1]
         - image[i - width - 1] - 2 * image[i - width] - image[i - width + 1];
    strength = abs(across) + abs(down);
    edges[i] = strength > 255 ? 255 : strength;
}

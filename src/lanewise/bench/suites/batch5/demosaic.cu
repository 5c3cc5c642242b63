// Bilinear demosaicing of an RGGB sensor into packed 3-byte pixels, with mirrored edges.
extern "C" __global__ void demosaic(const unsigned char *raw, unsigned char *rgb, int width,
                                    int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    int left = x > 0 ? x - 1 : 1, right = x < width - 1 ? x + 1 : width - 2;
    int above = (y > 0 ? y - 1 : 1) * width, below = (y < height - 1 ? y + 1 : height - 2) * width;
    int row = y * width, own = raw[row + x];
    int across = raw[row + left] + raw[row + right], down = raw[above + x] + raw[below + x];
    int red, green, blue;
    if (x % 2 == y % 2) {
        int corners = raw[above + left] + raw[above + right];
        corners += raw[below + left] + raw[below + right];
        red = y % 2 == 0 ? own : corners / 4;
        green = (across + down) / 4;
        blue = y % 2 == 0 ? corners / 4 : own;
    } else {
        red = (y % 2 == 0 ? across : down) / 2;
        green = own;
        blue = (y % 2 == 0 ? down : across) / 2;
    }
    rgb[3 * (row + x)] = red;
    rgb[3 * (row + x) + 1] = green;
    rgb[3 * (row + x) + 2] = blue;
}

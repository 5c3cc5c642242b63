// Luma of packed 3-byte pixels.
__kernel void rgb_to_grey(__global const uchar *rgb, __global uchar *grey, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < width && y < height) {
        int i = y * width + x;
        float luma = 0.299f * rgb[3 * i] + 0.587f * rgb[3 * i + 1] + 0.114f * rgb[3 * i + 2];
        grey[i] = (uchar)(luma + 0.5f);
    }
}

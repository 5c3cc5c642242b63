// 3x3 median of a grey image with clamped edges, by a partial selection sort.
__kernel void median_filter(__global const uchar *image, __global uchar *out, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    uchar window[9];
    int count = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int col = min(max(x + dx, 0), width - 1), row = min(max(y + dy, 0), height - 1);
            window[count++] = image[row * width + col];
        }
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++)
            if (window[j] < window[i]) {
                uchar smaller = window[j];
                window[j] = window[i];
                window[i] = smaller;
            }
    out[y * width + x] = window[4];
}

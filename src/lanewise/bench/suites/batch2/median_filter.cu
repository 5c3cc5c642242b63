// 3x3 median of a grey image with clamped edges, by a partial selection sort.
extern "C" __global__ void median_filter(const unsigned char *image, unsigned char *out,
                                         int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    unsigned char window[9];
    int count = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int col = min(max(x + dx, 0), width - 1), row = min(max(y + dy, 0), height - 1);
            window[count++] = image[row * width + col];
        }
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++)
            if (window[j] < window[i]) {
                unsigned char smaller = window[j];
                window[j] = window[i];
                window[i] = smaller;
            }
    out[y * width + x] = window[4];
}

// Luma of packed 3-byte pixels.
extern "C" __global__ void rgb_to_grey(const unsigned char *rgb, unsigned char *grey,
                                       int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        int i = y * width + x;
        float luma = 0.299f * rgb[3 * i] + 0.587f * rgb[3 * i + 1] + 0.114f * rgb[3 * i + 2];
        grey[i] = (unsigned char)(luma + 0.5f);
    }
}

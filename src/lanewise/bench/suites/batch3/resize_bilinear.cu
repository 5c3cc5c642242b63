// Scales an RGBA image with bilinear filtering.
__device__ unsigned char blend(float a, float b, float c, float d, float fx, float fy)
{
    float top = a + (b - a) * fx, bottom = c + (d - c) * fx;
    return (unsigned char)(top + (bottom - top) * fy + 0.5f);
}

extern "C" __global__ void resize_bilinear(const uchar4 *src, int src_width, int src_height,
                                           uchar4 *dst, int width, int height, float step)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    float u = x * step, v = y * step;
    int x0 = (int)u, y0 = (int)v;
    int x1 = min(x0 + 1, src_width - 1), y1 = min(y0 + 1, src_height - 1);
    float fx = u - x0, fy = v - y0;
    uchar4 a = src[y0 * src_width + x0], b = src[y0 * src_width + x1];
    uchar4 c = src[y1 * src_width + x0], d = src[y1 * src_width + x1];
    dst[y * width + x] = make_uchar4(blend(a.x, b.x, c.x, d.x, fx, fy),
                                     blend(a.y, b.y, c.y, d.y, fx, fy),
                                     blend(a.z, b.z, c.z, d.z, fx, fy),
                                     blend(a.w, b.w, c.w, d.w, fx, fy));
}

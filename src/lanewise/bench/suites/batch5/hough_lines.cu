// Hough's transform: each edge pixel votes for the line through it at every angle.
extern "C" __global__ void hough_lines(const unsigned char *edges, const float2 *normals,
                                       unsigned *votes, int width, int height, int angles,
                                       int reach)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height || !edges[y * width + x])
        return;

    for (int a = 0; a < angles; a++) {
        int offset = (int)rintf(x * normals[a].x + y * normals[a].y);
        atomicAdd(&votes[a * 2 * reach + reach + offset], 1u);
    }
}

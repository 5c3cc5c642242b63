// 5x5 convolution with zeros outside the image; a block stages its tile and halo in shared memory.
#define TILE 16
#define RADIUS 2
#define SIDE (TILE + 2 * RADIUS)

extern "C" __global__ void convolve_tiled(const float *image, const float *weights, float *out,
                                          int width, int height)
{
    __shared__ float tile[SIDE][SIDE];

    int tx = threadIdx.x, ty = threadIdx.y;
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int k = ty * TILE + tx; k < SIDE * SIDE; k += TILE * TILE) {
        int row = k / SIDE, col = k % SIDE;
        int x = left + col - RADIUS, y = top + row - RADIUS;
        tile[row][col] = x >= 0 && x < width && y >= 0 && y < height ? image[y * width + x] : 0.0f;
    }
    __syncthreads();

    float sum = 0.0f;
    for (int dy = 0; dy <= 2 * RADIUS; dy++)
        for (int dx = 0; dx <= 2 * RADIUS; dx++)
            sum += weights[dy * (2 * RADIUS + 1) + dx] * tile[ty + dy][tx + dx];
    if (left + tx < width && top + ty < height)
        out[(top + ty) * width + left + tx] = sum;
}
